"""The leading figure for each value of a metadata field."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from uaef.report.html.filters import Filter, Filters
from uaef.runs import ConversationRecord, Observation
from uaef.stats import Figures, MetricSummary
from uaef.stats.figures import measure
from uaef.stats.groups import NO_VALUE, SMALL_GROUP, badness, group_values

_MOST_FIELDS = 6
_FIELDS_TRIED = 24
_MOST_VALUES = 12
_MOST_VALUES_ASKED_FOR = 60


class Part(NamedTuple):
    filter: Filter
    figures: Figures

    @property
    def small(self) -> bool:
        return len(self.filter.positions) < SMALL_GROUP


class Breakdown(NamedTuple):
    field: str
    parts: list[Part]
    """The commonest values, worst first."""
    rest: Part | None


def measured_part(
    chosen: Filter, observations: Mapping[int, Observation], marks: Sequence[float]
) -> Part:
    members = [observations[p] for p in chosen.positions if p in observations]
    return Part(chosen, measure(members, marks=marks))


def breakdowns(
    records: Sequence[ConversationRecord],
    metric: MetricSummary,
    observations: Mapping[int, Observation],
    filters: Filters,
    by: str | None,
) -> list[Breakdown]:
    """`by`, then the fields that divide the run into groups worth comparing."""

    def breakdown(field: str, groups: Mapping[str, list[int]], most: int) -> Breakdown:
        values = sorted(groups, key=lambda value: (-len(groups[value]), value))
        parts = [
            measured_part(filters.add(field, value, groups[value]), observations, metric.marks)
            for value in values[:most]
        ]
        rest = None
        if others := {position for value in values[most:] for position in groups[value]}:
            label = f"({len(values) - most:,} more)"
            rest = measured_part(filters.add(field, label, others), observations, metric.marks)
        return Breakdown(field, sorted(parts, key=lambda p: badness(p.figures, metric.info)), rest)

    asked = [breakdown(by, grouped(records, by), _MOST_VALUES_ASKED_FOR)] if by else []
    tried = ((field, grouped(records, field)) for field in _fields(records, but=by or ""))
    telling = (breakdown(f, groups, _MOST_VALUES) for f, groups in tried if _is_telling(groups))
    return asked + list(islice(telling, _MOST_FIELDS))


def grouped(records: Sequence[ConversationRecord], field: str) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for record in records:
        for value in group_values(record, field):
            groups[value].append(record.position)
    return groups


def _fields(records: Sequence[ConversationRecord], but: str) -> list[str]:
    """The commonest first. A label would hide a field of its name, and is a result, not a cause."""
    counts = Counter(field for record in records for field in _paths(record.metadata))
    hidden = {name.casefold() for record in records for name in record.labels} | {but.casefold()}
    return [
        field for field, _ in counts.most_common(_FIELDS_TRIED) if field.casefold() not in hidden
    ]


def _paths(metadata: Mapping[str, Any]) -> Iterator[str]:
    for name, value in metadata.items():
        if isinstance(value, dict):
            yield from (f"{name}.{inner}" for inner in value if not isinstance(value[inner], dict))
        elif not (isinstance(value, list) and value and isinstance(value[0], dict | list)):
            yield name


def _is_telling(groups: Mapping[str, list[int]]) -> bool:
    """Not a constant, and not an id or a measurement, whose values hardly repeat."""
    sizes = sorted((len(groups[value]) for value in groups if value != NO_VALUE), reverse=True)
    total = sum(sizes)
    return len(groups) > 1 and total >= 2 * len(sizes) and sum(sizes[:_MOST_VALUES]) * 5 >= total
