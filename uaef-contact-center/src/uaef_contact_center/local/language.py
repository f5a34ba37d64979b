"""Whether the encoder, which knows English only, can read a conversation."""

import re
from collections.abc import Sequence

from uaef.judges import SentenceEncoder
from uaef_contact_center.local.lines import Line, Speaker

# Names, codes and addresses say nothing of the language, and nor do the shortest words.
_NOT_PROSE = re.compile(r"(?<![!-~])[!-~]*[0-9@/_][!-~]*|(?<=\s)[A-Z][!-~]*")
_WORD = re.compile(r"[a-zÀ-ɏ]{4,}|(?![a-zÀ-ɏ])[^\W\d_]{1,3}")
_WORDS_SAMPLED = 80


def is_readable(lines: Sequence[Line], encoder: SentenceEncoder) -> bool:
    """Most English words are whole in the encoder's vocabulary, and most others are not."""
    customer, bot = (_known(lines, side, encoder) for side in (Speaker.CUSTOMER, Speaker.BOT))

    def falls_short(known: list[bool], fewest_words: int, share: float) -> bool:
        return len(known) >= fewest_words and sum(known) < share * len(known)

    return not (
        falls_short(customer + bot, 2, 0.55)
        or any(falls_short(side, 4, 0.3) or falls_short(side, 10, 0.5) for side in (customer, bot))
    )


def _known(lines: Sequence[Line], side: Speaker, encoder: SentenceEncoder) -> list[bool]:
    words = [
        word
        for line in lines
        if line.speaker is side
        for sentence in line.sentences
        for word in _WORD.findall(_prose(sentence))
    ]
    sample = words[:: len(words) // _WORDS_SAMPLED + 1]
    return [word.isascii() and encoder.knows(word) for word in sample]


def _prose(sentence: str) -> str:
    return _NOT_PROSE.sub(" ", sentence.lower() if sentence.isupper() else sentence).lower()
