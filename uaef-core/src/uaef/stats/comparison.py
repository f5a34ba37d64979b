"""Is the candidate worse than the baseline?"""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field, SkipValidation

from uaef.errors import UsageError
from uaef.models.notebook import html_table
from uaef.models.printable import Printable
from uaef.runs import Basis, MetricInfo, Run
from uaef.stats.contrast import POWER, Contrast, contrast_of
from uaef.stats.corrected_contrast import corrected_contrast
from uaef.stats.figures import least_sure
from uaef.stats.intervals import ALPHA, Interval, critical_value
from uaef.stats.named import ByName
from uaef.stats.pairing import PairedBy, Pairing, pair
from uaef.stats.remedies import Remedy, remedies
from uaef.stats.sides import Contents, Side, coverage_faults, method_differences
from uaef.stats.source import RunSource, opened
from uaef.stats.summary import FAILED, INCONCLUSIVE
from uaef.stats.wording import percent, points
from uaef.wording import counted

_ROUNDING = 1e-12
# What may go unseen without stopping a release, so that a stray error or lost chat does not.
_NEGLIGIBLE = 0.03 + _ROUNDING


class Flip(Printable):
    """A conversation, or a case, that passes more or less often than it did."""

    id: str
    baseline: float
    candidate: float


class MetricComparison(Printable):
    higher_is_better: bool | None
    baseline: float | None = None
    candidate: float | None = None
    """Both are withheld where either run has no estimate."""
    estimated: bool = False
    """Something was not measured, or rests on the local judge, so they are estimates."""
    basis: Basis | None = None
    delta: float | None = None
    """Candidate less baseline, with undecided conversations at their probability."""
    low: float | None = None
    high: float | None = None
    verdict: Literal["worse", "better", "unclear"] = "unclear"
    failed: bool = False
    """It is worse by more than the margin."""
    comparable: bool = True
    undecided: bool = False
    """What could not be seen could account for a drop, or could hide one."""
    hidden_drop: float | None = None
    """How large a worsening could be hidden, where none shows."""
    remedies: list[Remedy] = Field(default_factory=list)
    """What would decide it, cheapest first."""
    reasons: list[str] = Field(default_factory=list)
    """What stands in the way of comparing it."""
    detectable_drop: float | None = None
    """The smallest worsening that this much data shows four times in five, if any."""
    pairs: int | None = None
    flipped: list[Flip] = Field(default_factory=list)
    """Worst first."""
    marks: list[float] = Field(default_factory=list, exclude=True)
    """The threshold that rounding must not carry a figure onto."""
    margin: float = Field(0, exclude=True)

    @property
    def rates(self) -> list[str]:
        """The baseline's and the candidate's, as text."""
        mark = "est. " if self.estimated and self.baseline is not None else ""
        return [mark + percent(rate, marks=self.marks) for rate in (self.baseline, self.candidate)]

    @property
    def interval(self) -> str:
        if self.low is None:
            return points(None)
        limit = self.margin if self.higher_is_better is False else -self.margin
        return " to ".join(points(end, [limit]) for end in (self.low, self.high))

    @property
    def outcome(self) -> str:
        """The verdict in words."""
        if not self.comparable:
            return "not comparable"
        if self.undecided:
            return "cannot be decided"
        if self.higher_is_better is None:
            return "for information"
        tolerated = self.verdict == "worse" and not self.failed
        return "worse, tolerated" if tolerated else self.verdict


