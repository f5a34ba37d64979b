"""Finds where a daily rate fell, as a check on each of its days would have.

Each day, the last few days are tested against those before them, by a likelihood ratio that allows
for days differing by more than chance. The caller shares out the chance of a false alarm.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import erfc, exp, log, sqrt
from statistics import NormalDist, median
from typing import NamedTuple

WINDOWS = (1, 2, 3, 7, 14, 28)
"""The numbers of days that are tested."""
_LONGEST_BASELINE, _SHORTEST_BASELINE = 56, 3  # days
# A short baseline shows less, so the first days get more of the chance of a false alarm.
_EARLY_DAYS, _EARLY_SHARE = 14, 4
_RECOVERED_AT = 3.0  # standard errors above the fallen rate
_MOST_USUALLY_MISSING = 0.25
# How much a stable rate wanders from day to day, in standard deviations of one conversation's
# score: 0.05 is two points on a rate of 80%. The baseline then says which of these are likely.
_WANDERINGS = [0.0125 * step for step in (*range(12), 13, 15, 18, 22, 27, 33, 40)]
_USUAL_WANDERING = 0.05
_NORMAL = NormalDist()
_new = tuple.__new__  # several times as quick as a named tuple's own constructor


class Day(NamedTuple):
    """One day's scores, turned so that higher is better."""

    measured: float = 0
    points: float = 0
    missing: float = 0


class Share(NamedTuple):
    rate: float
    size: float
    clumping: float = 0
    """The sum of the squares of each day's part in it: 1 for a single day."""

    def worth(self, wandering: float) -> "Share":
        return Share(self.rate, 1 / (1 / self.size + wandering**2 * self.clumping))


class Fall(NamedTuple):
    """Days are places in the series."""

    since: int
    detected: int
    recovered: int | None
    before: float
    after: float
    conversations: int
    """How many `after` rests on."""
    strength: float


Expected = Callable[[range, range], Share]
"""From the days of a baseline and of a window, the baseline's rate on the window's mix."""


class Sums:
    def __init__(self, days: Sequence[Day]) -> None:
        self.days = days
        self._sizes = [0, *accumulate(day.measured for day in days)]
        self._points = [0, *accumulate(day.points for day in days)]
        self._squares = [0, *accumulate(day.measured**2 for day in days)]

    def over(self, days: range) -> Share:
        start, stop = days.start, days.stop
        if (size := self._sizes[stop] - self._sizes[start]) <= 0:
            return Share(0, 0)
        rate = (self._points[stop] - self._points[start]) / size
        rate = 1 if rate > 1 else 0 if rate < 0 else rate
        return _new(Share, (rate, size, (self._squares[stop] - self._squares[start]) / size**2))


class Series:
    """What a judge fails on is no random part of a day. So a day with unusually much unmeasured is
    never part of a baseline, and in a window its unmeasured count as good."""

    def __init__(self, days: Sequence[Day]) -> None:
        shares = [day.missing / (day.measured + day.missing) for day in days if any(day)]
        self.days = days
        self._usual = usual = min(median(shares or [0]), _MOST_USUALLY_MISSING)
        self.blind = [*map(self.is_blind, days)]
        self.seen = self.seen_of(days)
        excess = [max(day.missing - usual * (day.measured + day.missing), 0) for day in days]
        at_best = zip(days, excess, strict=True)
        self._at_best = Sums([Day(day.measured + more, day.points + more) for day, more in at_best])

    def seen_of(self, days: Sequence[Day]) -> Sums:
        return Sums([Day() if blind else day for day, blind in zip(days, self.blind, strict=True)])

    def is_blind(self, day: Day) -> bool:
        size, usual = day.measured + day.missing, self._usual
        return day.missing > (usual + 0.1) * size + 2 * sqrt(size * usual * (1 - usual))

    def falls(self, alpha: float, expected: Expected | None = None) -> Iterator[Fall]:
        """`alpha` is the chance of a false alarm that a day's check may take."""
        usual, first, day = self.seen, 0, 0
        if all(each.points >= each.measured for each in self.days):
            return  # nothing ever failed
        past = _baselines(usual)
        while (day := day + 1) < len(self.blind):
            chance = alpha / len(WINDOWS) * (_EARLY_SHARE if day < _EARLY_DAYS else 1)
            least = -_NORMAL.inv_cdf(chance)
            for window in [range(day + 1 - n, day + 1) for n in WINDOWS if day + 1 - n > first]:
                if drop(past[window.start], now := self._at_best.over(window)) <= least:
                    continue
                baseline = baseline_of(window.start)
                if _holds(usual, baseline, now, expected and expected(baseline, window), chance):
                    break
            else:
                continue
            yield (fall := self._followed(usual, first, day))
            if fall.recovered is None:
                return
            fallen = range(fall.since, fall.recovered)
            usual = Sums([Day() if n in fallen else each for n, each in enumerate(usual.days)])
            past = _baselines(usual)
            first, day = fall.recovered - 1, max(day, fall.recovered - 1)

    def _followed(self, usual: Sums, first: int, detected: int) -> Fall:
        end = len(self.blind)

        def strength(since: int, stop: int = detected + 1) -> float:
            return drop(usual.over(baseline_of(since)), self._at_best.over(range(since, stop)))

        since = max(range(detected, max(detected - WINDOWS[-1], first), -1), key=strength)
        before = usual.over(baseline_of(since)).rate
        recovered = self._recovery(since, detected, before)
        stop = end if recovered is None else recovered
        latest = range(max(since, stop - WINDOWS[-1]), stop)
        after = self.seen.over(latest)
        if not after.size or after.rate >= before:
            after = self._at_best.over(range(since, detected + 1))
        size = round(after.size)
        return Fall(since, detected, recovered, before, after.rate, size, strength(since, stop))

    def _recovery(self, since: int, detected: int, before: float) -> int | None:
        """The first day of a stretch that is clearly better, and most of the way back."""
        for stop in range(detected + 2, len(self.blind) + 1):
            stretches = []
            for start in range(max(detected + 1, stop - WINDOWS[-1]), stop):
                now = self.seen.over(range(start, stop))
                fallen = self._at_best.over(range(since, start))
                if now.size and now.rate >= before - (before - fallen.rate) / 4:
                    stretches.append((drop(now, fallen), start))
            if stretches and max(stretches)[0] > _RECOVERED_AT:
                return max(stretches)[1]
        return None


