"""Runs one stage of a pipeline for a while before the next, which keeps it in the CPU's caches."""

from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

_SECONDS = 0.004  # a count would let a few huge conversations fill the memory


def in_bursts(items: Iterable[T]) -> Iterator[T]:
    """The same items, made a little ahead. Not for a source that waits, which holds back others."""
    burst, due = list[T](), monotonic() + _SECONDS
    try:
        for item in items:
            burst.append(item)
            if monotonic() > due:
                yield from burst
                burst, due = [], monotonic() + _SECONDS
    except Exception:
        yield from burst  # they came before the fault
        raise
    yield from burst
