"""Evaluate conversations from Python."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

from pydantic import ValidationError

from uaef.adapters import Adapter, is_message, read_documents
from uaef.adapters.objects import ObjectReader
from uaef.errors import UsageError, describe_invalid
from uaef.evaluation import Job, LocalScheduler, Repeats, make_plan
from uaef.evaluation.plan import JudgeChoice
from uaef.evaluation.selection import MetricChoice
from uaef.judges import Price
from uaef.metrics import MetricRegistry
from uaef.models import AgentTrace, EvaluationResult, GroundTruth, Message, Usage
from uaef.privacy import Masker, Redact

__all__ = ["Results", "batch_evaluate", "batch_evaluate_async", "evaluate", "evaluate_async"]

Truth = GroundTruth | Mapping[str, Any] | None


class Settings(TypedDict, total=False):
    """The keywords of all four functions. What is left out comes from `uaef.toml`."""

    metrics: Iterable[MetricChoice] | None
    """Names or configured instances."""
    suite: str | None
    judge: "JudgeChoice | None"
    thresholds: Mapping[str, float] | None
    """From a metric or a dimension to a figure from 0 to 1."""
    context: str | Sequence[str] | None
    """Source passages."""
    adapter: str | Adapter | None
    registry: MetricRegistry | None
    redact: Redact | None
    concurrency: int | None
    cache: bool
    fuse: bool
    triage: "bool | JudgeChoice"
    """True, or the local judge that goes first."""
    max_cost: float | None
    deadline: float | None
    prices: Mapping[str, Price]


class Results(list[EvaluationResult]):
    """One result a conversation, in the order given."""

    usage: Usage
    stopped: str | None
    """Why the judge was given up on. The scores that it still owed are errors."""

    def _repr_html_(self) -> str:
        from uaef.models.notebook import results_table

        return results_table(self)


def evaluate(
    trace: Any, ground_truth: Truth = None, **settings: Unpack[Settings]
) -> EvaluationResult:
    """Score an `AgentTrace`, a list of chat messages, or anything else that an adapter reads.

    With neither `metrics` nor `suite`, core's free metrics run.
    """
    return batch_evaluate([trace], [ground_truth], **settings)[0]


async def evaluate_async(
    trace: Any, ground_truth: Truth = None, **settings: Unpack[Settings]
) -> EvaluationResult:
    """`evaluate`, in the caller's event loop."""
    results = await batch_evaluate_async([trace], [ground_truth], **settings)
    return results[0]


def batch_evaluate(
    traces: Iterable[Any],
    ground_truths: Iterable[Truth] | None = None,
    **settings: Unpack[Settings],
) -> Results:
    """Score many conversations, with judge requests running concurrently."""
    batch = _Batch(traces, ground_truths, settings)
    batch.scheduler.run(batch.jobs, batch.deliver)
    return batch.results()


async def batch_evaluate_async(
    traces: Iterable[Any],
    ground_truths: Iterable[Truth] | None = None,
    **settings: Unpack[Settings],
) -> Results:
    """`batch_evaluate`, in the caller's event loop."""
    batch = _Batch(traces, ground_truths, settings)
    await batch.scheduler.run_async(batch.jobs, batch.deliver)
    return batch.results()


class _Batch:
    """Reads all its input first, so that a bad record fails before anything is paid for."""

    def __init__(
        self, traces: Iterable[Any], ground_truths: Iterable[Truth] | None, settings: Settings
    ) -> None:
        if unknown := settings.keys() - Settings.__annotations__.keys():
            raise TypeError(f"Unexpected keyword argument {min(unknown)!r}")
        planning: dict[str, Any] = dict(settings)
        context, adapter = planning.pop("context", None), planning.pop("adapter", None)
        plan = make_plan(**planning)
        registry = settings.get("registry")
        plugins = registry.plugins if registry else None
        read = list(map(ObjectReader(adapter, plugins).read, _conversations(traces)))
        truths = [None] * len(read) if ground_truths is None else list(ground_truths)
        if len(truths) != len(read):
            raise UsageError(f"There are {len(read)} traces but {len(truths)} ground truths.")
        passages, _ = read_documents(list(context) if isinstance(context, tuple) else context)
        repeats, jobs = Repeats(), deque[Job]()
        for position, (trace, given) in enumerate(zip(read, truths, strict=True)):
            masker, truth = Masker(trace, plan.redact), checked_ground_truth(given)
            jobs.append(Job(position, trace, masker, truth, passages, repeat=repeats.label(trace)))
        # Each is let go once it is scored, and with it the masked copy of its conversation.
        self.jobs = (jobs.popleft() for _ in read)
        self._count = len(read)
        self.scheduler = LocalScheduler(plan)
        self._done: dict[int, EvaluationResult] = {}

    def deliver(self, job: Job, result: EvaluationResult) -> None:
        self._done[job.position] = result

    def results(self) -> Results:
        results = Results(self._done[position] for position in range(self._count))
        results.usage, results.stopped = self.scheduler.usage, self.scheduler.stopped
        return results


def checked_ground_truth(given: Truth) -> GroundTruth | None:
    try:
        return None if given is None else GroundTruth.model_validate(given)
    except ValidationError as error:
        raise UsageError(f"The ground truth is not valid: {describe_invalid(error)}.") from None


def _conversations(given: Iterable[Any]) -> list[Any]:
    """One conversation is iterable too, and each of its messages would be scored alone."""
    if not isinstance(given, AgentTrace | Mapping | str):
        listed = list(given)
        if len(listed) < 2 or not all(isinstance(x, Message) or is_message(x) for x in listed):
            return listed
    raise UsageError("batch_evaluate takes a list of conversations. For one, use evaluate.")
