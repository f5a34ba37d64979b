"""The base classes of all metrics, which make a sound score of whatever one returns or raises."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from inspect import isawaitable
from statistics import fmean
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from uaef import judges
from uaef.errors import UsageError, describe, describe_invalid
from uaef.guard import guarded
from uaef.metrics.context import EvaluationContext
from uaef.metrics.scales import ScoreNormalizer, reaches
from uaef.models import MetricScore, Status, Turn
from uaef.models.score import DEFAULT_THRESHOLD

if TYPE_CHECKING:
    from uaef.judges import Judge, LocalJudge

_RAW_REPLY_LENGTH = 2000


class Phase(StrEnum):
    PER_TURN = "per_turn"
    FULL_TRACE = "full_trace"


class MetricOptions(BaseModel):
    """Subclass it as a metric's `Options`, with a typed field for each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Metric(ABC):
    """Implement `evaluate`, as `def` or `async def`, and keep no state between calls."""

    name: str
    """Starts with what the metric costs: `llm_`, `embed_` or `code_`."""
    description: str = ""
    dimension: str = "Other"
    phase: Phase = Phase.FULL_TRACE
    threshold: float = DEFAULT_THRESHOLD
    version: str = "1"
    """Change it when scores change meaning, so that runs are not compared as if alike."""

    requires_context: bool = False
    requires_ground_truth: bool = False
    requires_tool_usage: bool = False
    needs: tuple[str, ...] = ()
    """What it needs, in words, where the three flags do not say it; see `missing_input`."""

    reported_without_prefix: ClassVar[bool] = False
    covers_all_turns: ClassVar[bool] = False
    """Whether `evaluate` is called once, even in the phase `per_turn`."""
    use_case_specific: ClassVar[bool] = False
    option_group: ClassVar[str | None] = None
    """A name under which options can be set for several metrics at once."""

    Options: ClassVar[type[MetricOptions]] = MetricOptions
    judge: "Judge | LocalJudge | str | None" = None

    def __init__(
        self,
        judge: "Judge | LocalJudge | str | None" = None,
        *,
        name: str | None = None,
        threshold: float | None = None,
        **options: Any,
    ) -> None:
        if name is not None:
            prefix = f"{self.cost_kind}_"
            self.name = prefix + name.removeprefix(prefix)
        if threshold is not None:
            self.threshold = checked_threshold(self.name, threshold)
        if judge is not None:
            self.judge = judge
        try:
            self.options = self.Options(**options)
        except ValidationError as error:
            known = ", ".join([*self.Options.model_fields, "threshold"])
            raise UsageError(
                f"Wrong option for {self.name}: {describe_invalid(error)}. Its options: {known}."
            ) from None

    @cached_property
    def options(self) -> Any:
        """The defaults, for a subclass whose own `__init__` does not call this one."""
        return self.Options()

    @abstractmethod
    def evaluate(self, context: EvaluationContext) -> MetricScore | Awaitable[MetricScore]: ...

    async def run(self, context: EvaluationContext) -> MetricScore:
        """`evaluate`, with the checks, threshold and masking. Any fault becomes an error score."""
        return context.masker.score(await unmasked_score(self, context))

    @property
    def cost_kind(self) -> str:
        return self.name.partition("_")[0]

    @property
    def reported_name(self) -> str:
        return reported_name(self)

    @classmethod
    def described_needs(cls) -> list[str]:
        flags = {
            "context": cls.requires_context,
            "ground truth": cls.requires_ground_truth,
            "tool usage": cls.requires_tool_usage,
        }
        return list(cls.needs) or [need for need, required in flags.items() if required]

    def missing_input(self, context: EvaluationContext) -> str | None:
        """What this metric needs and the conversation lacks, as a skip's reason."""
        if self.requires_ground_truth and context.ground_truth is None:
            return "Ground truth is required"
        if self.requires_context and not any(passage.strip() for passage in context.context):
            return "Context is required"
        if self.requires_tool_usage and not context.trace.tool_calls:
            return "Tool usage is required"
        return None

    def scored(
        self,
        score: float | None = None,
        reason: str = "",
        *,
        decided_by: str | None = None,
        **metadata: Any,
    ) -> MetricScore:
        """Give a `score` from 0 to 1, or `percent=`. `messages=[...]` says what it rests on."""
        if score is None:
            if (percent := metadata.pop("percent", None)) is None:
                raise TypeError("scored() needs a score from 0 to 1, or percent=")
            score = ScoreNormalizer.from_range(percent, 0, 100) / 100
        if not 0 <= score <= 1:
            raise ValueError(f"{score} is outside the scale of 0 to 1")
        return MetricScore(
            metric_name=self.reported_name,
            score=score,
            passed=reaches(score, self.threshold),
            threshold=self.threshold,
            reason=reason,
            decided_by=decided_by or "code",
            metadata=metadata,
        )

    def skipped(self, reason: str, **metadata: Any) -> MetricScore:
        """The metric does not apply to this conversation."""
        return self._unscored(Status.SKIPPED, reason, None, metadata)

    def lacking(self, reason: str) -> MetricScore:
        """A skip for want of an input, which blocks a pass if the user named the metric."""
        return self.skipped(reason, missing_input=True)

    def undecided(self, reason: str, probability: float | None, **metadata: Any) -> MetricScore:
        """The local judge is not sure. Give a `probability` of a 1 only if it is calibrated."""
        if probability is not None:
            metadata["probability"] = probability
        return self._unscored(Status.UNDECIDED, reason, "local", metadata)

    def errored(self, reason: str, **metadata: Any) -> MetricScore:
        return self._unscored(Status.ERROR, reason, None, metadata)

    def _unscored(
        self, status: Status, reason: str, decided_by: str | None, metadata: dict[str, Any]
    ) -> MetricScore:
        return MetricScore(
            metric_name=self.reported_name,
            status=status,
            reason=reason,
            decided_by=decided_by,
            metadata=metadata,
        )


