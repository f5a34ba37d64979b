"""Draws the random sample whose labels can correct a rate, and says how large it must be."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from math import ceil, fsum

from pydantic import BaseModel, Field

from uaef.errors import UsageError
from uaef.models import Status
from uaef.runs import Run
from uaef.runs.draws import FEWEST, Draw
from uaef.runs.records import Pool
from uaef.runs.strata import expected, record, stratified_draw
from uaef.stats.correction import band
from uaef.stats.figures import independent
from uaef.stats.intervals import Z95, Interval, Moments
from uaef.stats.source import RunSource, opened
from uaef.stats.stratified import Cell, reach, with_chance

DEFAULT_SIZE = 100
DEFAULT_PRECISION = 0.05
_DOCUMENT = "sample"
_STEPS = 20
_TRUST = 10  # labels that the judge's own confidence is worth, in each cell


class Sample(BaseModel):
    ids: list[str]
    """In the order drawn, so that any leading part is a random sample too."""
    positions: list[int]
    metrics: list[str]
    """Those to label."""
    seed: int
    conversations: int
    """How many it was drawn from."""
    precision: float = DEFAULT_PRECISION
    """The wanted range, as its half width: 0.05 is ±5 points."""
    needed: int | None = None
    """The labelled conversations that should reach it. None if all of the run would not."""
    ranges: dict[int, float] = Field(default_factory=dict)
    """The half width to expect of the widest rate, by how many are labelled, from 10 on."""

    @property
    def name(self) -> str:
        return f"sample {self.seed} of {self.conversations}"


def draw_sample(
    run: RunSource,
    size: int | None = None,
    metrics: Sequence[str] = (),
    seed: int | None = None,
    *,
    precision: float | None = None,
) -> Sample:
    """Draw conversations to label, the doubtful more often, and record them in the run.

    The default `size` is what `precision` needs, or else 100. Drawing again gives the same order
    unless `seed` is new, so a larger sample extends a smaller. The default `metrics` are those
    that a judge decided, or else all.
    """
    if size is not None and size < 1:
        raise UsageError("A sample needs at least one conversation.")
    if precision is not None:
        labels_needed(precision)
    with opened(run) as stored:
        earlier = kept_sample(stored)
        if seed is None:
            seed = earlier.seed if earlier else 0
        names = list({stored.metric(name).name: None for name in metrics}) or _judged(stored)
        sample = Sample(ids=[], positions=[], metrics=names, seed=seed, conversations=len(stored))
        sample.precision = precision or (earlier or sample).precision
        draw = stratified_draw(stored, sample.name, names, seed)
        outlook = Outlook(stored, draw, names)
        sample.needed = outlook.needed(sample.precision)
        size = size or (
            DEFAULT_SIZE if precision is None else sample.needed or sample.conversations
        )
        sample.positions = draw.queue[:size]
        records = stored.at(sample.positions)
        sample.ids = [records[position].id for position in sample.positions]
        last = len(sample.positions)
        counts = [*range(FEWEST, last, FEWEST * ceil(last / _STEPS / FEWEST) or 1), last]
        sample.ranges = {
            count: round(outlook.after(count), 4) for count in counts if count >= FEWEST
        }
        record(stored, draw.model_copy(update={"queue": sample.positions}))
        stored.keep(_DOCUMENT, sample.model_dump())
    return sample


def kept_sample(run: Run) -> Sample | None:
    kept = run.document(_DOCUMENT)
    return Sample.model_validate(kept) if kept else None


def labels_needed(precision: float) -> int:
    """For a 95% range of ± `precision` (0 to 1) from plain random labels, whatever the rate."""
    if not 0.001 <= precision < 0.5:
        raise UsageError("The precision must be from 0.1% to under 50%: ±5 points is 0.05, or 5%.")
    return ceil(Z95**2 * (0.25 / precision**2 - 1))


class Outlook:
    """The range to expect as a queue is labelled, by the judge's confidence and labels so far."""

    def __init__(self, run: Run, draw: Draw, metrics: Sequence[str]) -> None:
        under = {m.name: m.derived_from for m in run.info.metrics if m.derived_from}
        names = {*metrics, *(name for name in under if set(under[name]) <= set(metrics))}
        self._most, is_checked = len(draw.queue), bool(run.checks())
        self._rates = [
            _Forecast(draw, own, run.pools(name) if is_checked else ())
            for name in names
            if (own := [p for p in run.pools(name, own=True) if p[0].status is not Status.SKIPPED])
        ]

    def after(self, labelled: int) -> float:
        """Half the width of the widest range."""
        return max((rate.after(labelled) for rate in self._rates), default=0.0)

    def needed(self, precision: float) -> int | None:
        counts = range(min(FEWEST, self._most), self._most + 1)
        place = bisect_left(counts, True, key=lambda count: self.after(count) <= precision)
        return counts[place] if place < len(counts) else None


class _Forecast:
    def __init__(self, draw: Draw, own: Sequence[Pool], now: Iterable[Pool]) -> None:
        guesses: defaultdict[Hashable, list[float]] = defaultdict(list)
        labels: defaultdict[Hashable, list[float]] = defaultdict(list)
        cell_of: list[Hashable] = [None] * (max(max(p) for _, p in own) + 1)
        cells = cache(lambda *cell: cell)  # one object a cell, and not one a conversation
        for each, positions in own:
            level, guess = band(each.value), expected(each)
            for position in positions:
                cell_of[position] = cell = cells(draw.stratum(position), level)
                guesses[cell].append(guess)
        for each, positions in now:
            if each.status is Status.SCORED and any(p.drawn and p.checked for p in each.sampled):
                for position in positions:
                    labels[cell_of[position]].append(each.score or 0.0)
        self._cells = {
            key: (
                len(each),
                (_TRUST * fsum(each) / len(each) + fsum(labels[key])) / (_TRUST + len(labels[key])),
            )
            for key, each in guesses.items()
        }
        self._queue = [cell_of[p] if p < len(cell_of) else None for p in draw.queue]
        self._size = sum(len(positions) for _, positions in own)
        mean = fsum(size * mean for size, mean in self._cells.values()) / self._size
        self._run = Moments(mean, mean * (1 - mean), independent([each for each, _ in own]))

    def after(self, labelled: int) -> float:
        drawn: Counter[Hashable] = Counter(self._queue[:labelled])
        cells = [
            Cell(
                (size - drawn[key]) / self._size,
                mean,
                mean * (1 - mean),
                drawn[key],
                size - drawn[key],
            )
            for key, (size, mean) in self._cells.items()
        ]
        (down, up), mean = reach(cells), self._run.mean
        low, high = with_chance(Interval(mean, mean), Interval(down, up), self._run)
        return (high - low) / 2


def _judged(run: Run) -> list[str]:
    metrics = [metric for metric in run.info.metrics if metric.kind != "rate"]
    return [m.name for m in metrics if m.kind == "llm"] or [m.name for m in metrics]
