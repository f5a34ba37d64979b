"""The summary of a run with a headline rate, cut to one screen."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from math import ceil

from uaef.report.next_step import next_step
from uaef.report.overview import (
    answer,
    cautions,
    gate_section,
    group_section,
    input_notes,
    title,
    unreadable_lines,
    usage_in_words,
)
from uaef.report.sections import Section, Table
from uaef.report.tables import corrected_table, grounds, repeats_table, shown_figures
from uaef.report.terminal import as_text
from uaef.runs import RunInfo
from uaef.stats import MetricSummary, Summary, counted

_COLUMNS, _LINES = 80, 24
_TWO_LINES = 140  # characters, with room for where the words happen to break


def one_screen(summary: Summary, run: RunInfo, plugins: Sequence[Section] = ()) -> str:
    """Groups, and sections that have no brief form, are shown whole and take lines of their own."""
    figures = shown_figures(summary)
    shown = [each for each in figures if each.info.kind == "rate" or each.info.named]
    tables = [corrected_table(figures), repeats_table([m for m in shown if m.info.named])]
    findings = Section(
        title=title(summary),
        blocks=[
            *map(_shortened, cautions(summary)),
            *answer(summary),
            _rates(shown),
            *(table for table in tables if table.rows),
            *(line for section in plugins for line in section.brief or ()),
        ],
    )
    why, command = next_step(summary, run)
    closing = [
        *_lines([gate_section(summary)]),
        "",
        f"Next, {why} (--details shows every figure):",
        f"  {command}",  # never wrapped, so that it can be copied
    ]
    basis = _lines([Section(title="", blocks=[*_basis(summary, shown)])])
    top = [*_lines([findings])[1:], *basis]
    for note in _notes(summary):
        longer = top + _lines([Section(title="", blocks=[_shortened(note)])])[1:]
        if _height(filter(None, longer + closing)) <= _LINES:
            top = longer
    if _height(top + closing) > _LINES:
        top, closing = [*filter(None, top)], [*filter(None, closing)]
    whole = [section for section in plugins if section.brief is None]
    return "\n".join([*top, *_lines([*whole, group_section(summary)]), *closing])


def _lines(sections: Sequence[Section]) -> list[str]:
    """A blank line comes before each section."""
    text = as_text([section for section in sections if section.blocks], _COLUMNS)
    return ["", *text.split("\n")] if text else []


def _height(lines: Iterable[str]) -> int:
    return sum(ceil(len(line) / _COLUMNS) or 1 for line in lines)


def _shortened(text: str) -> str:
    return textwrap.shorten(text, _TWO_LINES, placeholder="…")


def _rates(figures: Sequence[MetricSummary]) -> Table:
    rates_first = sorted(figures, key=lambda each: each.info.kind != "rate")
    return Table(
        title="",
        header=["", "Rate", "95% range", ""],
        rows=[
            [m.info.name, m.figure, m.range("–"), m.info.description * (m.info.kind == "rate")]
            for m in rates_first
        ],
    )


def _basis(summary: Summary, shown: Sequence[MetricSummary]) -> Iterator[str]:
    yield from grounds(shown) or ["No judge gave a verdict: the ranges allow for chance alone."]
    counts = {
        "undecided": summary.undecided,
        "in error": summary.errors,
        "skipped": summary.leading.skipped if summary.leading else 0,
    }
    if parts := [f"{count:,} {what}" for what, count in counts.items() if count]:
        yield f"Of {counted(summary.conversations, 'conversation')}: {', '.join(parts)}."
    if summary.usage.requests:
        yield usage_in_words(summary.usage)


def _notes(summary: Summary) -> Iterator[str]:
    """For what room is left, the most pressing first."""
    errors = [each for metric in summary.metrics.values() for each in metric.error_reasons]
    if errors and not summary.stopped:
        yield f"The commonest error: {max(errors, key=lambda each: each.count).reason}"
    if problem := next(unreadable_lines(summary), None):
        yield f"Unreadable: {problem}"
    if summary.leading and 2 * summary.leading.skipped > summary.conversations:
        yield f"Mostly skipped: {summary.leading.skip_reasons[0].reason}"
    if summary.leading and summary.leading.undecided_reasons:
        why, stop, _ = summary.leading.undecided_reasons[0].reason.partition(". ")
        yield f"Undecided: {why}{stop.strip()}"
    yield from input_notes(summary)
    if summary.undecided:
        yield "--triage has a remote judge settle what the local one is not sure of."
