"""Calls one metric on one conversation, in its phase. Any fault becomes an error score."""

from collections.abc import Sequence
from inspect import isawaitable
from statistics import fmean
from typing import Any

from pydantic import ValidationError

from uaef.errors import UsageError, describe, describe_invalid
from uaef.guard import guarded
from uaef.judges import JudgeError
from uaef.metrics import EvaluationContext, JudgeMetric, Metric, Phase
from uaef.metrics.base import reaches
from uaef.metrics.rating import weakest_turn
from uaef.models import MetricScore, Status, Turn

_RAW_REPLY_LENGTH = 2000


def score_now(metric: Metric, context: EvaluationContext) -> MetricScore:
    try:
        with guarded:
            if missing := metric.missing_input(context):
                return metric.lacking(missing)
            if not _called_per_turn(metric):
                return _checked(metric, metric.evaluate(context))
            scores = [_checked(metric, metric.evaluate(context.at(turn))) for turn in context.turns]
            return _over_turns(metric, scores, context.turns)
    except Exception as error:
        return _failure(metric, error, context)


async def score_later(metric: Metric, context: EvaluationContext) -> MetricScore:
    async def call(given: EvaluationContext) -> MetricScore:
        returned = metric.evaluate(given)
        return _checked(metric, await returned if isawaitable(returned) else returned)

    try:
        with guarded:
            if missing := metric.missing_input(context):
                return metric.lacking(missing)
            if not _called_per_turn(metric):
                return await call(context)
            scores = [await call(context.at(turn)) for turn in context.turns]
            return _over_turns(metric, scores, context.turns)
    except Exception as error:
        return _failure(metric, error, context)


def _called_per_turn(metric: Metric) -> bool:
    # A judge metric covers all its turns in one request.
    return metric.phase == Phase.PER_TURN and not isinstance(metric, JudgeMetric)


def _checked(metric: Metric, returned: Any) -> MetricScore:
    """Hold a score that was built or changed by hand to the rules."""
    if not isinstance(returned, MetricScore):
        raise TypeError(f"evaluate() must return a MetricScore, not {type(returned).__name__}")
    for figure in (returned.score, returned.probability):
        if figure is not None and not 0 <= figure <= 1:
            raise ValueError(f"{figure} is outside the scale of 0 to 1")
    name, threshold, passed = metric.reported_name, None, None
    if returned.score is not None:
        threshold, passed = metric.threshold, reaches(returned.score, metric.threshold)
    decided_by = returned.decided_by or (None if passed is None else "code")
    due = {"metric_name": name, "threshold": threshold, "passed": passed, "decided_by": decided_by}
    return returned if due.items() <= vars(returned).items() else returned.model_copy(update=due)


def _over_turns(metric: Metric, scores: list[MetricScore], turns: Sequence[Turn]) -> MetricScore:
    if not scores:
        return metric.skipped("The agent gave no reply")
    per_turn: list[dict[str, Any]] = [
        {"turn": turn.number, "score": score.score, "reason": score.reason}
        for turn, score in zip(turns, scores, strict=True)
    ]
    scored = [score for score in scores if score.status is Status.SCORED]
    # A mean over only the turns that could be measured would pass for the whole.
    unmeasured = [score for score in scores if score.status in (Status.ERROR, Status.UNDECIDED)]
    if unmeasured or not scored or len(scores) == 1:
        chosen = (unmeasured or scores)[0]
        metadata = {**chosen.metadata, "per_turn": per_turn}
        if len(scores) > 1:
            metadata.pop("probability", None)
        return chosen.model_copy(update={"metadata": metadata})
    reason, metadata = weakest_turn(per_turn, turns)
    mean = fmean(row["score"] for row in per_turn if row["score"] is not None)
    return metric.scored(mean, reason, decided_by=scored[0].decided_by, **metadata)


def _failure(metric: Metric, error: Exception, context: EvaluationContext) -> MetricScore:
    if isinstance(error, JudgeError) and error.raw_reply is not None:
        raw_reply = context.masker.text(error.raw_reply)[:_RAW_REPLY_LENGTH]
        return metric.errored(str(error), raw_reply=raw_reply)
    if isinstance(error, ValidationError):
        return metric.errored(f"Invalid {error.title}: {describe_invalid(error)}")
    known = isinstance(error, JudgeError | UsageError)
    return metric.errored(context.masker.text(str(error) if known else describe(error)))
