"""What conversations are grouped and selected by: metadata, labels, the case and periods."""

import json
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from uaef.runs.records import ConversationRecord

NO_VALUE = "(none)"
PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
"""Their values sort in order of time."""
_CHOICES_SHOWN = 30


def values_of(record: ConversationRecord, key: str) -> tuple[str, ...]:
    """A list, such as of tags, gives the conversation each of its values."""
    if (found := record.labels.get(key)) is None:
        metadata = record.metadata
        found = _look_up({"case_id": record.case_id, **metadata, **record.labels}, key)
        if found is None:
            found = _look_up({"metadata": metadata}, key)
    if found is None and record.started_at and (form := PERIODS.get(key.casefold())):
        found = record.started_at.strftime(form)
    if isinstance(found, str):
        return (found.strip() or NO_VALUE,)
    texts = {as_text(v) for v in (found if isinstance(found, list) else [found]) if v is not None}
    return tuple(sorted(texts - {""})) or (NO_VALUE,)


def as_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def key_choices(records: Iterable[ConversationRecord], typed: str) -> str:
    keys: Counter[str] = Counter()
    for record in records:
        fields = {"case_id": record.case_id, **record.metadata, **record.labels}
        fields = dict.fromkeys(PERIODS, record.started_at) | fields
        keys.update(key for key, value in fields.items() if value is not None)
    return choices(keys, typed) if keys else "These conversations have no metadata or timestamps."


def choices(counts: Counter[str], typed: str) -> str:
    """The commonest, and those that look like what was typed."""
    shown = {*dict(counts.most_common(_CHOICES_SHOWN)), *get_close_matches(typed, counts)}
    more = f" and {len(counts) - len(shown):,} more" * (len(counts) > len(shown))
    return f"Choose from: {', '.join(sorted(shown))}{more}."


def _look_up(fields: Any, path: str) -> Any:
    if not isinstance(fields, dict):
        return None
    if path in fields:
        return fields[path]
    folded = path.casefold()
    for name, value in fields.items():
        if name.casefold() == folded:
            return value
    head, dot, rest = path.partition(".")
    return _look_up(_look_up(fields, head), rest) if dot else None
