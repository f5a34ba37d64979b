from pathlib import Path

import pytest

from tests.support.conversations import chat
from uaef.api import evaluate
from uaef.errors import UsageError
from uaef.metrics import JudgeMetric, Metric, MetricOptions, MetricRegistry
from uaef.models import Message
from uaef.testing import FakeChatClient, assert_called

TRACE = chat("U Where is it?", "A It has shipped.")


class OwnInit(Metric):
    name = "code_own"

    class Options(MetricOptions):
        score: float = 0.8

    def __init__(self):
        self.note = "no call to Metric.__init__"

    def evaluate(self, context):
        return self.scored(self.options.score, self.note)


class Polite(JudgeMetric):
    name = "llm_polite"
    rubric = "Rate politeness."


def test_a_metric_with_its_own_init_has_its_options_and_takes_a_configured_threshold():
    registry = MetricRegistry()
    registry.register(OwnInit)
    Path("uaef.toml").write_text("[metrics.own]\nthreshold = 0.9")
    score = evaluate(TRACE, metrics=["own"], registry=registry)["own"]
    assert (score.score, score.passed) == (0.8, False)


def test_a_judge_is_never_asked_without_a_rubric():
    judge = FakeChatClient({"score": 90})
    blank = type("Blank", (Polite,), {"rubric": ""})
    assert "no rubric" in evaluate(TRACE, metrics=[blank], judge=judge)["polite"].reason
    assert not judge.requests
    assert evaluate(TRACE, metrics=[Polite], judge=judge)["polite"].percent == 90


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"metrics": [type("Free", (Polite,), {"name": "code_polite"})]}, "start with llm_"),
        ({"metrics": [type("Needy", (OwnInit,), {"__init__": lambda _, limit: None})]}, "limit"),
        ({"metrics": ["rag"]}, "That is a suite"),
        ({"thresholds": 0.7}, "must map"),
        ({"thresholds": {"Tool Caling": 0.7}}, "The dimensions: .*Tool Calling"),
    ],
)
def test_a_slip_is_refused_with_its_cause(settings, complaint):
    with pytest.raises(UsageError, match=complaint):
        evaluate(TRACE, **settings)


def test_calls_appended_to_a_trace_count():
    def grown():
        trace = chat("U Refund it.")
        trace.messages.append(Message(role="assistant", tool_calls=[{"name": "refund"}]))
        return trace

    truth = {"expected_tool_calls": [{"name": "refund"}]}
    assert evaluate(grown(), truth, metrics=["tool_trajectory"]).passed
    assert_called(grown(), "refund", times=1)


def test_blank_passages_are_no_context():
    result = evaluate(TRACE, metrics=["faithfulness"], context=[" "], judge=FakeChatClient())
    assert result["faithfulness"].reason == "Context is required"
