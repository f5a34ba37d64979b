"""Where a text holds private data."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from pydantic_core import SchemaValidator, core_schema

from uaef.privacy import cards, credentials
from uaef.privacy.fields import SSN_WORDS, find_fields

Redact = Literal["default", "all"]


class Finding(NamedTuple):
    kind: str
    """`card`, `ssn`, `credential`, `email` or `phone`."""
    start: int
    end: int


_SSN = r"(?!000|666)\d{3}%s(?!00)\d\d%s(?!0000)\d{4}"
_SSN_NAMES = rf"{SSN_WORDS}|my social|ss ?#"
_NINE_DIGITS = r"(?<!\d)(?P<value>\d(?:[ .\u2010-\u2013-]?\d){8})(?!\d)"
_OTHER_NUMBER = r"order|ticket|case|ref|invoice|tracking"
# Where a pattern has a group `value`, only that is private.
_PATTERNS = {
    "ssn": (
        r"(?<!\d)(?<![\w]-)" + _SSN % ("-", "-") + r"(?!-?\d)",
        r"(?<!\d)(?<!\d )" + _SSN % (" ", " ") + r"(?! ?\d)",
        rf"(?i)(?<![a-z])(?:{_SSN_NAMES})(?:(?!\b(?:{_OTHER_NUMBER}))\D){{0,40}}{_NINE_DIGITS}",
    ),
    "email": (r"(?<![\w.+%-])[\w.+%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6}",),
    "phone": (
        r"(?<![\w+])\+\d(?:[ .()-]{0,2}\d){7,14}(?!\d)",
        r"(?<![\w.-])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!-?\d)",
        r"(?<![\w.-])0\d{1,4}[ -]\d{3,4}[ -]?\d{3,4}(?!-?\d)",
        r"(?i)(?:phone|mobile|cell|\btel\b|call me|reach me|text me|my number)\D{0,20}"
        r"(?P<value>(?!\d{4}-\d\d-)\d(?:[ .-]?\d){6,13})(?!\d)",
    ),
}
_SECRET = rf"\b(?:{credentials.PASSWORDS}|{credentials.CODES})\b"
_ASKS_FOR_SECRET = (
    r"(?i)\b(?:what|enter|provide|type|give|tell|confirm|need|share|send me|I have your|I get)\b"
    rf".{{0,40}}{_SECRET}|{_SECRET}(?:, please|\?)"
)
_ASKS_ABOUT_IT = r"(?i)\b(?:never|not|don't|when|why|error|delivery)\b"


def is_covered(kind: str, redact: Redact) -> bool:
    return redact == "all" or kind not in ("email", "phone")


@cache
def _screen(redact: Redact) -> SchemaValidator:
    """One pass that all private data trips. pydantic's regex engine is far faster than re."""
    word_start = r"(?:^|[^A-Za-z]|\\[nrt])"  # in JSON, a line break ends in a letter
    word_end = r"(?i:code|number|hash)?(?:[^A-Za-z]|$)"
    signs = [
        cards.CANDIDATE,
        r"\d{3}[ -]\d\d[ -]\d{4}",
        rf"(?i:{credentials.PASSWORDS}|{credentials.KEYS}|bearer |secret|authorization)",
        r"(?i:token)(?:[^a-z]|$)|(?i:social|ss ?#|pass\\*[\"':=>])",
        rf"{word_start}(?i:ssn|(?:{credentials.CODES}|pw){word_end})",
        rf"[a-z](?:P(?i:in|w)|S(?i:sn)|C(?i:v[vc])|O(?i:tp)){word_end}",  # in camel case
        r"(?i:(?:security|verification|one.?time).?code)",
        credentials.TOKENS,
        r"PRIVATE KEY|://[^\s:/@]*:[^\s/@]+@",
    ]
    if redact == "all":
        signs.append(r"@|\d(?:[ .()-]{0,2}\d){6}")
    return SchemaValidator(core_schema.str_schema(pattern="|".join(signs)))


def might_be_private(text: str | bytes, redact: Redact) -> bool:
    """A quick test that never misses. It also works on JSON that holds the text."""
    encoded = text.encode(errors="replace") if isinstance(text, str) else text
    return _screen(redact).isinstance_python(encoded)


def _spans(text: str, redact: Redact) -> Iterator[Finding]:
    yield from (Finding("card", *span) for span in cards.find_cards(text))
    for kind, patterns in _PATTERNS.items():
        for pattern in patterns if is_covered(kind, redact) else ():
            for match in re.finditer(pattern, text):
                yield Finding(kind, *match.span(match.lastgroup or 0))
    yield from (Finding("credential", *span) for span in credentials.find_credentials(text))
    yield from (Finding(*field) for field in find_fields(text) if is_covered(field[0], redact))


def find_private(text: str, redact: Redact = "default") -> list[Finding]:
    """Card numbers, US social security numbers and credentials; with `all`, also e-mail addresses
    and phone numbers. The findings are in order, and those that overlap are joined."""
    if not might_be_private(text, redact):
        return []
    found: list[Finding] = []
    for finding in sorted(_spans(text, redact), key=lambda span: span.start):
        if found and finding.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, finding.end))
        else:
            found.append(finding)
    return found


def find_answer(question: str, reply: str) -> Finding | None:
    """A bare value that is private because of what the agent had just asked for."""
    if re.search(rf"(?i)\b(?:{SSN_WORDS})\b", question) and (ssn := re.search(_NINE_DIGITS, reply)):
        return Finding("ssn", *ssn.span())
    for sentence in reversed(re.split(r"(?<=[.?!])\s", question)):
        if re.search(_ASKS_FOR_SECRET, sentence) and not re.search(_ASKS_ABOUT_IT, sentence):
            span = credentials.answer_to(sentence, reply)
            return Finding("credential", *span) if span else None
        if sentence.endswith("?"):  # the reply answers this later question
            break
    return None
