"""A run's random samples, and how far each has been labelled or audited."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from math import sqrt
from typing import Any, NamedTuple

from pydantic import BaseModel

from uaef.models import Status
from uaef.runs.records import LABEL, Check, Observation, Pool, Sampled, Source

FEWEST = 10
"""Checked conversations that can correct a rate."""
STATED_RANDOM = "random"
"""The name of the draw that `calibrate --random` vouches for."""
DOCUMENT = "draws"
OUTSIDE = " "


class Draw(BaseModel):
    """Within each stratum, any leading part of the queue is a simple random sample."""

    name: str
    source: Source = LABEL
    strata: str
    """A character for each position of the run, as it was then. A space: it could not be drawn."""
    queue: list[int]

    def stratum(self, position: int) -> str | None:
        return self.strata[position : position + 1].strip(OUTSIDE) or None


class Progress(NamedTuple):
    """How far a draw has come for one metric."""

    draw: Draw
    judged: Mapping[int, float | None]
    """The judge's own values, of the conversations that a sample is to stand for."""
    checked: Collection[int]
    queue: list[int]
    """Without the conversations that the metric skipped."""
    done: list[int]
    """The leading part that can stand for all. Up to a tenth of it was passed over."""

    @property
    def gaps(self) -> int:
        return sum(position not in self.checked for position in self.done)

    @property
    def counted(self) -> int:
        return len(self.done) - self.gaps

    @property
    def outside(self) -> int:
        """Unchecked conversations that came after the draw."""
        return sum(not self.draw.stratum(p) and p not in self.checked for p in self.judged)

    def marking(self, observations: Iterable[Observation]) -> list[Observation]:
        place_of = self._places()
        return [_marked(each, place_of(each.position)) for each in observations]

    def parting(self, pools: Iterable[Pool]) -> Iterator[Pool]:
        """`marking` for pools, each of which splits by place."""
        place_of = self._places()
        for each, positions in pools:
            parts = defaultdict(list)
            for position in positions:
                parts[place_of(position)].append(position)
            for place, members in parts.items():
                yield _marked(each.times(len(members)), place), members

    def _places(self) -> Callable[[int], Sampled | None]:
        done, sampled = set(self.done), cache(partial(Sampled, self.draw.source))
        stratum, judged, checked = self.draw.stratum, self.judged, self.checked
        return lambda p: (
            sampled(stratum(p), judged[p], p in done, p in checked) if p in judged else None
        )


def _marked(each: Observation, place: Sampled | None) -> Observation:
    return Observation._make((*each[:-1], (*each.sampled, place))) if place else each


def kept(document: Callable[[str], Any]) -> list[Draw]:
    """The latest first."""
    return [Draw.model_validate(each) for each in document(DOCUMENT) or ()]


def best_progress(
    draws: Sequence[Draw],
    own: Iterable[Pool],
    checks: Iterable[Check],
    names: Collection[str],
) -> Progress:
    """Of the draw that promises the narrowest range. A check of any of the `names` counts."""
    source = draws[0].source
    judged = {
        position: value
        for each, positions in own
        if each.status is not Status.SKIPPED and (source == LABEL or each.basis == "local")
        for value in [each.value]
        for position in positions
    }
    checked: dict[int, str | None] = {}
    for check in checks:
        if check.metric in names and check.source in (source, LABEL) and check.position in judged:
            drawn = check.draw if check.source == source else None
            checked[check.position] = checked.get(check.position) or drawn

    def progress(draw: Draw) -> Progress:
        if draw.name == STATED_RANDOM:
            stated = [position for position, name in checked.items() if name == draw.name]
            return Progress(draw, judged, checked, stated, stated)
        queue = [position for position in draw.queue if position in judged]
        return Progress(draw, judged, checked, queue, queue[: _end(queue, checked)])

    def doubt(each: Progress) -> tuple[bool, float]:
        unseen = each.outside / max(len(judged), 1) + each.gaps / max(len(each.done), 1)
        return each.counted < FEWEST, unseen + 2 / sqrt(each.counted + 1)

    return progress(draws[0]) if len(draws) == 1 else min(map(progress, draws), key=doubt)


def _end(queue: Sequence[int], checked: Mapping[int, str | None]) -> int:
    """A label that was picked, or that stands alone after a gap, does not lengthen the sample."""
    end = best = gaps = 0
    for place, position in enumerate(queue, 1):
        if position not in checked:
            gaps += 1
        elif checked[position] and gaps * 10 <= place and place - 3 * gaps >= best:
            end, best = place, place - 3 * gaps
    return end
