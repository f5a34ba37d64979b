"""What a run will do, checked before any of it is done."""

import inspect
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from uaef import judges
from uaef.errors import UsageError
from uaef.evaluation.analysis import Analysis, WithStandIns
from uaef.evaluation.config import Config
from uaef.evaluation.selection import MetricChoice, Selection, Tables
from uaef.guard import setting_up
from uaef.judges import Judging
from uaef.judges.local import LocalJudge, is_local
from uaef.metrics import Metric, MetricRegistry, default_registry
from uaef.metrics.base import reported_name
from uaef.models import Usage
from uaef.privacy import Redact

if TYPE_CHECKING:
    from uaef.judges import Embedder, Judge, JudgeSession
    from uaef.metrics import JudgeMetric

JudgeChoice: TypeAlias = "str | Judge | LocalJudge"
_REMOTE_JUDGES = "--judge bedrock or --judge openai:MODEL (judge= in Python)"


@dataclass(frozen=True)
class Step:
    metric: Metric
    named: bool
    judge: "Judge | LocalJudge | None"
    """None for a `code_` metric."""
    local: LocalJudge | None = None
    """The local judge that scores it, alone or under triage."""

    @property
    def is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.metric.evaluate)

    @property
    def has_remote_judge(self) -> bool:
        return self.metric.cost_kind == "llm" and not is_local(self.judge)

    @property
    def remote_services(self) -> "list[Judge | Embedder]":
        """Its judge, and the embedder that its option of that name says, unless they are local."""
        services: list[Any] = [self.judge] if self.has_remote_judge else []
        if embedder := getattr(self.metric.options, "embedder", None):
            services.append(judges.resolve_embedder(embedder))
        return [service for service in services if not is_local(service)]

    @property
    def is_paid(self) -> bool:
        return bool(self.remote_services)


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    analyses: tuple[Analysis, ...]
    judging: Judging
    redact: Redact

    @property
    def is_paid(self) -> bool:
        return any(step.is_paid for step in self.steps)

    @property
    def endpoints(self) -> set[str]:
        """The identities of the remote judges and embedders."""
        services = (service for step in self.steps for service in step.remote_services)
        return set(filter(None, (getattr(each, "identity", None) for each in services)))

    def open_session(self, spent: Usage | None = None) -> "JudgeSession":
        session = judges.JudgeSession(spent, **vars(self.judging))
        for step in self.steps:
            for service in step.remote_services:
                session.check(service)
        return session

    def prepare(self) -> None:
        """Load local models now, so that a missing one is a single error and not one a score."""
        for step in self.steps:
            if step.local:
                with setting_up(step.metric.reported_name):
                    step.local.prepare(cast("JudgeMetric", step.metric))


def make_plan(
    metrics: MetricChoice | Iterable[MetricChoice] | None = None,
    suite: str | Iterable[str] | None = None,
    judge: "JudgeChoice | None" = None,
    *,
    thresholds: Mapping[str, float] | None = None,
    assignments: Tables | None = None,
    redact: Redact | None = None,
    triage: "bool | JudgeChoice" = False,
    concurrency: int | None = None,
    registry: MetricRegistry | None = None,
    config: Config | None = None,
    **judging: Any,
) -> Plan:
    """Resolve names, options and judges. Further keywords are fields of `Judging`.

    `triage` can name the local judge that goes first.
    """
    registry = registry or default_registry()
    config = config or Config.load()
    selection = Selection(registry, config.metrics, assignments or {})
    chosen = selection.choose(_listed(metrics), _listed(suite))
    if not chosen or (metrics is not None and not metrics and not suite):
        raise UsageError("No metric is selected. Name one: `uaef metrics` lists them.")
    for source in filter(None, (config.thresholds, thresholds)):
        selection.apply_thresholds([metric for metric, _ in chosen], source)
    if redact not in (None, "default", "all"):
        raise UsageError(f"redact must be 'default' or 'all', not {redact!r}.")

    if judge is None:
        judge = os.environ.get("UAEF_JUDGE") or config.judge
    general = LocalJudge() if judge is None else judges.resolve_judge(judge, registry.plugins)
    first = _triage_judge(triage, registry)

    def step(metric: Metric, named: bool) -> Step:
        if metric.cost_kind == "code":
            return Step(metric, named, None)
        own = metric.judge
        judge = general if own is None else judges.resolve_judge(own, registry.plugins)
        local = cast(LocalJudge, judge) if is_local(judge) else first
        return Step(metric, named, judge, local if local and local.can_score(metric) else None)

    steps = tuple(step(metric, named) for metric, named in chosen)
    analyses = tuple(_analyses([metric for metric, _ in chosen], registry))
    concurrency = config.concurrency if concurrency is None else concurrency
    if judging.get("deadline") is None:
        judging["deadline"] = config.deadline
    judging["prices"] = {**config.prices, **(judging.get("prices") or {})}
    settings = Judging(concurrency, triage=first is not None, **judging)
    plan = Plan(steps, analyses, settings, redact or config.redact)
    _check_judges(plan)
    return plan


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if isinstance(given, str | Metric | type) else list(given)


def _analyses(metrics: list[Metric], registry: MetricRegistry) -> Iterator[Analysis]:
    names = {metric.reported_name for metric in metrics}
    for analysis in registry.plugins.collect("uaef_analyses"):
        candidates = {
            need: [m.reported_name for m in metrics if need in _lineage(type(m))]
            for need in analysis.needs
            if need not in names
        }
        if not all(candidates.values()):
            continue
        if unclear := [need for need, found in candidates.items() if len(found) > 1]:
            logging.getLogger("uaef").warning(
                "%s is left out, as several metrics could stand in for %s. Run only one of %s.",
                type(analysis).__name__,
                unclear[0],
                ", ".join(candidates[unclear[0]]),
            )
            continue
        stand_ins = {need: found[0] for need, found in candidates.items()}
        yield WithStandIns(analysis, stand_ins) if stand_ins else analysis


@lru_cache(maxsize=256)
def _lineage(metric: type) -> set[str]:
    """The names of the metrics that it is a kind of."""
    classes = (cls for cls in metric.__mro__ if issubclass(cls, Metric))
    return {reported_name(cls) for cls in classes if hasattr(cls, "name")}


def _triage_judge(triage: "bool | JudgeChoice", registry: MetricRegistry) -> LocalJudge | None:
    if not triage or isinstance(triage, int):
        return LocalJudge() if triage else None
    judge = judges.resolve_judge(triage, registry.plugins)
    if not is_local(judge):
        raise UsageError(f"Triage starts with a local judge, and {judge.model!r} is none.")
    return cast(LocalJudge, judge)


def _check_judges(plan: Plan) -> None:
    unserved = [
        step.metric.reported_name
        for step in plan.steps
        if step.metric.cost_kind == "llm" and not (step.has_remote_judge or step.local)
    ]
    if unserved:
        raise UsageError(
            f"The local judge cannot score {', '.join(unserved)}. Name a judge, which is then sent "
            f"the conversations: {_REMOTE_JUDGES}."
        )
    if plan.judging.triage and not any(step.has_remote_judge for step in plan.steps):
        raise UsageError(
            f"--triage passes the undecided ones to a remote judge: add {_REMOTE_JUDGES}."
        )
