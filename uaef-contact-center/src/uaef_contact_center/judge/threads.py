"""Reads many conversations on several cores. The model runs without the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from uaef.evaluation import local_threads

_AHEAD = 4  # items for each thread
Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(read: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`. The items are taken a little ahead, in the caller's thread."""
    count, pending = local_threads(), deque[Future[Result]]()
    with ThreadPoolExecutor(count) as threads:
        for item in items:
            pending.append(threads.submit(read, item))
            if len(pending) > _AHEAD * count:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
