"""Breaks a run down by a metadata field, a plugin's label, the case or a period."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

from pydantic import Field

from uaef.errors import UsageError
from uaef.models.printable import Printable
from uaef.runs import ConversationRecord, MetricInfo, Observation, Run
from uaef.runs.keys import NO_VALUE as NO_VALUE
from uaef.runs.keys import PERIODS, key_choices, values_of
from uaef.stats.figures import Figures, measure
from uaef.stats.named import ByName

SMALL_GROUP = 30
_CROSS = " × "
_OTHERS = "(all others)"
_MOST_GROUPS = 1000

Cell = tuple[str, ...]


class Group(Printable, ByName[Figures]):
    value: str
    values: dict[str, str] = Field(default_factory=dict)
    """By key, where `value` joins them."""
    conversations: int
    small: bool
    """It has too few conversations for its place in the order to be trusted."""
    metrics: dict[str, Figures] = Field(default_factory=dict)
    rates: dict[str, Figures] = Field(default_factory=dict)


class Grouping:
    """Takes one metric at a time, so that a large run is never in memory whole."""

    def __init__(self, run: Run, by: str | Sequence[str]) -> None:
        self._keys = keys = [*dict.fromkeys([by] if isinstance(by, str) else by)]
        self._run, self.key = run, _CROSS.join(keys)
        shared = cache(lambda cells: cells)  # one object a group, and not one a conversation
        self._values = {
            record.position: shared(_cells(record, keys)) for record in run.conversations()
        }
        sizes = Counter(cell for cells in self._values.values() for cell in cells)
        for place, key in enumerate(keys):
            if {cell[place] for cell in sizes} == {NO_VALUE}:
                choices = key_choices(run.conversations(), key)
                raise UsageError(f"No conversation has {key!r} to group by. {choices}")
        if len(sizes) > _MOST_GROUPS:
            largest = dict(sizes.most_common(_MOST_GROUPS))
            others = (_OTHERS,) * len(keys)
            for position, cells in self._values.items():
                self._values[position] = tuple({c if c in largest else others for c in cells})
            sizes = Counter(cell for cells in self._values.values() for cell in cells)
        self._groups = {
            cell: Group(
                value=_CROSS.join(cell),
                values=dict(zip(keys, cell, strict=True)),
                conversations=size,
                small=size < SMALL_GROUP,
            )
            for cell, size in sizes.items()
        }

    def add(self, metric: MetricInfo, marks: Sequence[float]) -> None:
        members: defaultdict[Cell, list[Observation]] = defaultdict(list)
        for cells, observations in self._run.observations_by(metric.name, self._values).items():
            for cell in cells:
                members[cell] += observations
        for value, group in self._groups.items():
            group.put(metric, measure(members[value], marks=marks))

    def in_order(self, metric: MetricInfo) -> list[Group]:
        """Periods in order of time, and within one the worst first."""
        periods = [key for key in self._keys if is_over_time(key)]

        def place(group: Group) -> tuple[Any, ...]:
            when = [_in_time(group.values[key]) for key in periods]
            return when, badness(group[metric.name], metric), -group.conversations, group.value

        return sorted(self._groups.values(), key=place)


def _in_time(period: str) -> tuple[bool, int, str]:
    """A field of the user's own may number its periods: week 9 comes before week 10."""
    return period in (NO_VALUE, _OTHERS), len(period) * period.isdecimal(), period


def badness(figures: Figures, metric: MetricInfo) -> tuple[int, float]:
    """Sorts the worst first. Those with no estimate follow, by the middle of their bounds."""
    sign = -1 if metric.higher_is_better is False else 1
    if figures.estimate is not None:
        return 0, sign * figures.estimate
    return (1, sign * sum(figures.plausible)) if figures.plausible else (2, 0)


def is_over_time(key: str) -> bool:
    return any(part.casefold() in PERIODS for part in key.split(_CROSS))


def group_values(record: ConversationRecord, key: str) -> tuple[str, ...]:
    """The groups that a conversation is in. `key` may be a summary's `by`, of crossed keys."""
    if _CROSS not in key:
        return values_of(record, key)
    return tuple(map(_CROSS.join, _cells(record, key.split(_CROSS))))


def _cells(record: ConversationRecord, keys: Sequence[str]) -> tuple[Cell, ...]:
    return tuple(product(*[values_of(record, key) for key in keys]))
