import asyncio
import math

import pytest

from tests.support.conversations import chat
from uaef.api import batch_evaluate, evaluate, evaluate_async
from uaef.judges import JudgeReply
from uaef.metrics import Metric, Phase, get_metric
from uaef.models import GroundTruth, MetricScore
from uaef.runs import record_run
from uaef.testing import FakeChatClient

TRACE = chat("U Where is it?", ("track", {"order": 7}, "shipped"), "A It has shipped.")


class Custom(Metric):
    name = "code_custom"
    dimension = "Mine"

    def __init__(self, work, phase=Phase.FULL_TRACE, **settings):
        super().__init__(**settings)
        self.work, self.phase = work, phase

    def evaluate(self, context):
        return self.work(self, context)


def fixed(score, **settings):
    return Custom(lambda metric, _: metric.scored(score), **settings)


def test_with_no_selection_only_free_core_metrics_run_and_their_skips_do_not_fail():
    result = evaluate(TRACE)
    assert all(name.startswith("code_") for name in result.scores)
    assert "code_bot_loop" not in result
    assert result["tool_trajectory"].status == "skipped"
    assert result.passed


def test_a_missing_input_blocks_a_pass_only_for_a_named_metric():
    result = evaluate(TRACE, metrics=["tool_success", "tool_trajectory"])
    assert [score.metric_name for score in result.failures] == ["code_tool_trajectory"]
    assert (result.passed, result.overall_score) == (False, 1)
    assert evaluate(TRACE, suite="tools").passed


def test_nothing_scored_is_no_pass():
    result = evaluate(TRACE, metrics=[Custom(lambda metric, _: metric.skipped("not today"))])
    assert (result.passed, result.overall_score, result.failures) == (False, None, [])


@pytest.mark.parametrize(
    "work",
    [
        lambda metric, _: metric.scored(25),
        lambda metric, _: metric.scored(math.nan),
        lambda metric, _: MetricScore.model_construct(metric_name="x", score=25),
        lambda metric, _: 1.0,
        lambda metric, _: 1 / 0,
    ],
)
def test_a_faulty_metric_gives_an_error_and_the_rest_is_scored(work):
    result = evaluate(TRACE, metrics=[Custom(work), "tool_success"])
    assert (result["custom"].status, result["custom"].score) == ("error", None)
    assert (result["tool_success"].score, result.overall_score, result.passed) == (1, 1, False)


def test_reasons_and_errors_are_masked_while_code_sees_the_original():
    def leak(metric, context):
        raise KeyError(context.input)

    trace = chat("U 4111111111111111", "A ok")
    sees = Custom(lambda m, c: m.scored(c.input.isdigit(), c.input, seen=[c.input]), name="sees")
    result = evaluate(trace, metrics=[Custom(leak), sees])
    assert result["sees"].score == 1
    assert "[CARD_1]" in result["custom"].reason
    assert "4111111111111111" not in result.model_dump_json()


def test_a_per_turn_metric_gets_each_turn_and_scores_their_mean():
    def short(metric, context):
        return metric.scored(len(context.output) < 4, f"{context.input} {len(context.history)}")

    trace = chat("U one", "A yes", "U two", "A far too long")
    score = evaluate(trace, metrics=[Custom(short, Phase.PER_TURN)])["custom"]
    assert (score.score, score.metadata["messages"]) == (0.5, [4])
    assert [turn["reason"] for turn in score.metadata["per_turn"]] == ["one 0", "two 2"]


def test_one_unmeasured_turn_is_not_averaged_away():
    flaky = Custom(lambda m, c: m.scored(1) if c.turn.number == 1 else m.errored("no"), "per_turn")
    assert evaluate(chat("U a", "A b", "U c", "A d"), metrics=[flaky])["custom"].status == "error"


def test_thresholds_go_by_metric_then_dimension_and_leave_the_instance_alone():
    low, high = fixed(0.6, name="low"), fixed(0.8, name="high")
    result = evaluate(TRACE, metrics=[low, high], thresholds={"Mine": 0.9, "low": 0.5})
    assert (result["low"].passed, result["high"].passed) == (True, False)
    assert result.dimension_results["Mine"].score == pytest.approx(0.7)
    assert low.threshold == 0.7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"thresholds": {"tool_success": 3}}, "from 0 to 1"),
        ({"thresholds": {"tool_sucess": 0.5}}, "Unknown metric"),
        ({"metrics": []}, "No metric is selected"),
        ({"metrics": ["relevance"]}, "--judge bedrock"),
        ({"metrics": [fixed(1), fixed(0)]}, "given twice"),
        ({"suite": "nope"}, "Unknown suite"),
        ({"concurrency": 0}, "1 or more"),
        ({"triage": True}, "remote judge"),
    ],
)
def test_wrong_settings_are_refused_before_the_run(settings, message):
    with pytest.raises(ValueError, match=message):
        evaluate(TRACE, **settings)


