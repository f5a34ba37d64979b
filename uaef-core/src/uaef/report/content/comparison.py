"""A comparison in plain words and tables."""

from collections.abc import Iterator

from uaef.report.sections import Section, Table
from uaef.report.text import and_more, said_once
from uaef.stats import Comparison, MetricComparison, percent
from uaef.stats.remedies import in_words
from uaef.wording import counted

_FLIPS_SHOWN = 10
_BASES = {
    "local": "Verdicts are the local judge's, unchecked on this data. Where a conversation has "
    "changed, the ranges allow for its error.",
    "judge": "Verdicts are a remote judge's, unchecked. The ranges take them as true.",
    "audit": "Rates are corrected by a remote judge's audit. The ranges allow for its chance.",
    "labels": "Rates are corrected by your labels. The ranges allow for the chance in the sample.",
}
_PAIRINGS = {
    "case_id": "Paired by case_id.",
    "id": "Paired by id, where the opening request matches too.",
    None: "Unpaired: too few conversations share a case_id, or an id and an opening request.",
}


def comparison_sections(comparison: Comparison) -> list[Section]:
    header, rows = comparison.table()
    note = "Changes are in points. The 95% ranges allow for the unmeasured and for many metrics."
    bases = {each.basis for each in comparison.figures.values()}
    findings = [
        _conclusion(comparison),
        _PAIRINGS[comparison.paired_by],
        *(words for basis, words in _BASES.items() if basis in bases),
        *comparison.notes,
    ]
    doubts = ((name, doubt) for name, each in comparison.figures.items() for doubt in _doubts(each))
    title = f"{comparison.candidate} against {comparison.baseline}"
    return [
        Section(title=title, blocks=[*findings, Table(header=header, rows=rows, note=note)]),
        Section(title="What is not known", blocks=[*said_once(doubts)]),
        Section(title="Flipped", blocks=[*_flips(comparison)]),
    ]


def _conclusion(comparison: Comparison) -> str:
    beyond = f" by more than {_points(comparison.margin)}" if comparison.margin else ""
    if failed := [name for name, each in comparison.figures.items() if each.failed]:
        return f"FAILED: the candidate is worse{beyond} on {', '.join(failed)}."
    undecided = {name: each for name, each in comparison.figures.items() if each.undecided}
    if suspect := [name for name, each in undecided.items() if each.hidden_drop is None]:
        return f"Cannot be decided, but the candidate looks worse{beyond} on {', '.join(suspect)}."
    if undecided:
        return f"Cannot be decided: the candidate may be worse{beyond} on {', '.join(undecided)}."
    if comparison.exit_status:
        return "Cannot be decided: not everything could be compared."
    return f"No metric is shown to be worse{beyond}."


def obstacles(metric: MetricComparison) -> Iterator[str]:
    yield from metric.reasons
    if metric.baseline is None and metric.delta is not None:
        yield "Too much is unmeasured to give the rates. The change is among the rest."


def _doubts(metric: MetricComparison) -> Iterator[str]:
    yield from obstacles(metric)
    if metric.undecided:
        effect = "account for the change" if metric.hidden_drop is None else "hide a worsening"
        judge = ", with the local judge's error," * (metric.basis == "local")
        cause = f"What is missing or unmeasured{judge}"
        if metric.basis in ("audit", "labels"):
            cause = "Chance in the sample, or what it leaves out,"
        yield f"{cause} could {effect}. {in_words(metric.remedies)}"
    elif metric.outcome == "unclear":
        change = "drop" if metric.higher_is_better else "rise"
        if (least := metric.detectable_drop) is None:
            yield f"This much data could not reliably have shown a {change} of any size."
        else:
            yield f"This much data could have shown a {change} of {_points(least)}."


def _flips(comparison: Comparison) -> Iterator[Table]:
    for name, metric in comparison.metrics.items():
        if flips := metric.flipped:
            down = sum(flip.candidate < flip.baseline for flip in flips)
            pairs = counted(metric.pairs or 0, "pair")
            yield Table(
                title=f"{name}: {down:,} down and {len(flips) - down:,} up, of {pairs}",
                header=[str(comparison.paired_by), "Baseline", "Candidate"],
                rows=[
                    [f.id, *(percent(v, marks=metric.marks) for v in (f.baseline, f.candidate))]
                    for f in flips[:_FLIPS_SHOWN]
                ],
                note=and_more(len(flips), _FLIPS_SHOWN),
            )


def _points(share: float) -> str:
    return f"{share * 100:.3g} points"