class Comparison(Printable, ByName[MetricComparison]):
    baseline: str
    candidate: str
    paired: bool
    paired_by: PairedBy | None
    margin: float
    complete: bool
    """Both runs finished, and neither lost an unknown number of conversations."""
    metrics: dict[str, MetricComparison] = Field(default_factory=dict)
    rates: dict[str, MetricComparison] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)
    pairing: SkipValidation[Pairing | None] = Field(None, exclude=True, repr=False)

    @property
    def exit_status(self) -> int:
        judged = [each for each in self.figures.values() if each.higher_is_better is not None]
        if any(each.failed for each in judged):
            return FAILED
        settled = all(each.comparable and not each.undecided for each in judged)
        return 0 if judged and settled and self.complete else INCONCLUSIVE

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header and rows, as text."""
        return ["Metric", "Baseline", "Candidate", "Change", "Range", "Verdict"], [
            [n, *m.rates, points(m.delta), m.interval, m.outcome] for n, m in self.figures.items()
        ]

    def _repr_html_(self) -> str:
        how = f"paired by {self.paired_by}" if self.paired else "unpaired"
        return html_table(f"{self.candidate} against {self.baseline}, {how}", *self.table())


def compare(baseline: RunSource, candidate: RunSource, margin: float = 0) -> Comparison:
    """Compare each metric that both runs have. A drop of up to `margin` (0 to 1) is tolerated."""
    if not 0 <= margin < 1:
        raise UsageError("The margin must be at least 0 and under 1: two points are 0.02, or 2%.")
    with opened(baseline) as old, opened(candidate) as new:
        shared = _shared_metrics(old, new)
        pairing = pair(old, new)
        contents = Contents(old), Contents(new)
        comparison = Comparison(
            baseline=str(old.path),
            candidate=str(new.path),
            paired=pairing.by is not None,
            paired_by=pairing.by,
            pairing=pairing,
            margin=margin,
            complete=all(run.is_complete and not run.info.stopped for run in (old, new)),
            notes=list(_notes(old, new, pairing)),
        )
        differences = {name: list(method_differences(name, old, new)) for name in shared}
        tested = [
            old.metric(name).kind == "rate"
            for name in shared
            if not differences[name]
            and old.metric(name).higher_is_better is not None
            and old.applies(name)
            and new.applies(name)
        ]
        for name in shared:
            info = old.metric(name)
            # Metrics and rates each get half of the 5% chance of a false alarm.
            z = critical_value(ALPHA / max(tested.count(info.kind == "rate"), 1))
            sides = Side(old, info, contents[0]), Side(new, info, contents[1])
            comparison.put(info, _judge(info, *sides, differences[name], pairing, margin, z))
            if note := _one_sided(*sides):
                comparison.notes += [note] * (note not in comparison.notes)
            del sides  # before the next are read
            old.forget()
            new.forget()
    return comparison


def _one_sided(old: Side, new: Side) -> str:
    for role, side, other in (("baseline", old, new), ("candidate", new, old)):
        if side.basis in ("labels", "audit") and other.basis in ("local", "judge"):
            return (
                f"Only the {role} is corrected by labels or an audit, so a change can be the "
                "judge's error in the other run. Check both in the same way."
            )
    return ""


def _shared_metrics(old: Run, new: Run) -> list[str]:
    """Those of both runs that were named, or applied to anything."""
    names = [name for name in _names(old) if name in _names(new)]
    if not names:
        raise UsageError(
            f"The runs share no metric: {old.path} has {', '.join(_names(old))}, and {new.path} "
            f"has {', '.join(_names(new))}. Run both with the same -m."
        )
    return [n for n in names if any(run.metric(n).named or run.applies(n) for run in (old, new))]


def _names(run: Run) -> list[str]:
    return [metric.name for metric in run.info.metrics]


def _judge(
    info: MetricInfo,
    old: Side,
    new: Side,
    differences: list[str],
    pairing: Pairing,
    margin: float,
    z: float,
) -> MetricComparison:
    """The range covers chance, and all that the unseen and the local judge's error could do."""
    reasons = differences + [
        f"Nothing was scored in the {role}."
        for role, side in (("baseline", old), ("candidate", new))
        if side.skipped + side.unmeasured == side.total
    ]
    threshold = 0.5 if info.threshold is None else info.threshold
    if reasons or not (contrast := contrast_of(old, new, pairing, threshold, z)):
        reasons = reasons or ["No pair was measured in both runs."]
        return MetricComparison(
            higher_is_better=info.higher_is_better, comparable=False, reasons=reasons
        )
    contrast = corrected_contrast(contrast, old, new, pairing, z)
    change, reasons = contrast.change, list(coverage_faults(old, new))
    least, most = _limits(contrast, old, new, pairing.missing, unlike=bool(reasons))
    low, high = max(min(change.low, least), -1), min(max(change.high, most), 1)
    basis = least_sure([old.basis, new.basis])
    result = MetricComparison(
        higher_is_better=info.higher_is_better,
        reasons=reasons,
        comparable=not reasons or high < -margin or low > 0,
        estimated=bool(old.unmeasured or new.unmeasured or basis == "local" or contrast.sampled),
        basis=basis,
        pairs=contrast.pairs,
        marks=[] if info.threshold is None else [info.threshold],
        margin=margin,
    )
    if info.higher_is_better is not None:
        limit = -margin - _ROUNDING
        looks_worse = change.high < limit
        blind = least < limit and change.delta - least > _NEGLIGIBLE
        result.failed = high < limit
        result.undecided = not result.failed and (looks_worse or blind)
        if blind and not looks_worse:
            result.hidden_drop = min(-least, 1)
    if result.undecided:
        rough = contrast.misjudged > max(abs(change.delta + margin), _NEGLIGIBLE)
        unreadable = old.unreadable + new.unreadable
        result.remedies = remedies([old, new], unreadable, pairing.missing, judge_too_rough=rough)
    if info.higher_is_better is not None and result.comparable:
        result.verdict = "worse" if high < -_ROUNDING else "better" if low > 0 else "unclear"
        result.detectable_drop = _detectable(contrast, most, new, margin, z)
    _set_figures(result, contrast, Interval(low, high))
    if not (old.has_estimate and new.has_estimate):
        result.baseline = result.candidate = None
    return result


