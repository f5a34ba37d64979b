"""Secrets that a conversation has shown, to be known again where nothing marks them."""

import re
from collections.abc import Iterator

from uaef.privacy.finders.credentials import is_word_secret
from uaef.privacy.finding import UNMISTAKABLE, Finding
from uaef.privacy.language.dates import dates
from uaef.privacy.language.numbers import numbers_that
from uaef.privacy.language.phrases import is_labelled_otherwise, is_lookalike
from uaef.privacy.patterns import screen
from uaef.privacy.signs import SAID_NUMBER, SOME_DIGITS

_SHORTEST_NUMBER, _SHORTEST_TEXT, _SHORTEST_WORD = 3, 4, 6
_LOCAL_PHONE = 10  # digits, without the country's
_FEW = 32  # up to which one search for each is the quicker way
_TOKEN = re.compile(r"[^\W_]+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SEPARATORS = b" ,.-/()"


class Known:
    def __init__(self) -> None:
        self._numbers: dict[str, Finding] = {}
        self._dates: dict[str, Finding] = {}
        self._texts: dict[str, Finding] = {}
        self._places: dict[str, set[tuple[int, int]]] = {}
        """By a text's first word: where that starts within it, and its length."""
        self._clues: set[str] = set()
        self._date_clues: set[str] = set()
        """Years and days, which are so few that each can have a screen."""

    def __bool__(self) -> bool:
        return bool(self._numbers or self._clues or self._dates)

    def add(self, finding: Finding, said: str) -> None:
        value, whole = finding.value, finding._replace(piece="") if finding.piece else finding
        if finding.kind == "dob":
            if value.count("/") > 1:
                self._dates[value] = whole
                year = _YEAR.search(said)
                self._date_clues.update((year[0], f"/{year[0][2:]}") if year else value.split("/"))
                return
        elif value.isdecimal():
            if len(finding.piece) >= _SHORTEST_NUMBER:
                self._numbers.setdefault(finding.piece, finding)
            if len(value) >= _SHORTEST_NUMBER:
                self._numbers[value[-_LOCAL_PHONE:] if finding.kind == "phone" else value] = whole
            return
        for text in {said} if finding.kind == "dob" else {said, value}:
            if _is_distinctive(text) and (first := _TOKEN.search(text)):
                self._texts[text] = whole
                self._places.setdefault(first[0], set()).add((first.start(), len(text)))
                self._clues.add(max(_TOKEN.findall(text), key=len))

    def number(self, digits: str) -> Finding | None:
        found = self._numbers.get(digits)
        local = self._numbers.get(digits[-_LOCAL_PHONE:]) if len(digits) <= 13 else None
        return found or (local if local and local.kind == "phone" else None)

    def might_be_in(self, text: str) -> bool:
        """A quick test, which also works on JSON that holds the text."""
        return self._has_clue(text) or self._has_number(text)

    def _has_clue(self, text: str) -> bool:
        if len(self._clues) + len(self._date_clues) > _FEW:
            return True
        if any(map(text.__contains__, self._clues)):
            return True
        return bool(self._dates) and (
            (screen("[0-9]{2}")(text) and any(screen(clue)(text) for clue in self._date_clues))
            or screen(SAID_NUMBER)(text)
        )

    def _has_number(self, text: str) -> bool:
        if not self._numbers or not screen(SOME_DIGITS)(text):
            return False
        closed_up = text.encode().translate(None, _SEPARATORS).decode()
        many = len(self._numbers) > _FEW
        return many or any(each in closed_up for each in self._numbers) or screen(SAID_NUMBER)(text)

    def find(self, text: str) -> Iterator[Finding]:
        if self._has_number(text):
            for digits, start, end, _ in numbers_that(lambda d: bool(self.number(d)), text):
                found = self.number(digits)
                is_sure = len(digits) > UNMISTAKABLE
                if found and (is_sure or not is_lookalike(text, start, end, found.kind)):
                    yield found.at(start, end)
        if self._has_clue(text):
            yield from self._find_texts(text)
            for date in dates(text) if self._dates else ():
                found = self._dates.get(date.digits)
                if found and not is_labelled_otherwise(text, date.start, date.end):
                    yield found.at(date.start, date.end)

    def _find_texts(self, text: str) -> Iterator[Finding]:
        for word in _TOKEN.finditer(text):
            for offset, length in self._places.get(word[0], ()):
                start, end = word.start() - offset, word.start() - offset + length
                found = self._texts.get(text[start:end])
                if found and not text[end : end + 1].isalnum():
                    yield found.at(start, end)


def _is_distinctive(value: str) -> bool:
    """Whether the same characters elsewhere are likely to be the same secret."""
    if value.isalpha() and value.islower():
        return len(value) >= _SHORTEST_WORD and value != "password" and is_word_secret(value)
    return len(value) >= _SHORTEST_TEXT and is_word_secret(value)
