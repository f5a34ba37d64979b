"""A summary's figures as tables."""

from collections.abc import Iterator, Sequence

from uaef.report.sections import Table
from uaef.stats import MetricSummary, Summary, counted, percent, span
from uaef.stats.figures import too_many
from uaef.stats.groups import SMALL_GROUP

_GROUPS_SHOWN = 40
_GROUP_COLUMNS = 3
_GROUNDS = {
    "local": "Verdicts by the local judge are unchecked on your data. The ranges allow for its "
    "error, for chance and for what was not measured.",
    "judge": "Verdicts by a remote judge are unchecked. The ranges take them as true, and allow "
    "for chance and for what was not measured.",
}


def shown_figures(summary: Summary) -> list[MetricSummary]:
    """The metrics that rates follow from, then those rates, then the rest."""
    shown = [m for m in summary.figures.values() if m.applicable or m.info.named]
    sources = {name for rate in summary.rates.values() for name in rate.info.derived_from}
    return sorted(shown, key=lambda m: (m.info.name not in sources, m.info.kind != "rate"))


def main_table(figures: Sequence[MetricSummary]) -> Table:
    return Table(
        title="",
        header=[
            "Metric",
            "Result",
            "95% range",
            "Basis",
            "Scored",
            "Skipped",
            "Undecided",
            "Errors",
        ],
        rows=[
            [
                m.info.name,
                m.result,
                m.range("–"),
                m.basis or "",
                *(f"{count:,}" for count in (m.scored, m.skipped, m.undecided, m.errors)),
            ]
            for m in figures
        ],
        note=legend(figures),
    )


def legend(figures: Sequence[MetricSummary]) -> str:
    """What the figures rest on, and what to know where something was not measured."""
    inexact = [m for m in figures if not m.exact]
    notes = {
        '"unknown": over a tenth have neither a score nor a probability.': any(
            m.estimate is None for m in inexact
        ),
        "To settle the undecided, add --triage with a remote judge.": any(
            m.undecided for m in inexact
        ),
    }
    return " ".join([*grounds(figures), *(note for note, applies in notes.items() if applies)])


def grounds(figures: Sequence[MetricSummary]) -> list[str]:
    """A sentence for each basis that is not plain counting."""
    bases = {m.basis for m in figures}
    said = [words for basis, words in _GROUNDS.items() if basis in bases]
    if not said and not all(m.exact for m in figures):
        return ["The ranges allow for chance and for what was not measured."]
    return said


def further_tables(figures: Sequence[MetricSummary]) -> list[Table]:
    return [table for table in (corrected_table(figures), repeats_table(figures)) if table.rows]


def corrected_table(figures: Sequence[MetricSummary]) -> Table:
    return Table(
        title="Corrected for the judge's errors, from your labels",
        header=["Metric", "Corrected", "95% interval", "Labels"],
        rows=[
            [
                m.info.name + " (pass rate)" * rate.pass_rate,
                percent(rate.estimate, marks=m.marks),
                span(rate.low, rate.high),
                f"{rate.labels:,}",
            ]
            for m in figures
            if (rate := m.corrected)
        ],
    )


def repeats_table(figures: Sequence[MetricSummary]) -> Table:
    telling = [(m, ks) for m in figures if len(ks := _telling_ks(m)) > 1]
    columns = sorted({k for _, ks in telling for k in ks})
    if len(columns) > 6:
        columns = [*columns[:4], 8 if 8 in columns[:-1] else 5, columns[-1]]
    uneven = any(len({m.pass_k_cases[k] for k in ks}) > 1 for m, ks in telling)
    return Table(
        title="Repeated cases: the chance that k trials of a case all pass",
        header=["Metric", *(f"pass^{k}" for k in columns)],
        rows=[
            [
                m.info.name + ("" if m.exact else " (est.)"),
                *(percent(m.pass_k[k] if k in ks else None, marks=m.marks) for k in columns),
            ]
            for m, ks in telling
        ],
        note="Each figure covers the cases that have k measured trials." if uneven else "",
    )


def _telling_ks(metric: MetricSummary) -> list[int]:
    """pass^k says little if trials never differ, many are guessed, or few cases have k of them."""
    if metric.pass_k.get(1, 0) in (0, 1) or too_many(metric.undecided, metric.applicable):
        return []
    return [k for k, cases in metric.pass_k_cases.items() if 2 * cases >= metric.pass_k_cases[1]]


def group_tables(summary: Summary) -> Iterator[Table]:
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
        header=[str(summary.by), "Count", lead, "95% range", *others],
        rows=[
            [
                group.value + " *" * group.small,
                f"{group.conversations:,}",
                group[lead].result,
                group[lead].range(),
                *(group[name].result for name in others),
            ]
            for group in groups
        ],
        note=" ".join(notes),
    )
