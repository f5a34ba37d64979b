"""A summary in plain words, around its tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from uaef.models import Usage
from uaef.report.sections import Section
from uaef.report.tables import further_tables, group_tables, main_table, shown_figures
from uaef.runs import ProblemRecord
from uaef.stats import Summary, counted
from uaef.stats.figures import too_many

_PROBLEMS_SHOWN = 10
_UNUSED_NAMED = 5
DECIDERS = {"evidence": "hard evidence", "local": "the local judge"}
GATE_WORDS = {"passed": "passed", "failed": "FAILED", "undecided": "cannot be decided"}


def summary_json(summary: Summary, sections: Sequence[Section] = ()) -> dict[str, Any]:
    return {
        **summary.model_dump(mode="json"),
        "sections": [section.model_dump(mode="json") for section in sections],
    }


def summary_sections(summary: Summary, plugins: Sequence[Section] = ()) -> list[Section]:
    """The whole summary, with the sections of plugins in their place."""
    figures = shown_figures(summary)
    tables = [main_table(figures), *further_tables(figures)] if figures else []
    sections = [
        Section(title=title(summary), blocks=[*cautions(summary), *answer(summary), *tables]),
        *plugins,
        group_section(summary),
        *fine_print(summary),
        gate_section(summary),
    ]
    return [section for section in sections if section.blocks]


def title(summary: Summary) -> str:
    unreadable = f", {counted(summary.unreadable, 'unreadable record')}" * bool(summary.unreadable)
    return f"{summary.run}: {counted(summary.conversations, 'conversation')}{unreadable}"


def group_section(summary: Summary) -> Section:
    return Section(title=f"By {summary.by}, worst first", blocks=[*group_tables(summary)])


def gate_section(summary: Summary) -> Section:
    lines = [f"{gate.gate} {GATE_WORDS[gate.status]}. {gate.reason}" for gate in summary.gates]
    return Section(title="Gates", blocks=[*lines])


def cautions(summary: Summary) -> Iterator[str]:
    """What to know before reading any figure."""
    if not summary.complete:
        yield "An unknown number of conversations is missing. The figures cover only those read."
    if any(each.unvouched for each in summary.figures.values()):
        yield "The local judge gave no measure of its error: score this run again."
    if summary.stopped:
        yield f"The run did not finish. {summary.stopped}"
    if summary.leading is None:
        yield "Nothing was scored: no metric applied to these conversations."


def answer(summary: Summary) -> Iterator[str]:
    """The rate to raise, and those to bring down, in a sentence."""
    lead = summary.leading
    if lead is None or not lead.info.headline:
        return
    if lead.estimate is None or too_many(lead.unvouched, lead.applicable):
        yield f"Too much is unmeasured to say how many conversations count as {lead.info.name}."
        return
    harms = "".join(
        f", and {rate.figure} as {name}"
        for name, rate in summary.rates.items()
        if rate.info.higher_is_better is False and rate.estimate is not None and rate is not lead
    )
    figure = lead.figure if lead.exact else f"An estimated {lead.figure}"
    yield f"{figure} of conversations ({lead.range()}) count as {lead.info.name}{harms}."


def fine_print(summary: Summary) -> list[Section]:
    method = [
        *_formats(summary),
        *input_notes(summary),
        *_who_decided(summary),
        usage_in_words(summary.usage),
    ]
    sections = [
        Section(title="Not scored", blocks=[*_unscored(summary)]),
        Section(title="Unreadable", blocks=[*unreadable_lines(summary)]),
        Section(title="How it was measured", blocks=[*method]),
    ]
    return [section for section in sections if section.blocks]


def deciders(summary: Summary) -> list[tuple[str, int]]:
    """Who gave the verdicts that code did not, and how many. Judges come first."""
    counts = sum((Counter(m.decided_by) for m in summary.metrics.values()), Counter[str]())
    ranked = sorted(counts.most_common(), key=lambda each: each[0] == "evidence")
    return [(DECIDERS.get(by, by), count) for by, count in ranked if by != "code"]


def _unscored(summary: Summary) -> Iterator[str]:
    """Metrics that share a reason and its count share a line."""
    names: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    shown = {metric.info.name: metric for metric in shown_figures(summary)}
    for name, metric in shown.items():
        sources = [summary.metrics[source] for source in metric.info.derived_from]
        if not any(source.errors for source in sources):
            for each in metric.error_reasons:
                stop = summary.stopped and summary.stopped in each.reason
                reason = "The run stopped first." if stop else each.reason
                names[counted(each.count, "error"), reason].append(name)
        if not any(source.skipped for source in sources):
            for each in metric.skip_reasons:
                names[f"{each.count:,} skipped", each.reason].append(name)
    for (count, reason), sharing in names.items():
        yield f"{', '.join(sharing)}: {count}. {reason}"
    if unused := [name for name in summary.metrics if name not in shown]:
        listed = ", ".join(unused) if len(unused) <= _UNUSED_NAMED else f"{len(unused)} metrics"
        yield f"Skipped everywhere, as they do not apply: {listed}."


def unreadable_lines(summary: Summary) -> Iterator[str]:
    for problem in summary.problems[:_PROBLEMS_SHOWN]:
        yield str(ProblemRecord(**dict(problem)))
    if summary.unreadable > _PROBLEMS_SHOWN:
        yield f"And {summary.unreadable - _PROBLEMS_SHOWN:,} more, which `uaef show --json` lists."


def _formats(summary: Summary) -> Iterator[str]:
    if summary.formats:
        yield f"Read as {', '.join(f'{name} ({n:,})' for name, n in summary.formats.items())}."


def input_notes(summary: Summary) -> Iterator[str]:
    if summary.speakers:
        roles = ", ".join(f"{name} as {role}" for name, role in summary.speakers.items())
        yield f"Speakers were read: {roles}."
    yield from summary.notes


def _who_decided(summary: Summary) -> Iterator[str]:
    if shares := [f"{count:,} by {name}" for name, count in deciders(summary)]:
        yield f"Verdicts: {', '.join(shares)}."
    elif any(metric.scored for metric in summary.metrics.values()):
        yield "Every score was computed by code."


def usage_in_words(usage: Usage) -> str:
    if not usage.requests:
        parts = ["No requests: nothing was sent to a remote judge"]
    else:
        tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
        parts = [
            counted(usage.requests, "request"),
            tokens if usage.input_tokens or usage.output_tokens else "no tokens reported",
            cost_in_words(usage.cost_usd),
        ]
    if usage.cached:
        parts.append(f"{counted(usage.cached, 'answer')} from the cache")
    if usage.saved_by_triage:
        parts.append(f"--triage saved {counted(usage.saved_by_triage, 'request')}")
    return "; ".join(parts) + "."


def cost_in_words(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    return "cost under $0.01" if 0 < dollars < 0.01 else f"cost about ${dollars:,.2f}"
