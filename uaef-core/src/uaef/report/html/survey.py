"""How each conversation of a run fared, and so which are the worst."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from uaef.models import Status
from uaef.runs import MetricInfo, Observation, Run

Result = Literal["failed", "not measured", "passed"]
RESULTS: tuple[Result, ...] = ("failed", "not measured", "passed")


@dataclass(slots=True)
class _Standing:
    harm: float = 0
    """Its part in the rates of which less is better."""
    failed: bool = False
    total: float = 0
    count: int = 0

    def add(self, metric: MetricInfo, seen: Observation) -> None:
        if metric.kind == "rate":
            if metric.higher_is_better is False:
                self.harm += seen.score or 0
            return
        self.failed |= seen.passed is False
        if (value := seen.value) is not None:
            self.total += value
            self.count += 1


class Survey:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.records = {record.position: record for record in run.conversations()}
        self.undecided: defaultdict[int, list[str]] = defaultdict(list)
        """The metrics that each conversation left undecided."""
        self.unmeasured: set[int] = set()
        """The conversations with an undecided score or an error."""
        self._standings = {position: _Standing() for position in self.records}
        for metric in run.info.metrics:
            for seen in self.observations(metric.name):
                self._standings[seen.position].add(metric, seen)
                if seen.status in (Status.UNDECIDED, Status.ERROR):
                    self.unmeasured.add(seen.position)
                if seen.status is Status.UNDECIDED and metric.kind != "rate":
                    self.undecided[seen.position].append(metric.name)
        self.worst_first = sorted(self.records, key=self._badness)
        self.rank = {position: rank for rank, position in enumerate(self.worst_first)}

    def observations(self, metric: str) -> list[Observation]:
        """Only of the conversations surveyed, since a run that is under way keeps growing."""
        return [each for each in self._run.observations(metric) if each.position in self.records]

    def result(self, position: int) -> Result:
        if self.records[position].passed:
            return "passed"
        return "failed" if self._standings[position].failed else "not measured"

    def _badness(self, position: int) -> tuple[float, int, float]:
        standing = self._standings[position]
        mean = standing.total / standing.count if standing.count else 1
        return -standing.harm, RESULTS.index(self.result(position)), mean
