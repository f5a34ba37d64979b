"""Runs the encoder on lines, a window of each at a time.

A window's numbers are the same to the last bit in any batch, so one that recurs is read once.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uaef.judges import onnx_session
from uaef_contact_center.judge.card import WEIGHTS
from uaef_contact_center.judge.lines import Line, Speaker
from uaef_contact_center.judge.pieces import Window, windows
from uaef_contact_center.judge.sequence import Floats

_REMEMBERED = 4096  # windows, at 3 kB each
_BATCH_TOKENS = 600
_MOST_PADDING = 8000  # pairs of tokens in attention; more would cost more than another batch
_LANES = 16  # Softmax adds this many numbers at once, so padding by as many keeps its order


class Pooled(NamedTuple):
    """Over the tokens of a window or of a line."""

    features: Floats
    """The highest of each."""
    states: Floats
    """Their sum."""

    def joined(self, other: "Pooled") -> "Pooled":
        return Pooled(np.maximum(self.features, other.features), self.states + other.states)


@dataclass(eq=False, slots=True)
class _Part:
    speaker: Speaker
    window: Window
    pooled: Pooled | None = None

    @property
    def width(self) -> int:
        return -(-len(self.window) // _LANES) * _LANES


class Encoder:
    """Threads may share it: two that read the same window store the same numbers."""

    def __init__(self) -> None:
        self._session = onnx_session(WEIGHTS / "encoder.onnx")
        self._part = lru_cache(_REMEMBERED)(_Part)

    def pool(self, lines: Sequence[Line]) -> list[Pooled]:
        parts = [[self._part(line.speaker, each) for each in windows(line.text)] for line in lines]
        due = dict.fromkeys(part for its in parts for part in its if not part.pooled)
        for batch in _batches(due):
            features, states = self._session.run(None, _inputs(batch))
            end = 0
            for part in batch:
                start, end = end, end + len(part.window)
                part.pooled = Pooled(
                    features[start:end].max(0, initial=0), states[start:end].sum(0)
                )
        return [reduce(Pooled.joined, filter(None, (p.pooled for p in its))) for its in parts]


def _batches(parts: Iterable[_Part]) -> Iterator[list[_Part]]:
    """Windows of like length go together."""
    batch, tokens, pairs = list[_Part](), 0, 0
    for part in sorted(parts, key=lambda part: len(part.window)):
        its_pairs = len(part.window) * part.width
        if tokens >= _BATCH_TOKENS or len(batch) * its_pairs - pairs > _MOST_PADDING:
            yield batch
            batch, tokens, pairs = [], 0, 0
        batch.append(part)
        tokens, pairs = tokens + len(part.window), pairs + its_pairs
    if batch:
        yield batch


def _inputs(batch: list[_Part]) -> dict[str, NDArray[np.int64]]:
    """All are by token, but for `rows`: the numbers of each window's tokens, padded with -1."""
    filled = np.arange(batch[-1].width) < np.array([[len(part.window)] for part in batch])
    owners, places = np.nonzero(filled)
    return {
        "ids": np.array([piece for part in batch for piece in part.window], np.int64),
        "speakers": np.array([part.speaker for part in batch], np.int64)[owners],
        "windows": owners,
        "places": places,
        "rows": np.where(filled, filled.cumsum().reshape(filled.shape) - 1, -1),
    }
