"""Gathers all that the page shows."""

from collections.abc import Sequence
from typing import Any

from uaef.report.html.breakdowns import breakdowns
from uaef.report.html.changes import changes, flips
from uaef.report.html.distributions import distribution
from uaef.report.html.filters import Filters
from uaef.report.html.headline import headline
from uaef.report.html.plugin_blocks import MOST_ROWS, label_tones, link_sections
from uaef.report.html.rendering import render
from uaef.report.html.review import review, sample_to_review
from uaef.report.html.selection import Selection
from uaef.report.html.survey import RESULTS, Survey
from uaef.report.html.trend import trend
from uaef.report.overview import DECIDERS, GATE_WORDS, fine_print
from uaef.report.sections import plugin_sections
from uaef.report.tables import further_tables, legend
from uaef.runs import SharedRun
from uaef.stats import BASES, MetricSummary, Summary, kept_gates, summarise


def build_page(
    run: SharedRun, baseline: SharedRun | None, gates: str | Sequence[str], by: str | None
) -> tuple[str, list[str]]:
    """The page, and notes for whoever asked for it."""
    summary = summarise(run, by, gates or kept_gates(run))
    summary.run = run.text(run.path.name)  # the page travels, and its folder is nobody's business
    changed = changes(baseline, run) if baseline else None
    sample, notes = sample_to_review(run.stored)
    survey, filters = Survey(run), Filters()

    for result in RESULTS:
        filters.add("Result", result, (p for p in survey.records if survey.result(p) == result))
    unmeasured = filters.add("Scores", "undecided or in error", survey.unmeasured)
    sections = plugin_sections(run)
    plugins = link_sections(sections, list(survey.records.values()), filters)
    top = headline(summary)
    charts = _charts(summary, top.charted, survey, filters)

    selection = Selection(run, survey, filters, label_tones(sections))
    queues = review(run, sample, survey, selection)
    named = (p for section in plugins for block in section.blocks for p in block.positions)
    selection.within(0.05, named, selection.hold)
    flipped = flips(baseline, run, changed.comparison, selection) if baseline and changed else []
    selection.fill()
    held = len(selection.conversations)
    if held < len(run):
        notes.append(f"The figures cover all {len(run):,} conversations; the page holds {held:,}.")

    data = {
        "total": len(run),
        "conversations": selection.worst_first(),
        "earlier": selection.earlier,
        "prompts": list(selection.prompts),
        "filters": filters.as_data(),
        "deciders": DECIDERS,
        "flips": flipped,
        "review": queues,
    }
    page = render(
        data,
        summary=summary,
        info=run.info,
        top=top,
        gate_words=GATE_WORDS,
        bases=BASES,
        unmeasured=unmeasured,
        legend=legend(top.figures),
        tables=further_tables(top.figures),
        closing=fine_print(summary),
        plugins=plugins,
        most_rows=MOST_ROWS,
        changes=changed,
        flips_held=len(flipped),
        held=held,
        **charts,
    )
    return page, notes


def _charts(
    summary: Summary, lead: MetricSummary | None, survey: Survey, filters: Filters
) -> dict[str, Any]:
    distributions = [
        distribution(metric.info, survey.observations(name), filters)
        for name, metric in summary.metrics.items()
        if metric.applicable
    ]
    if lead is None:
        return {"distributions": distributions, "breakdowns": [], "trend": None}
    records = list(survey.records.values())
    observations = {each.position: each for each in survey.observations(lead.info.name)}
    return {
        "distributions": distributions,
        "breakdowns": breakdowns(records, lead, observations, filters, summary.by),
        "trend": trend(records, observations, filters, lead.marks),
    }
