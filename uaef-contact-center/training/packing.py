"""Packs windows side by side for training, so that little padding is computed."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from uaef_contact_center.judge.pieces import Window

_ROW = 72
_BATCH_TOKENS = 1100

Batch = dict[int, list[Window]]
"""By line."""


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
