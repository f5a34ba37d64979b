"""Where a text names a secret."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from uaef.privacy.kinds import SECRETS, Redact, Secret, is_covered
from uaef.privacy.patterns import Screen, any_word, compiled, lowered, screen
from uaef.privacy.wording import NAME_ENDING, NOT_SECRET

_NOT_SECRET = rf"(?:{NOT_SECRET})[ _-]\Z"
_CLAUSES = re.compile(",(?![A-Za-z])").split  # no name holds such a comma


class Mention(NamedTuple):
    secret: Secret
    start: int
    end: int


def _spaced(words: str) -> str:
    return words.replace(" ", "[ _-]?")


class _Names:
    """Tells which secrets a text may name. Most name one, so halving takes the fewest passes."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        self._secrets = secrets
        name = any_word(_spaced("|".join(secret.names for secret in secrets)))
        self.sign = rf"{name}(?i:{NAME_ENDING})?(?:[^A-Za-z]|$)"

    @cached_property
    def may_be_in(self) -> Screen:
        return screen(self.sign)

    @cached_property
    def _halves(self) -> tuple["_Names", "_Names"]:
        half = len(self._secrets) // 2
        return _Names(self._secrets[:half]), _Names(self._secrets[half:])

    def which(self, text: str) -> Sequence[Secret]:
        """For a text that has passed `may_be_in`."""
        if len(self._secrets) == 1:
            return self._secrets
        first, second = self._halves
        if not first.may_be_in(text):
            return second.which(text)
        return [*first.which(text), *(second.which(text) if second.may_be_in(text) else ())]


@cache
def names(redact: Redact) -> _Names:
    return _Names([secret for secret in SECRETS if is_covered(secret.kind, redact)])


@cache
def _pattern(secret: Secret) -> re.Pattern[str]:
    return re.compile(_spaced(rf"(?:{secret.names})(?: {NAME_ENDING})?") + r"(?![^\W\d_])")


def mentions(text: str, redact: Redact) -> list[Mention]:
    """In order. A name within a longer one, as in "social security number", is left out."""
    covered, found, start = names(redact), [], 0
    # `re` is slow, so it reads only the clauses that hold a name.
    for clause in _CLAUSES(text) if covered.may_be_in(text) else ():
        if covered.may_be_in(clause):
            for secret in covered.which(clause):
                for name in _pattern(secret).finditer(lowered(clause)):
                    if _starts_a_name(text, start + name.start()):
                        found.append(Mention(secret, start + name.start(), start + name.end()))
        start += len(clause) + 1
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
