"""A summary in plain words and tables, which the terminal and Markdown both draw."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from uaef.models import Usage
from uaef.report.sections import Bars, Section, Table
from uaef.runs import ProblemRecord
from uaef.stats import MetricSummary, Summary, counted, percent, span
from uaef.stats.groups import SMALL_GROUP

Block = Bars | Table | str
_PROBLEMS_SHOWN = 10
_GROUPS_SHOWN = 40
_GROUP_COLUMNS = 3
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
    gates = [f"{g.gate} {GATE_WORDS[g.status]}. {g.reason}" for g in summary.gates]
    sections = [
        Section(title=title, blocks=[*_state(summary), *_headline(summary), *_figures(summary)]),
        *plugins,
        Section(title=f"By {summary.by}, worst first", blocks=[*_groups(summary)]),
        Section(title="Not scored", blocks=[*_unscored(summary)]),
        Section(title="Unreadable", blocks=[*_unreadable(summary)]),
        Section(
            title="How it was measured",
            blocks=[*_input(summary), *_deciders(summary), _usage(summary.usage)],
        ),
        Section(title="Gates", blocks=[*gates]),
    ]
    return [section for section in sections if section.blocks]


def _state(summary: Summary) -> Iterator[str]:
    if summary.stopped:
        yield f"The run did not finish. {summary.stopped}"
    if not summary.complete:
        yield "An unknown number of conversations is missing. The figures cover only those read."


def _headline(summary: Summary) -> Iterator[str]:
    lead = summary.leading
    if lead is None:
        yield "Nothing was scored: no metric applied to these conversations."
    elif lead.info.headline:
        bounds = f"at least {percent(lead.floor)} and at most {percent(lead.ceiling)}"
        if lead.estimate is None:
            figure = f"too much is unmeasured for an estimate; {bounds}"
        elif lead.exact:
            figure = percent(lead.estimate)
        else:
            figure = f"an estimated {percent(lead.estimate)} ({bounds})"
        meaning = f" ({lead.info.description.rstrip('.')})" if lead.info.description else ""
        yield f"{lead.info.name.capitalize()}{meaning}: {figure}."


def shown_figures(summary: Summary) -> dict[str, MetricSummary]:
    return {name: m for name, m in summary.figures.items() if m.applicable or m.info.named}


def _figures(summary: Summary) -> Iterator[Block]:
    shown = shown_figures(summary)
    tables = [
        Table(
            title="",
            header=["Metric", "Result", "95% interval", "Scored", "Skipped", "Undecided", "Errors"],
            rows=[
                [name, m.result, span(m.low, m.high)]
                + [f"{count:,}" for count in (m.scored, m.skipped, m.undecided, m.errors)]
                for name, m in shown.items()
            ],
        ),
        _bounds({name: m for name, m in shown.items() if not m.exact}),
        Table(
            title="Corrected for the judge's errors, from your labels",
            header=["Metric", "Corrected", "95% interval", "Labels"],
            rows=[
                [
                    f"{name} (pass rate)" if rate.pass_rate else name,
                    percent(rate.estimate),
                    span(rate.low, rate.high),
                    f"{rate.labels:,}",
                ]
                for name, m in shown.items()
                if (rate := m.corrected)
            ],
        ),
        _repeats({name: m for name, m in shown.items() if m.pass_k}),
    ]
    return (table for table in tables if table.rows)


def _bounds(metrics: dict[str, MetricSummary]) -> Table:
    notes = {
        "An estimate (est.) counts an undecided conversation at the local judge's probability. "
        "The interval holds however the unmeasured ones fell. To settle the undecided, add "
        "--triage with a remote judge.": any(m.undecided for m in metrics.values()),
        "An estimate (est.) leaves out errors and unreadable records.": any(
            m.estimate is not None and not m.undecided for m in metrics.values()
        ),
        "A result is unknown when over a tenth have neither a score nor a probability.": any(
            m.estimate is None for m in metrics.values()
        ),
    }
    return Table(
        title="Not everything was measured",
        header=["Metric", "At least", "At most", "Among the scored only"],
        rows=[
            [name, percent(m.floor), percent(m.ceiling), percent(m.mean)]
            for name, m in metrics.items()
        ],
        note=" ".join(note for note, applies in notes.items() if applies),
    )


def _repeats(metrics: dict[str, MetricSummary]) -> Table:
    ks = sorted({k for m in metrics.values() for k in m.pass_k})
    ks = ks if len(ks) <= 6 else [*ks[:4], 8 if 8 in ks[:-1] else 5, ks[-1]]
    uneven = any(len(set(m.pass_k_cases.values())) > 1 for m in metrics.values())
    return Table(
        title="Repeated cases: the chance that k trials of a case all pass",
        header=["Metric", *(f"pass^{k}" for k in ks)],
        rows=[
            [name if m.exact else f"{name} (est.)", *(percent(m.pass_k.get(k)) for k in ks)]
            for name, m in metrics.items()
        ],
        note="Each figure covers the cases that have k measured trials." if uneven else "",
    )


def _groups(summary: Summary) -> Iterator[Block]:
    if not summary.groups or summary.leading is None:
        return
    lead = summary.leading.info.name
    others = [name for name, m in summary.metrics.items() if m.applicable and name != lead]
    groups = summary.groups[:_GROUPS_SHOWN]
    notes = []
    if any(group.small for group in groups):
        notes.append(f"* A small group: under {SMALL_GROUP} conversations, so its place is unsure.")
    if len(groups) < len(summary.groups) or len(others) >= _GROUP_COLUMNS:
        notes.append(f"--json has all {counted(len(summary.groups), 'group')} with every metric.")
    others = others[: _GROUP_COLUMNS - 1]
    yield Table(
        title="",
        header=[str(summary.by), "Count", lead, "95% interval", *others],
        rows=[
            [
                group.value + " *" * group.small,
                f"{group.conversations:,}",
                group[lead].result,
                span(group[lead].low, group[lead].high),
                *(group[name].result for name in others),
            ]
            for group in groups
        ],
        note=" ".join(notes),
    )


def _unscored(summary: Summary) -> Iterator[str]:
    """Metrics that share a reason and its count share a line."""
    names: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for name, metric in shown_figures(summary).items():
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
    unused = [name for name in summary.metrics if name not in shown_figures(summary)]
    if unused:
        listed = ", ".join(unused) if len(unused) < 3 else f"{len(unused)} metrics (see --json)"
        yield f"Skipped everywhere, as they do not apply: {listed}."


def _unreadable(summary: Summary) -> Iterator[str]:
    for problem in summary.problems[:_PROBLEMS_SHOWN]:
        yield str(ProblemRecord(**dict(problem)))
    if summary.unreadable > _PROBLEMS_SHOWN:
        yield f"And {summary.unreadable - _PROBLEMS_SHOWN:,} more, which --json lists."


def _input(summary: Summary) -> Iterator[str]:
    if summary.formats:
        yield f"Read as {', '.join(f'{name} ({n:,})' for name, n in summary.formats.items())}."
    if summary.speakers:
        roles = ", ".join(f"{name} as {role}" for name, role in summary.speakers.items())
        yield f"Speakers were read: {roles}."
    yield from summary.notes


def _deciders(summary: Summary) -> Iterator[str]:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, metric in summary.metrics.items():
        deciders = metric.decided_by
        if set(deciders) - {"code"}:
            shares = (f"{DECIDERS.get(by, by)} ({count:,})" for by, count in deciders.items())
            names[", ".join(shares)].append(name)
    for who, sharing in names.items():
        yield f"{', '.join(sharing)}: decided by {who}."
    if any(set(metric.decided_by) == {"code"} for metric in summary.metrics.values()):
        yield f"Every {'other ' if names else ''}score was computed by code."


def _usage(usage: Usage) -> str:
    if not usage.requests:
        parts = ["No requests: nothing was sent to a remote judge"]
    else:
        parts = [
            counted(usage.requests, "request"),
            f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out",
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
