"""What is private because of its name, where a text names it, and the values that fit."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, compress
from typing import NamedTuple

from uaef.privacy import signs, wording
from uaef.privacy.finding import Finding, Scope, is_covered
from uaef.privacy.language.dates import birth_dates
from uaef.privacy.language.numbers import Group, digits_of, numbers_that
from uaef.privacy.language.phrases import NOT_SECRET, is_labelled_otherwise, is_lookalike
from uaef.privacy.patterns import Screen, compiled, lowered, screen
from uaef.privacy.wording import NAME_ENDING, SPACE

_CODE = r"[A-Za-z]{0,9}+\d[A-Za-z\d]{0,34}+"
_REFERENCE = re.compile(
    rf"(?<![\w$])(?:(?![AI] )[A-Z]{{1,2}}[ -])?{_CODE}(?:[ ./-](?:[A-Z]{{4}} )?{_CODE}){{0,8}}"
    r"(?:[ -][A-HJ-Z](?![\w']))?"
)

_NOT_SECRET = rf"(?:{NOT_SECRET})[ _-]\Z"
_CLAUSES = re.compile(",(?![A-Za-z])").split  # no name holds such a comma


def _references(text: str) -> Iterator[Group]:
    """Numbers with letters in them."""
    for found in _REFERENCE.finditer(text):
        fits = len(digits_of(found[0])) >= 5 and not found[0].replace(" ", "").isdecimal()
        if fits and not is_lookalike(text, *found.span()):
            yield Group(re.sub(r"\W", "", found[0]).upper(), *found.span())


def _mixed_codes(text: str) -> Iterator[Group]:
    for found in re.finditer(r"\b(?=[A-Z]{0,7}\d)(?=\d{0,7}[A-Z])[A-Z\d]{5,8}\b", text):
        if not is_labelled_otherwise(text, *found.span()):
            yield Group(found[0], *found.span())


def _birth_dates(text: str) -> Iterator[Group]:
    for date in birth_dates(text):
        if text.startswith("T", date.end) or not is_labelled_otherwise(text, date.start, date.end):
            yield date


@dataclass(frozen=True, eq=False)
class Secret:
    """Something that is private because of what it is called."""

    kind: str
    names: str
    sizes: Sequence[int] = ()
    """How many digits it has."""
    other_forms: Callable[[str], Iterable[Group]] | None = None

    @property
    def is_long(self) -> bool:
        """Few other numbers fit, so it needs no "is" between its name and its value."""
        return bool(self.sizes) and self.sizes[0] >= 6

    def values(self, text: str) -> list[Finding]:
        """All in `text` that could be this secret, in order."""
        fitting = numbers_that(lambda digits: len(digits) in self.sizes, text) if self.sizes else ()
        found = [n for n in fitting if not is_lookalike(text, n.start, n.end, self.kind)]
        found += self.other_forms(text) if self.other_forms else ()
        return sorted(Finding(self.kind, each.start, each.end, each.digits) for each in found)


PASSWORD = Secret("credential", wording.PASSWORD, range(4, 9))
POSTAL_OR_PIN = Secret("credential", wording.POSTAL_OR_PIN, (4, 5, 8))  # India's have six digits
CODE_SENT = Secret("credential", wording.CODE_SENT, range(4, 9), _mixed_codes)
SECRETS = (
    Secret("card", wording.CARD, range(12, 20)),
    Secret("credential", wording.CARD_CODE, (3, 4)),
    POSTAL_OR_PIN,
    Secret("credential", wording.PIN, range(3, 9)),
    Secret("credential", wording.ONE_TIME_CODE, range(4, 9), _mixed_codes),
    Secret("credential", wording.THE_CODE, range(4, 9)),  # one with letters is for a discount
    CODE_SENT,
    PASSWORD,
    Secret("ssn", wording.SSN_END, (4, 9)),
    Secret("ssn", wording.SSN, (9, 11, 12, 13, 15)),
    Secret("identity", wording.IDENTITY, range(6, 19), _references),
    Secret("bank", wording.BANK, range(6, 33), _references),
    Secret("account", wording.ACCOUNT, range(6, 33), _references),
    Secret("dob", wording.BIRTH, other_forms=_birth_dates),
    Secret("phone", wording.PHONE, range(7, 16)),
)
HINTED = (
    Secret("card", wording.CARD_HINT, range(12, 20)),
    Secret("credential", wording.CODE_HINT, range(3, 9)),
    Secret("ssn", wording.SSN_HINT, (9,)),
)


class Mention(NamedTuple):
    secret: Secret
    start: int
    end: int


@cache
def _names(redact: Scope) -> list[tuple[Secret, Screen, str]]:
    """Each secret, with a screen and a pattern for its names."""
    ending = rf"(?:{SPACE}{NAME_ENDING})?(?![^\W\d_])"
    return [
        (each, screen(signs.named(each.names)), f"(?:{each.names.replace(' ', SPACE)}){ending}")
        for each in SECRETS
        if is_covered(each.kind, redact)
    ]


@lru_cache(maxsize=32)  # a conversation repeats its fields
def _named_in(clause: str, redact: Scope) -> list[tuple[Secret, int, int]]:
    return [
        (secret, *name.span())
        for secret, may_be_in, pattern in _names(redact)
        if may_be_in(clause)
        for name in compiled(pattern).finditer(lowered(clause))
    ]


def mentions(text: str, redact: Scope) -> list[Mention]:
    """In order. A name within a longer one, as in "social security number", is left out."""
    clauses, found = _CLAUSES(text), []
    # `re` is slow, so it reads only those that hold a name.
    naming = map(screen(signs.NAME[redact]), clauses)
    for place, before in compress(enumerate(accumulate(map(len, clauses), initial=0)), naming):
        done = before + place  # with the commas
        for secret, start, end in _named_in(clauses[place], redact):
            if _starts_a_name(text, done + start):
                found.append(Mention(secret, done + start, done + end))
    outermost: list[Mention] = []
    for mention in sorted(found, key=lambda each: (each.start, -each.end)):
        if not outermost or mention.end > outermost[-1].end:
            outermost.append(mention)
    return outermost


def _starts_a_name(text: str, start: int) -> bool:
    before = text[max(start - 12, 0) : start]
    if before.endswith("\\"):
        return False
    if before[-1:].isalpha():  # in camel case, or after a line break in JSON
        return (before[-1].islower() and text[start].isupper()) or before[-2:-1] == "\\"
    return not (before[-1:] in " _-" and compiled(_NOT_SECRET).search(lowered(before)))
