"""Watches several rates, overall and in groups, under one limit on false alarms."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from uaef.stats.falls import Day, Fall, Series, Share, Sums, baseline_of, drop
from uaef.stats.intervals import ALPHA

OVERALL = "overall"
HORIZON = 90
"""Over so many daily checks, the chance of any false alarm is at most `ALPHA`."""
_OVERLAP = 2  # tests share days and so err together; tests/benchmarks/alerts.py checks this
_STILL_THERE = 3.0  # standard errors
_SAME_TIME = 7  # days
_BORROWED = 2  # conversations at the rate of all, so that a group without a past has a rate
# More of these is the bot's own doing, and no change in what customers come for.
_NOT_UNDERSTOOD = re.compile(r"=\(none\)|fallback|unknown|no.?match|unrecogni|out.?of.?scope", re.I)

Cell = tuple[str, ...]
"""The groups that some conversations are in, such as `intent=refund`."""
Tallies = Mapping[Cell, Mapping[int, Day]]
"""One rate's scores, by the day's number."""


class Found(NamedTuple):
    rate: str
    group: str
    fall: Fall


class Watch:
    def __init__(self, rates: Mapping[str, Tallies], days: int) -> None:
        self.rates = {name: WatchedRate(tallies, days) for name, tallies in rates.items()}
        self._alpha = _OVERLAP * ALPHA / HORIZON / max(len(rates), 1)

    def falls(self) -> list[Found]:
        """The clearest first."""
        found = [
            Found(name, group, fall)
            for name, rate in self.rates.items()
            for group, part in rate.parts().items()
            for fall in rate.falls(group, self._alpha * part)
        ]
        return sorted(found, key=lambda each: -each.fall.strength)

    def is_lower(self, name: str) -> bool:
        """Whether the overall rate has fallen, be it only through a change of mix."""
        falls = (
            self.rates[name].series[OVERALL].falls(self._alpha * self.rates[name].parts()[OVERALL])
        )
        return any(fall.recovered is None for fall in falls)

    def together(self, found: Iterable[Found]) -> list[list[Found]]:
        """One fault lowers several rates and groups. Each list holds one, under its clearest."""
        faults: list[list[Found]] = []
        for each in found:
            rate, fall = self.rates[each.rate], each.fall
            rest, causes = set(rate.cells[each.group]), []
            for fault in faults:
                shared = set(rate.cells.get(fault[0].group, ())) & rest
                if shared and abs(fall.since - fault[0].fall.since) <= _SAME_TIME:
                    rest -= shared
                    causes.append(fault)
            others = Series(rate.days_of(sorted(rest))).seen
            during = others.over(range(fall.since, fall.recovered or len(others.days)))
            if causes and drop(others.over(baseline_of(fall.since)), during) < _STILL_THERE:
                causes[0].append(each)
            else:
                faults.append([each])
        return faults


class WatchedRate:
    def __init__(self, tallies: Tallies, days: int) -> None:
        self._tallies, self._days = tallies, days
        self.cells = {OVERALL: list(tallies)}
        for cell in tallies:
            for group in cell:
                self.cells.setdefault(group, []).append(cell)
        self.series = {group: Series(self.days_of(cells)) for group, cells in self.cells.items()}

    def days_of(self, cells: Iterable[Cell]) -> list[Day]:
        measured, points, missing = ([0.0] * self._days for _ in range(3))
        for cell in cells:
            for number, (size, total, lacking) in self._tallies[cell].items():
                measured[number] += size
                points[number] += total
                missing[number] += lacking
        return [*map(Day, measured, points, missing)]

    def parts(self) -> dict[str, float]:
        """Of the chance of a false alarm. Half is for the whole run. Half of the rest goes by size,
        so that a long tail of rare groups leaves enough for the common ones."""
        keys = defaultdict[str, dict[str, float]](dict)
        for group, series in self.series.items():
            if size := series.seen.over(range(self._days)).size:
                keys[_key(group)][group] = size
        return {OVERALL: 0.5} | {
            group: (1 / len(sizes) + size / total) / 4 / len(keys)
            for sizes in keys.values()
            for total in [sum(sizes.values())]
            for group, size in sizes.items()
        }

    def falls(self, group: str, alpha: float) -> Iterator[Fall]:
        first = next((_key(name) for name in self.cells if name != OVERALL), None)
        is_mixed = first not in (None, _key(group))
        expected = partial(self._expected, group, cache(partial(self._by_first_key, group)))
        return self.series[group].falls(alpha, expected if is_mixed else None)

    def _expected(
        self, group: str, strata: Callable[[], Mapping[str, Sums]], baseline: range, window: range
    ) -> Share:
        """More customers with a hard request lower a rate, though the bot is as it was."""
        seen = self.series[group].seen
        whole, size = seen.over(baseline), seen.over(window).size
        if not size:
            return whole
        rate = variance = 0.0
        for name, sums in strata().items():
            old, weight = sums.over(baseline), sums.over(window).size / size
            if _NOT_UNDERSTOOD.search(name) or not old.size:
                # What comes on top of its usual part is held to the rate of all.
                usual = min(weight, old.size / whole.size)
                rate += (weight - usual) * whole.rate
                variance += (weight - usual) ** 2 / whole.size
                weight = usual
            known = old.size + _BORROWED
            rate += weight * (old.rate * old.size + whole.rate * _BORROWED) / known
            variance += weight**2 / known
        return Share(min(rate, 1), 1 / variance)

    def _by_first_key(self, group: str) -> dict[str, Sums]:
        parts = defaultdict(list)
        for cell in self.cells[group]:
            parts[cell[0]].append(cell)
        return {name: self.series[group].seen_of(self.days_of(c)) for name, c in parts.items()}


def _key(group: str) -> str:
    return group.partition("=")[0]
