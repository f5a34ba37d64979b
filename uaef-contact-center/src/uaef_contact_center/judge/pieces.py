"""Cuts text into the encoder's word pieces, and packs them so that little padding is computed."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from uaef.judges import load_tokenizer
from uaef_contact_center.judge.card import WEIGHTS

_WINDOW = 62
_ROW = 72
_BATCH_TOKENS = 1100
_WINDOWS_AT_EACH_END = 2
_START, _END = 0, 2
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.)\s+|\n")
_tokenizer = cache(load_tokenizer)

Window = list[int]
Batch = dict[int, list[Window]]
"""By line."""


def pieces(text: str) -> list[int]:
    return _tokenizer(WEIGHTS / "tokenizer.json")(text)


def windows(text: str) -> list[Window]:
    """Whole sentences where they fit. The middle of a very long message is left out."""
    filled: list[Window] = [[]]
    for sentence in map(pieces, _SENTENCE_END.split(text)):
        for start in range(0, len(sentence), _WINDOW):
            part = sentence[start : start + _WINDOW]
            if len(filled[-1]) + len(part) > _WINDOW:
                filled.append([])
            filled[-1] += part
    del filled[_WINDOWS_AT_EACH_END:-_WINDOWS_AT_EACH_END]
    return [[_START, *window, _END] for window in filled]


def batches(lines: Iterable[list[Window]]) -> Iterator[Batch]:
    batch: Batch = {}
    tokens = 0
    for number, line in enumerate(lines):
        batch[number] = line
        tokens += sum(map(len, line))
        if tokens >= _BATCH_TOKENS:
            yield batch
            batch, tokens = {}, 0
    if batch:
        yield batch


def pack(batch: Batch) -> dict[str, NDArray[np.int64]]:
    """Windows side by side in rows: each token's id, place, window and line. Padding's are -1."""
    owned = [(line, window) for line, its in batch.items() for window in its]
    owned.sort(key=lambda each: -len(each[1]))
    rows: list[list[tuple[int, ...]]] = [[] for _ in range(0, sum(len(w) for _, w in owned), _ROW)]
    for number, (line, window) in enumerate(owned):
        min(rows, key=len).extend((id, place, number, line) for place, id in enumerate(window))
    width = max(map(len, rows))
    padded = np.array([row + [(-1,) * 4] * (width - len(row)) for row in rows], np.int64)
    names = "ids", "places", "windows", "lines"
    return dict(zip(names, np.ascontiguousarray(padded.transpose(2, 0, 1)), strict=True))


def flatten(packed: dict[str, NDArray[np.int64]]) -> dict[str, NDArray[np.int64]]:
    """The tokens in one list. `slots` has their places in the rows, and `rows` their numbers.

    A row's padding is all alike, so one token stands for it. That one must stay, since it counts
    towards the range within which the encoder rounds the batch.
    """
    places = packed["places"]
    kept = np.diff(places, prepend=-1) != 0
    layout = {"slots": np.flatnonzero(kept), "rows": kept.cumsum().reshape(places.shape) - 1}
    return {name: rows[kept] for name, rows in packed.items()} | layout
