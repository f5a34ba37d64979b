"""Gathers all that the page shows, and writes it to a file that only its owner can read."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from uaef import stats
from uaef.errors import UsageError
from uaef.report.content import figures
from uaef.report.content.summary import DECIDERS, cautions, deciders, fine_print
from uaef.report.files import replacing
from uaef.report.html.breakdowns import Breakdowns, dates, distribution
from uaef.report.html.conclusion import conclude
from uaef.report.html.links import label_tones, link_sections
from uaef.report.html.rendering import render
from uaef.report.html.review import review, sample_to_review
from uaef.report.html.selection import Selection
from uaef.report.html.survey import Survey
from uaef.report.html.worsening import Worsening
from uaef.report.sections import plugin_sections
from uaef.runs import SharedRun
from uaef.stats import Summary, kept_gates, summarise
from uaef.stats.figures import COUNTS
from uaef.stats.source import RunSource, opened

_SIGNATURE = b'<meta name="generator" content="UAEF'
_SIGNED_WITHIN = 300


class WrittenReport(NamedTuple):
    path: Path
    notes: list[str]
    """What the caller should know: that a sample was drawn, or that the page holds a selection."""


def write_report(
    run: RunSource,
    out: str | Path,
    *,
    baseline: RunSource | None = None,
    gates: str | Sequence[str] = (),
    by: str | Sequence[str] | None = None,
    show_contact_details: bool = False,
) -> WrittenReport:
    """Write a run as one page. `out` may replace an earlier report, and no other file.

    `gates` replace those that the run was made with, and the breakdown `by` a field comes first.
    If the run has no random sample to review, one is drawn and recorded in it.
    """
    out = Path(out)
    if not out.resolve().parent.is_dir():
        raise UsageError(f"There is no folder {out.parent}.")
    if out.exists() and not (out.is_file() and _is_replaceable(out)):
        raise UsageError(
            f"{out} exists and is not a report, so it was left alone. "
            "Give --out a new file name, such as report.html."
        )
    with opened(run) as stored, nullcontext() if baseline is None else opened(baseline) as earlier:
        # First, since two large runs and their comparison would not fit in memory together.
        comparison = stats.compare(earlier, stored) if earlier else None
        shared = SharedRun(stored, show_contact_details=show_contact_details)
        compared = (
            (SharedRun(earlier, beside=shared), comparison) if earlier and comparison else None
        )
        page, notes = _build(shared, compared, gates, by)
    with replacing(out) as file:
        file.writelines(page)
    return WrittenReport(out, notes)


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_SIGNED_WITHIN)
    return not start or (start.startswith(b"<!doctype html>") and _SIGNATURE in start)


def _build(
    run: SharedRun,
    compared: "tuple[SharedRun, stats.Comparison] | None",
    gates: str | Sequence[str],
    by: str | Sequence[str] | None,
) -> tuple[list[bytes], list[str]]:
    """The page, and notes for whoever asked for it."""
    summary = summarise(run, by, gates or kept_gates(run))
    summary.run = run.text(run.path.name)  # the page travels, and its folder is nobody's business
    sections, survey = plugin_sections(run), Survey(run)
    changed = None
    if compared:
        from uaef.report.html.changes import Changes

        changed = Changes(*compared, run, survey)
    sample, notes = sample_to_review(run.stored)
    plugins = link_sections(sections, survey)
    overview = _overview(summary, survey)  # a conversation lists its filters, so these come first
    overview["worsening"] = Worsening(run, survey) if overview["dates"] else None
    overview["conclusion"] = conclude(summary, sections, survey)

    selection = Selection(run, survey, label_tones(sections))
    queues = review(run, sample, survey, selection)
    named = (p for each in plugins for block in each.blocks for p in block.positions.values())
    selection.within(0.05, named, selection.hold)
    flipped = changed.hold_flips(selection) if changed else []
    data, conversations = selection.fill()
    data |= {"flips": flipped, "review": queues}
    data |= {"deciders": DECIDERS, "names": survey.names}
    held = len(conversations)
    if held < len(run):
        notes.append(f"The figures cover all {len(run):,} conversations; the page holds {held:,}.")
    parts = {"plugins": plugins, "changes": changed, "flips_held": len(flipped), "held": held}
    return render(data, conversations, summary=summary, info=run.info, **overview, **parts), notes


def _overview(summary: Summary, survey: Survey) -> dict[str, Any]:
    shown = figures.shown(summary)
    cards = figures.cards(shown)
    charted = next((metric for metric in cards if metric.low is not None), None)
    applied = [metric.info for metric in summary.metrics.values() if metric.applicable]
    return {
        "cautions": [*cautions(summary)],
        "dates": dates(survey),
        "survey": survey,
        "names": survey.names,
        "cards": cards,
        "grounds": " ".join(figures.grounds(cards)),
        "deciders": deciders(summary),
        "distributions": [distribution(metric, survey) for metric in applied],
        "breakdowns": Breakdowns(survey, charted, summary.by) if charted else None,
        "figures": shown,
        "counts": [*map(str.capitalize, COUNTS)],
        "table_note": figures.main_table(shown).note,
        "tables": [survey.names.table(table) for table in figures.further_tables(shown)],
        "fine_print": fine_print(summary),
    }
