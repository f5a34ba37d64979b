"""What stands in for private data."""

import hashlib
import re
from collections.abc import Container
from functools import lru_cache

PLACEHOLDER = re.compile(r"\[[A-Z]+_\d+\]")
_PSEUDONYM = re.compile(r"\[PRIVATE_[0-9a-f]{12}\]")


class Placeholders:
    """Numbers the values of each kind. A value keeps its number."""

    def __init__(self) -> None:
        self._given: dict[tuple[str, str], str] = {}
        self._counts: dict[str, int] = {}

    def of(self, kind: str, value: str, taken: Container[str] = ()) -> str:
        """`taken` holds those of an earlier masking."""
        while (kind, value) not in self._given:
            self._counts[kind] = self._counts.get(kind, 0) + 1
            if (placeholder := f"[{kind.upper()}_{self._counts[kind]}]") not in taken:
                self._given[kind, value] = placeholder
        return self._given[kind, value]


@lru_cache(maxsize=1024)
def pseudonym(id_: str) -> str:
    """Stands for a private id in every run, so that runs and labels can still be matched.

    Runs are compared across machines, so there is no key. The hash is slow, to hinder guessing.
    """
    digest = hashlib.scrypt(id_.encode(errors="replace"), salt=b"uaef id", n=512, r=8, p=1, dklen=6)
    return f"[PRIVATE_{digest.hex()}]"


def is_pseudonym(id_: str) -> bool:
    return bool(_PSEUDONYM.fullmatch(id_))


def without_numbering(text: str) -> str:
    return PLACEHOLDER.sub("[]", text)
