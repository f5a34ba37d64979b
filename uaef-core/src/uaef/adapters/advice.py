"""What to tell a user whose records fit no format: what was found, and the option to add."""

import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from uaef.adapters.blocks import Fields
from uaef.adapters.columns import find_columns, listed, squeezed

_HINTS = {
    "role": ("role", "speaker", "sender", "author", "who", "party", "actor", "from"),
    "text": ("text", "message", "utter", "body", "said", "content", "msg", "line"),
}
_DEEPEST_SEARCH = 4


def unknown_record(record: Any) -> str:
    if not isinstance(record, dict):
        return "the record is not a JSON object or a list of messages"
    found = f"the record fits no known format. Its fields are {listed(record) or 'none'}"
    for path, item in lists_within(record):
        options = [_option("messages", path), *_missing(item[0])]
        return f"{found}. If {path} holds the messages ({listed(item[0])}), add {' '.join(options)}"
    return f"{found}, and it has no `messages`. {_flat_advice(record, 'FIELD')}"


def unknown_table(header: list[str]) -> str:
    return f"its columns fit no known layout: {listed(header)}. {_flat_advice(header, 'COLUMN')}"


def likely_id(names: Iterable[str]) -> str | None:
    """A column that may tell conversations apart, though its name is not a usual one."""
    of_a_row = ("message", "msg", "turn", "row", "utterance", "speaker", "sender", "toolcall")
    ids = (name for name in names if squeezed(name).endswith(("id", "ref", "number", "no")))
    return next((name for name in ids if not squeezed(name).startswith(of_a_row)), None)


def lists_within(record: Fields, depth: int = _DEEPEST_SEARCH) -> Iterator[tuple[str, list[Any]]]:
    """The lists of objects in a record, with their paths."""
    for key, value in record.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield key, value
        elif isinstance(value, dict) and depth:
            yield from ((f"{key}.{path}", items) for path, items in lists_within(value, depth - 1))


def _flat_advice(names: Iterable[str], blank: str) -> str:
    options = _missing(names, blank)
    if "conversation_id" not in find_columns(tuple(names)):
        options.insert(0, _option("id", likely_id(names) or blank))
    return (
        f"If each is an utterance, add {' '.join(options)}; if each is a question with its answer, "
        f"add --map question={blank} --map answer={blank}"
    )


def _missing(names: Iterable[str], blank: str = "FIELD") -> list[str]:
    found = find_columns(tuple(names))
    return [
        _option(field, next((n for n in names if any(h in squeezed(n) for h in hints)), blank))
        for field, hints in _HINTS.items()
        if {"text": "content"}.get(field, field) not in found
    ]


def _option(field: str, source: str) -> str:
    return f"--map {shlex.quote(f'{field}={source}')}"
