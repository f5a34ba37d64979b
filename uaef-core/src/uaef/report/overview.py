"""A summary in plain words, around its tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from uaef.models import Usage
from uaef.report.sections import Section
from uaef.report.tables import further_tables, group_tables, main_table, shown_figures
from uaef.runs import ProblemRecord
from uaef.stats import Summary, counted, percent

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
    title = f"{summary.run}: {counted(summary.conversations, 'conversation')}"
    if summary.unreadable:
        title += f", {counted(summary.unreadable, 'unreadable record')}"
    figures = shown_figures(summary)
    tables = [main_table(figures), *further_tables(figures)] if figures else []
    gates = [f"{g.gate} {GATE_WORDS[g.status]}. {g.reason}" for g in summary.gates]
    sections = [
        Section(title=title, blocks=[*cautions(summary), *_headlines(summary), *tables]),
        *plugins,
        Section(title=f"By {summary.by}, worst first", blocks=[*group_tables(summary)]),
        *fine_print(summary),
        Section(title="Gates", blocks=[*gates]),
    ]
    return [section for section in sections if section.blocks]


def cautions(summary: Summary) -> Iterator[str]:
    """What to know before reading any figure."""
    if summary.stopped:
        yield f"The run did not finish. {summary.stopped}"
    if not summary.complete:
        yield "An unknown number of conversations is missing. The figures cover only those read."
    if summary.leading is None:
        yield "Nothing was scored: no metric applied to these conversations."


def fine_print(summary: Summary) -> list[Section]:
    method = [*_input(summary), *_who_decided(summary), _usage(summary.usage)]
    sections = [
        Section(title="Not scored", blocks=[*_unscored(summary)]),
        Section(title="Unreadable", blocks=[*_unreadable(summary)]),
        Section(title="How it was measured", blocks=[*method]),
    ]
    return [section for section in sections if section.blocks]


def deciders(summary: Summary) -> list[tuple[str, int]]:
    """Who gave the verdicts that code did not, and how many. Judges come first."""
    counts = sum((Counter(m.decided_by) for m in summary.metrics.values()), Counter[str]())
    ranked = sorted(counts.most_common(), key=lambda each: each[0] == "evidence")
    return [(DECIDERS.get(by, by), count) for by, count in ranked if by != "code"]


def _headlines(summary: Summary) -> Iterator[str]:
    """The rate to raise, and those to bring down."""
    for rate in summary.rates.values():
        if not rate.applicable or not (rate.info.headline or rate.info.higher_is_better is False):
            continue
        bounds = f"at least {percent(rate.floor)}, at most {percent(rate.ceiling)}"
        if rate.estimate is None:
            figure = f"{bounds}; no estimate"
        elif rate.exact:
            figure = percent(rate.estimate)
        else:
            figure = f"an estimated {percent(rate.estimate)} ({bounds})"
        meaning = f" ({rate.info.description.rstrip('.')})" if rate.info.description else ""
        yield f"{rate.info.name.capitalize()}{meaning}: {figure}"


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


def _unreadable(summary: Summary) -> Iterator[str]:
    for problem in summary.problems[:_PROBLEMS_SHOWN]:
        yield str(ProblemRecord(**dict(problem)))
    if summary.unreadable > _PROBLEMS_SHOWN:
        yield f"And {summary.unreadable - _PROBLEMS_SHOWN:,} more, which `uaef show --json` lists."


def _input(summary: Summary) -> Iterator[str]:
    if summary.formats:
        yield f"Read as {', '.join(f'{name} ({n:,})' for name, n in summary.formats.items())}."
    if summary.speakers:
        roles = ", ".join(f"{name} as {role}" for name, role in summary.speakers.items())
        yield f"Speakers were read: {roles}."
    yield from summary.notes


def _who_decided(summary: Summary) -> Iterator[str]:
    if shares := [f"{count:,} by {name}" for name, count in deciders(summary)]:
        yield f"Verdicts: {', '.join(shares)}."
    elif any(metric.scored for metric in summary.metrics.values()):
        yield "Every score was computed by code."


def _usage(usage: Usage) -> str:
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