class RAGMetric(Metric):
    """Measures a reply against source passages."""

    dimension = "Response Quality"
    requires_context = True


class AgenticMetric(Metric):
    """Measures how an agent used its tools."""

    dimension = "Tool Calling"
    requires_tool_usage = True


def reported_name(metric: Metric | type[Metric]) -> str:
    return metric.name.partition("_")[2] if metric.reported_without_prefix else metric.name


def checked_threshold(name: str, threshold: Any) -> float:
    if isinstance(threshold, bool) or not isinstance(threshold, int | float):
        raise UsageError(f"The threshold for {name} must be a number from 0 to 1.")
    if not 0 <= threshold <= 1:
        raise UsageError(f"The threshold for {name} must be from 0 to 1, not {threshold}.")
    return float(threshold)


async def unmasked_score(
    metric: Metric, context: EvaluationContext, lacking: Callable[[str], MetricScore] | None = None
) -> MetricScore:
    """`Metric.run`, for a caller that masks many scores at once, and may make the skips itself."""
    try:
        with guarded:
            if context.consultation is None and metric.cost_kind != "code":
                return await _run_alone(metric, context)
            if missing := metric.missing_input(context):
                return (lacking or metric.lacking)(missing)
            per_turn = metric.phase == Phase.PER_TURN and not metric.covers_all_turns
            scores = []
            for part in map(context.at, context.turns) if per_turn else (context,):
                made = metric.evaluate(part)
                if not isinstance(made, MetricScore) and isawaitable(made):
                    made = await made
                scores.append(_checked(metric, made))
            score = _over_turns(metric, scores, context.turns) if per_turn else scores[0]
            if context.consultation and score.decided_by == "code":
                score.decided_by = context.consultation.answered_by or "code"
            return score
    except Exception as error:
        return _failure(metric, error, context)


async def _run_alone(metric: Metric, context: EvaluationContext) -> MetricScore:
    with judges.JudgeSession() as session:
        consultation = session.consult(metric.judge or "local", context.masker)
        return await unmasked_score(metric, replace(context, consultation=consultation))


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
    return mean_of_turns(metric, per_turn, turns, {"decided_by": scored[0].decided_by})


def mean_of_turns(
    metric: Metric, per_turn: list[dict[str, Any]], turns: Sequence[Turn], more: dict[str, Any]
) -> MetricScore:
    """Its reason and messages are the weakest turn's. `more` has further keywords of `scored`."""
    scored = [row for row in per_turn if row["score"] is not None]
    weakest = min(scored, key=lambda row: row["score"])
    replies = turns[weakest["turn"] - 1].replies
    reason = f"Mean of {len(scored)} turns. Lowest is message {replies[0]}: {weakest['reason']}"
    more = {"per_turn": per_turn, "messages": list(replies), **more}
    return metric.scored(fmean(row["score"] for row in scored), reason.rstrip(": "), **more)


def _failure(metric: Metric, error: Exception, context: EvaluationContext) -> MetricScore:
    if context.consultation and isinstance(error, ValueError):  # it could not read a reply
        context.consultation.forget()
    if isinstance(error, judges.JudgeError) and error.raw_reply is not None:
        raw_reply = context.masker.text(error.raw_reply)[:_RAW_REPLY_LENGTH]
        return metric.errored(str(error), raw_reply=raw_reply)
    if isinstance(error, ValidationError):
        return metric.errored(f"Invalid {error.title}: {describe_invalid(error)}")
    known = isinstance(error, judges.JudgeError | UsageError)
    return metric.errored(context.masker.text(str(error) if known else describe(error)))
