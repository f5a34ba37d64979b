"""One metric's figures over a set of conversations."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from math import comb

from pydantic import Field

from uaef.models import Status
from uaef.models.printable import Printable
from uaef.runs import Basis, Observation
from uaef.runs.records import LABEL
from uaef.stats.correction import CorrectedRate, Correction, correct
from uaef.stats.intervals import Interval, Moments, mean_interval, moments, total
from uaef.stats.stratified import with_chance
from uaef.stats.wording import percent, span

COUNTS = ("scored", "skipped", "undecided", "errors")
_LARGEST_K = 10
_LEAST_SURE_FIRST: tuple[Basis, ...] = ("local", "judge", "audit", "labels", "code")


class Figures(Printable):
    estimate: float | None = None
    """The headline. Undecided conversations count at their probability. None when more than a
    tenth have neither score nor probability."""
    mean: float | None = None
    """Of the scored conversations alone, which are no random sample of all."""
    floor: float | None = None
    """The rate if every undecided, failed or unreadable conversation had scored 0."""
    ceiling: float | None = None
    low: float | None = None
    """`low` to `high` is the 95% range. It allows for chance, for what was not measured and for
    the local judge's error."""
    high: float | None = None
    plausible: Interval | None = None
    """The range less its part for chance in the run. Gates are decided on it."""
    basis: Basis | None = None
    """The least sure of what the scores rest on, unless labels or an audit correct them."""
    corrected: CorrectedRate | None = None
    """Where the basis is `labels` or `audit`: the figure again, with the size of its sample."""
    scored: int = 0
    skipped: int = 0
    undecided: int = 0
    errors: int = 0
    unvouched: int = 0
    """The scored to which the local judge gave no measure of its error."""
    judge_error: Interval = Field(Interval(0, 0), exclude=True)
    """How far down and up the local judge's verdicts alone could move the estimate."""
    marks: Sequence[float] = Field((), exclude=True)
    """The thresholds and gates that rounding must not carry a figure onto."""

    @property
    def exact(self) -> bool:
        """Nothing was left unmeasured, and nothing rests on the local judge."""
        return self.plausible is None or self.plausible.low == self.plausible.high

    @property
    def applicable(self) -> int:
        return self.scored + self.undecided + self.errors

    @property
    def figure(self) -> str:
        """The headline as text."""
        if self.estimate is None:
            return "unknown" if self.applicable else "skipped"
        return percent(self.estimate, marks=self.marks)

    @property
    def result(self) -> str:
        """The headline as text, marked when it is an estimate."""
        return self.figure if self.exact or self.estimate is None else f"est. {self.figure}"

    @property
    def counts(self) -> list[str]:
        return [f"{getattr(self, count):,}" for count in COUNTS]

    def range(self, joint: str = " to ") -> str:
        return span(self.low, self.high, joint, self.marks)


def too_many(unknown: float, total: int) -> bool:
    """Whether the rest can no longer stand for the whole."""
    return unknown * 10 > total


def applicable(observations: Sequence[Observation]) -> list[Observation]:
    skipped = Status.SKIPPED
    return [each for each in observations if each.status is not skipped]


def case_keys(observations: Sequence[Observation]) -> list[Hashable] | None:
    """Each conversation's case, or None where no case repeats."""
    if all(each.case_id is None for each in observations):
        return None
    keys: list[Hashable] = [each.case for each in observations]
    return keys if len(set(keys)) < len(keys) else None


def independent(observations: Sequence[Observation]) -> float:
    """How many independent conversations they are worth, if a case's trials all end alike."""
    cases = case_keys(observations)
    return moments([0.0] * len(cases), cases).size if cases else sum(e.alike for e in observations)


def is_all_labelled(relevant: Sequence[Observation]) -> bool:
    """Hard evidence needs no label."""
    deciders = {each.decided_by for each in relevant}
    return LABEL in deciders and deciders <= {LABEL, "evidence"}


def least_sure(bases: Iterable[Basis | None]) -> Basis | None:
    found = set(bases)
    return next((basis for basis in _LEAST_SURE_FIRST if basis in found), None)


def statuses(observations: Sequence[Observation]) -> dict[Status, int]:
    counts = dict.fromkeys(Status, 0)
    for each in observations:
        counts[each.status] += each.alike
    return counts


