"""Runs workers, and guards the tasks that a plugin starts: one that exits would end the loop."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from uaef.guard import guarded

_within_a_run = ContextVar("within_a_run", default=False)


def run_to_end(work: Coroutine[Any, Any, None]) -> None:
    """Inside a running loop, as in a notebook, the work gets a loop and a thread of its own."""
    if not _loop_is_running():
        asyncio.run(work)
        return
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)  # an interrupt must stop the spending too
    finally:
        loop.close()


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def run_workers(work: Callable[[], Coroutine[Any, Any, None]], count: int) -> None:
    """The first error ends them all, and is raised as it is."""
    workers = [asyncio.create_task(work()) for _ in range(count)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.wait(workers)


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


@dataclass
class _TaskFactory:
    earlier: Any
    runs: int = 0

    def __call__(self, loop: asyncio.AbstractEventLoop, work: Any, /, **options: Any) -> Any:
        create = partial(self.earlier, loop) if self.earlier else partial(asyncio.Task, loop=loop)
        if not (_within_a_run.get() and isinstance(work, Coroutine)):
            return create(work, **options)
        task = create(_without_exit(work), **options)
        task.add_done_callback(lambda _: work.close())  # it may be cancelled before it starts
        return task


async def _without_exit(work: Coroutine[Any, Any, Any]) -> Any:
    try:
        return await work
    except (SystemExit, KeyboardInterrupt):
        with guarded:
            raise
