"""What a run will do, checked before any of it is done."""

import inspect
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from uaef.errors import UsageError
from uaef.evaluation.analysis import Analysis, WithStandIns
from uaef.evaluation.config import Config
from uaef.evaluation.selection import MetricChoice, Selection, Tables
from uaef.guard import setting_up
from uaef.judges import Judge, JudgeSession, LocalJudge, Price, resolve_embedder, resolve_judge
from uaef.judges.protocol import DEFAULT_DEADLINE
from uaef.metrics import JudgeMetric, Metric, MetricRegistry, default_registry
from uaef.models import Usage
from uaef.privacy import Redact

JudgeChoice = str | Judge | LocalJudge


@dataclass(frozen=True)
class Step:
    metric: Metric
    named: bool
    judge: Judge | LocalJudge | None
    """None for a `code_` metric."""

    @property
    def is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.metric.evaluate)

    @property
    def has_remote_judge(self) -> bool:
        return self.metric.cost_kind == "llm" and not isinstance(self.judge, LocalJudge)

    @property
    def embedder(self) -> str | None:
        """What an `embed_` metric's option of that name says."""
        return getattr(self.metric.options, "embedder", None)

    @property
    def is_paid(self) -> bool:
        return self.has_remote_judge or not str(self.embedder or "local").startswith("local")

    @property
    def has_local_method(self) -> bool:
        return isinstance(self.metric, JudgeMetric) and self.metric.has_local_method


@dataclass(frozen=True)
class Judging:
    """How remote judges are used."""

    concurrency: int = 8
    cache: bool = True
    fuse: bool = False
    triage: bool = False
    dry_run: bool = False
    max_cost: float | None = None
    deadline: float = DEFAULT_DEADLINE
    """Seconds that one request may take."""
    prices: Mapping[str, Price] = field(default_factory=dict)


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
        judges = [step.judge for step in self.steps if step.has_remote_judge]
        embedders = [resolve_embedder(step.embedder) for step in self.steps if step.embedder]
        return set(
            filter(None, (getattr(each, "identity", None) for each in (*judges, *embedders)))
        )

    def open_session(self, spent: Usage | None = None, **shared: Any) -> JudgeSession:
        session = JudgeSession(**vars(self.judging), spent=spent, **shared)
        for step in self.steps:
            if step.has_remote_judge and step.judge is not None:
                session.check(step.judge)
            if step.embedder:
                session.check(session.embedder(step.embedder))
        return session

    def prepare(self) -> None:
        """Load local models now, so that a missing one is a single error and not one a score."""
        for step in self.steps:
            used = self.judging.triage or isinstance(step.judge, LocalJudge)
            if used and step.has_local_method and isinstance(step.metric, JudgeMetric):
                judge = step.judge if isinstance(step.judge, LocalJudge) else LocalJudge()
                with setting_up(step.metric.reported_name):
                    step.metric.prepare(judge)


def make_plan(
    metrics: MetricChoice | Iterable[MetricChoice] | None = None,
    suite: str | Iterable[str] | None = None,
    judge: JudgeChoice | None = None,
    *,
    thresholds: Mapping[str, float] | None = None,
    assignments: Tables | None = None,
    redact: Redact | None = None,
    concurrency: int | None = None,
    registry: MetricRegistry | None = None,
    config: Config | None = None,
    **judging: Any,
) -> Plan:
    """Resolve names, options and judges. Further keywords are fields of `Judging`."""
    registry = registry or default_registry()
    config = config or Config.load()
    selection = Selection(registry, config.metrics, assignments or {})
    chosen = selection.choose(_listed(metrics), _listed(suite))
    if not chosen or (metrics is not None and not metrics and not suite):
        raise UsageError("No metric is selected. Name one: `uaef metrics` lists them.")
    for source in (config.thresholds, thresholds):
        if source:
            selection.apply_thresholds([metric for metric, _ in chosen], source)
    if redact not in (None, "default", "all"):
        raise UsageError(f"redact must be 'default' or 'all', not {redact!r}.")

    if judge is None:
        judge = os.environ.get("UAEF_JUDGE") or config.judge or "local"
    general = resolve_judge(judge, registry.plugins)
    steps = tuple(
        Step(metric, named, _judge_of(metric, general, registry)) for metric, named in chosen
    )
    analyses = tuple(_analyses([metric for metric, _ in chosen], registry))
    concurrency = config.concurrency if concurrency is None else concurrency
    if judging.get("deadline") is None:
        judging["deadline"] = config.deadline
    judging["prices"] = {**config.prices, **(judging.get("prices") or {})}
    plan = Plan(steps, analyses, Judging(concurrency, **judging), redact or config.redact)
    _check_judges(plan)
    return plan


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if isinstance(given, str | Metric | type) else list(given)


def _analyses(metrics: list[Metric], registry: MetricRegistry) -> Iterator[Analysis]:
    names = {metric.reported_name for metric in metrics}
    classes = {name: entry.metric for name, entry in registry.registrations.items()}
    for analysis in registry.plugins.collect("uaef_analyses"):
        candidates = {
            need: [m.reported_name for m in metrics if isinstance(m, classes.get(need, ()))]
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


def _judge_of(
    metric: Metric, general: Judge | LocalJudge, registry: MetricRegistry
) -> Judge | LocalJudge | None:
    if metric.cost_kind == "code":
        return None
    return general if metric.judge is None else resolve_judge(metric.judge, registry.plugins)


def _check_judges(plan: Plan) -> None:
    choices = "--judge bedrock or --judge openai:MODEL (judge= in Python)"
    unserved = [
        step.metric.reported_name
        for step in plan.steps
        if step.metric.cost_kind == "llm" and not (step.has_remote_judge or step.has_local_method)
    ]
    if unserved:
        raise UsageError(
            f"The local judge cannot score {', '.join(unserved)}. Name a judge, which is then sent "
            f"the conversations: {choices}."
        )
    if plan.judging.triage and not any(step.has_remote_judge for step in plan.steps):
        raise UsageError(f"--triage passes the undecided ones to a remote judge: add {choices}.")
