"""One metric's figures over a set of conversations."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from math import comb, fsum
from statistics import fmean

from pydantic import Field

from uaef.models import Status
from uaef.models.printable import Printable
from uaef.runs import Basis, Observation
from uaef.stats.intervals import Interval, Moments, mean_interval, moments
from uaef.stats.wording import percent, span

_LARGEST_K = 10
_LEAST_SURE_FIRST: tuple[Basis, ...] = ("local", "judge", "code")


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
    """The range less its part for chance. Gates are decided on it."""
    basis: Basis | None = None
    """The least sure of what the scores rest on."""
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

    def range(self, joint: str = " to ") -> str:
        return span(self.low, self.high, joint, self.marks)


def too_many(unknown: int, total: int) -> bool:
    """Whether the rest can no longer stand for the whole."""
    return unknown * 10 > total


def applicable(observations: Sequence[Observation]) -> list[Observation]:
    skipped = Status.SKIPPED
    return [each for each in observations if each.status is not skipped]


def case_keys(observations: Sequence[Observation]) -> list[Hashable] | None:
    """Each conversation's case, or None where no case repeats."""
    keys: list[Hashable] = [
        each.position if each.case_id is None else each.case_id for each in observations
    ]
    return keys if len(set(keys)) < len(keys) else None


def least_sure(bases: Iterable[Basis | None]) -> Basis | None:
    found = set(bases)
    return next((basis for basis in _LEAST_SURE_FIRST if basis in found), None)


def measure(
    observations: Sequence[Observation], unreadable: int = 0, marks: Sequence[float] = ()
) -> Figures:
    counts = Counter([each.status for each in observations])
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
    scores = [each.score for each in relevant if each.score is not None]
    leanings = [each.probability for each in relevant if each.probability is not None]
    total, known = len(relevant) + unreadable, len(scores) + len(leanings)
    figures.floor = fsum(scores) / total
    figures.ceiling = (fsum(scores) + (total - len(scores))) / total
    figures.plausible = Interval(figures.floor, figures.ceiling)
    if scores:
        figures.mean = fmean(scores)
    if not too_many(total - known, total):
        figures.estimate = fmean(scores + leanings)
    if not known:
        return figures

    figures.basis = least_sure([each.basis for each in relevant])
    cases = case_keys(relevant)
    if cases:
        cases += range(-unreadable, 0)
    if len(scores) == total and figures.basis != "local":
        figures.low, figures.high = mean_interval(moments(scores, cases))
        return figures
    shares = [each.plausible for each in relevant if each.plausible]
    bounds = [each.bounds for each in relevant] + [(0.0, 1.0)] * unreadable
    lowest, highest = (
        _as_drawn(moments([b[end] for b in bounds], cases), [s[end] for s in shares], total)
        for end in (0, 1)
    )
    figures.plausible = Interval(lowest.mean, highest.mean)
    figures.low, figures.high = mean_interval(lowest).low, mean_interval(highest).high
    figures.unvouched = len([each for each in relevant if not each.plausible and each.unvouched])
    verdicts = [(e.score, e.plausible) for e in relevant if e.plausible and e.score is not None]
    figures.judge_error = Interval(
        fsum([low - score for score, (low, _) in verdicts]) / total,
        fsum([high - score for score, (_, high) in verdicts]) / total,
    )
    return figures


def _as_drawn(sample: Moments, shares: Sequence[float], total: int) -> Moments:
    """A share stands for a conversation that is in truth 0 or 1, which adds to the variance."""
    added = fsum([share * (1 - share) for share in shares]) * sample.size / total**2
    return sample._replace(variance=sample.variance + added)


def pass_k(observations: Sequence[Observation]) -> dict[int, tuple[float, int]]:
    """For each k, the chance that k trials of a case all pass, and how many cases had k trials.

    An undecided trial passes with its probability. Empty where no case repeats.
    """
    if all(each.case_id is None for each in observations):
        return {}
    trials: defaultdict[Hashable, list[float]] = defaultdict(list)
    for each in observations:
        chance = _chance_of_passing(each)
        if chance is not None:
            trials[each.position if each.case_id is None else each.case_id].append(chance)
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
