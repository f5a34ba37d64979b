"""Passwords, keys and PINs. Support talk is full of those words, so a value must fit its name."""

import re
from collections.abc import Callable, Iterator
from functools import cache

Span = tuple[int, int]
Fits = Callable[[str], bool]

PASSWORDS = r"pass(?:word|wd|code|phrase|wort)|pwd|contraseña|mot de passe"
KEYS = (
    r"(?:api|access|secret|private)[ _-]?key|(?:access|auth|api|session|refresh|id)[ _-]?token"
    r"|(?:client|api|app|webhook)[ _-]?secret"
)
EVERYDAY = r"secret|authorization|token"
"""Names that a return, a card hold or a shop can have too."""
CODES = r"pin|cvv2?|cvc|otp|(?:security|verification|one[ _-]time)[ _-]?code"
TOKENS = "|".join(
    (
        r"(?:AKIA|ASIA)[A-Z0-9]{16}",
        r"(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/=]{30,}",
        r"sk-[A-Za-z0-9_-]{20,}",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}",
        r"(?:gh[pousr]_|github_pat_|glpat-)[A-Za-z0-9_-]{20,}",
        r"(?:hf|npm|whsec)_[A-Za-z0-9]{30,}",
        r"xox[abprs]-[A-Za-z0-9-]{10,}",
        r"AIza[A-Za-z0-9_-]{35}",
        r"(?:eyJ|SG\.)[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}(?:\.[A-Za-z0-9_-]*)?",
    )
)

_STAND_IN = (
    r"\[[A-Z_]+\]?|.*\[(?-i:[A-Z]+)_\d+\b.*"  # masked by us or by another
    r"|[*•]+|[\w-]{0,8}x{4,}|x+|.{0,12}(?:\.\.\.|…|\*\*\*).{0,6}"
    r"|your[a-z _-]*|<[a-z _-]*>?|\$?\{[^{}]*\}?|\$(?-i:[A-Z_]+)|(?:os|process)\..*"  # sample code
)
_FLAG = r"[01]|yes|no|true|false|null|none|n/a|required|optional"
# What follows "my password is" when it is not the password.
_STATE = (
    r"[a-z]+(?:ed|ing|ly|able|less|ive)|wrong|(?:in)?correct|(?:in)?valid|right|fine|good|okay|weak"
    r"|strong|lost|gone|reset|stolen|forgot(?:ten)?|broken|blank|empty|safe|(?:in)?secure|different"
    r"|long|short|simple|complex|easy|hard|secret|private|personal|(?:un)?known|hidden|unique|there"
    r"|here|below|above|ready|sent|live|temporary|current|mine|yours|what|done|thanks|sorry"
    r"|success(?:ful)?|complete|error|failure|[a-z]+ password"
)
_UNITS = r"char|digit|letter|bit|byte|second|min|hour|hrs|day|week|month|time"
_OTHER_DATA = (
    r"[\w.+-]+@[\w.-]+\.[a-z]{2,6}|.*https?:.*|(?:[\w-]+\.)+(?:com|org|net|[a-z]+/.*)|/[a-z]+/.*"
    r"|\d{1,4}([-/.])\d\d?\1\d{1,4}|[$€£][\d,.]+|[\d.]+[%+]|\d\d?-\d{1,3}|\d\w{0,2}-[a-z-]+"
    rf"|\d+(?:{_UNITS})[a-z]*|\+[\d-]+|\d\d?(?::\d\d)?[ap]m|\d\d?:\d\d|1password|lastpass|i(?:cloud|phone|pad)"
)
_UNIT = rf"[ -](?:{_UNITS})"
_MARKS = r"""[*"'`“”\\]{0,4}"""
_OWNER = r"(?: (?:for|on|of)(?: [\w@.'-]{1,40}){1,4}?)?"
_IS = r"(?:(?:['\u2019]s| (?:is|was|es|ist|est|will be)(?: now| still)?)\b ?:?| {0,3}[:=]| -(?= ))"
_SET_TO = r"(?: (?:has been|is|was)(?: now)?)? (?:(?:re)?set|changed|updated) to\b:?"
_LINK = rf"{_MARKS}{_OWNER}(?:{_SET_TO}|{_IS})(?:\*\*)?\s{{0,4}}(?:\*\*)?"
_SETTING = r"\b(?:(?:re)?set|chang(?:e|ed|ing)|updated?)(?: \w{1,20}){0,3} "
_VALUE = r"""(?P<value>(?:(?!&\w{1,40}=)[^\s"'`“”\\]){0,999}[^\s"'`“”\\,;:&.?)\]}*])"""
_QUOTED = r"""\\?["'`“](?P<value>[^"'`”\\\n]{1,200})\\?["'`”]"""
_DIGITS = rf"(?P<value>\d{{3,8}})(?!\w|[-/.,:]\d|{_UNIT})"


