"""What two runs' scores for one metric say about each other. Here a higher score is better."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from math import fsum, hypot, sqrt
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

from uaef.metrics.scales import reaches
from uaef.runs import Observation
from uaef.stats.figures import applicable, case_keys
from uaef.stats.intervals import Interval, Moments, mean_interval, moments
from uaef.stats.pairing import Key, Pairing
from uaef.stats.sides import Side

POWER = NormalDist().inv_cdf(0.8)
_STEPS = 1000


class Change(NamedTuple):
    delta: float
    low: float
    high: float
    detectable: float | None
    """The smallest drop that this much data shows four times in five. None if no drop would."""


class Contrast(NamedTuple):
    baseline: float
    candidate: float
    change: Change
    """With undecided conversations at their probability."""
    bounds: Interval
    """The least and most that the change can be, given the unmeasured and the judge's error."""
    misjudged: float
    """The drop that the error of the local judge's verdicts alone could hide."""
    pairs: int | None = None
    flips: Sequence[tuple[str, float, float]] = ()
    sampled: bool = False
    """A run's rate is corrected from a sample."""


_Cases = Sequence[Sequence[Observation]]
"""Each weighs the same, and so do its trials. An unpaired run is one case."""


def contrast_of(
    baseline: Side, candidate: Side, pairing: Pairing, threshold: float, z: float
) -> Contrast | None:
    if pairing.by is None:
        return _unpaired(baseline, candidate, z)
    olds = _cases(baseline.observations, pairing.baseline)
    news = _cases(candidate.observations, pairing.candidate)
    shared = [(key.name, trials, news[key]) for key, trials in olds.items() if key in news]
    del olds, news  # large, and no longer needed
    before, after, flips = [], [], []
    for name, earlier, later in shared:
        old, new = _level(earlier), _level(later)
        if old is not None and new is not None:
            before.append(old)
            after.append(new)
            could_flip = old != new or len(earlier) + len(later) > 2
            if could_flip and _flipped(earlier, later, threshold):
                flips.append((name, old, new))
    if not before:
        return None
    olds_and_news = [each[1] for each in shared], [each[2] for each in shared]
    del shared
    return Contrast(
        fsum(before) / len(before),
        fsum(after) / len(after),
        paired_change(before, after, z),
        *_bounds(*olds_and_news, baseline, candidate),
        len(before),
        sorted(flips, key=lambda flip: flip[2] - flip[1]),
    )


def _unpaired(baseline: Side, candidate: Side, z: float) -> Contrast | None:
    old, new = applicable(baseline.observations), applicable(candidate.observations)
    before, after = _moments(old), _moments(new)
    if before is None or after is None:
        return None
    bounds = _bounds([old], [new], baseline, candidate)
    return Contrast(before.mean, after.mean, unpaired_change(before, after, z), *bounds)


def _bounds(old: _Cases, new: _Cases, baseline: Side, candidate: Side) -> tuple[Interval, float]:
    """A conversation that both runs hold, judged alike, has one truth: its doubt cancels out."""
    certain: list[float] = []
    copies: dict[Hashable, list[Any]] = {}
    for cases, side, sign in ((old, baseline, -1), (new, candidate, 1)):
        for trials in cases:
            weight = sign / (len(trials) * len(cases))
            for each in trials:
                low, high = each.bounds
                if low == high:
                    certain.append(weight * low)
                else:
                    key = side.contents.exact(each.position), each.score, low, high
                    copies.setdefault(key, [0.0, side, each])[0] += weight
    doubtful: defaultdict[tuple[int, float | None, float, float], float] = defaultdict(float)
    for weight, side, each in copies.values():
        if weight:  # or else copies have cancelled out, and need not be read
            doubtful[side.contents.dialogue(each.position), each.score, *each.bounds] += weight
    least, most, misjudged = [fsum(certain)], [fsum(certain)], []
    for (_, score, low, high), weight in doubtful.items():
        worst, best = (low, high) if weight > 0 else (high, low)
        least.append(weight * worst)
        most.append(weight * best)
        if score is not None:
            misjudged.append(weight * (score - worst))
    return Interval(fsum(least), fsum(most)), fsum(misjudged)


def _moments(observations: Sequence[Observation]) -> Moments | None:
    known = [each for each in observations if each.value is not None]
    return moments([each.value or 0.0 for each in known], case_keys(known)) if known else None


def _cases(
    observations: Sequence[Observation], keys: Mapping[int, Key]
) -> dict[Key, list[Observation]]:
    members: defaultdict[Key, list[Observation]] = defaultdict(list)
    for each in applicable(observations):
        if each.position in keys:
            members[keys[each.position]].append(each)
    return members


def _level(trials: Sequence[Observation]) -> float | None:
    if len(trials) == 1:
        return trials[0].value
    known = [value for each in trials if (value := each.value) is not None]
    return fsum(known) / len(known) if known else None


def _flipped(old: Sequence[Observation], new: Sequence[Observation], threshold: float) -> bool:
    before, after = _passing(old, threshold), _passing(new, threshold)
    return before != after and None not in (before, after)


def _passing(trials: Sequence[Observation], threshold: float) -> float | None:
    """None unless every trial was scored."""
    passes = [reaches(each.score, threshold) for each in trials if each.score is not None]
    return sum(passes) / len(trials) if len(passes) == len(trials) else None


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

    low, high = max(min(centre - reach, delta), -1.0), min(max(centre + reach, delta), 1.0)
    return Change(delta, low, high, _smallest(shows, fmean(before)))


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
