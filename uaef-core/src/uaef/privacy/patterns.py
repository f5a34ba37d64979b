"""Patterns are compiled on first use, since most runs need few of them."""

import re
from collections.abc import Callable
from functools import cache, partial

from pydantic_core import SchemaValidator, core_schema

Screen = Callable[[str | bytes], bool]
WORD_START = r"(?:^|[^A-Za-z\\]|\\[bfnrt\\]|\\u00[01][a-f])"  # JSON's escapes end in letters


@cache
def screen(pattern: str) -> Screen:
    """A test of whether a text holds `pattern`.

    pydantic's regex engine is far faster than re, but tells no positions and has no look-around.
    It is many times slower once a pattern's automaton outgrows 2 MB, and each character beyond
    ASCII that is singled out adds to that. After adding to a sign, run `tests.benchmarks.masking`.
    """
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python


caseless: Callable[[str], re.Pattern[str]] = cache(partial(re.compile, flags=re.IGNORECASE))
compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)
"""For a list of words, this on `lowered` text is several times as fast as `caseless`."""


def lowered(text: str) -> str:
    """Positions stay as they were."""
    return text.replace("İ", "I").lower()  # the one letter whose lower case is longer


def any_word(pattern: str, *, starting: bool = True) -> str:
    """A screen's pattern for these alternatives in any case, by default at the start of a word.

    Those that start alike are grouped, as in `p(?:in|assport)`, and accented letters count as one.
    That keeps the engine's automaton small.
    """
    pattern = re.sub(r"\[[^]]*]|[À-ÿ]", _any_accent, pattern)
    rests: dict[str, list[str]] = {}
    depth = start = 0
    for place, character in enumerate(f"{pattern}|"):
        depth += (character == "(") - (character == ")")
        if character == "|" and not depth:
            initial = pattern[start] if pattern[start].isalpha() else ""
            rests.setdefault(initial, []).append(pattern[start + len(initial) : place])
            start = place + 1

    endings = {initial: f"(?i:{'|'.join(rest)})" for initial, rest in rests.items()}
    words = "|".join(f"(?i:{initial}){ending}" for initial, ending in endings.items())
    if not starting:
        return f"(?:{words})"
    in_camel_case = "|".join(initial.upper() + end for initial, end in endings.items() if initial)
    return f"(?:{WORD_START}(?:{words})|[a-z](?:{in_camel_case}))"


def _any_accent(letter_or_set: re.Match[str]) -> str:
    return f"[{re.sub('[À-ÿ]+', 'À-ÿ', letter_or_set[0].strip('[]'))}]"


def mended(text: str) -> str:
    """Half an emoji can be neither screened nor stored. Positions stay as they were."""
    return text if text.isascii() else text.encode(errors="replace").decode()
