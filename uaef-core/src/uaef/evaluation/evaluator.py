"""Runs a plan on one conversation."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from uaef.errors import describe
from uaef.evaluation.analysis import findings_of
from uaef.evaluation.phases import score_later, score_now
from uaef.evaluation.plan import Plan, Step
from uaef.judges import JudgeSession
from uaef.metrics import EvaluationContext
from uaef.models import AgentTrace, EvaluationResult, GroundTruth, MetricScore
from uaef.privacy import Masker


@dataclass(slots=True)
class Job:
    position: int
    trace: AgentTrace
    masker: Masker
    ground_truth: GroundTruth | None = None
    context: Sequence[str] = ()
    kept: Mapping[str, MetricScore] = field(default_factory=dict)
    """Scores from the run being resumed, which are not made again."""
    repeat: str = ""
    """From `Repeats`."""


class Repeats:
    """Tells repeats of one case apart, so that they are judged apart even when identical.

    It must see all of the input, in order, whatever part of it is then scored and wherever.
    """

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def label(self, trace: AgentTrace) -> str:
        if trace.case_id is None:
            return ""
        if not trace.id_generated:
            return trace.trace_id
        self._seen[trace.case_id] += 1
        return str(self._seen[trace.case_id])


class Evaluator:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._steps = {step.metric.reported_name: step for step in plan.steps}
        self._dimensions = {name: step.metric.dimension for name, step in self._steps.items()}
        self._required = frozenset(name for name, step in self._steps.items() if step.named)
        self._waiting = {
            name for name, step in self._steps.items() if step.is_async or step.judge is not None
        }

    @property
    def needs_event_loop(self) -> bool:
        return bool(self._waiting)

    def evaluate_now(self, job: Job) -> EvaluationResult:
        """For a plan that needs no event loop."""
        return self._result(job, self._context(job), job.kept)

    async def evaluate(self, job: Job, session: JudgeSession) -> EvaluationResult:
        context = self._context(job)
        judging = session.conversation(job.masker, job.repeat)

        def context_for(step: Step) -> EvaluationContext:
            if step.judge is None:
                return context
            return replace(context, consultation=judging.consult(step.judge))

        due = {
            name: step
            for name, step in self._steps.items()
            if name in self._waiting and name not in job.kept
        }
        outcomes = await asyncio.gather(
            *(score_later(step.metric, context_for(step)) for step in due.values()),
            return_exceptions=True,  # a metric can cancel its own task
        )
        scores = (
            step.metric.errored(describe(outcome))
            if isinstance(outcome, BaseException)
            else outcome
            for step, outcome in zip(due.values(), outcomes, strict=True)
        )
        judging.finish()
        made = dict(zip(due, map(job.masker.score, scores), strict=True))
        return self._result(job, context, {**job.kept, **made})

    def _context(self, job: Job) -> EvaluationContext:
        return EvaluationContext(
            job.trace, job.ground_truth, job.context, masker=job.masker, selected=self._steps.keys()
        )

    def _result(
        self, job: Job, context: EvaluationContext, made: Mapping[str, MetricScore]
    ) -> EvaluationResult:
        scores = {
            name: made.get(name) or job.masker.score(score_now(step.metric, context))
            for name, step in self._steps.items()
        }
        result = EvaluationResult(
            trace_id=job.trace.trace_id,
            scores=scores,
            dimensions=self._dimensions,
            required=self._required,
        )
        for analysis in self._plan.analyses:
            findings = findings_of(analysis, scores)
            result.labels.update(job.masker.value(findings.labels))
            result.rates.update({n: job.masker.score(s) for n, s in findings.rates.items()})
        return result
