"""One metric in each of two runs, and whether they measured it in the same way."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from math import sqrt

from uaef.models import Status
from uaef.runs import Basis, MetricInfo, Observation, Run
from uaef.stats.figures import least_sure, measure, statuses, too_many
from uaef.stats.intervals import critical_value
from uaef.stats.wording import percent

# Two shares never differ much below the first gap, and always do above the second.
_SMALL_GAP, _LARGE_GAP = 0.1, 0.25
# Stricter than 5%, since every metric's shares are tested and any one of them would stop a release.
_BEYOND_CHANCE = critical_value(0.005)


class Contents:
    """Tells which conversations are the same, by position."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.dialogue = cache(run.dialogue)
        """Equal wherever the same was said and done. It reads the transcript."""

    def exact(self, position: int) -> int:
        """Equal for copies, whose times and metadata are the same too."""
        keys = self._keys
        return (position < len(keys) and keys[position]) or self.dialogue(position)

    @cached_property
    def _keys(self) -> Sequence[int]:
        """0 where none is stored."""
        keys = array("q")
        for record in self._run.conversations():
            keys.extend([0] * (record.position - len(keys)) + [hash(record.content or "")])
        return keys


class Side:
    """One metric in one run, turned so that higher is better, and how much of it was measured."""

    def __init__(self, run: Run, info: MetricInfo, contents: Contents) -> None:
        seen = run.observations(info.name)
        self.observations = [*map(_mirrored, seen)] if info.higher_is_better is False else seen
        self.contents = contents
        counts = statuses(seen)
        self.skipped, self.errors = counts[Status.SKIPPED], counts[Status.ERROR]
        self.undecided, self.unreadable = counts[Status.UNDECIDED], len(run.problems())
        self.total = len(seen) + self.unreadable
        unranged = [each for each in seen if each.basis == "local" and not each.plausible]
        undecided = [each for each in unranged if each.status is Status.UNDECIDED]
        self.unmeasured = self.errors + self.unreadable + len(undecided)
        """The unreadable, and those with neither a score nor a plausible range."""
        self.unknown = self.unmeasured - sum(each.probability is not None for each in undecided)
        """The unmeasured that have no probability."""
        self.unvouched = sum(each.unvouched for each in unranged)
        self.basis = least_sure([each.basis for each in seen])
        self.shift = 0.0
        """How far labels or an audit moved the rate from the judge's own."""
        if run.checks():
            self._take_in_checks(run, info)

    def _take_in_checks(self, run: Run, info: MetricInfo) -> None:
        now, own = (
            measure(run.observations(info.name, pooled=True, own=own)) for own in (False, True)
        )
        if now.corrected:
            self.basis, self.unvouched = now.basis, 0
        if now.basis == "labels":  # the sample stands for what the judge could not score, too
            self.errors = self.undecided = 0
            self.unmeasured = self.unknown = self.unreadable
        if now.estimate is not None and own.estimate is not None:
            self.shift = (now.estimate - own.estimate) * (
                -1 if info.higher_is_better is False else 1
            )

    def share(self, count: int) -> float:
        return count / self.total if count else 0.0

    @property
    def has_estimate(self) -> bool:
        return not too_many(self.unknown, self.total - self.skipped)


@lru_cache(maxsize=2**15)  # so that equal figures are one object
def _turned(
    score: float | None, chance: float | None, plausible: tuple[float, float] | None
) -> tuple[float | None, float | None, tuple[float, float] | None]:
    score, chance = None if score is None else 1 - score, None if chance is None else 1 - chance
    return score, chance, plausible and (1 - plausible[1], 1 - plausible[0])


def _mirrored(each: Observation) -> Observation:
    position, case, status, score, chance, passed, by, basis, plausible, alike, sampled = each
    score, chance, plausible = _turned(score, chance, plausible)
    sampled = sampled and tuple(
        place if place.judged is None else place._replace(judged=1 - place.judged)
        for place in sampled
    )
    return Observation(
        position, case, status, score, chance, passed, by, basis, plausible, alike, sampled
    )


def _basis(run: Run, name: str) -> Basis | None:
    return measure(run.observations(name, pooled=True)).basis


def method_differences(name: str, baseline: Run, candidate: Run) -> Iterator[str]:
    old, new = baseline.metric(name), candidate.metric(name)
    if old.judge != new.judge:
        if not all(_basis(run, name) == "labels" for run in (baseline, candidate)):
            yield f"The judge differs: {old.judge or 'none'} against {new.judge or 'none'}."
    elif old.judge and baseline.info.settings.get("fuse") != candidate.info.settings.get("fuse"):
        yield "Only one of the runs was judged with --fuse."
    if old.version != new.version:
        yield f"The metric's version differs: {old.version} against {new.version}."
    names = {*old.options, *new.options}
    if differing := sorted(n for n in names if old.options.get(n) != new.options.get(n)):
        yield f"The options differ: {', '.join(differing)}."


def coverage_faults(old: Side, new: Side) -> Iterator[str]:
    for role, run in (("baseline", old), ("candidate", new)):
        relevant = run.total - run.skipped
        if too_many(run.errors + run.unreadable, relevant):
            yield f"Over a tenth of the {role} is in error or unreadable."
        elif run.unknown > _LARGE_GAP * relevant:
            yield f"Over a quarter of the {role} has neither a score nor a probability."
    for what, before, after in (
        ("unmeasured", old.share(old.unmeasured), new.share(new.unmeasured)),
        ("skipped", old.share(old.skipped), new.share(new.skipped)),
    ):
        pooled = (before + after) / 2
        chance = _BEYOND_CHANCE * sqrt(pooled * (1 - pooled) * (1 / old.total + 1 / new.total))
        if abs(before - after) > min(max(chance, _SMALL_GAP), _LARGE_GAP):
            yield f"Very different shares were {what}: {percent(before)} against {percent(after)}."
