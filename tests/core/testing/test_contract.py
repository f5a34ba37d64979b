import asyncio
import itertools
import socket
from typing import ClassVar

import pytest

from tests.support.metric_inputs import chat
from uaef.judges import Question, Verdict
from uaef.metrics import JudgeMetric, Metric
from uaef.testing import check_metric


def metric(evaluate, name="code_mine", **attributes):
    return type("Mine", (Metric,), {"name": name, "evaluate": evaluate, **attributes})


def fine(self, context):
    return self.scored(float(len(context.output.split()) < 50))


def counts(self, context):
    self.calls = getattr(self, "calls", 0) + 1
    return self.scored(1)


def sorts_input(self, context):
    context.trace.messages.reverse()
    return self.scored(1)


async def embeds(self, context):
    await context.consultation.embed("local", [context.output])
    return self.scored(1)


class Remembers(Metric):
    name = "code_remembers"
    seen: ClassVar[list] = []

    def evaluate(self, context):
        self.seen.append(context.output)
        return self.scored(1)


class Mislabelled(JudgeMetric):
    name = "code_mislabelled"
    rubric = "Rate it."


class Unscaled(JudgeMetric):
    name = "llm_unscaled"
    rubric = "Rate it."
    scale = (1, 5)

    def read(self, answer, context):
        return self.scored(answer.verdict.score)


ticks = itertools.count()


@pytest.mark.parametrize(
    ("faulty", "complaint"),
    [
        (metric(fine, name="brevity"), "must start with what the metric costs"),
        (metric(fine, name="llm_mine"), "must start with code_"),
        (Mislabelled, "must start with llm_"),
        (metric(embeds), "must start with embed_"),
        (metric(embeds, name="embed_mine"), "pays for a request on an empty trace"),
        (metric(fine, threshold=70), "from 0 to 1"),
        (metric(lambda self, c: self.scored(25)), "outside the scale"),
        (metric(lambda self, c: self.scored(float("nan"))), "outside the scale"),
        (Unscaled, "outside the scale"),
        (metric(lambda self, c: 1.0), "must return a MetricScore"),
        (metric(lambda self, c: self.scored(1, c.trace.messages[0].role)), "an empty trace"),
        (metric(lambda self, c: self.scored(1, c.context[0])), "no context"),
        (metric(lambda self, c: self.scored(float(bool(c.context)))), "Set requires_context"),
        (metric(lambda self, c: self.scored(1, thing=object())), "cannot be stored"),
        (metric(lambda self, c: self.skipped("")), "no reason"),
        (metric(sorts_input), "changes its input"),
        (metric(counts), "keeps state between calls, in calls"),
        (Remembers, "keeps state between calls, in seen"),
        (metric(lambda self, c: self.scored(1, str(next(ticks)))), "a second call differs"),
    ],
)
def test_each_fault_is_named(faulty, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_metric(faulty)


def test_a_connection_of_its_own_is_stopped_and_named():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)

        def connects(self, context):
            with socket.socket() as client:
                client.connect(server.getsockname())

        with pytest.raises(AssertionError, match="network connection"):
            check_metric(metric(connects))
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_sound_metric_passes_within_an_event_loop():
    async def check():
        return check_metric(metric(fine))

    assert asyncio.run(check()) is None


def test_a_metric_that_applies_to_no_sample_needs_traces():
    def only_vips(self, context):
        return self.scored(2) if context.trace.metadata.get("vip") else self.skipped("No VIP")

    with pytest.warns(UserWarning, match="scored no sample"):
        check_metric(metric(only_vips))
    with pytest.raises(AssertionError, match="your trace 1"):
        check_metric(metric(only_vips), traces=[chat("Hi", "Hello", metadata={"vip": True})])


def test_a_verdict_that_cannot_be_made_up_can_be_given():
    class Language(Verdict):
        code: str

    def two_letters(verdict):
        if len(verdict.code) != 2:
            raise ValueError("two letters are required")

    class English(JudgeMetric):
        name = "llm_english"

        def question(self, context):
            return Question("Name the language.", Language, check=two_letters)

        def read(self, answer, context):
            return self.scored(float(answer.verdict.code == "en"))

    with pytest.raises(AssertionError, match="reply="):
        check_metric(English)
    check_metric(English, reply='{"code": "en"}')
