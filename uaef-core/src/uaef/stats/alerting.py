"""What has got worse over time?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache

from pydantic import Field

from uaef.errors import UsageError
from uaef.models import Status
from uaef.models.printable import Printable
from uaef.runs import Basis, MetricInfo, Run
from uaef.runs.keys import NO_VALUE, key_choices, values_of
from uaef.stats.falls import Day, Series, summed
from uaef.stats.figures import least_sure, too_many
from uaef.stats.groups import SMALL_GROUP
from uaef.stats.source import RunSource, opened
from uaef.stats.summary import FAILED, INCONCLUSIVE
from uaef.stats.watching import OVERALL, Cell, Found, Tallies, Watch
from uaef.wording import counted, listed

_KEYS = ("intent", "topic")
_FEWEST_DAYS, _FEWEST_MEASURED = 7, 100  # for an all-clear
_LATEST_DAYS = 3
_UNDATED = -1  # a last slot, which is not read


class Alert(Printable):
    rate: str
    group: str
    """`overall`, or as `--where` takes it: `intent=refund`."""
    since: date
    """The likeliest first day of the change."""
    detected: date
    """The first day on which a daily check shows it."""
    before: float
    after: float
    conversations: int
    """How many `after` rests on: those since the change, of 28 days at most."""
    recovered: date | None = None
    incident: int
    """Alerts that share it look like one change. The clearest of them comes first."""


class Alerts(Printable):
    run: str
    selection: str | None
    alerts: list[Alert] = Field(default_factory=list)
    """What has got worse, and has not recovered."""
    recovered: list[Alert] = Field(default_factory=list)
    doubts: list[str] = Field(default_factory=list)
    """Why the lack of an alert is no all-clear."""
    notes: list[str] = Field(default_factory=list)
    days: int = 0
    """How many have conversations."""
    latest: date | None = None
    rates: list[str] = Field(default_factory=list)
    groups: dict[str, int] = Field(default_factory=dict)
    """How many were watched, by key."""
    basis: Basis | None = None

    @property
    def exit_status(self) -> int:
        return FAILED if self.alerts else INCONCLUSIVE if self.doubts else 0


def alerts(run: RunSource, by: str | Sequence[str] = ()) -> Alerts:
    """Watch every rate that has a direction: overall, by intent and topic, and `by` other keys."""
    with opened(run) as stored:
        result = Alerts(run=str(stored.path), selection=stored.selection)
        calendar = _Calendar(stored, [by] if isinstance(by, str) else by)
        if not calendar.days:
            result.doubts.append(
                "No conversation has a time. Give each a `timestamp`, or name its column with "
                "--map timestamp=COLUMN, and score them again."
            )
            return result
        metrics = {m.name: m for m in stored.info.metrics if m.higher_is_better is not None}
        tallies = {name: calendar.tallies(metric) for name, metric in metrics.items()}
        watch = Watch({name: each for name, each in tallies.items() if each}, len(calendar.days))
        result.days, result.latest = len(calendar.days), calendar.days[-1]
        result.rates, result.groups = list(watch.rates), calendar.groups
        result.basis = least_sure(calendar.bases)
        result.doubts += _missing(stored)
        if stored.checks():
            result.notes.append(
                "The search for changes does not use labels or audits, since checks on some days "
                "only would look like one."
            )
        if undated := calendar.undated:
            told = result.doubts if too_many(undated, len(stored)) else result.notes
            told.append(f"Left out for want of a time: {counted(undated, 'conversation')}.")
    _add_alerts(result, watch, metrics, calendar.days)
    _add_limits(result, watch, metrics)
    return result


class _Calendar:
    """Each conversation's day, in its own time zone, and its groups."""

    def __init__(self, run: Run, asked: Sequence[str]) -> None:
        self._run, self.undated, self.bases = run, 0, set[Basis]()
        keys = [*dict.fromkeys([*_KEYS, *asked])]
        alike: dict[tuple[tuple[str, ...], ...], int] = {}
        slots: dict[tuple[int, date], int] = {}
        self._places: dict[int, int] = {}
        for record in run.conversations():
            if record.started_at is None:
                self.undated += 1
                continue
            values = tuple([values_of(record, key) for key in keys])
            place = alike.setdefault(values, len(alike)), record.started_at.date()
            self._places[record.position] = slots.setdefault(place, len(slots))
        found = {key: {v for each in alike for v in each[n]} for n, key in enumerate(keys)}
        if slots and (unknown := next((key for key in asked if found[key] == {NO_VALUE}), None)):
            choices = key_choices(run.conversations(), unknown)
            raise UsageError(f"No conversation has {unknown!r} to group by. {choices}")
        self.groups = {key: len(found[key]) for key in keys if found[key] - {NO_VALUE}}
        cells = [
            tuple(f"{k}={v}" for n, k in enumerate(keys) if k in self.groups for v in each[n])
            for each in alike
        ]
        self.days = sorted({day for _, day in slots})
        numbers = {day: number for number, day in enumerate(self.days)}
        self._slots = [(cells[cell], numbers[day]) for cell, day in slots]

    def tallies(self, metric: MetricInfo) -> Tallies:
        """Of the judge's own scores: labels on some of the days would look like a change."""
        measured, points, missing = ([0.0] * (len(self._slots) + 1) for _ in range(3))
        for each, positions in self._run.pools(metric.name, own=True, ranges=False):
            if each.status is Status.SKIPPED:
                continue
            slots = [self._places.get(position, _UNDATED) for position in positions]
            if (value := each.value) is None:
                for slot in slots:
                    missing[slot] += 1
                continue
            value = value if metric.higher_is_better else 1 - value
            for slot in slots:
                measured[slot] += 1
                points[slot] += value
            if max(slots) != _UNDATED:
                self.bases.add(each.basis)
        tallies, day = defaultdict[Cell, dict[int, Day]](dict), cache(Day)  # most are alike
        for (cell, number), *sums in zip(self._slots, measured, points, missing, strict=False):
            if any(sums):
                tallies[cell][number] = day(*sums)
        return tallies


