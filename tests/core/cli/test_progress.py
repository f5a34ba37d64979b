import io
import re
import sys

import pytest

from tests.support.running import wait_until
from uaef.cli import progress
from uaef.cli.progress import ProgressLine


class Terminal(io.StringIO):
    def isatty(self):
        return True


def drawn_on(stream, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    for name in ("_SECONDS_BEFORE_FIRST", "_SECONDS_IN_TERMINAL", "_SECONDS_IN_LOG"):
        monkeypatch.setattr(progress, name, 0.01)
    with ProgressLine() as line:
        for _ in range(1200):
            line.advance()
        wait_until(lambda: stream.getvalue().count("1,200") >= 2)  # it goes on through a stall
    return stream.getvalue()


def test_a_terminal_gets_one_line_that_is_wiped(monkeypatch):
    assert re.fullmatch(
        r"(Conversations: [\d,]+ in [\d:]+\r)+ {31}\r", drawn_on(Terminal(), monkeypatch)
    )


def test_a_log_gets_plain_lines(monkeypatch):
    assert re.fullmatch(
        r"(Conversations: [\d,]+ in [\d:]+\n)+", drawn_on(io.StringIO(), monkeypatch)
    )


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
def test_a_short_run_shows_nothing(monkeypatch, stream):
    monkeypatch.setattr(sys, "stderr", stream())
    with ProgressLine() as line:
        line.advance()
    assert sys.stderr.getvalue() == ""
