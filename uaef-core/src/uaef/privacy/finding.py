"""Where a text holds private data."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from uaef.privacy import cards, credentials, dialogue, ibans
from uaef.privacy.fields import find_password_fields
from uaef.privacy.kinds import Finding, Redact
from uaef.privacy.mentions import mentions, names
from uaef.privacy.numbers import Group, digits_of
from uaef.privacy.patterns import Screen, caseless, mended, screen
from uaef.privacy.statements import find_stated

_SSN = r"(?!000|666)\d{3}%s(?!00)\d\d%s(?!0000)\d{4}"
_ID_SIGN = (
    r"[0-9]{3}(?:[ -][0-9]{2}[ -][0-9]{4}|\.[0-9]{3}\.[0-9]{3}-)|gs? account (?:is )?[0-9]{6}"
)
# Where a shape has a group `value`, only that is private.
_IDS = (
    ("ssn", r"(?<!\d)(?<![\w]-)" + _SSN % ("-", "-") + r"(?!-?\d)"),
    ("ssn", r"(?<!\d)(?<!\d )" + _SSN % (" ", " ") + r"(?! ?\d)"),
    ("identity", r"(?<![\d.])\d{3}\.\d{3}\.\d{3}-\d\d(?!\d)"),  # Brazil's CPF
    ("bank", r"(?:checking|savings) account (?:is )?(?P<value>\d{6,17})"),
)
_AT, _DOT = r"(?:at|arroba|arobase|ät)", r"(?:dot|punto|ponto|punkt|point)"
_DOMAIN = r"(?:com|org|net|edu|gov|io|co|uk|de|es|fr|pt|br|mx)"
_CONTACT_SIGN = (
    rf"@|%40|[0-9](?:[ .()/-]{{0,2}}[0-9]){{6}}|(?i: {_DOT} {_DOMAIN}| {_AT} [a-z0-9-]+\.{_DOMAIN})"
)
_CONTACTS = (
    # An excerpt may end within an address.
    ("email", r"(?<![\w.+%-])[\w.+%-]{1,64}(?:@|%40)[\w-]{0,63}(?:(?:\.[\w-]{1,63}){1,6}|\.?…)"),
    (
        "email",
        rf"(?<![\w.])(?!(?:us|it|me|online|available|website|site|page|account|in|out|look) )"
        rf"[\w.]{{1,40}}(?: (?:{_DOT}|underscore|dash) \w{{1,40}}){{0,3}} {_AT} [\w-]{{1,40}}"
        rf"(?:(?: {_DOT} |\.){_DOMAIN}){{1,2}}(?![\w/])",
    ),
    ("phone", r"(?<![^\W_])(?<!\+)\+\d(?:[ .()/-]{0,2}\d){7,14}(?!\d)"),
    ("phone", r"(?<![\w.-])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!-?\d)"),
    ("phone", r"(?<![\w.-])0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,4}(?!-?\d)"),
    ("phone", r"(?<![\w.-])0\d([ .])\d\d(?:\1\d\d){3}(?!\d)"),  # France
    ("phone", r"\(\d\d\) ?9?\d{4}[ -]?\d{4}(?!\d)"),  # Brazil
)
_CODE_AFTER_CARD = (
    r"\W{1,3}(?:exp\w*\W{1,3})?\d\d?[/-](?:20)?\d\d"
    r"\W{1,3}(?:code\W{1,3})?(\d{3,4})(?![\w/-]|[.,]\d)"
)


# Looser than the signs of cards and IBANs, and with a far smaller automaton.
_LONG_NUMBER = (
    r"[0-9](?:(?:[\t\r\n ,.;/_*\u00a0\u2009-\u202f-]|\\+[trn])*[0-9]){12}"
    r"|[0-9]{2}[ -]?[A-Za-z]{4}(?:[ -]?[0-9]){8}"
    r"|[\uff10-\uff19\u0660-\u0669\u06f0-\u06f9\u0966-\u096f]"  # wide, Arabic and Indian digits
)


@cache
def _screens(redact: Redact) -> tuple[Screen, Screen, Screen]:
    """For words, loosely for digits, and closely. Together, their automaton would be too large."""
    words = [credentials.SIGN, names(redact).sign, cards.SPOKEN_SIGN, dialogue.SPOKEN_SIGN]
    shapes = "|".join([_ID_SIGN, dialogue.SIGN, *[_CONTACT_SIGN] * (redact == "all")])
    close = f"{cards.SIGN}|{ibans.SIGN}|{shapes}"
    return (
        screen("|".join(words)),
        screen(f"{_LONG_NUMBER}|{shapes}|{dialogue.HINT_SIGN}"),
        lambda text: screen(close)(text) or screen(dialogue.HINT_SIGN)(text),
    )


def might_be_private(text: str | bytes, redact: Redact) -> bool:
    """A quick test that never misses. It also works on JSON that holds the text."""
    in_words, loosely, closely = _screens(redact)
    text = mended(text) if isinstance(text, str) else text
    return in_words(text) or (loosely(text) and closely(text))


def find_private(text: str, redact: Redact = "default") -> list[Finding]:
    """What the text alone shows to be private; with `all`, e-mail addresses and phone numbers too.

    The findings are in order, and those that overlap are joined.
    """
    in_words, loosely, closely = _screens(redact)
    text = mended(text)
    found = list(_by_shape(text, redact)) if loosely(text) and closely(text) else []
    if in_words(text):
        found += _by_words(text, redact)
    return merged(found) if len(found) > 1 else found


def merged(findings: Iterable[Finding]) -> list[Finding]:
    found: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (each.start, -each.end)):
        if found and finding.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, finding.end))
        else:
            found.append(finding)
    return found


def _by_shape(text: str, redact: Redact) -> Iterator[Finding]:
    yield from _cards(text, cards.typed_cards(text))
    if screen(ibans.SIGN)(text):
        yield from (Finding("bank", i.start, i.end, i.digits) for i in ibans.find_ibans(text))
    if screen(_ID_SIGN)(text):
        yield from _shaped(text, _IDS)
    if redact == "all" and screen(_CONTACT_SIGN)(text):
        yield from _shaped(text, _CONTACTS)


def _by_words(text: str, redact: Redact) -> Iterator[Finding]:
    if screen(cards.SPOKEN_SIGN)(text):
        yield from _cards(text, cards.dictated_cards(text))
    if screen(credentials.SIGN)(text):
        yield from (Finding("credential", *span) for span in credentials.find_credentials(text))
        yield from find_password_fields(text)
    yield from find_stated(text, mentions(text, redact))


def _cards(text: str, found: Iterable[Group]) -> Iterator[Finding]:
    for card in found:
        yield Finding("card", card.start, card.end, card.digits)
        if code := caseless(_CODE_AFTER_CARD).match(text, card.end):
            yield Finding("credential", *code.span(1))


def _shaped(text: str, shapes: Iterable[tuple[str, str]]) -> Iterator[Finding]:
    for kind, shape in shapes:
        for found in re.finditer(shape, text, re.IGNORECASE):
            span = found.span("value" if "value" in found.re.groupindex else 0)
            yield Finding(kind, *span, "" if kind == "email" else digits_of(found[0]))