def test_a_batch_keeps_its_order_and_pairs_its_ground_truths():
    truths = [GroundTruth(expected_output=text) for text in ("shipped", "lost")]
    results = batch_evaluate([TRACE, TRACE], truths, metrics=["contains"])
    assert [result["contains"].score for result in results] == [1, 0]
    with pytest.raises(ValueError, match="2 traces but 1 ground truths"):
        batch_evaluate([TRACE, TRACE], truths[:1])


def test_requests_run_concurrently_up_to_the_limit():
    class Counting:
        model, now, peak = "counting", 0, 0

        async def complete(self, request):
            self.now += 1
            self.peak = max(self.peak, self.now)
            await asyncio.sleep(0.01)
            self.now -= 1
            return JudgeReply('{"score": 90}')

    judge = Counting()
    results = batch_evaluate([TRACE] * 12, metrics=["relevance"], judge=judge, concurrency=3)
    assert (judge.peak, results.usage.requests) == (3, 12)


def test_an_instance_uses_its_own_judge():
    own = get_metric("relevance", judge=FakeChatClient('{"score": 95}'))
    result = evaluate(TRACE, metrics=[own, "fluency"], judge=FakeChatClient('{"score": 10}'))
    assert (result["relevance"].percent, result["fluency"].percent) == (95, 10)


def test_sync_and_async_calls_work_inside_a_running_loop():
    def settings():
        return {"metrics": ["relevance"], "judge": FakeChatClient('{"score": 95}')}

    async def notebook():
        twice = [evaluate(TRACE, **settings()), evaluate(TRACE, **settings())]
        return [*twice, await evaluate_async(TRACE, **settings())]

    assert [result["relevance"].percent for result in asyncio.run(notebook())] == [95] * 3


def test_a_notebook_table_keeps_markup_as_text():
    metrics = [Custom(lambda metric, _: metric.scored(1, "<script>"))]
    assert "&lt;script&gt;" in evaluate(TRACE, metrics=metrics)._repr_html_()
    assert "100%" in batch_evaluate([TRACE], metrics=metrics)._repr_html_()


@pytest.mark.parametrize("one", [TRACE, TRACE.messages, [{"role": "user", "content": "Hi"}] * 2])
def test_one_conversation_is_not_mistaken_for_a_batch(one):
    with pytest.raises(ValueError, match="For one, use evaluate"):
        batch_evaluate(one)


@pytest.mark.parametrize("context", ["It shipped.", ("It shipped.",), [{"text": "It shipped."}]])
def test_context_is_text_or_documents(context):
    metric = Custom(lambda metric, given: metric.scored(given.context == ["It shipped."]))
    assert evaluate(TRACE, metrics=[metric], context=context).passed


def test_a_bare_secret_in_a_reason_is_not_stored():
    trace = chat("A Please enter your PIN", "U 482193", "A Thanks")
    echo = Custom(lambda metric, context: metric.scored(1, f"Said {context.input}"))
    with record_run([trace], "run.uaef", metrics=[echo]) as run:
        assert run.scores(0)["code_custom"].reason == "Said [CREDENTIAL_1]"


def test_a_judge_that_never_makes_sense_is_not_paid_for_to_the_end():
    judge = FakeChatClient(*["I cannot say."] * 2000)
    results = batch_evaluate([TRACE] * 500, metrics=["relevance"], judge=judge)
    assert "no usable verdict" in results.stopped
    assert len(judge.requests) < 200
    assert {result["relevance"].status for result in results} == {"error"}


def test_a_caller_may_change_a_skip_without_changing_the_others():
    first, second = batch_evaluate([TRACE, TRACE], metrics=["latency"])
    first["latency"].metadata["seen"] = True
    assert second["latency"].metadata == {"missing_input": True}


def test_a_batch_may_mix_formats():
    said = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    shared = {
        "conversations": [{"from": "human", "value": "Hello"}, {"from": "gpt", "value": "Hi"}]
    }
    given = [{"messages": said}, "Customer: Hello\nAgent: Hi", shared, said, {"messages": said}]
    echo = Custom(lambda metric, context: metric.scored(1, context.input + context.output))
    results = batch_evaluate(given, metrics=[echo])
    assert [result["custom"].reason for result in results] == ["HelloHi"] * 5
