"""A calibration in plain words and tables."""

from collections import defaultdict
from collections.abc import Iterator

from uaef.report.layout import cut
from uaef.report.sections import Section, Table
from uaef.stats import Calibration, MetricCalibration, counted, percent, span

_DISAGREEMENTS_SHOWN = 10
_LONGEST_REASON = 130


def calibration_sections(calibration: Calibration) -> list[Section]:
    header, rows = calibration.table()
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, each in calibration.figures.items():
        names[each.note].append(name)
    notes = [
        note if len(names) == 1 else f"{', '.join(sharing)}: {note}"
        for note, sharing in names.items()
        if note
    ]
    return [
        Section(
            title=f"{calibration.run} against your labels",
            blocks=[Table(title="", header=header, rows=rows), *notes, *calibration.notes],
        ),
        *(
            Section(title=name, blocks=[*_agreement(each), *_disagreements(each)])
            for name, each in (calibration.metrics or calibration.rates).items()
        ),
    ]


def _agreement(metric: MetricCalibration) -> Iterator[Table]:
    cells = metric.confusion
    unscored = f"Left out here: {counted(metric.unscored, 'label')} where the judge gave no score."
    yield Table(
        title="",
        header=["", "Judge: 1", "Judge: 0"],
        rows=[
            ["Label: 1", f"{cells.true_positive:,}", f"{cells.false_negative:,}"],
            ["Label: 0", f"{cells.false_positive:,}", f"{cells.true_negative:,}"],
        ],
        note=unscored if metric.unscored else "",
    )
    rows = [
        [name, percent(share.estimate), span(share.low, share.high)]
        for name, share in (
            ("Sensitivity: your 1s that it found", metric.sensitivity),
            ("Specificity: your 0s that it found", metric.specificity),
        )
        if share
    ]
    if kappa := metric.kappa:
        interval = f"{kappa.low:.2f} to {kappa.high:.2f}"
        rows.append(["Kappa: agreement beyond chance", f"{kappa.estimate:.2f}", interval])
    if rows:
        yield Table(title="", header=["", "Result", "95% interval"], rows=rows)


def _disagreements(metric: MetricCalibration) -> Iterator[Table]:
    more = len(metric.disagreements) - _DISAGREEMENTS_SHOWN
    if metric.disagreements:
        yield Table(
            title=counted(len(metric.disagreements), "disagreement"),
            header=["id", "Label", "Judge", "The judge's reason"],
            rows=[
                [
                    each.id,
                    f"{each.label:.2g}",
                    f"{each.score:.2g}",
                    cut(each.reason, _LONGEST_REASON),
                ]
                for each in metric.disagreements[:_DISAGREEMENTS_SHOWN]
            ],
            note=f"And {more:,} more, which --json lists." if more > 0 else "",
        )
