"""Reads dates, so that a date of birth is known again in another notation."""

import re
from collections.abc import Iterator
from functools import lru_cache

from uaef.privacy.language.numbers import Group, is_number_word, joined, numbers
from uaef.privacy.patterns import caseless, screen
from uaef.privacy.wording import counting

_MONTHS = counting(
    "january/jan/enero/januar/janvier/janeiro "
    "february/feb/febrero/februar/février/fevrier/fevereiro "
    "march/mar/marzo/märz/maerz/mars/março/marco april/apr/abril/avril may/mayo/mai/maio "
    "june/jun/junio/juni/juin/junho july/jul/julio/juli/juillet/julho august/aug/agosto/août/aout "
    "september/sep/sept/septiembre/septembre/setembro october/oct/octubre/oktober/octobre/outubro "
    "november/nov/noviembre/novembre/novembro "
    "december/dec/diciembre/dezember/décembre/decembre/dezembro",
    1,
)
_ORDINALS = (
    (r"^(\d+)(?:st|nd|rd|th|er|º)$", r"\1"),
    (r"^(?:first|premier|primero|primeiro|erste[nr]?)$", "one"),
    (r"^second$", "two"),
    (r"^(?:third|dritte[nr]?)$", "three"),
    (r"^fifth$", "five"),
    (r"^siebte[nr]?$", "seven"),
    (r"^(?:eighth|achte[nr]?)$", "eight"),
    (r"^ninth$", "nine"),
    (r"^twelfth$", "twelve"),
    (r"ieth$", "y"),
    (r"(?:th|(?<=ig)ste[nr]?|(?<![an])te[nr]?|(?<=[hu]n)te[nr]?)$", ""),
)
_CONNECTING = {"the", "of", "de", "del", "and", "y", "e", "et"}
_TYPED = re.compile(r"(?<!\d)(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)(?!\d)")
_WORD = re.compile(r"\d+(?:st|nd|rd|th|er|º)?|[^\W\d_]+")
_GAP = re.compile(r"[ ,./'\u2019-]{0,3}").fullmatch
_MOST_WORDS = 9
_NAMES_A_MONTH = rf"(?i)(?:^|[^a-z])(?:{'|'.join(_MONTHS)})(?:[^a-z]|$)"


def dates(text: str) -> Iterator[Group]:
    """A date's `digits` are the same in each notation."""
    if screen(r"\d[-/.]\d\d?[-/.]\d")(text):
        yield from map(_typed, _TYPED.finditer(text))
    words = list(_WORD.finditer(text)) if screen(_NAMES_A_MONTH)(text) else []
    for place, word in enumerate(words):
        if month := _MONTHS.get(word[0].lower()):
            before = _beside(text, word, words[max(place - _MOST_WORDS, 0) : place][::-1])[::-1]
            after = _beside(text, word, words[place + 1 : place + _MOST_WORDS])
            if before or after:
                said = " ; ".join(" ".join(_cardinal(w[0]) for w in ws) for ws in (before, after))
                parts = [group.digits for run in numbers(said) for group in run]
                start, end = (before or [word])[0].start(), (after or [word])[-1].end()
                yield Group(_identity([str(month), *parts]), start, end)


def birth_dates(text: str) -> list[Group]:
    """Where one is expected, bare numbers count too: "03141986", "three fourteen eighty-six"."""
    if whole := _TYPED.fullmatch(text):  # as in most fields
        return [_typed(whole)]
    found = list(dates(text))
    for run in () if found else numbers(text):
        number = joined(run)
        if len(number.digits) in (6, 8) or (len(run) > 2 and len(number.digits) in (4, 5, 7)):
            found.append(number._replace(digits=_identity([group.digits for group in run])))
        elif caseless(r"(?:19|20)\d\d").fullmatch(number.digits):
            found.append(number)
    return found


def _typed(date: re.Match[str]) -> Group:
    return Group(_identity([date[1], date[3], date[4]]), *date.span())


def _beside(text: str, month: re.Match[str], words: list[re.Match[str]]) -> list[re.Match[str]]:
    """The leading words that give a day or a year."""
    last, count = month, 0
    for place, word in enumerate(words, 1):
        said = _cardinal(word[0])
        gap = text[min(last.end(), word.end()) : max(last.start(), word.start())]
        if not _GAP(gap) or not (said in _CONNECTING or is_number_word(said)):
            break
        if said.isdecimal() and len(said) not in (1, 2, 4):
            break
        last, count = word, count if said in _CONNECTING else place
        if said.isdecimal() and (len(said) == 4 or word.start() < month.start()):
            break
    return words[:count]


@lru_cache(maxsize=1024)
def _cardinal(word: str) -> str:
    word = word.lower()
    if word in _CONNECTING or is_number_word(word):
        return word
    for ordinal, cardinal in _ORDINALS:
        word = caseless(ordinal).sub(cardinal, word)
    return word


def _identity(parts: list[str]) -> str:
    """The order of day and month differs by country, and the century may be left out."""
    parts = [part[-2:].zfill(2) for part in parts if part != "0"]
    if len(parts) == 4 and parts[2] in ("19", "20"):
        del parts[2]
    return "/".join(sorted(parts))
