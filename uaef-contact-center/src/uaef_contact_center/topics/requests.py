"""Finds what a customer came for, and puts it as a vector."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uaef.models import AgentTrace, MessageRole
from uaef_contact_center.judge.language import is_readable
from uaef_contact_center.judge.lines import ACTS, Line, Speaker
from uaef_contact_center.judge.model import load
from uaef_contact_center.judge.sequence import Floats, dots
from uaef_contact_center.topics.catalogue import WIDTH
from uaef_contact_center.topics.text import substance

WORDING = Path(__file__).with_name("wording.npy")
"""Damps the directions in which requests for one thing differ. training/topics.py makes it."""

_LINES_AT_ONCE, _MOST_LINES = 3, 9
_LONGEST_LINE, _LONGEST_DETAIL = 400, 120  # characters
_WEIGHT_OF_DETAILS = 0.7
_SURELY_ASKS, _MAY_ASK = 0.5, 0.03
_WEIGHT_OF_A_PERSON = 0.2  # asking for one is the topic only where nothing else is asked
_REQUEST, _INFO, _PERSON = map(ACTS.index, ("request", "info", "person"))


class Request(NamedTuple):
    vector: Floats
    text: str
    """Without greeting, name, addresses and codes."""
    message: int
    """Its number in the conversation, from 1."""


class _Opening:
    """A customer's first lines, which are read until one of them surely asks for something."""

    def __init__(self, trace: AgentTrace) -> None:
        self._said, self._lines = islice(_said(trace), _MOST_LINES), list[Line]()
        self._asks, self._informs, self._vectors = np.empty(0), np.empty(0), np.empty((0, WIDTH))
        self._is_readable = True

    def next_lines(self) -> list[Line]:
        if not self._is_readable or self._asks.max(initial=0) >= _SURELY_ASKS:
            return []
        if not (more := list(islice(self._said, _LINES_AT_ONCE))):
            return []
        self._lines += more
        self._is_readable = is_readable(self._lines)
        return _shortened(more) if self._is_readable else []

    def take(self, acts: Floats, topics: Floats) -> None:
        asks = np.maximum(acts[:, _REQUEST], _WEIGHT_OF_A_PERSON * acts[:, _PERSON])
        self._asks = np.append(self._asks, asks)
        self._informs = np.append(self._informs, acts[:, _INFO])
        self._vectors = np.vstack([self._vectors, topics])

    def request(self) -> Request | None:
        """The first, with the details that the customer's nearest lines add to it."""
        if not self._is_readable or self._asks.max(initial=0) < _MAY_ASK:
            return None
        asks = self._asks / self._asks.max()
        is_first = asks * np.cumprod([1, *(1 - asks[:-1])])
        place = int(is_first.argmax())
        # What is told before the request answers an identity check or a menu.
        details = np.maximum(asks, self._informs * (np.arange(len(asks)) >= place))
        vector = ((is_first + _WEIGHT_OF_DETAILS * details)[:, None] * self._vectors).sum(0)
        return Request(unit(vector), self._lines[place].text, self._lines[place].message)


def read_requests(traces: Iterable[AgentTrace]) -> list[Request | None]:
    """None if the customer asks for nothing, or writes in a language that the encoder lacks."""
    return [
        found and found._replace(vector=unit(dots(found.vector[None], _wording())[0]))
        for found in undamped_requests(traces)
    ]


def undamped_requests(traces: Iterable[AgentTrace]) -> list[Request | None]:
    """The conversations share the encoder's batches, since so few lines of each are read."""
    openings = list(map(_Opening, traces))
    while due := {each: lines for each in openings if (lines := each.next_lines())}:
        encoded, end = load().encode([line for lines in due.values() for line in lines]), 0
        for opening, lines in due.items():
            start, end = end, end + len(lines)
            opening.take(encoded.acts[start:end], encoded.topics[start:end])
    return [opening.request() for opening in openings]


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def phrase_vectors(phrases: list[str]) -> Floats:
    lines = [Line(Speaker.CUSTOMER, phrase, 0) for phrase in phrases]
    return unit(dots(load().encode(lines).topics, _wording()))


def _said(trace: AgentTrace) -> Iterator[Line]:
    for number, message in enumerate(trace.messages, 1):
        is_customers = message.role is MessageRole.USER
        if is_customers and (text := substance(message.content[: 4 * _LONGEST_LINE])):
            yield Line(Speaker.CUSTOMER, text[:_LONGEST_LINE], number)


def _shortened(lines: list[Line]) -> list[Line]:
    """The longer the first line, the less the others add, and each word costs time."""
    room = max(_LONGEST_LINE - 2 * len(lines[0].text), _LONGEST_DETAIL)
    return [lines[0], *(Line(each.speaker, each.text[:room], each.message) for each in lines[1:])]


@cache
def _wording() -> Floats:
    return np.asarray(np.load(WORDING), np.float32)
