"""Cuts text into the encoder's word pieces."""

import re
from functools import cache

from uaef.judges import load_tokenizer
from uaef_contact_center.judge.card import WEIGHTS

_WINDOW = 62
_WINDOWS_AT_EACH_END = 2
_START, _END = 0, 2
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.)\s+|\n")
_tokenizer = cache(load_tokenizer)

Window = tuple[int, ...]


def pieces(text: str) -> list[int]:
    return _tokenizer(WEIGHTS / "tokenizer.json")(text)


def windows(text: str) -> list[Window]:
    """Whole sentences where they fit. The middle of a very long message is left out."""
    filled: list[list[int]] = [[]]
    for sentence in map(pieces, _SENTENCE_END.split(text)):
        for start in range(0, len(sentence), _WINDOW):
            part = sentence[start : start + _WINDOW]
            if len(filled[-1]) + len(part) > _WINDOW:
                filled.append([])
            filled[-1] += part
    del filled[_WINDOWS_AT_EACH_END:-_WINDOWS_AT_EACH_END]
    return [(_START, *window, _END) for window in filled]
