"""Runs a plan on many conversations, several at a time."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol

from uaef.errors import describe
from uaef.evaluation.analysis import findings_of
from uaef.evaluation.plan import Plan
from uaef.metrics import EvaluationContext, Metric
from uaef.metrics.base import unmasked_score
from uaef.models import AgentTrace, EvaluationResult, GroundTruth, MetricScore, Usage
from uaef.privacy import Masker

if TYPE_CHECKING:
    from uaef.judges import JudgeSession, ReservingBudget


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
        return self.of(trace.trace_id, trace.case_id, id_generated=trace.id_generated)

    def of(self, id_: str, case_id: str | None, *, id_generated: bool) -> str:
        if case_id is None:
            return ""
        if not id_generated:
            return id_
        self._seen[case_id] += 1
        return str(self._seen[case_id])


Deliver = Callable[[Job, EvaluationResult], None]


class CannotContinueError(Exception):
    """The remaining jobs will not be delivered. The message is one sentence for the user."""


class Scheduler(Protocol):
    """With a true attribute `saves_each`, even a free run saves each result as it is delivered."""

    budget: "ReservingBudget | None"

    @property
    def usage(self) -> Usage:
        """What has been asked of judges so far."""

    @property
    def stopped(self) -> str | None:
        """Why no further request is being sent. The remaining jobs are still delivered."""

    def run(self, jobs: Iterable[Job], deliver: Deliver) -> None:
        """Take jobs as they are needed, and deliver each result once, in any order."""


def conversations_at_once(plan: Plan) -> int | None:
    """None where no metric waits for anything, so that one at a time is as quick as any number."""
    if plan.is_paid:  # more conversations than requests, so that a retry's wait idles no slot
        return 2 * plan.judging.concurrency
    waits = any(step.is_async and not step.judge for step in plan.steps)
    return plan.judging.concurrency if waits else None


class LocalScheduler:
    """Runs a plan in this process."""

    def __init__(self, plan: Plan, spent: Usage | None = None) -> None:
        self._plan, self._spent = plan, spent or Usage()
        self._steps = steps = {step.metric.reported_name: step for step in plan.steps}
        self._dimensions = {name: step.metric.dimension for name, step in steps.items()}
        self._required = frozenset(name for name, step in steps.items() if step.named)
        self._waiting = {n: s for n, s in steps.items() if s.is_async or s.judge is not None}
        consults = any(step.judge is not None for step in plan.steps)
        self._session = plan.open_session(spent) if consults else None
        self.budget = self._session.budget if self._session else None
        self.save: Callable[[], Awaitable[object]] | None = None
        """If set, a worker awaits it after each delivery, before it takes another job."""
        self._skips: dict[str, Callable[[str], MetricScore]] = {}
        plan.prepare()

    def share_skips(self) -> None:
        """Skips for the same want become one object. It is for a caller that changes no score."""
        self._skips = {name: lru_cache(step.metric.lacking) for name, step in self._steps.items()}

    @property
    def session(self) -> "JudgeSession | None":
        """For other requests that share the run's budget and usage. None if no metric consults."""
        return self._session

    @property
    def usage(self) -> Usage:
        return self._session.usage if self._session else self._spent

    @property
    def stopped(self) -> str | None:
        return self._session.stopped if self._session else None

    def stop(self, sentence: str) -> None:
        """Send no further request."""
        if self._session:
            self._session.stop(sentence)

    async def score(self, job: Job) -> EvaluationResult:
        """For a caller that brings jobs as they come, in one event loop, and then calls `close`."""
        if not self._waiting:
            return self._result(job, self._context(job), job.kept)
        from uaef.evaluation.tasks import guarding_tasks

        with guarding_tasks():
            return await self._evaluate(job, self._context(job))

    def close(self) -> None:
        if self._session:
            self._session.close()

    def run(self, jobs: Iterable[Job], deliver: Deliver) -> None:
        if self._waiting:
            from uaef.evaluation.tasks import run_to_end

            run_to_end(self.run_async(jobs, deliver))
        else:
            for job in jobs:
                deliver(job, self._result(job, self._context(job), job.kept))

    async def run_async(self, jobs: Iterable[Job], deliver: Deliver) -> None:
        from uaef.evaluation.precomputing import local_threads, precompute, precomputes
        from uaef.evaluation.tasks import guarding_tasks, run_workers

        remaining, at_once = iter(jobs), conversations_at_once(self._plan) or 1
        slow = {name: step for name, step in self._steps.items() if precomputes(step)}
        if slow:  # more than there are threads, so that none of them waits for work
            at_once = max(at_once, 2 * local_threads())

        async def work() -> None:
            for job in remaining:
                context = self._context(job)
                if due := [step for name, step in slow.items() if name not in job.kept]:
                    await asyncio.wrap_future(threads.submit(precompute, due, context))
                deliver(job, await self._evaluate(job, context))
                if self.save:
                    await self.save()

        with guarding_tasks(), ThreadPoolExecutor(local_threads()) as threads:
            try:
                await run_workers(work, at_once)
            finally:
                self.close()

    async def _evaluate(self, job: Job, context: EvaluationContext) -> EvaluationResult:
        conversation = self._session and self._session.conversation(job.masker, job.repeat)
        tasks = {}
        for name, step in self._waiting.items():
            if name in job.kept:
                continue
            own = context
            if conversation and step.judge is not None:
                own = replace(context, consultation=conversation.consult(step.judge, step.local))
            tasks[name] = _run(step.metric, own)
        # A metric can cancel its own task.
        outcomes = await asyncio.gather(*tasks.values(), return_exceptions=True)
        if conversation:
            conversation.finish()
        made = dict(job.kept)
        for name, outcome in zip(tasks, outcomes, strict=True):
            if isinstance(outcome, BaseException):
                outcome = job.masker.score(self._steps[name].metric.errored(describe(outcome)))
            made[name] = outcome
        return self._result(job, context, made)

    def _context(self, job: Job) -> EvaluationContext:
        return EvaluationContext(
            job.trace, job.ground_truth, job.context, masker=job.masker, selected=self._steps.keys()
        )

    def _result(
        self, job: Job, context: EvaluationContext, made: Mapping[str, MetricScore]
    ) -> EvaluationResult:
        due = {
            name: _run_now(step.metric, context, self._skips.get(name))
            for name, step in self._steps.items()
            if name not in made
        }
        scores = job.masker.scores(due)
        if made:
            scores = {name: made.get(name) or scores[name] for name in self._steps}
        result = EvaluationResult(
            trace_id=job.trace.trace_id,
            scores={},
            dimensions=self._dimensions,
            required=self._required,
        )
        result.scores.update(scores)  # or each would be validated again
        for analysis in self._plan.analyses:
            findings = findings_of(analysis, scores)
            result.labels.update(job.masker.value(findings.labels))
            result.rates.update(job.masker.scores(findings.rates))
        return result


async def _run(metric: Metric, context: EvaluationContext) -> MetricScore:
    try:
        return await Metric.run(metric, context)  # a user's metric may have a helper of that name
    finally:
        if context.consultation:
            context.consultation.leave()


def _run_now(
    metric: Metric, context: EvaluationContext, lacking: Callable[[str], MetricScore] | None
) -> MetricScore:
    """A metric that waits for nothing ends in one step, and needs no event loop."""
    running = unmasked_score(metric, context, lacking)
    try:
        running.send(None)
    except StopIteration as done:
        score: MetricScore = done.value
        return score
    with suppress(Exception):
        running.close()
    return metric.errored("An evaluate() that waits must be `async def`")
