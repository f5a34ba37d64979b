"""The change in a mean between two runs. Throughout, a higher value is better."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from math import hypot, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

from uaef.stats.intervals import Interval, Moments, mean_interval, moments

POWER = NormalDist().inv_cdf(0.8)
_STEPS = 1000


class Change(NamedTuple):
    delta: float
    low: float
    high: float
    detectable: float | None
    """The smallest drop that this much data shows four times in five. None if no drop would."""


def paired_change(before: Sequence[float], after: Sequence[float], z: float) -> Change:
    """Bonett and Price's interval: one made-up pair moves up and one down.

    They keep the interval from collapsing when few pairs differ. For graded scores they move by
    the spread of the scores seen.
    """
    differences = [new - old for old, new in zip(before, after, strict=True)]
    spread = max(*before, *after) - min(*before, *after) or 1.0
    centre, variance, size = moments([*differences, spread, -spread])
    delta, reach = fmean(differences), z * sqrt(variance / size)

    def shows(drop: float) -> bool:
        mean = drop * len(differences) / size
        added = max(mean * (spread - mean), 0.0)  # as if some of the pairs fell by the whole spread
        return mean > (z + POWER) * sqrt((variance + added) / size)

    return Change(
        delta,
        max(min(centre - reach, delta), -1.0),
        min(max(centre + reach, delta), 1.0),
        _smallest(shows, fmean(before)),
    )


def unpaired_change(before: Moments, after: Moments, z: float) -> Change:
    def shows(drop: float) -> bool:
        mean, top = before.mean - drop, before.mean + before.variance / before.mean
        fallen = Moments(mean, mean * (top - mean), after.size)
        return _newcombe(before, fallen, z + POWER).high < 0

    return Change(
        after.mean - before.mean, *_newcombe(before, after, z), _smallest(shows, before.mean)
    )


def _newcombe(before: Moments, after: Moments, z: float) -> Interval:
    old, new = mean_interval(before, z), mean_interval(after, z)
    delta = after.mean - before.mean
    return Interval(
        delta - hypot(after.mean - new.low, old.high - before.mean),
        delta + hypot(new.high - after.mean, before.mean - old.low),
    )


def _smallest(shows: Callable[[float], bool], largest: float) -> float | None:
    drops = [step / _STEPS for step in range(1, int(largest * _STEPS) + 1)]
    place = bisect_left(drops, True, key=shows)
    return drops[place] if place < len(drops) else None
