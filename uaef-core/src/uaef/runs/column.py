"""One metric's observations, held compactly: most scores are like many others."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain, repeat
from operator import itemgetter
from typing import TypeVar

from pydantic_core import from_json

from uaef.runs.basis import basis_of
from uaef.runs.database import RunFile
from uaef.runs.records import MetricInfo, Observation, Pool, RunInfo
from uaef.runs.rows import FLAGS, STATUSES, Row

Group = TypeVar("Group", bound=Hashable)

# The most varied come first, which sorts the quickest.
_RANGES = {
    True: "plausible_low, plausible_high",
    False: "plausible_low * 0, plausible_high * 0 + 1",
}
_REST = "probability, score, passed, decided_by, status"
_GLANCE = 50  # rows
_new = tuple.__new__  # several times as quick as a named tuple's own constructor


class Column:
    def __init__(
        self, file: RunFile, table: str, metric: MetricInfo, run: RunInfo, ranges: bool
    ) -> None:
        self.pooled: list[Observation] = []
        """One for all that are alike, in the order in which they first occur."""
        decider = cache(lambda by: (by, basis_of(by, metric, run)))
        one = cache(lambda figure: figure)  # so that equal figures are one object
        kinds = _kinds(file, table, metric.name, f"{_RANGES[ranges]}, {_REST}")
        for _, alike, _, low, high, chance, score, passed, by, status in kinds:
            (by, basis), plausible = decider(by), None if low is None else (one(low), one(high))
            if plausible or (score is None and (by == "local" or status == "undecided")):
                basis = "local"
            seen = STATUSES[status], one(score), chance, FLAGS[passed], by, basis, plausible
            self.pooled.append(_new(Observation, (-1, None, *seen, alike, ())))
        self._listed = f"[{','.join(row[2] for row in kinds)}]"

    def pools(self) -> Iterator[Pool]:
        start = 0
        for pool in self.pooled:
            yield pool, self._positions[start : (start := start + pool.alike)]

    def each(self, cases: Mapping[int, str]) -> list[Observation]:
        found = [
            _new(Observation, (position, cases.get(position)) + rest)  # noqa: RUF005
            for pool, positions in self.pools()
            for rest in [(*pool[2:-2], 1, ())]
            for position in positions
        ]
        return sorted(found, key=itemgetter(0))

    @cached_property
    def _positions(self) -> Sequence[int]:
        """Pool by pool."""
        listed, self._listed = self._listed, ""
        return array("I", from_json(listed))


def grouped(pools: Sequence[Pool], groups: Mapping[int, Group]) -> dict[Group, list[Observation]]:
    kinds = chain.from_iterable(repeat(n, each.alike) for n, (each, _) in enumerate(pools))
    positions = chain.from_iterable(positions for _, positions in pools)
    part, members = cache(lambda kind, alike: pools[kind][0].times(alike)), defaultdict(list)
    sizes = Counter(zip(map(groups.get, positions), kinds, strict=True))
    for (group, kind), alike in sizes.items():
        whole = pools[kind][0]
        members[group].append(whole if alike == whole.alike else part(kind, alike))
    return {group: members[group] for group in dict.fromkeys(groups.values()) if group in members}


def _kinds(file: RunFile, table: str, metric: str, kind: str) -> list[Row]:
    """Each with its first position, its count and all of its positions."""
    source = f"FROM {table} WHERE metric = ?"
    first = file.rows(f"SELECT {kind} {source} LIMIT {_GLANCE}", metric)
    if not first:
        return []
    # Grouping sorts, which takes ten times as long as reading, so the commonest is set apart.
    values = metric, *Counter(first).most_common(1)[0][0]
    select = f"SELECT min(position), count(*), group_concat(position), {kind} {source} AND"
    is_common = f"({kind}) IS (?, ?, ?, ?, ?, ?, ?)"
    rows = file.rows(f"{select} {is_common}", *values)
    if rows[0][1] < file.value(f"SELECT count(*) {source}", metric):
        rows += file.rows(f"{select} NOT {is_common} GROUP BY {kind}", *values)
    return sorted(row for row in rows if row[1])
