"""One metric's figures over a set of conversations."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from math import comb, fsum
from statistics import fmean

from pydantic import BaseModel

from uaef.models import Status
from uaef.runs import Observation
from uaef.stats.intervals import mean_interval, moments
from uaef.stats.wording import percent

_LARGEST_K = 10


class Figures(BaseModel):
    estimate: float | None = None
    """The headline. Undecided conversations count at their probability. None when more than a
    tenth have neither score nor probability."""
    mean: float | None = None
    """Of the scored conversations alone, which are no random sample of all."""
    floor: float | None = None
    """The rate if every undecided, failed or unreadable conversation had scored 0."""
    ceiling: float | None = None
    low: float | None = None
    """`low` to `high` is a 95% interval that holds however the unmeasured ones had fallen."""
    high: float | None = None
    scored: int = 0
    skipped: int = 0
    undecided: int = 0
    errors: int = 0

    @property
    def exact(self) -> bool:
        """Nothing was left unmeasured."""
        return self.floor == self.ceiling

    @property
    def applicable(self) -> int:
        return self.scored + self.undecided + self.errors

    @property
    def result(self) -> str:
        """The headline as text, marked when it is an estimate."""
        if self.estimate is None:
            return "unknown" if self.applicable else "skipped"
        return percent(self.estimate) if self.exact else f"est. {percent(self.estimate)}"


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


def measure(observations: Sequence[Observation], unreadable: int = 0) -> Figures:
    counts = Counter([each.status for each in observations])
    figures = Figures(
        scored=counts[Status.SCORED],
        skipped=counts[Status.SKIPPED],
        undecided=counts[Status.UNDECIDED],
        errors=counts[Status.ERROR],
    )
    if not figures.applicable:
        return figures
    relevant = applicable(observations) if figures.skipped else observations
    scores = [each.score for each in relevant if each.score is not None]
    leanings = [each.probability for each in relevant if each.probability is not None]
    total, known = len(relevant) + unreadable, len(scores) + len(leanings)
    figures.floor = fsum(scores) / total
    figures.ceiling = (fsum(scores) + (total - len(scores))) / total
    if scores:
        figures.mean = fmean(scores)
    if not too_many(total - known, total):
        figures.estimate = fmean(scores + leanings)
    if not known:
        return figures

    cases = case_keys(relevant)
    if cases:
        cases += range(-unreadable, 0)
    if len(scores) == total:
        figures.low, figures.high = mean_interval(moments(scores, cases))
        return figures
    worst, best = (
        [fill if each.score is None else each.score for each in relevant] + [fill] * unreadable
        for fill in (0.0, 1.0)
    )
    figures.low = mean_interval(moments(worst, cases)).low
    figures.high = mean_interval(moments(best, cases)).high
    return figures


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