def baseline_of(start: int) -> range:
    return range(max(start - _LONGEST_BASELINE, 0), start)


def _baselines(usual: Sums) -> list[Share]:
    """Of a window that starts on each day."""
    return [usual.over(baseline_of(start)) for start in range(len(usual.days))]


def summed(days: Iterable[Day]) -> Day:
    return Day(*map(sum, zip(*days, strict=True)))


def drop(before: Share, after: Share) -> float:
    """In standard errors: the root of the G statistic, corrected for continuity. 0 for a rise.

    It takes scores as 0 or 1, which vary most, so it errs towards silence for graded ones.
    """
    if after.rate >= before.rate or not (before.size and after.size):
        return 0.0
    high, low = before.rate - 0.5 / before.size, after.rate + 0.5 / after.size
    if low >= high:
        return 0.0
    both = (high * before.size + low * after.size) / (before.size + after.size)
    evidence = before.size * _divergence(high, both) + after.size * _divergence(low, both)
    return sqrt(2 * max(evidence, 0))


def _divergence(rate: float, other: float) -> float:
    return rate * log(rate / other) + (1 - rate) * log((1 - rate) / (1 - other))


def _holds(usual: Sums, baseline: range, now: Share, expected: Share | None, alpha: float) -> bool:
    """Whether a drop is beyond how the days wander, and beyond a change of mix."""
    before = usual.over(baseline)
    days = [usual.days[n] for n in baseline if usual.days[n].measured]
    if len(days) < _SHORTEST_BASELINE:
        return False
    likely = _likely_wanderings(days, before)
    return all(
        sum(p * erfc(drop(old.worth(w), now.worth(w)) / sqrt(2)) / 2 for w, p in likely) < alpha
        for old in filter(None, [before, expected and expected._replace(clumping=before.clumping)])
    )


def _likely_wanderings(days: Sequence[Day], whole: Share) -> list[tuple[float, float]]:
    """Each with its probability. It goes by day-to-day steps, which one change hardly sways."""
    rate = (whole.rate * whole.size + 1) / (whole.size + 2)
    steps = [
        (
            (a.points / a.measured - b.points / b.measured) ** 2 / (rate * (1 - rate)),
            1 / a.measured + 1 / b.measured,
        )
        for a, b in pairwise(days)
    ]

    def log_odds(wandering: float) -> float:
        added = 2 * wandering**2
        misfit = sum(log(chance + added) + step / (chance + added) for step, chance in steps)
        # Neighbouring steps share a day, so each tells two thirds of what a separate one would.
        return -misfit / 3 - (wandering / _USUAL_WANDERING) ** 2 / 2

    odds = [*map(log_odds, _WANDERINGS)]
    weights = [exp(each - max(odds)) for each in odds]
    return [(w, weight / sum(weights)) for w, weight in zip(_WANDERINGS, weights, strict=True)]
