"""Reads names: the words of a tool's or a field's, and the metric that a typed one means."""

import re
from collections.abc import Collection
from functools import lru_cache

from uaef.errors import UsageError

COST_KINDS = ("llm", "embed", "code")
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


def name_in_words(name: str) -> str:
    """So "toLiveAgent" and "to_live-agent" are both "to live agent"."""
    return _WORD_BOUNDARY.sub(" ", name).strip().casefold()


@lru_cache(maxsize=1024)
def without_prefix(name: str) -> str:
    kind, _, rest = name.partition("_")
    return rest if kind in COST_KINDS else name


def match_name(typed: str, names: Collection[str]) -> str | None:
    """Letter case does not matter, nor does a prefix that only one of the two names has."""
    if typed in names:
        return typed
    wanted = typed.strip().casefold()
    bare = without_prefix(wanted)
    alike = [name for name in names if without_prefix(name.casefold()) == bare]
    found = [name for name in alike if name.casefold() == wanted] or alike
    if wanted != bare and any(name.casefold() not in (wanted, bare) for name in found):
        return None  # it names another cost
    if len(found) > 1:
        raise UsageError(f"Metric {typed!r} is ambiguous: say {' or '.join(sorted(found))}.")
    return found[0] if found else None
