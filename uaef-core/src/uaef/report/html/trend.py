"""The leading figure over time."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

from uaef.report.html.breakdowns import Part, measured_part
from uaef.report.html.filters import Filters
from uaef.runs import ConversationRecord, Observation

_MOST_PERIODS = 36
_WANTED_PER_PERIOD = 8


class _Unit(NamedTuple):
    name: str
    number: Callable[[datetime], int]
    """Neighbouring periods have neighbouring numbers."""
    label: Callable[[int], str]


def _day(ordinal: int) -> str:
    day = date.fromordinal(ordinal)
    return f"{day.day} {day:%b %Y}"


_UNITS = (
    _Unit("hour", lambda t: t.toordinal() * 24 + t.hour, lambda n: f"{_day(n // 24)}, {n % 24}:00"),
    _Unit("day", datetime.toordinal, _day),
    _Unit("week", lambda t: (t.toordinal() - 1) // 7, lambda n: _day(n * 7 + 1)),
    _Unit(
        "month",
        lambda t: t.year * 12 + t.month - 1,
        lambda n: f"{date(n // 12, n % 12 + 1, 1):%b %Y}",
    ),
    _Unit("year", lambda t: t.year, str),
)


class Trend(NamedTuple):
    unit: str
    periods: list[Part | None]
    """None stands for a stretch without conversations."""
    undated: int


def trend(
    records: Sequence[ConversationRecord],
    observations: Mapping[int, Observation],
    filters: Filters,
    marks: Sequence[float],
) -> Trend | None:
    """Times are taken as written, in their own zones, as `--by day` takes them."""
    times = {record.position: record.started_at for record in records if record.started_at}
    options = [(unit, _periods(unit, times)) for unit in _UNITS]
    fitting = [(unit, periods) for unit, periods in options if 2 <= len(periods) <= _MOST_PERIODS]
    if not fitting:
        return None
    filled = (each for each in fitting if len(times) >= _WANTED_PER_PERIOD * len(each[1]))
    unit, periods = next(filled, fitting[-1])
    parts: list[Part | None] = []
    for number in sorted(periods):
        if parts and number - 1 not in periods:
            parts.append(None)
        chosen = filters.add(unit.name, unit.label(number), periods[number])
        parts.append(measured_part(chosen, observations, marks))
    return Trend(unit.name, parts, len(records) - len(times))


def _periods(unit: _Unit, times: Mapping[int, datetime]) -> dict[int, list[int]]:
    periods = defaultdict(list)
    for position, time in times.items():
        periods[unit.number(time)].append(position)
    return periods
