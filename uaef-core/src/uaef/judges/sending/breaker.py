"""Notices that a judge is down or silent, so that a run ends and does not grind through errors."""

import asyncio
from collections.abc import Callable

from uaef.judges.protocol import DEFAULT_DEADLINE, RetryableError

PATIENCE = 50.0
_HOPELESS_REQUESTS = 3


class Breaker:
    """Watches one model. `trip` is called with the cause."""

    def __init__(self, deadline: float, trip: Callable[[str], None]) -> None:
        # Whoever raises the deadline knows that their judge is slow.
        self._patience = deadline if deadline > DEFAULT_DEADLINE else PATIENCE
        self._trip = trip
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._open = 0
        self._quiet_since = 0.0
        self._failure: RetryableError | None = None
        self._ever_answered = False
        self._given_up = 0

    def opened(self) -> None:
        """A request is on its first attempt."""
        if not self._open and not self._failure:
            self._quiet_since = self._loop.time()
        self._open += 1
        if self._timer is None:
            # After an idle spell the judge is owed a moment, however long ago it last failed.
            due = max(self._due(), self._loop.time() + self._patience / 10)
            self._timer = self._loop.call_at(due, self._look)

    def closed(self) -> None:
        """A request will make no further attempt."""
        self._open -= 1
        if not self._open and self._timer:
            self._timer.cancel()
            self._timer = None

    def answered(self) -> None:
        self._ever_answered, self._failure = True, None
        self._quiet_since = self._loop.time()

    def failed(self, error: RetryableError) -> None:
        self._failure = error

    def gave_up(self) -> None:
        self._given_up += 1
        if not self._ever_answered and self._given_up >= _HOPELESS_REQUESTS:
            self._trip(f"is not answering ({self._failure})")

    def _due(self) -> float:
        # A quota by the minute can throttle a healthy judge for that whole minute.
        rationed = self._ever_answered and self._failure is not None and self._failure.throttled
        return self._quiet_since + self._patience * (2 if rationed else 1)

    def _look(self) -> None:
        if self._loop.time() < self._due():
            self._timer = self._loop.call_at(self._due(), self._look)
            return
        quiet = f"has given no answer for {self._loop.time() - self._quiet_since:.0f} s"
        self._trip(f"{quiet} ({self._failure})" if self._failure else quiet)
