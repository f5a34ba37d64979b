"""Where a text holds private data."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from pydantic_core import SchemaValidator, core_schema

from uaef.privacy import cards

Redact = Literal["default", "all"]


class Finding(NamedTuple):
    kind: str
    """`card`, `ssn`, `credential`, `email` or `phone`."""
    start: int
    end: int


_SSN_WORDS = r"ssn|social[ _-]?security"
_SSN = r"(?!000|666)\d{3}%s(?!00)\d\d%s(?!0000)\d{4}"
_PASSWORD_WORDS = r"pass(?:word|wd|code|phrase)|pwd"
_KEY_WORDS = (
    r"(?:api|access|secret|private)[ _-]?key|(?:access|auth|api|session|refresh|id)[ _-]?token"
    r"|secret|authorization"
)
_CODE_WORDS = r"pin|cvv2?|cvc|security[ _]code"
_TOKENS = (
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/=]{30,}",
    r"sk-[A-Za-z0-9_-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}",
    r"(?:gh[pousr]_|github_pat_|glpat-)[A-Za-z0-9_-]{20,}",
    r"hf_[A-Za-z0-9]{30,}",
    r"xox[abprs]-[A-Za-z0-9-]{10,}",
    r"AIza[A-Za-z0-9_-]{35}",
    r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
)
_EMAIL = r"[\w.+%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6}"
_QUOTE = r"""\\?["'`“”]"""
_VALUE = r"""[^\s"'`“”\\,;&]{0,199}[^\s"'`“”\\,;&.?)\]}*]"""
_NAME_END = rf"(?:{_QUOTE}|\*\*)?[ ]*"
_LINK = r"(?:[:=]|[ ](?:is|was|to)(?:[ ]now)?\b:?)(?:\*\*)?[ ]*"
# What follows "my password is" when it is not the password.
_STATES = (
    r"\w+(?:ed|ing|ly|able)|wrong|(?:in)?correct|(?:in)?valid|right|fine|good|okay|weak|strong|lost"
    r"|gone|reset|stolen|forgotten|broken|blank|empty|safe|secure|different|null|none|true|false"
)


def _compiled(*patterns: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(pattern, re.MULTILINE) for pattern in patterns)


@cache
def _patterns() -> dict[str, tuple[re.Pattern[str], ...]]:
    """By kind. Where a pattern has a group `value`, only that is private."""
    secret_name = rf"(?i)(?:{_PASSWORD_WORDS}|{_KEY_WORDS}){_NAME_END}"
    plain_word = rf"(?P<value>(?!(?:{_STATES})\b)[a-z]{{4,40}})"
    return {
        "ssn": _compiled(
            r"(?<!\d)(?<![\w]-)" + _SSN % ("-", "-") + r"(?!-?\d)",
            r"(?<!\d)(?<!\d )" + _SSN % (" ", " ") + r"(?! ?\d)",
            rf"(?i)(?<![a-z])(?:{_SSN_WORDS})\D{{0,40}}(?P<value>\d(?:[ .-]?\d){{8}})(?!\d)",
        ),
        "credential": _compiled(
            rf"(?<![A-Za-z0-9_-])(?:{'|'.join(_TOKENS)})",
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]+-----|\Z)",
            r"(?i)\b(?:bearer|authorization\W{1,5}basic) "
            r"(?P<value>(?=[a-z]*[\d=._-])[\w.~+/=-]{12,})",
            r"://[^\s:/@]{0,100}:(?P<value>[^\s/@]{1,200})@",
            rf"{secret_name}[:=][ ]*{_QUOTE}(?P<value>[^\"'`”\\\n]{{1,200}}){_QUOTE}",
            rf"{secret_name}=(?P<value>{_VALUE})",
            rf"{secret_name}{_LINK}(?:{_QUOTE})?(?!https?:)(?=\S{{4}})"
            rf"(?=\S{{0,60}}(?:\d|[@#$%^_!]\w|(?-i:[a-z][A-Z])))(?P<value>{_VALUE})",
            rf"(?i)(?:\bmy (?:\w+ )?password is|^\W*password:) {plain_word}(?=[.,!]|[ ]*$)",
            rf"(?i)(?<![a-z])(?:{_CODE_WORDS})(?: number)?{_NAME_END}(?:{_LINK})?(?:{_QUOTE})?"
            r"(?P<value>\d{3,8})(?!\d)",
        ),
        "email": _compiled(rf"(?<![\w.+%-]){_EMAIL}"),
        "phone": _compiled(
            r"(?<![\w+])\+\d(?:[ .()-]{0,2}\d){7,14}(?!\d)",
            r"(?<![\w.-])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!-?\d)",
            r"(?<![\w.-])0\d{1,4}[ -]\d{3,4}[ -]?\d{3,4}(?!-?\d)",
            r"(?i)(?:phone|mobile|cell|\btel\b|call me|reach me|text me|my number)\D{0,20}"
            r"(?P<value>(?!\d{4}-\d\d-)\d(?:[ .-]?\d){6,13})(?!\d)",
        ),
    }


