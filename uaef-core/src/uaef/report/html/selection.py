"""Takes conversations into the page until it is full."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from heapq import nsmallest
from itertools import chain, islice, zip_longest
from typing import TypeVar

from uaef.report.chat import Data
from uaef.report.html.markup import tree
from uaef.report.html.rendering import embedded
from uaef.report.html.survey import Survey
from uaef.report.html.transcript import Drawn, size_of, transcript
from uaef.report.sections import Tone
from uaef.report.text import cut
from uaef.runs import Run

ROOM = 15_000_000
"""Bytes for conversations. With the rest, the page stays under 20 MB and can be mailed."""

_LEAST_ROOM_EACH = 120_000
_EXAMPLES_PER_FILTER = 25
_MOST_DRAWN = 500
_MOST_LABELS = 6
_LONGEST_LABEL = 80

Item = TypeVar("Item")


def in_turn(lists: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """The first of each, then the second of each, and so on."""
    return (item for item in chain.from_iterable(zip_longest(*lists)) if item is not None)


class Selection:
    def __init__(self, run: Run, survey: Survey, tones: Mapping[tuple[str, str], Tone]) -> None:
        self._run, self._survey, self._tones = run, survey, tones
        self._room_each = max(ROOM // (2 * len(run) + 1), _LEAST_ROOM_EACH)
        self._used = 0
        self._lists: list[tuple[Iterator[Data], list[Data]]] = []
        self._held: dict[int, bytes] = {}
        """As JSON, which takes a tenth of the memory."""
        self._of_baseline: dict[int, Data] = {}
        self._drawn: Drawn = {}
        self._prompts: dict[str, int] = {}
        """Each system prompt is held once, since most conversations share theirs."""
        self._filters = [0] * (max(survey.records, default=-1) + 1)
        """By position, a bit for each filter that holds it."""
        for each in survey.filters:
            bit = 1 << each.number
            for position in each.positions:
                self._filters[position] |= bit

    def within(
        self, share: float, items: Iterable[Item], take: Callable[[Item], Data]
    ) -> list[Data]:
        """Take the leading items, until they have used this share of the room.

        `fill` adds more of them to the returned list, if there is room to spare.
        """
        waiting = map(take, items)
        taken = self._take(waiting, share)
        self._lists.append((waiting, taken))
        return taken

    def hold(self, position: int) -> Data:
        """Add a conversation, and return the way to refer to it."""
        if position not in self._held:
            survey = self._survey
            labels = islice(survey.records[position].labels.items(), _MOST_LABELS)
            more = {
                "position": position,
                "result": survey.result(position),
                "labels": [self._label(*pair) for pair in labels],
                "filters": [
                    n for n, bit in enumerate(f"{self._filters[position]:b}"[::-1]) if bit == "1"
                ],
            }
            self._held[position] = embedded(self._read(self._run, position, more))
            self._used += len(self._held[position])
        return {"position": position}

    def hold_earlier(self, baseline: Run, position: int) -> None:
        if position not in self._of_baseline:
            self._of_baseline[position] = self._read(baseline, position, {})
            self._used += size_of(self._of_baseline[position])

    def fill(self) -> tuple[Data, list[bytes]]:
        """Add some conversations behind every bar, then the worst of the rest, and return all."""
        filters, rank = self._survey.filters, self._survey.rank.__getitem__
        examples = in_turn(nsmallest(_EXAMPLES_PER_FILTER, f.positions, key=rank) for f in filters)
        self._take(map(self.hold, examples), 0.3)
        self._take(map(self.hold, self._survey.order), 1)
        for waiting, taken in self._lists:
            taken += self._take(waiting, 1)
        data = {
            "total": len(self._run),
            "earlier": self._of_baseline,
            "prompts": list(self._prompts),
            "filters": [
                {"group": f.group, "label": f.label, "count": len(f.positions)} for f in filters
            ],
        }
        return data, [self._held[position] for position in sorted(self._held, key=rank)]

    def _take(self, waiting: Iterator[Data], share: float) -> list[Data]:
        limit, taken = min(self._used + share * ROOM, ROOM), []
        while self._used < limit and (data := next(waiting, None)):
            taken.append(data)
            self._used += size_of(data)
        return taken

    def _label(self, name: str, value: str) -> Data:
        shown = {"name": cut(name, _LONGEST_LABEL), "value": cut(value, _LONGEST_LABEL)}
        return shown | {"tone": self._tones.get((name, value))}

    def _read(self, run: Run, position: int, more: Data) -> Data:
        trace, scores = run.trace(position), run.scores(position, pooled=True)
        if len(self._drawn) > _MOST_DRAWN:
            self._drawn.clear()
        data = transcript(trace, scores, self._room_each, self._drawn) | more
        for entry in data["chat"]:
            if entry["kind"] == "system":
                text = entry.pop("text")
                if text not in self._prompts:
                    self._used += size_of(text)
                entry["prompt"] = self._prompts.setdefault(text, len(self._prompts))
            elif entry["kind"] == "assistant" and (marked_up := tree(entry["text"])):
                entry["text"] = marked_up
        return data
