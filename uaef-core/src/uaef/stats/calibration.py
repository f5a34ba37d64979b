"""Checks the judge against a person's labels, and corrects its rates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import Field

from uaef.errors import UsageError
from uaef.metrics.scales import reaches
from uaef.models.notebook import html_table
from uaef.models.printable import Printable
from uaef.runs import Check, MetricInfo, Run, draws
from uaef.runs.records import LABEL
from uaef.runs.strata import state_random, stratified_draw
from uaef.stats.agreement import Agreement, Verdict, agreement
from uaef.stats.correction import CorrectedRate
from uaef.stats.coverage import label_note
from uaef.stats.figures import Figures, measure
from uaef.stats.labels import GivenLabels, LabelSource, read_labels
from uaef.stats.named import ByName
from uaef.stats.sampling import Outlook, kept_sample
from uaef.stats.source import RunSource, opened
from uaef.stats.wording import percent, span
from uaef.wording import counted

_NO_RATE = [percent(None)] * 2


class Disagreement(Printable):
    id: str
    label: float
    score: float
    decided_by: str | None
    reason: str


class MetricCalibration(Agreement):
    labels: int
    unscored: int
    """Labelled conversations that the judge skipped, left undecided or failed on."""
    disagreements: list[Disagreement]
    raw: Figures
    """From the judge's own verdicts."""
    corrected: CorrectedRate | None = None
    note: str = ""
    """Why there is no corrected rate, or what to know about it."""


