"""A rate corrected for the judge's errors, by labels or an audit of a random sample."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from math import fsum
from operator import mul
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel

from uaef.models import Status
from uaef.runs import Basis, Observation
from uaef.runs.draws import FEWEST
from uaef.runs.records import AUDIT, LABEL, Sampled, Source
from uaef.stats.intervals import Z95, Interval, moments, total
from uaef.stats.stratified import Cell, reach

_BANDS = (0.1, 0.5, 0.9)
_BASES: dict[Source, Basis] = {LABEL: "labels", AUDIT: "audit"}
_BETTERED: dict[Source, tuple[Basis, ...]] = {LABEL: ("local", "judge"), AUDIT: ("local",)}
_Member = tuple[Observation, Sampled]


class CorrectedRate(BaseModel):
    estimate: float
    low: float
    high: float
    labels: int
    """How many labels, or audit verdicts, of a random sample it rests on."""
    conversations: int
    """How many it stands for."""
    pass_rate: bool = False
    """The scores are graded and the labels are not, so this is the share that pass."""


class Correction(NamedTuple):
    estimate: float
    variance: float
    """Of the true scores."""
    bounds: Interval
    """Allows for what the sample does not cover."""
    reach: Interval
    """How much further down and up the chance in the sample goes."""
    basis: Basis | None
    """None where over a tenth still rests on the unchecked judge."""
    checks: int
    unknown: float
    """Conversations that have no value, and for which no check with a value stands."""
    pass_rate: bool

    @property
    def plausible(self) -> Interval:
        return Interval(self.bounds.low - self.reach.low, self.bounds.high + self.reach.high)


def band(value: float | None) -> int | None:
    """Conversations whose values share one are taken to be misjudged alike."""
    return None if value is None else bisect(_BANDS, value)


def correct(
    observations: Sequence[Observation], unreadable: int = 0, z: float = Z95
) -> Correction | None:
    """Of any part of a run, by the best sample that has enough checks in that part."""
    sources = {place.source for each in observations for place in each.sampled}
    found = (
        _Tally(observations, source).correction(unreadable, z)
        for source in _BASES
        if source in sources
    )
    return next(filter(None, found), None)


class _Tally:
    def __init__(self, observations: Sequence[Observation], source: Source) -> None:
        self._source = source
        self._known: list[Observation] = []
        """Those that count as they stand."""
        self._late: list[_Member] = []
        self._cells: defaultdict[Hashable, list[_Member]] = defaultdict(list)
        for each in observations:
            place = next((place for place in each.sampled if place.source == source), None)
            if place and place.stratum:
                # Only the many that are neither drawn nor checked stay pooled.
                is_few = each.alike > 1 and (place.drawn or place.checked)
                members = [(each.times(1), place)] * each.alike if is_few else [(each, place)]
                self._cells[place.stratum, band(place.judged)] += members
            elif place and not place.checked:
                self._late.append((each, place))
            elif each.status is not Status.SKIPPED:
                self._known.append(each)
        self._checked = [m for cell in self._cells.values() for m in cell if m[1].checked]

    def correction(self, unreadable: int, z: float) -> Correction | None:
        checks = sum(place.drawn for _, place in self._checked)
        is_whole = len(self._checked) == sum(map(len, self._cells.values()))
        if not self._checked or (checks < FEWEST and not is_whole):
            return None
        parts = [_Part.of(members) for members in self._cells.values()]
        sizes = [part.size for part in parts]
        counts = [each.alike for each in self._known] + [each.alike for each, _ in self._late]
        if not (size := fsum(sizes) + sum(counts)):
            return None
        few_late = sum(each.alike for each, _ in self._late) * 10 <= size
        late = self._carried_over(parts, few=few_late)
        standing = [(each.value, *each.bounds) for each in self._known] + late
        guessed = [value or 0.0 for value, *_ in standing]
        unguessed = sum(n for each, n in zip(standing, counts, strict=True) if each[0] is None)
        counted = size - unguessed
        estimate = (total(guessed, counts) + fsum(p.size * p.mean for p in parts)) / (counted or 1)
        squares = total([v * v for v in guessed], counts) + fsum(p.size * p.square for p in parts)

        whole = size + unreadable
        ends = [[part.cell(end, whole) for part in parts] for end in (0, 1)]
        low, high = (fsum(map(mul, sizes, (cell.mean for cell in cells))) for cells in ends)
        low = (low + total([each[1] for each in standing], counts)) / whole
        high = (high + total([each[2] for each in standing], counts) + unreadable) / whole
        down, up = reach(ends[0], z).low, reach(ends[1], z).high
        # Labels that were picked correct nothing, but the rate cannot contradict them.
        least, most = self._feasible(whole)
        estimate, low, high = (min(max(figure, least), most) for figure in (estimate, low, high))
        unchecked = sum(each.basis in _BETTERED[self._source] for each, _ in self._checked)
        is_checked = few_late and unchecked * 10 <= len(self._checked)
        return Correction(
            estimate,
            max(min(squares / (counted or 1), estimate) - estimate**2, 0.0),
            Interval(low, high),
            Interval(min(down, low - least), min(up, most - high)),
            _BASES[self._source] if is_checked else None,
            len(self._checked) if is_whole else checks,
            unguessed + unreadable + fsum(part.unknown for part in parts),
            self._is_pass_rate(),
        )

    def _carried_over(
        self, parts: Sequence["_Part"], *, few: bool
    ) -> list[tuple[float | None, float, float]]:
        """A value and bounds for each that came after the draw, going by those judged like it."""
        alike: defaultdict[int | None, list[_Part]] = defaultdict(list)
        for part in (part for part in parts if part.checked and part.size):
            alike[part.band].append(part)
        means = {
            key: fmean([part.mean for part in each], [part.size for part in each])
            for key, each in alike.items()
        }
        carried: list[tuple[float | None, float, float]] = []
        for each, place in self._late:
            value = means.get(band(place.judged), each.value)
            low, high = (0.0, 1.0) if few else each.bounds
            carried.append(
                (value, *((low, high) if value is None else (min(low, value), max(high, value))))
            )
        return carried

    def _feasible(self, size: float) -> Interval:
        bounds = [each.bounds for each, _ in self._checked if each.status is not Status.SKIPPED]
        least, short = fsum(low for low, _ in bounds), fsum(1 - high for _, high in bounds)
        return Interval(least / size, 1 - short / size)

    def _is_pass_rate(self) -> bool:
        return all(each.score in (None, 0, 1) for each, _ in self._checked) and any(
            each.score not in (None, 0, 1) for cell in self._cells.values() for each, _ in cell
        )


class _Part(NamedTuple):
    """One cell's conversations, without those to which the metric does not apply."""

    band: int | None
    size: float
    mean: float
    square: float
    """The mean of the squared values."""
    checked: list[tuple[float, float]]
    """The bounds of each that was drawn and checked."""
    gaps: int
    unknown: float
    """How many of them `mean` says nothing about."""

    @classmethod
    def of(cls, members: Sequence[_Member]) -> "_Part":
        is_whole = all(place.checked for _, place in members)
        drawn = [(each, place) for each, place in members if place.drawn or is_whole]
        seen = [each for each, p in drawn if p.checked and each.status is not Status.SKIPPED]
        gaps = sum(not place.checked for _, place in drawn)
        # One more that applies, so that a single n/a does not empty a cell.
        applying = (len(seen) + gaps + 1) / (len(drawn) + 1)
        known = sum(p.checked and each.status is not Status.SKIPPED for each, p in members)
        size = max(
            len(seen) + gaps + (sum(e.alike for e, _ in members) - len(drawn)) * applying, known
        )
        values = Counter(each.value for each in seen)
        for each, place in () if seen else members:
            values[place.judged] += each.alike
        unknown = size * values[None] / values.total()
        given = {value: count for value, count in values.items() if value is not None} or {0.5: 1}
        counts, checked = list(given.values()), [each.bounds for each in seen]
        mean = total(given, counts) / sum(counts)
        square = total([value**2 for value in given], counts) / sum(counts) if seen else mean
        return cls(band(members[0][1].judged), size, mean, square, checked, gaps, unknown)

    def cell(self, end: int, whole: float) -> Cell:
        """With all that is in doubt at its low end, 0, or at its high end, 1."""
        values = [bounds[end] for bounds in self.checked] + [float(end)] * self.gaps
        mean, variance, _ = moments(values or [self.mean])
        rest = max(self.size - len(values), 0)
        return Cell(rest / whole, mean, variance, len(values), rest)
