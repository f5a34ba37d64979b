"""Where a text names a secret."""

import re
from functools import cache
from typing import NamedTuple

from uaef.privacy.kinds import SECRETS, Redact, Secret, is_covered
from uaef.privacy.patterns import any_word, caseless, screen
from uaef.privacy.wording import NAME_ENDING, NOT_SECRET

_NOT_SECRET = rf"(?:{NOT_SECRET})[ _-]\Z"


class Mention(NamedTuple):
    secret: Secret
    start: int
    end: int


def _spaced(names: str) -> str:
    return names.replace(" ", "[ _-]?")


@cache
def _sign(secrets: tuple[Secret, ...]) -> str:
    names = any_word(_spaced("|".join(secret.names for secret in secrets)))
    return rf"{names}(?i:{NAME_ENDING})?(?:[^A-Za-z]|$)"


@cache
def _covered(redact: Redact) -> tuple[Secret, ...]:
    return tuple(secret for secret in SECRETS if is_covered(secret.kind, redact))


def sign(redact: Redact) -> str:
    return _sign(_covered(redact))


def _screened(text: str, secrets: tuple[Secret, ...]) -> tuple[Secret, ...]:
    """Those that may be named. Most texts name one, so halving takes the fewest passes."""
    if not screen(_sign(secrets))(text):
        return ()
    half = len(secrets) // 2
    return _screened(text, secrets[:half]) + _screened(text, secrets[half:]) if half else secrets


@cache
def _pattern(secret: Secret) -> re.Pattern[str]:
    return re.compile(_spaced(rf"(?:{secret.names})(?: {NAME_ENDING})?") + r"(?![^\W\d_])")


def mentions(text: str, redact: Redact) -> list[Mention]:
    """In order. A name within a longer one, as in "social security number", is left out."""
    if not (secrets := _screened(text, _covered(redact))):
        return []
    lower = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    found = [
        Mention(secret, *name.span())
        for secret in secrets
        for name in _pattern(secret).finditer(lower)
        if _starts_a_name(text, name.start())
    ]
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
    return not (before[-1:] in " _-" and caseless(_NOT_SECRET).search(before))
