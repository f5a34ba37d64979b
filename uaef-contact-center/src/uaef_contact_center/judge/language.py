"""Whether a conversation is in a language that the judge reads."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from uaef_contact_center.judge.card import WEIGHTS
from uaef_contact_center.judge.lines import Line, Speaker
from uaef_contact_center.judge.pieces import pieces

LANGUAGES = {
    "en": "English",
    "es": "Spanish",
    "de": "German",
    "fr": "French",
    "pt": "Portuguese",
    "it": "Italian",
    "nl": "Dutch",
}
# Names, codes and addresses say nothing of the language.
_NOT_PROSE = re.compile(r"(?<![!-~])[!-~]*[0-9@/_][!-~]*|(?<=[^.!?\s] )[A-Z]\w*")
_WORD = re.compile(r"[^\W\d_]{2,}")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Zªºµ\u00c0-\u024f\u1e00-\u1eff]")
_LETTER = re.compile(r"[^\W\d_]")
_MOST_IN_OTHER_SCRIPTS = 0.15
_BENEFIT_OF_THE_DOUBT = 60  # tenths of a nat
_WORDS_SAMPLED = 150


def is_readable(lines: Sequence[Line]) -> bool:
    """Each side is weighed alone, since a bot may answer a Polish customer in English."""
    return all(
        _is_readable("\n".join(line.text for line in lines if line.speaker is side))
        for side in (Speaker.CUSTOMER, Speaker.BOT)
    )


def _is_readable(text: str) -> bool:
    foreign = 0 if text.isascii() else len(_OTHER_SCRIPT.findall(text))
    if foreign and foreign > _MOST_IN_OTHER_SCRIPTS * len(_LETTER.findall(text)):
        return False
    words = list(dict.fromkeys(_WORD.findall(_NOT_PROSE.sub(" ", text).lower())))
    sample = pieces(" ".join(words[:_WORDS_SAMPLED]))
    read, others = (int(costs[:, sample].sum(1).min()) for costs in _costs())
    return read <= others + _BENEFIT_OF_THE_DOUBT


@cache
def _costs() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """How surprising each word piece is, in each language that is read and in each other."""
    with np.load(WEIGHTS / "languages.npz") as tables:
        others = [code for code in tables if code not in LANGUAGES]
        return np.stack([tables[code] for code in LANGUAGES]), np.stack([tables[c] for c in others])


def language_of(text: str) -> str:
    """The likeliest of `LANGUAGES`. A text too short to tell is taken for English."""
    words = _WORD.findall(_NOT_PROSE.sub(" ", text).lower())[:_WORDS_SAMPLED]
    costs = _costs()[0][:, pieces(" ".join(words))].sum(1, np.int64)
    costs[1:] += _BENEFIT_OF_THE_DOUBT
    return list(LANGUAGES)[int(costs.argmin())]
