"""Takes conversations into the page until it is full."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from heapq import nsmallest
from itertools import zip_longest
from typing import TypeVar

from uaef.report.html.filters import Filters
from uaef.report.html.survey import Survey
from uaef.report.html.transcript import Data, size_of, transcript
from uaef.report.layout import cut
from uaef.report.sections import Tone
from uaef.runs import Run

ROOM = 15_000_000
"""Bytes for conversations. With the rest, the page stays under 20 MB and can be mailed."""

_LEAST_ROOM_EACH = 120_000
_EXAMPLES_PER_FILTER = 25
_MOST_LABELS = 6
_LONGEST_LABEL = 80

Item = TypeVar("Item")


class Selection:
    def __init__(
        self, run: Run, survey: Survey, filters: Filters, tones: Mapping[tuple[str, str], Tone]
    ) -> None:
        self._run, self._survey, self._filters, self._tones = run, survey, filters, tones
        self._room_each = max(ROOM // (2 * len(run) + 1), _LEAST_ROOM_EACH)
        self._used = 0
        self._lists: list[tuple[Iterator[Data], list[Data]]] = []
        self.conversations: dict[int, Data] = {}
        self.earlier: dict[int, Data] = {}
        """Those of the baseline."""
        self.prompts: dict[str, int] = {}
        """Each system prompt is held once, since most conversations share theirs."""

    def within(
        self, share: float, items: Iterable[Item], take: Callable[[Item], Data]
    ) -> list[Data]:
        """Take the leading items, until they have used this share of the room.

        `fill` adds more of them to the returned list, if there is room to spare.
        """
        taken: list[Data] = []
        waiting = map(take, items)
        self._take(waiting, taken, min(self._used + share * ROOM, ROOM))
        self._lists.append((waiting, taken))
        return taken

    def hold(self, position: int) -> Data:
        """Add a conversation, and return the way to refer to it."""
        if position not in self.conversations:
            trace, scores = self._run.trace(position), self._run.scores(position)
            data = transcript(trace, scores, self._room_each, self._run.info.metrics)
            labels = list(self._survey.records[position].labels.items())[:_MOST_LABELS]
            data |= {
                "position": position,
                "result": self._survey.result(position),
                "labels": [self._label(*pair) for pair in labels],
                "filters": self._filters.matching(position),
            }
            self.conversations[position] = self._counted(data)
        return {"position": position}

    def hold_earlier(self, baseline: Run, position: int) -> None:
        if position in self.earlier:
            return
        trace, scores = baseline.trace(position), baseline.scores(position)
        data = transcript(trace, scores, self._room_each, baseline.info.metrics)
        self.earlier[position] = self._counted(data)

    def fill(self) -> None:
        """Some conversations behind every bar, and then the worst of the rest."""
        self._take(map(self.hold, self._examples()), [], min(self._used + 0.3 * ROOM, ROOM))
        self._take(map(self.hold, self._survey.worst_first), [], ROOM)
        for waiting, taken in self._lists:
            self._take(waiting, taken, ROOM)

    def worst_first(self) -> list[Data]:
        ranked = sorted(self.conversations, key=self._survey.rank.__getitem__)
        return [self.conversations[position] for position in ranked]

    def _take(self, waiting: Iterator[Data], taken: list[Data], limit: float) -> None:
        while self._used < limit and (data := next(waiting, None)):
            taken.append(data)
            self._used += size_of(data)

    def _examples(self) -> Iterator[int]:
        rank = self._survey.rank.__getitem__
        worst = (nsmallest(_EXAMPLES_PER_FILTER, f.positions, key=rank) for f in self._filters)
        return (position for row in zip_longest(*worst) for position in row if position is not None)

    def _label(self, name: str, value: str) -> Data:
        return {
            "name": cut(name, _LONGEST_LABEL),
            "value": cut(value, _LONGEST_LABEL),
            "tone": self._tones.get((name, value)),
        }

    def _counted(self, data: Data) -> Data:
        for entry in data["chat"]:
            if entry["kind"] == "system":
                text = entry.pop("text")
                if text not in self.prompts:
                    self._used += size_of(text)
                entry["prompt"] = self.prompts.setdefault(text, len(self.prompts))
        self._used += size_of(data)
        return data
