"""Parts of the run for the charts: by metadata field, over time, and by score."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from uaef.models import Status
from uaef.report.html.names import in_words
from uaef.report.html.survey import Filter, Survey
from uaef.report.sections import Tone
from uaef.runs import ConversationRecord, MetricInfo, Observation
from uaef.stats import Figures, MetricSummary
from uaef.stats.figures import measure
from uaef.stats.groups import NO_VALUE, SMALL_GROUP, badness, group_values

_MOST_FIELDS = 6
_FIELDS_TRIED = 24
_GLANCE = 1000  # conversations
_MOST_VALUES = 12
_MOST_VALUES_ASKED_FOR = 60
_MOST_PERIODS = 36
_MOST_PERIODS_ASKED_FOR = 92
_WANTED_PER_PERIOD = 8
_MOST_DAYS_BY_HOUR = 2
_BINS = (*(f"{low}% to under {low + 10}%" for low in range(0, 90, 10)), "90% to 100%")
_ROWS = ("passed", "failed", "undecided", "error", "skipped")


def day_name(ordinal: int) -> str:
    day = date.fromordinal(ordinal)
    return f"{day.day} {day:%b %Y}"


def dates(survey: Survey) -> str:
    """The days that the conversations span, or nothing if they have no times."""
    days = [r.started_at.toordinal() for r in survey.records.values() if r.started_at]
    return " to ".join(dict.fromkeys(map(day_name, (min(days), max(days))))) if days else ""


def _month(number: int) -> str:
    return f"{date(number // 12, number % 12 + 1, 1):%b %Y}"


# For each unit, a time's period as a number, with neighbours in sequence, and that number's label.
_UNITS: dict[str, tuple[Callable[[datetime], int], Callable[[int], str]]] = {
    "hour": (lambda t: t.toordinal() * 24 + t.hour, lambda n: f"{day_name(n // 24)}, {n % 24}:00"),
    "day": (datetime.toordinal, day_name),
    "week": (lambda t: (t.toordinal() - 1) // 7, lambda n: day_name(n * 7 + 1)),
    "month": (lambda t: t.year * 12 + t.month - 1, _month),
    "year": (lambda t: t.year, str),
}


class Part(NamedTuple):
    filter: Filter
    figures: Figures
    small: bool


class Trend(NamedTuple):
    unit: str
    periods: list[Part | None]
    """None stands for a stretch without conversations."""
    undated: int
    earlier: int
    """The periods that there was no room for."""


class Breakdowns:
    def __init__(self, survey: Survey, metric: MetricSummary, by: str | None) -> None:
        self._survey, self.metric = survey, metric
        self._seen = survey.observations_at(metric.info.name)
        self.fields: dict[str, tuple[list[Part], Part | None]] = {}
        """`by`, then the fields that divide the run into groups worth comparing."""
        if by and by.casefold() not in _UNITS:
            self.fields[by] = self._parts(by, survey.grouped(by), _MOST_VALUES_ASKED_FOR)
        tried = ((field, survey.grouped(field)) for field in _fields(survey.records.values(), by))
        for field, groups in islice((each for each in tried if _is_telling(each[1])), _MOST_FIELDS):
            self.fields[field] = self._parts(field, groups, _MOST_VALUES)
        self.trend = self._trend(by and by.casefold())
        self._seen.clear()  # large, and no longer needed

    def _parts(
        self, field: str, groups: Mapping[str, list[int]], most: int
    ) -> tuple[list[Part], Part | None]:
        """The commonest values, worst first, and all the others together."""
        values = sorted(groups, key=lambda value: (-len(groups[value]), value))
        parts = [self._part(field, value, groups[value]) for value in values[:most]]
        parts.sort(key=lambda part: badness(part.figures, self.metric.info))
        if others := {position for value in values[most:] for position in groups[value]}:
            return parts, self._part(field, f"({len(values) - most:,} more)", others)
        return parts, None

    def _trend(self, asked: str | None) -> Trend | None:
        """Times are taken as written, in their own zones, as `--by day` takes them."""
        times = {p: r.started_at for p, r in self._survey.records.items() if r.started_at}
        sizes = {unit: len({*map(number, times.values())}) for unit, (number, _) in _UNITS.items()}
        fitting = [unit for unit, size in sizes.items() if 2 <= size <= _MOST_PERIODS]
        if sizes["day"] > _MOST_DAYS_BY_HOUR:
            fitting = [unit for unit in fitting if unit != "hour"]
        if asked and sizes.get(asked):
            fitting = [asked]
        if not fitting:
            return None
        filled = (unit for unit in fitting if len(times) >= _WANTED_PER_PERIOD * sizes[unit])
        unit = next(filled, fitting[-1])
        number_of, label_of = _UNITS[unit]
        periods = defaultdict(list)
        for position, time in times.items():
            periods[number_of(time)].append(position)
        parts: list[Part | None] = []
        for number in sorted(periods)[-_MOST_PERIODS_ASKED_FOR:]:
            if parts and number - 1 not in periods:
                parts.append(None)
            parts.append(self._part(unit, label_of(number), periods[number]))
        earlier = max(len(periods) - _MOST_PERIODS_ASKED_FOR, 0)
        return Trend(unit, parts, len(self._survey.records) - len(times), earlier)

    def _part(self, group: str, label: str, positions: Iterable[int]) -> Part:
        chosen = self._survey.add_filter(in_words(group), label, positions)
        members = [self._seen[p] for p in chosen.positions if p in self._seen]
        figures = measure(members, marks=self.metric.marks)
        return Part(chosen, figures, len(chosen.positions) < SMALL_GROUP)


def _fields(records: Collection[ConversationRecord], but: str | None) -> list[str]:
    """The commonest first. A label would hide a field of its name, and is a result, not a cause."""
    counts = Counter(field for record in records for field in _paths(record.metadata))
    labels = {name for record in records for name in record.labels}
    hidden = {name.casefold() for name in (*labels, but or "")}
    common = (name for name, _ in counts.most_common(_FIELDS_TRIED))
    some = Random(0).sample(list(records), min(len(records), _GLANCE))
    return [name for name in common if name.casefold() not in hidden and not _is_id(name, some)]


def _is_id(field: str, some: Iterable[ConversationRecord]) -> bool:
    """Whether a glance shows it to be far from telling. Grouping a large run by it is costly."""
    sizes = Counter(value for each in some for value in group_values(each, field))
    del sizes[NO_VALUE]
    return sum(size for _, size in sizes.most_common(_MOST_VALUES)) * 20 < sizes.total()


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


class Slice(NamedTuple):
    filter: Filter
    tone: Tone


class Distribution(NamedTuple):
    metric: MetricInfo
    total: int
    bins: list[Slice]
    """Tenths of the scale. Empty where every score is 0 or 1."""
    rows: list[Slice]


def distribution(metric: MetricInfo, survey: Survey) -> Distribution:
    pools, name = list(survey.pools(metric.name)), survey.names[metric.name]
    graded = any(each.score not in (None, 0, 1) for each, _ in pools)
    members, positions = defaultdict(list), defaultdict[str, list[int]](list)
    for each, alike in pools:
        members[label := _label(each, graded)].append(each)
        positions[label] += alike

    def slice_of(label: str) -> Slice:
        return Slice(survey.add_filter(name, label, positions[label]), _tone(members[label]))

    bins = [*map(slice_of, _BINS)] if graded else []
    rows = [slice_of(label) for label in _ROWS if members[label]]
    return Distribution(metric, sum(map(len, positions.values())), bins, rows)


def _label(seen: Observation, graded: bool) -> str:
    if seen.score is None:
        return seen.status.value
    if graded:
        return _BINS[min(int(round(seen.score * 10, 9)), 9)]
    return "passed" if seen.passed else "failed"


def _tone(members: Sequence[Observation]) -> Tone:
    passes = {each.passed for each in members}
    if len(passes) != 1 or members[0].status is Status.SKIPPED:
        return "neutral"
    return "good" if True in passes else "bad" if False in passes else "unknown"
