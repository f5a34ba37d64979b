"""What two runs' scores for one metric say about each other. Here a higher score is better."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import fsum
from statistics import fmean
from typing import NamedTuple

from uaef.metrics.base import reaches
from uaef.runs import Observation
from uaef.stats.changes import Change, paired_change, unpaired_change
from uaef.stats.figures import applicable, case_keys
from uaef.stats.intervals import Interval, Moments, moments
from uaef.stats.pairing import Key, Pairing


class Contrast(NamedTuple):
    baseline: float
    candidate: float
    change: Change
    """With undecided conversations at their probability."""
    bounds: Interval
    """The least and most that the change can be, as the unmeasured conversations fall."""
    pairs: int | None = None
    flips: Sequence[tuple[str, float, float]] = ()


class _Side(NamedTuple):
    """One case in one run, or a whole run."""

    value: float | None
    floor: float
    unmeasured: float
    passing: float


def mirrored(observations: Sequence[Observation]) -> list[Observation]:
    """For a rate of which less is better."""
    return [
        each._replace(
            score=None if each.score is None else 1 - each.score,
            probability=None if each.probability is None else 1 - each.probability,
        )
        for each in observations
    ]


def paired_contrast(
    baseline: Sequence[Observation],
    candidate: Sequence[Observation],
    pairing: Pairing,
    threshold: float,
    z: float,
) -> Contrast | None:
    olds = _cases(baseline, pairing.baseline, threshold)
    news = _cases(candidate, pairing.candidate, threshold)
    before, after, lows, highs, flips = [], [], [], [], []
    for key, old in olds.items():
        new = news.get(key)
        if new is None:
            continue
        low, high = _bounds(old, new)
        alike = min(old.unmeasured, new.unmeasured)  # unmeasured in both counts as unchanged
        lows.append(low + alike)
        highs.append(high - alike)
        if old.value is not None and new.value is not None:
            before.append(old.value)
            after.append(new.value)
            if old.passing != new.passing and not (old.unmeasured or new.unmeasured):
                flips.append((key.name, old.value, new.value))
    if not before:
        return None
    return Contrast(
        fmean(before),
        fmean(after),
        paired_change(before, after, z),
        Interval(fmean(lows), fmean(highs)),
        len(before),
        sorted(flips, key=lambda flip: flip[2] - flip[1]),
    )


def unpaired_contrast(
    baseline: Sequence[Observation], candidate: Sequence[Observation], z: float
) -> Contrast | None:
    before, after = _moments(baseline), _moments(candidate)
    if before is None or after is None:
        return None
    bounds = _bounds(_side(applicable(baseline), 1), _side(applicable(candidate), 1))
    return Contrast(before.mean, after.mean, unpaired_change(before, after, z), bounds)


def _bounds(old: _Side, new: _Side) -> Interval:
    change = new.floor - old.floor
    return Interval(change - old.unmeasured, change + new.unmeasured)


def _moments(observations: Sequence[Observation]) -> Moments | None:
    known = [each for each in observations if (each.score, each.probability) != (None, None)]
    values = [each.score or each.probability or 0.0 for each in known]
    return moments(values, case_keys(known)) if known else None


def _cases(
    observations: Sequence[Observation], keys: Mapping[int, Key], threshold: float
) -> dict[Key, _Side]:
    members: defaultdict[Key, list[Observation]] = defaultdict(list)
    for each in applicable(observations):
        if each.position in keys:
            members[keys[each.position]].append(each)
    return {key: _side(trials, threshold) for key, trials in members.items()}


def _side(trials: Sequence[Observation], threshold: float) -> _Side:
    scores = [each.score for each in trials if each.score is not None]
    known = scores + [each.probability for each in trials if each.probability is not None]
    count = len(trials)
    return _Side(
        fsum(known) / len(known) if known else None,
        fsum(scores) / count,
        1 - len(scores) / count,
        len([score for score in scores if reaches(score, threshold)]) / count,
    )
