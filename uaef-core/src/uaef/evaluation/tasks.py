"""Guards the tasks that a plugin starts. asyncio ends the whole loop when one of them exits."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from uaef.guard import guarded

_within_a_run = ContextVar("within_a_run", default=False)


@contextmanager
def guarding_tasks() -> Iterator[None]:
    """The loop may be the caller's, so its other tasks are left alone and it is put back after."""
    loop = asyncio.get_running_loop()
    found: Any = loop.get_task_factory()
    factory = found if isinstance(found, _TaskFactory) else _TaskFactory(found)
    loop.set_task_factory(factory)
    factory.runs += 1
    token = _within_a_run.set(True)
    try:
        yield
    finally:
        factory.runs -= 1
        if not factory.runs and loop.get_task_factory() is factory:
            loop.set_task_factory(factory.earlier)
        _within_a_run.reset(token)


class _TaskFactory:
    def __init__(self, earlier: Any) -> None:
        self.earlier = earlier
        self.runs = 0

    def __call__(self, loop: asyncio.AbstractEventLoop, work: Any, /, **options: Any) -> Any:
        if not (_within_a_run.get() and isinstance(work, Coroutine)):
            return self._task(loop, work, options)
        task = self._task(loop, _without_exit(work), options)
        task.add_done_callback(lambda _: work.close())  # it may be cancelled before it starts
        return task

    def _task(self, loop: asyncio.AbstractEventLoop, work: Any, options: dict[str, Any]) -> Any:
        if self.earlier:
            return self.earlier(loop, work, **options)
        return asyncio.Task(work, loop=loop, **options)


async def _without_exit(work: Coroutine[Any, Any, Any]) -> Any:
    try:
        return await work
    except (SystemExit, KeyboardInterrupt):
        with guarded:
            raise
