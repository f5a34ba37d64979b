"""Secrets that are named where they are given: in a field, or as in "my PIN is 4921"."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

from uaef.models import name_in_words
from uaef.privacy.finders import credentials
from uaef.privacy.finding import Finding, Scope
from uaef.privacy.language.numbers import digits_of
from uaef.privacy.language.phrases import FILLER, IS, MY, names_other_thing
from uaef.privacy.language.secrets import POSTAL_OR_PIN, Mention, Secret, mentions
from uaef.privacy.patterns import caseless
from uaef.privacy.wording import KEYS, PASSWORDS

_FLAG = r"(?:has|is|requires|needs|forgot) "
_PASSWORD = rf"(?:(?:{PASSWORDS}|{KEYS}|\bpw|^secret)(?: hash)?|^pass)$"
_EVERYDAY = rf"(?:{credentials.EVERYDAY})$"
# As in JSON, at any depth of escaping, in XML and in a query string.
_NAME = re.compile(r"(?<![\w-])[A-Za-z][\w-]{1,59}+(?=[\\\"'=>])")
_VALUE = re.compile(
    r"""(?:\\{0,7}["']\s{0,9}:\s{0,20}|=|(?P<tag>>))"""
    r"""(?:(?P<quote>\\{0,7}["'])(?P<quoted>.{0,2000}?)(?<!\\)(?P=quote)"""
    r"""|(?P<bare>(?![{\[])[^\s"'\\,;&<}]{0,2000}[^\s"'\\,;&<}.)\]]))"""
)

_NEAR, _LONGEST_GAP, _LONGEST_VALUE = 40, 70, 240  # characters
_NOTHING = rf"(?:\W*+(?:{FILLER}|{IS}|of)\b)*+\W*+"
_SENTENCE_END = r"[.?!]\s"
_LINKED = rf"(?:(?<!\w)(?:{IS})\b|[:=]| - )(?:\W*+(?:{FILLER})\b)*+\W*+\Z"
_ALSO = (
    r"\W*+(?:(?:and|or|also|then|to|not|no|sorry|i mean|account|acct?|y|und|et|e)\b\W*+){0,2}"
    rf"|\W*+(?:or|no|sorry|and the account)\b{_NOTHING}"
)
_CHANGED = r"\b(?:(?:re)?set|chang\w+|updat\w+)(?: \w+){0,3} \Z"
_BORN = r"born|nac|nasc|geboren|née?\b"
_OCCASION = r"(?:birthday|geburtstag) (?:on|am) "
_NAMED_AFTER = rf",? (?:(?:{IS}|for|como|als|comme) {MY}(?: new| card)? |(?=geboren))"


@lru_cache(maxsize=4096)
def _role_of(name: str) -> Secret | str | None:
    words = name_in_words(name[-60:])
    if re.match(_FLAG, words):
        return None
    if re.search(_PASSWORD, words):
        return "password"
    if re.search(_EVERYDAY, words):
        return "everyday"
    named = mentions(words, "all")
    last = named[-1] if named else None
    return last.secret if last and (last.end == len(words) or last.secret.kind == "phone") else None


def named_by(name: str, value: str) -> Finding | None:
    """The private data that a field's name says its whole value is."""
    match _role_of(name):
        case "password" if credentials.is_value(value):
            return Finding("credential", 0, len(value))
        case "everyday" if credentials.is_opaque(value.rpartition(" ")[2]):
            return Finding("credential", 0, len(value))
        case Secret() as secret:
            return _whole(secret, value)
    return None


@lru_cache(maxsize=32)  # a conversation repeats its values
def _whole(secret: Secret, value: str) -> Finding | None:
    if found := secret.values(value):
        return found[0].at(0, len(value))
    digits = digits_of(value)
    enough = secret.sizes and secret is not POSTAL_OR_PIN and len(digits) >= secret.sizes[0]
    return Finding(secret.kind, 0, len(value), digits) if enough else None


def _value_after(text: str, name_end: int) -> tuple[int, int] | None:
    found = _VALUE.match(text, name_end)
    if not found or (found["tag"] and not text.startswith("</", found.end())):
        return None
    return found.span("bare" if found["bare"] else "quoted")


def find_password_fields(text: str) -> Iterator[Finding]:
    for name in _NAME.finditer(text):
        span = _value_after(text, name.end()) if isinstance(_role_of(name[0]), str) else None
        if span and named_by(name[0], text[slice(*span)]):
            yield Finding("credential", *span)


def find_stated(text: str, redact: Scope) -> Iterator[Finding]:
    in_prose: dict[Secret, list[Mention]] = {}
    for mention in mentions(text, redact):
        if not (span := _value_after(text, mention.end)):
            in_prose.setdefault(mention.secret, []).append(mention)
        elif found := _whole(mention.secret, text[slice(*span)]):
            yield found.at(*span)
    for secret, each in in_prose.items():
        start = max(each[0].start - _LONGEST_VALUE, 0)
        around = _without_names(text, each, start, each[-1].end + _LONGEST_GAP + _LONGEST_VALUE)
        values = [v.at(v.start + start, v.end + start) for v in secret.values(around)]
        for mention in each:
            place = bisect_left(values, mention.end, key=lambda value: value.start)
            link = place and caseless(_NAMED_AFTER).match(text, values[place - 1].end)
            if link and link.end() == mention.start:
                yield values[place - 1]
            if place < len(values) and _is_named_before(text, values[place], mention):
                yield from _listed(text, values[place : place + 4])


def _without_names(text: str, names: list[Mention], start: int, end: int) -> str:
    """Or "CVV2 737" would hold 2737, and "the code on my phone: 4921" a phone's number."""
    parts, done = [], start
    for name in names:
        first = max(name.start, done)
        parts += [text[done:first], re.sub(r"[^\W_]", "x", text[first : name.end])]
        done = name.end
    return "".join(parts) + text[done:end]


def _is_named_before(text: str, value: Finding, mention: Mention) -> bool:
    if value.start - mention.end > _LONGEST_GAP:
        return False
    gap = text[mention.end : value.start]
    if caseless(_NOTHING).fullmatch(gap):
        return not caseless(_OCCASION).match(text, mention.start)
    if gap.endswith((" to ", " from ")) and not names_other_thing(gap):
        changed = caseless(_CHANGED).search(text[max(mention.start - _NEAR, 0) : mention.start])
        return bool(changed) or (mention.secret.is_long and len(gap) <= _NEAR)
    clause, *later = caseless(_SENTENCE_END).split(gap, 1)
    if names_other_thing(gap) or (later and not caseless(_NOTHING).fullmatch(later[0])):
        return False
    distinctive = mention.secret.is_long or caseless(_BORN).match(text, mention.start)
    return bool(caseless(_LINKED).search(gap) or (distinctive and len(clause) <= _NEAR))


def _listed(text: str, values: list[Finding]) -> Iterator[Finding]:
    """The first, and those that follow as in "from 1234 to 5678"."""
    end = values[0].end
    for value in values:
        if value.start > end + _NEAR or not caseless(_ALSO).fullmatch(text[end : value.start]):
            return
        yield value
        end = max(end, value.end)
