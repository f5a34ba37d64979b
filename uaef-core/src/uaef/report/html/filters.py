"""The sets of conversations that bars and menus stand for.

They are worked out here, over the whole run, so that a click shows what its bar counted.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from uaef.report.layout import cut

_LONGEST_NAME = 120


@dataclass(frozen=True)
class Filter:
    number: int
    group: str
    label: str
    positions: Sequence[int]
    """In ascending order."""

    @property
    def link(self) -> str:
        return f"#conversations&filter={self.number}"

    def __contains__(self, position: int) -> bool:
        place = bisect_left(self.positions, position)
        return place < len(self.positions) and self.positions[place] == position


class Filters:
    def __init__(self) -> None:
        self._filters: list[Filter] = []

    def __iter__(self) -> Iterator[Filter]:
        return iter(self._filters)

    def add(self, group: str, label: str, positions: Iterable[int]) -> Filter:
        members = array("I", sorted(positions))
        group, label = cut(group, _LONGEST_NAME), cut(label, _LONGEST_NAME)
        self._filters.append(Filter(len(self._filters), group, label, members))
        return self._filters[-1]

    def matching(self, position: int) -> list[int]:
        return [each.number for each in self._filters if position in each]

    def as_data(self) -> list[dict[str, Any]]:
        return [
            {"group": each.group, "label": each.label, "count": len(each.positions)}
            for each in self._filters
        ]
