"""Streams JSON Lines, arrays and whole documents alike, with the line on which each record starts."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from uaef.adapters import limits
from uaef.adapters.files.opening import UNDECODED, is_decoded
from uaef.adapters.files.record import Record
from uaef.adapters.problem import UnreadableFile

_CHUNK = 1 << 19
_SPACE = re.compile(r"[ \t\n\r,\ufeff]*")
_HALF_PAIR = re.compile(
    r"\\u[dD](?:[89abAB]\w\w(?!\\u[dD][c-fC-F])|[c-fC-F]\w\w(?<!\\u[dD][89abAB]\w\w\\u\w{4}))"
)
_CONTINUED = (" ", "\t", "}", "]", '"')
_LONGEST_TOKEN = 16
_decode = json.JSONDecoder().raw_decode


def json_records(text: IO[str]) -> Iterator[Record]:
    """Each top-level value, or for a top-level array each of its items."""
    scanner = _Scanner(text)
    part = 0
    while opening := scanner.peek():
        if opening == "[":
            part += 1
            yield from _items(scanner, part)
            part += 1
            continue
        record = scanner.record(part)
        if record.fault and record.value is None:
            scanner.skip_line()
            if scanner.at(_CONTINUED):  # a record over several lines, which may be an envelope
                scanner.skip_to(("{", "["))
                record = record._replace(lost_more=True)
        yield record


def _items(scanner: "_Scanner", part: int) -> Iterator[Record]:
    start = scanner.line
    scanner.advance(1)
    while (upcoming := scanner.peek()) != "]":
        cut_off = Record(None, scanner.line, part, f"the array from line {start} is cut off")
        record = scanner.record(part) if upcoming else cut_off
        if record.fault and record.value is None:
            yield record._replace(lost_more=True)
            scanner.skip_line()
            scanner.skip_to(("[",))
            return
        yield record
    scanner.advance(1)


class _Scanner:
    """A window on the text, which grows until it holds the next value."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._window = ""
        self._place = 0
        self._all_decoded = True
        self.line = 1

    def peek(self) -> str:
        """The next character that is no space or comma; nothing at the end."""
        while True:
            space = _SPACE.match(self._window, self._place)
            self.advance(len(space[0]) if space else 0)
            if self._place < len(self._window) or not self._read_more():
                return self._window[self._place : self._place + 1]

    def advance(self, count: int) -> None:
        self.line += self._window.count("\n", self._place, self._place + count)
        self._place += count

    def at(self, openings: tuple[str, ...]) -> bool:
        if self._place == len(self._window):
            self._read_more()
        return self._window.startswith(openings, self._place)

    def skip_line(self) -> None:
        while (end := self._window.find("\n", self._place)) < 0:
            self._place = len(self._window)
            if not self._read_more():
                return
        self.advance(end + 1 - self._place)

    def skip_to(self, openings: tuple[str, ...]) -> None:
        while not self.at(openings) and self._place < len(self._window):
            self.skip_line()

    def record(self, part: int) -> Record:
        """The next value. If it is not JSON, the scanner stays where it starts."""
        line = self.line
        try:
            value, end = self._value()
        except UnreadableFile as error:
            return Record(None, line, part, str(error))
        fault = None
        if not self._all_decoded and not is_decoded(self._window[self._place : end]):
            value, fault = {}, UNDECODED
        elif _HALF_PAIR.search(self._window, self._place, end):
            # JavaScript cuts emoji in two, and half of one cannot be stored or sent.
            halves = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
            value = json.loads(halves.decode("utf-16", "replace"))
        self.advance(end - self._place)
        return Record(value, line, part, fault)

    def _value(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = _decode(self._window, self._place)
            except RecursionError:
                raise UnreadableFile(limits.TOO_DEEP) from None
            except json.JSONDecodeError as error:
                ran_out = error.pos > len(self._window) - _LONGEST_TOKEN
                ran_out = ran_out or error.msg.startswith("Unterminated")
                if ran_out and len(self._window) - self._place > limits.RECORD_CHARACTERS:
                    raise UnreadableFile(limits.TOO_LARGE) from None
                if not (ran_out and self._read_more()):
                    raise UnreadableFile(self._explain(error)) from None
            except ValueError:
                raise UnreadableFile("a number in it has thousands of digits") from None
            else:
                return value, end

    def _explain(self, error: json.JSONDecodeError) -> str:
        if error.msg.startswith("Unterminated") or error.pos >= len(self._window):
            return "not valid JSON: it is cut off before its end"
        line = self.line + self._window.count("\n", self._place, error.pos)
        where = "" if line == self.line else f" on line {line}"
        return f"not valid JSON ({error.msg.removesuffix(' at').lower()}{where})"

    def _read_more(self) -> bool:
        held = len(self._window) - self._place
        more = self._text.read(max(_CHUNK, min(3 * held, limits.RECORD_CHARACTERS - held + 1)))
        if more:
            self._window, self._place = self._window[self._place :] + more, 0
            self._all_decoded = is_decoded(self._window)
        return bool(more)