def _limits(contrast: Contrast, old: Side, new: Side, lacking: int, *, unlike: bool) -> Interval:
    """The contrast's bounds, stretched for the conversations that it could not take in."""
    unseen = max(old.share(old.unreadable), new.share(new.unreadable))
    if unlike:
        unseen = min(unseen + abs(old.share(old.skipped) - new.share(new.skipped)), 1)
    # What the candidate lacks may have got worse. It is no excuse for a drop in the rest.
    lost = max(unseen, old.share(lacking))
    least = contrast.bounds.low * (1 - lost) - lost
    most = contrast.bounds.high * (1 - unseen) + unseen
    if not unlike:
        return Interval(least, most)
    change = contrast.change  # a verdict must then survive the worst case and chance together
    return Interval(least + change.low - change.delta, most + change.high - change.delta)


def _detectable(
    contrast: Contrast, most: float, new: Side, margin: float, z: float
) -> float | None:
    """The part of a drop that is measured must clear what the rest could hide, four times in 5."""
    change = contrast.change
    if change.detectable is None:
        return None
    hidden = most - change.delta + change.detectable * POWER / (z + POWER)
    measured = 1 - new.unmeasured / (new.total - new.skipped)
    needed = max(change.detectable, hidden / measured) + margin
    return needed if needed <= contrast.baseline else None


def _set_figures(result: MetricComparison, contrast: Contrast, interval: Interval) -> None:
    """Put the figures back on the metric's own scale."""
    mirror = result.higher_is_better is False

    def level(value: float) -> float:
        return 1 - value if mirror else value

    result.baseline, result.candidate = level(contrast.baseline), level(contrast.candidate)
    result.delta = result.candidate - result.baseline
    result.low, result.high = (-interval.high, -interval.low) if mirror else interval
    result.flipped = [
        Flip(id=name, baseline=level(before), candidate=level(after))
        for name, before, after in contrast.flips
    ]


def _notes(old: Run, new: Run, pairing: Pairing) -> Iterator[str]:
    if pairing.missing > (len(old) - len(pairing.baseline) if pairing.by else 0):
        yield f"The candidate has only {len(new):,} conversations to the baseline's {len(old):,}."
    for role, run, other, partnered in (
        ("baseline", old, new, pairing.baseline),
        ("candidate", new, old, pairing.candidate),
    ):
        if run.selection:
            yield f"Selected in the {role}: {run.selection}."
        if run.info.stopped or not run.is_complete:
            yield f"The {role} did not finish, or lost an unknown number of conversations."
        if pairing.by and len(partnered) < len(run):
            alone = counted(len(run) - len(partnered), "conversation")
            yield f"Left out for want of a partner: {alone} of the {role}."
        if only := [name for name in _names(run) if name not in _names(other)]:
            yield f"Only in the {role}, so not compared: {', '.join(only)}."
    for setting, what in (("redact", "--redact setting"), ("endpoints", "judge's endpoint")):
        if old.info.settings.get(setting) != new.info.settings.get(setting):
            yield f"The {what} differs between the runs."
