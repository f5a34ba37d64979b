"""The plugin's hooks. Each imports what it gives, so that loading the plugin costs nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from uaef.plugins import hookimpl

if TYPE_CHECKING:
    from collections.abc import Callable

    import click

    from uaef.adapters import LazyAdapter
    from uaef.evaluation import Analysis
    from uaef.judges import LocalJudge
    from uaef.metrics import MetricRegistry
    from uaef.report import Section
    from uaef.runs import Run, RunAnalysis


@hookimpl
def uaef_register_metrics(registry: MetricRegistry) -> None:
    from uaef_contact_center.customers.checks import BotRepliedMetric, ExpectationsMetric
    from uaef_contact_center.metrics import ContainmentMetric, ResolutionMetric
    from uaef_contact_center.signals import BotLoopMetric, CustomerEffortMetric

    for metric in (ContainmentMetric, ResolutionMetric, CustomerEffortMetric, BotLoopMetric):
        registry.register(metric)
    registry.register(BotRepliedMetric)
    registry.register(ExpectationsMetric)


@hookimpl
def uaef_suites() -> dict[str, list[str]]:
    names = ["llm_containment", "llm_resolution", "code_customer_effort", "code_bot_loop"]
    simulation = [*names, "code_bot_replied", "code_expectations", "code_latency"]
    return {"contact-center": names, "simulation": simulation}


@hookimpl
def uaef_analyses() -> list[Analysis]:
    from uaef_contact_center.outcomes.expected import AsExpected
    from uaef_contact_center.outcomes.rates import Outcomes

    return [Outcomes(), AsExpected()]


@hookimpl
def uaef_adapters() -> list[LazyAdapter]:
    from uaef_contact_center.platforms import READERS

    return list(READERS)


@hookimpl
def uaef_report_sections(run: Run) -> list[Section]:
    from uaef_contact_center.customers.results import simulation_sections
    from uaef_contact_center.outcomes.rates import halves_of
    from uaef_contact_center.outcomes.section import outcome_sections
    from uaef_contact_center.topics.catalogue import TABLE

    sections = []
    if halves_of(run) or run.table(TABLE):
        from uaef_contact_center.outcomes.vendor import vendor_sections
        from uaef_contact_center.topics.section import run_sections

        sections = [*vendor_sections(run), *run_sections(run)]
    return [*sections, *outcome_sections(run), *simulation_sections(run)]


@hookimpl
def uaef_run_analyses() -> list[RunAnalysis]:
    from uaef_contact_center.topics.analysis import Topics

    return [Topics()]


@hookimpl
def uaef_judges() -> dict[str, Callable[[str | None], LocalJudge]]:
    def taught(file: str | None) -> LocalJudge:
        from uaef_contact_center.judge.taught.judge import TaughtJudge

        return TaughtJudge(file)

    return {"taught": taught}


@hookimpl
def uaef_commands() -> list[click.Command]:
    from uaef_contact_center.commands.scenarios import scenarios
    from uaef_contact_center.commands.simulate import simulate
    from uaef_contact_center.commands.teach import teach
    from uaef_contact_center.commands.topics import topics

    return [teach, topics, scenarios, simulate]
