"""The whole run without its transcripts: how each conversation fared, and the sets of them.

A bar or a menu item stands for a filter that is worked out here, so a click shows what it counted.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from uaef.models import Status
from uaef.report.html.names import Names
from uaef.report.text import cut
from uaef.runs import MetricInfo, Observation, SharedRun
from uaef.runs.records import Pool
from uaef.stats.groups import group_values

_RESULTS = ("failed", "not measured", "passed")
_LONGEST_NAME = 120


class Filter(NamedTuple):
    number: int
    group: str
    label: str
    positions: Sequence[int]
    """In ascending order."""

    @property
    def link(self) -> str:
        return f"#conversations&filter={self.number}"


class Survey:
    def __init__(self, run: SharedRun) -> None:
        self._run, self.names = run, Names(run.info.metrics)
        self.records = run.by_position
        self.filters: list[Filter] = []
        self.undecided: defaultdict[int, list[str]] = defaultdict(list)
        """The metrics that each conversation left undecided."""
        self._failed: set[int] = set()
        size = max(self.records, default=-1) + 1
        self._harm, self._total, self._count = (array("d", [0]) * size for _ in range(3))
        """By position: its part in the rates of which less is better, and its other scores."""
        self._behind: dict[str, Filter] = {}
        unmeasured = set[int]()
        for metric in run.info.metrics:
            telling: list[int] = []
            for seen, positions in self.pools(metric.name):
                if seen.status in (Status.UNDECIDED, Status.ERROR):
                    unmeasured.update(positions)
                if seen.score if metric.kind == "rate" else seen.passed is False:
                    telling += positions
                self._note(metric, seen, positions)
            label = "yes" if metric.kind == "rate" else "failed"
            self._behind[metric.name] = self.add_filter(self.names[metric.name], label, telling)
        self.results = {
            name: self.add_filter(
                "Result", name, (p for p in self.records if self.result(p) == name)
            )
            for name in _RESULTS
        }
        self.order, self.rank = self._worst_first(), array("I", [0]) * size
        for rank, position in enumerate(self.order):
            self.rank[position] = rank
        self.unmeasured = self.add_filter("Scores", "undecided or in error", unmeasured)

    def behind(self, metric: str) -> Filter:
        """Those that count towards a rate, or that failed a metric."""
        return self._behind[metric]

    def pools(self, metric: str) -> Iterator[Pool]:
        """Only of the conversations surveyed, since a run that is under way keeps growing."""
        for seen, positions in self._run.pools(metric):
            if surveyed := [*filter(self.records.__contains__, positions)]:
                yield seen, surveyed

    def observations_at(self, metric: str) -> dict[int, Observation]:
        return self._run.observations_at(metric)

    def result(self, position: int) -> str:
        if self.records[position].passed:
            return "passed"
        return "failed" if position in self._failed else "not measured"

    def grouped(self, field: str) -> dict[str, list[int]]:
        groups = defaultdict(list)
        for position, record in self.records.items():
            for value in group_values(record, field):
                groups[value].append(position)
        return groups

    def add_filter(self, group: str, label: str, positions: Iterable[int]) -> Filter:
        group, label = cut(group, _LONGEST_NAME), cut(label, _LONGEST_NAME)
        made = Filter(len(self.filters), group, label, array("I", sorted(positions)))
        if same := next((each for each in self.filters if each[1:] == made[1:]), None):
            return same
        self.filters.append(made)
        return made

    def _note(self, metric: MetricInfo, seen: Observation, positions: Sequence[int]) -> None:
        if metric.kind == "rate":
            for position in positions if seen.score and metric.higher_is_better is False else ():
                self._harm[position] += seen.score or 0
            return
        for position in positions if seen.status is Status.UNDECIDED else ():
            self.undecided[position].append(metric.name)
        if seen.passed is False:
            self._failed.update(positions)
        if (value := seen.value) is not None:
            for position in positions:
                self._total[position] += value
                self._count[position] += 1

    def _worst_first(self) -> Sequence[int]:
        """By harm, then by result, then by the mean score."""

        def mean(position: int) -> float:
            return self._total[position] / count if (count := self._count[position]) else 1

        by_result = (p for each in self.results.values() for p in sorted(each.positions, key=mean))
        return array("I", sorted(by_result, key=self._harm.__getitem__, reverse=True))