def measure(
    observations: Sequence[Observation], unreadable: int = 0, marks: Sequence[float] = ()
) -> Figures:
    counts = statuses(observations)
    figures = Figures(
        scored=counts[Status.SCORED],
        skipped=counts[Status.SKIPPED],
        undecided=counts[Status.UNDECIDED],
        errors=counts[Status.ERROR],
        marks=marks,
    )
    if not figures.applicable:
        return figures
    relevant = applicable(observations) if figures.skipped else observations
    size = figures.applicable + unreadable
    alike = [each.alike for each in relevant] if len(relevant) < figures.applicable else None
    known = figures.scored + sum([each.alike for each in relevant if each.probability is not None])
    points = total([each.score or 0.0 for each in relevant], alike)
    figures.floor, figures.ceiling = points / size, (points + (size - figures.scored)) / size
    figures.plausible = Interval(figures.floor, figures.ceiling)
    if figures.scored:
        figures.mean = points / figures.scored
    if not too_many(size - known, size):
        figures.estimate = total([e.score or e.probability or 0.0 for e in relevant], alike) / known
    if known:
        _add_range(figures, relevant, alike, unreadable)
    if is_all_labelled(relevant):
        figures.basis = "labels"
        _note_correction(figures, sum(e.alike for e in relevant if e.decided_by == LABEL))
    elif correction := correct(observations, unreadable):
        _correct(figures, correction, independent(relevant), unreadable)
    return figures


def _correct(figures: Figures, correction: Correction, size: float, unreadable: int) -> None:
    run = Moments(correction.estimate, correction.variance, size)
    if not too_many(correction.unknown, figures.applicable + unreadable):
        figures.estimate = correction.estimate
    figures.plausible = correction.plausible
    figures.low, figures.high = with_chance(correction.bounds, correction.reach, run)
    if correction.basis:
        figures.basis, figures.unvouched = correction.basis, 0
        figures.judge_error = Interval(0, 0)
        _note_correction(figures, correction.checks, pass_rate=correction.pass_rate)


def _note_correction(figures: Figures, checks: int, *, pass_rate: bool = False) -> None:
    if figures.estimate is not None and figures.low is not None and figures.high is not None:
        figures.corrected = CorrectedRate(
            estimate=figures.estimate,
            low=figures.low,
            high=figures.high,
            labels=checks,
            conversations=figures.applicable,
            pass_rate=pass_rate,
        )


def _add_range(
    figures: Figures, relevant: Sequence[Observation], alike: list[int] | None, unreadable: int
) -> None:
    size = figures.applicable + unreadable
    figures.basis = least_sure([each.basis for each in relevant])
    cases = case_keys(relevant)
    if cases:
        cases += range(-unreadable, 0)
    if figures.scored == size and figures.basis != "local":
        scores = [each.score or 0.0 for each in relevant]
        figures.low, figures.high = mean_interval(moments(scores, cases, alike))
        return
    bounds = [each.bounds for each in relevant] + [(0.0, 1.0)] * unreadable
    ends, errors = [], []
    for end in (0, 1):
        sample = moments([b[end] for b in bounds], cases, alike and alike + [1] * unreadable)
        # A share stands for a conversation that is in truth 0 or 1, which adds to the variance.
        shares = [each.plausible[end] if each.plausible else 0.0 for each in relevant]
        added = total([share * (1 - share) for share in shares], alike) * sample.size / size**2
        ends.append(sample._replace(variance=sample.variance + added))
        gaps = [
            e.plausible[end] - e.score if e.plausible and e.score is not None else 0.0
            for e in relevant
        ]
        errors.append(total(gaps, alike) / size)
    figures.plausible = Interval(ends[0].mean, ends[1].mean)
    figures.low, figures.high = mean_interval(ends[0]).low, mean_interval(ends[1]).high
    figures.judge_error = Interval(*errors)
    figures.unvouched = sum([e.alike for e in relevant if not e.plausible and e.unvouched])


def pass_k(observations: Sequence[Observation]) -> dict[int, tuple[float, int]]:
    """For each k, the chance that k trials of a case all pass, and how many cases had k trials.

    An undecided trial passes with its probability. Empty where no case repeats.
    """
    if case_keys(observations) is None:
        return {}
    trials: defaultdict[Hashable, list[float]] = defaultdict(list)
    for each in observations:
        chance = _chance_of_passing(each)
        if chance is not None:
            trials[each.case].append(chance)
    totals: defaultdict[int, float] = defaultdict(float)
    cases: Counter[int] = Counter()
    for chances, alike in Counter(tuple(sorted(each)) for each in trials.values()).items():
        for k, passing in enumerate(_passing_subsets(chances)[1:], 1):
            totals[k] += alike * passing / comb(len(chances), k)
            cases[k] += alike
    return {k: (totals[k] / cases[k], cases[k]) for k in sorted(cases)} if len(cases) > 1 else {}


def _chance_of_passing(observation: Observation) -> float | None:
    if observation.score is None:
        return observation.probability
    return observation.score if observation.passed is None else float(observation.passed)


def _passing_subsets(chances: Sequence[float]) -> list[float]:
    """The expected number of sets of k trials that all pass, by k."""
    subsets = [1.0] + [0.0] * min(len(chances), _LARGEST_K)
    for chance in chances:
        for k in range(len(subsets) - 1, 0, -1):
            subsets[k] += subsets[k - 1] * chance
    return subsets