def is_value(text: str) -> bool:
    """Whether it is more than a flag, or a stand-in for a value."""
    return bool(text) and not re.fullmatch(f"{_STAND_IN}|{_FLAG}", text, re.IGNORECASE)


def is_word_secret(text: str) -> bool:
    return is_value(text) and not re.fullmatch(_STATE, text, re.IGNORECASE)


def looks_secret(text: str) -> bool:
    """Whether it reads as neither a word nor an address, date, amount or the like."""
    return (
        len(text) >= 4
        and is_value(text)
        and bool(re.search(r"\d|[@#$%^&*_!+=]\w|[a-z][A-Z]", text))
        and not re.fullmatch(_OTHER_DATA, text.rstrip("!"), re.IGNORECASE)
    )


def is_opaque(text: str) -> bool:
    """Whether it is too long and too mixed to be a reference that people read out."""
    return len(text) >= 16 and " " not in text and looks_secret(text) and not text.isupper()


def _is_mixed(text: str) -> bool:
    return len(text) >= 6 and looks_secret(text) and bool(re.search(r"[a-z].*\d|\d.*[a-z]", text))


@cache
def _rules() -> list[tuple[re.Pattern[str], Fits]]:
    """Each pattern, and the test that its `value` must pass."""
    named = rf"(?:{PASSWORDS}|{KEYS}|\bpw\b|(?<!\w )\bpass(?=:))"
    code = rf"(?<![a-z])(?<!\d-)(?:{CODES})(?! ?code\D{{0,5}}\d{{6}}\b)"  # India's postal code
    code += r"(?: ?(?:number|code|#))?"
    rules: list[tuple[str, Fits]] = [
        (rf"(?<![\w-])(?P<value>(?-i:{TOKENS}))", is_value),
        (r"(?s)(?P<value>-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:END [A-Z ]{9,30}-----|\Z))", bool),
        (r"\bbearer (?P<value>[\w.~+/=-]{11,}[\w=])", looks_secret),
        (r"authorization\W{1,5}(?:basic|token) (?P<value>[\w.~+/=-]{8,})", looks_secret),
        (r"://[^\s:/@]{0,100}:(?P<value>[^\s/@]{1,200})@", is_value),
        (rf"{named}{_LINK}{_QUOTED}", is_word_secret),
        (rf"{named}{_LINK}(?!\d+{_UNIT}|\w+ [>→] ){_VALUE}", looks_secret),
        (rf"{named} {_VALUE}", _is_mixed),
        (rf"{_SETTING}{named} (?:from |to ){_MARKS}{_VALUE}", looks_secret),
        (rf"{named} from \S{{1,60}} to {_MARKS}{_VALUE}", looks_secret),
        (rf"(?:{EVERYDAY}){_LINK}{_MARKS}{_VALUE}", is_opaque),
        (
            r"(?:\b(?:my(?: \w{1,20})?|temporary) password is|^[ *-]{0,4}password:) "
            r"(?P<value>[a-z]{4,40})(?=[.,!]| and\b| but\b| ?$)",
            is_word_secret,
        ),
        (rf"{code}(?:{_LINK}|{_MARKS} ?){_MARKS}{_DIGITS}", bool),
        (rf"{_SETTING}{code} (?:from \d{{3,8}} )?to {_DIGITS}", bool),
        (rf"{code} from {_DIGITS} to\b", bool),
    ]
    return [(re.compile(pattern, re.IGNORECASE | re.MULTILINE), fits) for pattern, fits in rules]


def find_credentials(text: str) -> Iterator[Span]:
    for pattern, fits in _rules():
        yield from (match.span("value") for match in pattern.finditer(text) if fits(match["value"]))


def answer_to(request: str, reply: str) -> Span | None:
    """Where a reply is little more than the password or code that `request` asks for."""
    answer = re.fullmatch(
        r"(?i)\W{0,3}(?:(?:it['\u2019]?s|it is|sure|ok|okay|yes)\W{1,3}){0,3}(?P<value>\S{3,60}?)"
        r"[.,]?(?: thanks?(?: you)?\W?)?",
        reply.rstrip(),
    )
    if answer is None:
        return None
    value = answer["value"]
    if re.search(rf"(?i)\b(?:{CODES})\b", request):
        fits = value.isdecimal()
    else:
        direct = re.search(rf"(?i)\bwhat\b.{{0,20}}(?:{PASSWORDS})", request)
        fits = looks_secret(value) or bool(direct and len(value) > 5 and is_word_secret(value))
    return answer.span("value") if fits else None