class Calibration(Printable, ByName[MetricCalibration]):
    run: str
    metrics: dict[str, MetricCalibration] = Field(default_factory=dict)
    rates: dict[str, MetricCalibration] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)
    more_needed: int | None = None
    """How many more of the sample to label, for the range that it was drawn for."""

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header and rows, as text."""
        rows = []
        for name, each in self.figures.items():
            rate = each.corrected
            agreed = percent(each.accuracy.estimate if each.accuracy else None)
            corrected = [percent(rate.estimate), span(rate.low, rate.high)] if rate else _NO_RATE
            rows.append([name, f"{each.labels:,}", agreed, each.raw.result, *corrected])
        return ["Metric", "Labels", "Agreement", "Judge alone", "Corrected", "95% range"], rows

    def _repr_html_(self) -> str:
        return html_table(f"{self.run} against your labels", *self.table())


def calibrate(
    run: RunSource, labels: LabelSource | None = None, *, random: bool = False
) -> Calibration:
    """Add labels to a run, and check its judge against all that it holds.

    `labels` is a file, or rows, with `id`, `metric` and `label`. Each overrides a verdict.
    They correct rates if `draw_sample` drew them, or `random` states that chance did.
    """
    with opened(run) as stored:
        calibration = Calibration(run=str(stored.path))
        if labels is not None:
            given = read_labels(stored, labels)
            calibration.notes += given.notes
            if random:
                state_random(stored)
            stored.add_checks(_checks(stored, given, random))
        if stored.problems() or not stored.is_complete:
            calibration.notes.append("The ranges allow for any score in what could not be read.")
        held = [check for check in stored.checks() if check.source == LABEL]
        for info in stored.info.metrics:
            if found := _calibrate(stored, info, held):
                calibration.put(info, found)
        if not calibration.figures:
            raise UsageError(f"{stored.path} holds no labels. Give some with --labels FILE.")
        calibration.notes += dict.fromkeys(
            f"The rates that follow from {' and '.join(under)} need labels for each."
            for info in stored.info.metrics
            if info.name not in calibration.rates
            and (under := info.derived_from)
            and calibration.metrics.keys() & under
        )
        _look_ahead(stored, calibration)
    return calibration


def _checks(run: Run, given: GivenLabels, random: bool) -> Iterator[Check]:
    """A conversation that was drawn stays so when it is labelled again."""
    earlier = {(c.metric, c.position): c.draw for c in run.checks() if c.source == LABEL}
    drawn = {
        p: d.name for d in reversed(draws.kept(run.document)) if d.source == LABEL for p in d.queue
    }
    for metric, labels in given.by_metric.items():
        for position, label in labels.items():
            draw = earlier.get((metric, position))
            if position in given.unpicked.get(metric, ()):
                draw = draws.STATED_RANDOM if random else draw or drawn.get(position)
            yield Check(position, metric, label, draw=draw)


def _calibrate(run: Run, info: MetricInfo, held: Sequence[Check]) -> MetricCalibration | None:
    given: defaultdict[int, set[str]] = defaultdict(set)
    for check in held:
        if check.metric in (info.name, *info.derived_from):
            given[check.position].add(check.metric)
    # An outcome that one label settles would count only where that label rules it out.
    labelled = {
        position
        for position, names in given.items()
        if info.name in names or len(names) == len(info.derived_from)
    }
    if not labelled:
        return None
    now, own = (run.observations(info.name, pooled=True, own=own) for own in (False, True))
    threshold, unreadable = info.threshold or 0.5, len(run.problems())
    standing, judged = (run.observations_at(info.name, own=own) for own in (False, True))
    held_for = sorted(labelled & standing.keys())
    labels = {p: score for p in held_for if (score := standing[p].score) is not None}
    verdicts = {
        p: Verdict(reaches(label, threshold), reaches(each.score, threshold), each.case_id or p)
        for p, label in labels.items()
        if (each := judged[p]).score is not None
    }
    figures = measure(now, unreadable)
    if labels and set(labels.values()) <= {0, 1} and any(e.score not in (None, 0, 1) for e in own):
        own = [
            e if e.score is None else e._replace(score=float(reaches(e.score, threshold)))
            for e in own
        ]
        if figures.corrected:
            figures.corrected.pass_rate = True
    note = label_note(run, info.name, figures, len(given))
    progress = run.progress(info.name)
    if figures.corrected and progress and progress.counted < len(progress.queue) and not note:
        note = f"{progress.counted:,} of the {len(progress.queue):,} in the sample are labelled."
    if info.derived_from and len(labels) < len(given) and not figures.corrected:
        note = f"No corrected rate: it needs labels for {' and '.join(info.derived_from)}."
    disputed = run.at(p for p, verdict in verdicts.items() if verdict.label != verdict.judge)
    return MetricCalibration(
        **dict(agreement(list(verdicts.values()))),
        labels=len(labels),
        unscored=len(labels) - len(verdicts),
        disagreements=[
            Disagreement(id=record.id, label=labels[position], **dict(score))
            for position, record in disputed.items()
            for score in [run.scores(position, rates=True, own=True)[info.name]]
        ],
        raw=measure(own, unreadable),
        corrected=figures.corrected if figures.basis == "labels" else None,
        note=note,
    )


def _look_ahead(run: Run, calibration: Calibration) -> None:
    """Say how far the sample is from the range that it was drawn for."""
    sample = kept_sample(run)
    rates = [each.corrected for each in calibration.figures.values() if each.corrected]
    if not (sample and rates):
        return
    wanted = f"±{sample.precision * 100:g} points"
    if all(rate.high - rate.low <= 2 * sample.precision for rate in rates):
        calibration.more_needed = 0
        calibration.notes.append(f"Every corrected rate is within {wanted}.")
        return
    draw = stratified_draw(run, sample.name, sample.metrics, sample.seed)
    needed = Outlook(run, draw, sample.metrics).needed(sample.precision)
    labelled = {check.position for check in run.checks() if check.source == LABEL}
    if needed is None:
        calibration.notes.append(f"The run has too few conversations for {wanted}.")
    elif more := len(set(draw.queue[:needed]) - labelled):
        calibration.more_needed = more
        advice = f"For {wanted}, label about {counted(more, 'more conversation')}."
        if needed > len(sample.positions) or sample.conversations != len(run):
            advice += f" `uaef sample --precision {sample.precision * 100:g}%` draws them."
        calibration.notes.append(advice)