def _add_alerts(
    result: Alerts, watch: Watch, metrics: dict[str, MetricInfo], days: Sequence[date]
) -> None:
    def alert(found: Found, incident: int) -> Alert:
        fall, is_turned = found.fall, not metrics[found.rate].higher_is_better
        return Alert(
            rate=found.rate,
            group=found.group,
            since=days[fall.since],
            detected=days[fall.detected],
            before=1 - fall.before if is_turned else fall.before,
            after=1 - fall.after if is_turned else fall.after,
            conversations=fall.conversations,
            recovered=None if fall.recovered is None else days[fall.recovered],
            incident=incident,
        )

    def clearest_first(fault: list[Found]) -> list[Found]:
        """Of its group's rates, the headline speaks for it."""
        return sorted(
            fault, key=lambda f: (f.group != fault[0].group, not metrics[f.rate].headline)
        )

    falls = watch.falls()
    lasting = watch.together(each for each in falls if each.fall.recovered is None)
    over = watch.together(each for each in falls if each.fall.recovered is not None)
    for number, fault in enumerate(lasting + over, 1):
        into = result.alerts if number <= len(lasting) else result.recovered
        into += (alert(each, number) for each in clearest_first(fault))
    if not result.alerts and (mixed := [name for name in watch.rates if watch.is_lower(name)]):
        key = next(iter(result.groups), "")
        result.notes.append(
            f"Worse overall, but only because the mix of {key} has changed: {listed(mixed)}. "
            f"See `uaef show --by week --by {key}`."
        )


def _missing(run: Run) -> Iterator[str]:
    if run.info.stopped or not run.info.all_read:
        yield f"The run did not finish. {run.info.stopped or 'It was cut off, or is under way.'}"
    if run.problems():
        latest = run.select(since=f"{_LATEST_DAYS}d")
        problems = latest.problems()
        # They are weighed against all that was read with them, which may span more days.
        batches = {record.batch for record in latest.records()}
        read = sum(record.batch in batches for record in run.records())
        if any(each.whole_file for each in problems) or too_many(len(problems), read):
            yield "Much of the latest input could not be read. `uaef show --details` lists it."


def _add_limits(result: Alerts, watch: Watch, metrics: dict[str, MetricInfo]) -> None:
    """What could not have been seen."""
    if result.days < _FEWEST_DAYS:
        result.doubts.append(
            f"There is too little history: {counted(result.days, 'day')} with conversations, and "
            f"it takes {_FEWEST_DAYS}."
        )
        return
    thin, blind = [], []
    leading = {name for name, metric in metrics.items() if metric.headline or metric.named}
    for name, rate in watch.rates.items():
        if unmeasured := [group for group, s in rate.series.items() if _lately_blind(s, group)]:
            blind.append(name if OVERALL in unmeasured else f"{name} in {listed(unmeasured)}")
        elif summed(rate.series[OVERALL].seen.days).measured < _FEWEST_MEASURED:
            thin.append(name)
        elif name in leading and not summed(rate.series[OVERALL].days[-_LATEST_DAYS:]).measured:
            blind.append(name)  # skipped everywhere, as when the log's format has changed
    if blind:
        result.doubts.append(
            f"Too much of the latest days is unmeasured: {listed(blind)}. `uaef show --since "
            f"{_LATEST_DAYS}d --details` says why, and appending those days again retries errors."
        )
    thin += sorted(leading - watch.rates.keys())
    if not watch.rates:
        result.doubts.append("No metric applied to these conversations.")
    elif thin:
        is_telling = leading.intersection(thin) or len(thin) >= len(watch.rates)
        (result.doubts if is_telling else result.notes).append(
            f"Under {_FEWEST_MEASURED} conversations are too few to watch: {listed(thin)}."
        )


def _lately_blind(series: Series, group: str) -> bool:
    latest = [series.days[-1], summed(series.days[-_LATEST_DAYS:])]
    fewest = 1 if group == OVERALL else SMALL_GROUP / 2
    return any(series.is_blind(day) and day.missing >= fewest for day in latest)
