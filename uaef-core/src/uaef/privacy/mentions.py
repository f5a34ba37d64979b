"""Where a text names a secret."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from uaef.privacy.kinds import SECRETS, Redact, Secret, is_covered
from uaef.privacy.patterns import Screen, any_word, compiled, lowered, screen
from uaef.privacy.wording import NAME_ENDING, NOT_SECRET

_SPACE = "[ _-]?"
_NOT_SECRET = rf"(?:{NOT_SECRET})[ _-]\Z"
_CLAUSES = re.compile(",(?![A-Za-z])").split  # no name holds such a comma


class Mention(NamedTuple):
    secret: Secret
    start: int
    end: int


class _Names:
    """The names of some secrets. Most texts name one, so halving takes the fewest passes."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._secrets = secrets
        words = "|".join(secret.names for secret in secrets).replace(" ", _SPACE)
        self.sign = rf"{any_word(words)}(?i:{NAME_ENDING})?(?:[^A-Za-z]|$)"
        self._exactly = rf"(?:{words})(?:{_SPACE}{NAME_ENDING})?(?![^\W\d_])"

    @cached_property
    def may_be_in(self) -> Screen:
        return screen(self.sign)

    @cached_property
    def _halves(self) -> tuple["_Names", "_Names"]:
        half = len(self._secrets) // 2
        return _Names(self._secrets[:half]), _Names(self._secrets[half:])

    def find(self, text: str) -> list[Mention]:
        """`text` has passed `may_be_in`."""
        if len(self._secrets) == 1:
            found = compiled(self._exactly).finditer(lowered(text))
            return [Mention(self._secrets[0], *name.span()) for name in found]
        first, second = self._halves
        if not first.may_be_in(text):
            return second.find(text)
        return first.find(text) + (second.find(text) if second.may_be_in(text) else [])


@cache
def names(redact: Redact) -> _Names:
    return _Names([secret for secret in SECRETS if is_covered(secret.kind, redact)])


def mentions(text: str, redact: Redact) -> list[Mention]:
    """In order. A name within a longer one, as in "social security number", is left out."""
    covered, found, done = names(redact), [], 0
    # `re` is slow, so it reads only the clauses that hold a name.
    for clause in _CLAUSES(text) if covered.may_be_in(text) else ():
        for secret, start, end in covered.find(clause) if covered.may_be_in(clause) else ():
            if _starts_a_name(text, done + start):
                found.append(Mention(secret, done + start, done + end))
        done += len(clause) + 1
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
