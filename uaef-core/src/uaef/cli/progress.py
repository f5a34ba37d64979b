"""Shows that a long run is alive, also while a judge keeps it waiting."""

import sys
import time
from contextlib import suppress
from datetime import timedelta
from threading import Event, Thread
from typing import Self

_SECONDS_BEFORE_FIRST = 2.0
_SECONDS_IN_TERMINAL = 0.25
_SECONDS_IN_LOG = 30.0


class ProgressLine:
    """In a terminal, one line that is redrawn and then wiped. In a log, plain lines, rarely."""

    def __init__(self) -> None:
        self._done = 0
        self._ended = Event()
        self._thread = Thread(target=self._draw, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def advance(self) -> None:
        self._done += 1

    def _draw(self) -> None:
        live, start, line = sys.stderr.isatty(), time.monotonic(), ""
        pause = _SECONDS_BEFORE_FIRST if live else _SECONDS_IN_LOG
        while not self._ended.wait(pause):
            elapsed = timedelta(seconds=int(time.monotonic() - start))
            line = f"Conversations: {self._done:,} in {elapsed}"
            # The cursor goes back to the margin, so that a warning replaces the line.
            _write(line + ("\r" if live else "\n"))
            pause = _SECONDS_IN_TERMINAL if live else _SECONDS_IN_LOG
        if live and line:
            _write(" " * len(line) + "\r")


def _write(text: str) -> None:
    with suppress(OSError):  # a closed terminal or a full log is no reason to fail a run
        print(text, end="", file=sys.stderr, flush=True)