@cache
def _screen(redact: Redact) -> SchemaValidator:
    """One pass that all private data trips. pydantic's regex engine is far faster than re."""
    word_start = r"(?:^|[^a-z]|\\[nrt])"  # in JSON, a line break ends in a letter
    signs = [
        cards.CANDIDATE,
        r"\d{3}[ -]\d\d[ -]\d{4}",
        rf"(?i:{_PASSWORD_WORDS}|{_KEY_WORDS}|bearer )",
        rf"(?i:{word_start}(?:{_SSN_WORDS}|(?:{_CODE_WORDS})(?:[^a-z]|$)))",
        *_TOKENS,
        r"PRIVATE KEY|://[^\s:/@]*:[^\s/@]+@",
    ]
    if redact == "all":
        signs.append(r"@|\d(?:[ .()-]{0,2}\d){6}")
    return SchemaValidator(core_schema.str_schema(pattern="|".join(signs)))


def might_be_private(text: str, redact: Redact) -> bool:
    """A quick test that never misses. It also works on JSON that holds the text."""
    return _screen(redact).isinstance_python(text.encode(errors="replace"))


def _spans(text: str, redact: Redact) -> Iterator[Finding]:
    for span in cards.find_cards(text):
        yield Finding("card", *span)
    for kind, patterns in _patterns().items():
        if redact == "all" or kind not in ("email", "phone"):
            for pattern in patterns:
                group = pattern.groupindex.get("value", 0)
                yield from (Finding(kind, *match.span(group)) for match in pattern.finditer(text))


def find_private(text: str, redact: Redact = "default") -> list[Finding]:
    """Card numbers, US social security numbers and credentials; with `all`, also e-mail addresses
    and phone numbers. The findings are in order, and those that overlap are joined."""
    if not might_be_private(text, redact):
        return []
    found: list[Finding] = []
    for finding in sorted(_spans(text, redact), key=lambda span: span.start):
        if _is_masked(text[finding.start : finding.end]):
            continue
        if found and finding.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, finding.end))
        else:
            found.append(finding)
    return found


def _is_masked(value: str) -> bool:
    return bool(re.fullmatch(r"\[[A-Z_]+\d*\]?|[*•xX]+", value))


_KEYS = {
    "credential": rf"(?i)(?:.*[ _.-])?(?:{_CODE_WORDS})|.*(?:{_PASSWORD_WORDS}|{_KEY_WORDS})",
    "ssn": rf"(?i)(?:.*[ _.-])?(?:{_SSN_WORDS})(?:[ _-]?number)?",
}
_ASKED = {
    "ssn": (rf"(?i)\b(?:{_SSN_WORDS})\b", r"(?<!\d)(\d(?:[ .-]?\d){8})(?!\d)"),
    "credential": (
        rf"(?i)\b(?:what|enter|provide|type|give|tell|confirm|need|have)\b[^.?!\n]{{0,30}}"
        rf"\b(?:{_PASSWORD_WORDS}|{_CODE_WORDS})\b",
        r"(?i)\A\W*(?:(?:it'?s|it is|sure|ok|yes)\W+)*((?=[^\s\d]*\d)[^\s@]{3,60}?)[.\s]*\Z",
    ),
}


def kind_named_by(key: str, value: str, redact: Redact) -> str | None:
    """The kind of private data that a field's name says its value is."""
    if redact == "all" and re.search("(?i)phone|mobile", key) and len(cards.digits_of(value)) >= 7:
        return "phone"
    kind = _kind_of_field(key[-60:])
    return kind if kind and value and not _is_masked(value) else None


@lru_cache(maxsize=4096)
def _kind_of_field(key: str) -> str | None:
    return next((kind for kind, name in _KEYS.items() if re.fullmatch(name, key)), None)


def find_answer(question: str, reply: str) -> Finding | None:
    """A bare value that is private because of what the agent had just asked for."""
    for kind, (asks, answer) in _ASKED.items():
        if re.search(asks, question) and (match := re.search(answer, reply)):
            return Finding(kind, *match.span(1))
    return None
