"""A summary's figures as tables."""

from collections.abc import Iterator, Sequence

from uaef.report.sections import Table
from uaef.stats import MetricSummary, Summary, counted, percent, span
from uaef.stats.figures import too_many
from uaef.stats.groups import SMALL_GROUP

_GROUPS_SHOWN = 40
_GROUP_COLUMNS = 3


def shown_figures(summary: Summary) -> list[MetricSummary]:
    """The metrics that rates follow from, then those rates, then the rest."""
    shown = [m for m in summary.figures.values() if m.applicable or m.info.named]
    sources = {name for rate in summary.rates.values() for name in rate.info.derived_from}
    return sorted(shown, key=lambda m: (m.info.name not in sources, m.info.kind != "rate"))


def main_table(figures: Sequence[MetricSummary]) -> Table:
    bounded = not all(m.exact for m in figures)
    counts = ["Scored", "Skipped", "Undecided", "Errors"]
    return Table(
        title="",
        header=["Metric", "Result", *["Least–most"] * bounded, "95% interval", *counts],
        rows=[
            [
                m.info.name,
                m.result,
                *["" if m.exact else span(m.floor, m.ceiling, "–")] * bounded,
                span(m.low, m.high, "–"),
                *(f"{count:,}" for count in (m.scored, m.skipped, m.undecided, m.errors)),
            ]
            for m in figures
        ],
        note=legend(figures),
    )


def legend(figures: Sequence[MetricSummary]) -> str:
    """What to know where something was not measured."""
    inexact = [m for m in figures if not m.exact]
    estimated = [m for m in inexact if m.estimate is not None]
    guessed = any(m.undecided for m in estimated)
    notes = {
        '"est." counts the undecided at the local judge\'s probability.': guessed,
        '"est." leaves out errors and unreadable records.': estimated and not guessed,
        '"unknown": over a tenth have neither a score nor a probability.': estimated != inexact,
        '"Least–most" is the rate if all the unmeasured went one way or the other.': inexact,
        "To settle them, add --triage with a remote judge.": any(m.undecided for m in inexact),
    }
    return " ".join(note for note, applies in notes.items() if applies)


def further_tables(figures: Sequence[MetricSummary]) -> list[Table]:
    return [table for table in (_corrected(figures), _repeats(figures)) if table.rows]


def _corrected(figures: Sequence[MetricSummary]) -> Table:
    return Table(
        title="Corrected for the judge's errors, from your labels",
        header=["Metric", "Corrected", "95% interval", "Labels"],
        rows=[
            [
                m.info.name + " (pass rate)" * rate.pass_rate,
                percent(rate.estimate),
                span(rate.low, rate.high),
                f"{rate.labels:,}",
            ]
            for m in figures
            if (rate := m.corrected)
        ],
    )


def _repeats(figures: Sequence[MetricSummary]) -> Table:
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
                *(percent(m.pass_k[k] if k in ks else None) for k in columns),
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
