"""Draws a run's conversations at random, more often where the judge is in doubt."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from random import Random

from uaef.models import Status
from uaef.runs import draws
from uaef.runs.draws import OUTSIDE, STATED_RANDOM, Draw
from uaef.runs.records import LABEL, Observation, Source
from uaef.runs.run import Run

# How often each stratum is drawn. The best weight is the spread of the judge's errors, but the
# surest are drawn more often than that, in case its confidence means nothing on this data.
_SKIPPED = "-"
_WEIGHTS = {"0": 0.5, "1": 0.7, "2": 1.0, _SKIPPED: 1e-9}
_DOUBTS = (0.07, 0.17)  # the chance of a wrong verdict at which the next stratum begins
_WRONG = {"code": 0.02, "judge": 0.08}
_KEPT = 2


def expected(own: Observation) -> float:
    """A guess at the true score. It steers the sample and its size, and never enters a rate."""
    if own.score is None:
        return 0.5 if own.probability is None else own.probability
    if own.basis == "local":
        return (own.score + sum(own.bounds)) / 3
    return own.score + (1 - 2 * own.score) * _WRONG[own.basis]


def stratified_draw(
    run: Run, name: str, metrics: Sequence[str], seed: int, source: Source = LABEL
) -> Draw:
    """With all in its queue: for an audit, all that the local judge decided.

    A conversation keeps its stratum and its random number, so that a later draw from the run, even
    one that has grown, holds the earlier ones in the same order.
    """
    members = defaultdict[str, list[Sequence[int]]](list)
    for metric in metrics:
        for each, positions in run.pools(metric, own=True):
            if source == LABEL or (each.basis == "local" and each.score is not None):
                members[stratum_of(each)].append(positions)
    # Each is in the stratum of its most doubtful score.
    seen = {p: each for each in sorted(members) for positions in members[each] for p in positions}
    like = (d for d in draws.kept(run.document) if d.source == source and d.name != STATED_RANDOM)
    earlier = next(like, None)

    def stratum(position: int) -> str:
        if position not in seen:
            return OUTSIDE
        now, kept = seen[position], earlier and earlier.stratum(position)
        return kept if kept and _SKIPPED not in (now, kept) else now

    strata = "".join(map(stratum, range(max(seen, default=-1) + 1)))
    queue = ordered(strata, Random(f"{source} {seed}"))
    return Draw(name=name, source=source, strata=strata, queue=queue)


def stratum_of(own: Observation) -> str:
    """The more doubtful the score, the later its stratum sorts."""
    if own.status is Status.SKIPPED:
        return _SKIPPED
    guess = expected(own)
    return str(bisect(_DOUBTS, min(guess, 1 - guess)))


def ordered(strata: str, random: Random) -> list[int]:
    """Sequential Poisson sampling: up to any place, a stratum is drawn in step with its weight."""
    numbers = [random.random() for _ in strata]
    inside = [position for position, stratum in enumerate(strata) if stratum != OUTSIDE]
    return sorted(inside, key=lambda position: numbers[position] / _WEIGHTS[strata[position]])


def state_random(run: Run) -> None:
    """Take the user's word for labels. What the run has gained since the last is a stratum."""
    earlier = next((d.strata for d in draws.kept(run.document) if d.name == STATED_RANDOM), "")
    size = run.next_position()
    strata = earlier.ljust(size, chr(ord(max(earlier, default="/")) + 1))
    record(run, Draw(name=STATED_RANDOM, strata=strata, queue=[]))


def record(run: Run, new: Draw) -> None:
    run.keep(draws.DOCUMENT, with_draw(run, new))


def with_draw(run: Run, new: Draw) -> list[Draw]:
    """Of its kind, the most checked older draws stay, and the latest, which may yet be labelled."""
    kept: list[Draw] = []
    rivals: list[Draw] = []
    for old in draws.kept(run.document):
        shared = min(len(old.queue), len(new.queue))
        if old.source != new.source or (old.name == STATED_RANDOM) != (new.name == STATED_RANDOM):
            kept.append(old)
        elif (old.strata, old.queue[:shared]) == (new.strata, new.queue[:shared]):
            new = max(new, old, key=lambda draw: len(draw.queue))
        elif old.name != STATED_RANDOM:
            rivals.append(old)
    checked = {check.position for check in run.checks() if check.source == new.source}
    older = sorted(rivals[_KEPT:], key=lambda draw: len(checked.intersection(draw.queue)))
    return [new, *rivals[:_KEPT], *older[-_KEPT:], *kept]
