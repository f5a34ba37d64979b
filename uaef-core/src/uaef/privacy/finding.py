"""Where a text holds private data."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from pydantic_core import to_json

from uaef.privacy import finders, signs
from uaef.privacy.patterns import Screen, mended, screen

RULES = 3
"""Raise it when more is masked, so that earlier runs are masked anew before they are paired."""
UNMISTAKABLE = 8
"""So many digits or characters are not the same by chance."""
_LONGEST_REMEMBERED = 8000  # characters
Redact = Literal["default", "all"]
Scope = Literal[Redact, "contacts"]
"""The last is for text whose secrets are masked already."""


class Finding(NamedTuple):
    kind: str
    """`card`, `ssn`, `identity`, `bank`, `account`, `dob`, `credential`, `email` or `phone`."""
    start: int
    end: int
    value: str = ""
    """What is the same in each notation, such as a number's digits. By default, the text."""
    piece: str = ""
    """The digits that are here, where the rest of the value is in other messages."""

    def at(self, start: int, end: int) -> "Finding":
        return Finding(self.kind, start, end, self.value, self.piece)


def is_covered(kind: str, redact: Scope) -> bool:
    return redact == "all" or (kind in ("email", "phone")) == (redact == "contacts")


@cache
def _screens(redact: Scope) -> tuple[Screen, Screen, Screen]:
    """For names, loosely for numbers, and closely. Together, their automaton would be too large."""
    if redact == "contacts":
        return screen(signs.NAME[redact]), screen("|".join(finders.shapes.CONTACT_SIGNS)), bool
    spoken = f"{signs.SPOKEN_CARD}|{signs.SPOKEN_PIECE}"
    shapes = "|".join([signs.ID, signs.TYPED_PIECE, *[signs.CONTACT] * (redact == "all")])
    typed = f"{signs.TYPED_CARD}|{signs.DICTATED_CARD}|{signs.IBAN}|{shapes}"
    return (
        screen(f"{signs.CREDENTIAL}|{signs.NAME[redact]}"),
        screen(f"{signs.LONG_NUMBER}|{shapes}|{spoken}"),
        lambda text: screen(typed)(text) or screen(spoken)(text),
    )


def might_be_private(text: str | bytes, redact: Scope) -> bool:
    """A quick test that never misses. It also works on JSON that holds the text."""
    has_name, loosely, closely = _screens(redact)
    text = mended(text) if isinstance(text, str) else text
    return has_name(text) or (loosely(text) and closely(text))


def might_hold_private(data: Any, redact: Scope, known: "finders.known.Known | None") -> bool:
    """`might_be_private` for any data, which may also repeat a `known` secret."""
    try:
        json = to_json(data, fallback=str)
    except ValueError:  # not encodable, so take the slow way
        return True
    return bool(known and known.might_be_in(json.decode())) or might_be_private(json, redact)


def find_private(text: str, redact: Scope = "default") -> list[Finding]:
    """What the text alone shows to be private; with `all`, e-mail addresses and phone numbers too.

    The findings are in order, and those that overlap are joined.
    """
    has_name, loosely, closely = _screens(redact)
    text = mended(text)
    by_shape, by_name = loosely(text) and closely(text), has_name(text)
    if not (by_shape or by_name):
        return []
    find = _remembered if len(text) <= _LONGEST_REMEMBERED else _find
    return list(find(text, redact, by_shape, by_name))


def _find(text: str, redact: Scope, by_shape: bool, by_name: bool) -> list[Finding]:
    found: list[Finding] = []
    if by_shape:
        found += finders.shapes.find_shapes(text, redact)
    if by_name:
        if redact != "contacts" and screen(signs.CREDENTIAL)(text):
            found += finders.credentials.find_credentials(text)
            found += finders.named.find_password_fields(text)
        if screen(signs.NAME[redact])(text):
            found += finders.named.find_stated(text, redact)
    return merged(found)


_remembered = lru_cache(maxsize=1024)(_find)  # prompts, canned replies and tools' results recur


def merged(findings: Iterable[Finding]) -> list[Finding]:
    found: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (each.start, -each.end)):
        if found and finding.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, finding.end))
        else:
            found.append(finding)
    return found
