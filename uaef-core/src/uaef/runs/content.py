"""Tells whether two stored conversations are the same one, whenever and wherever recorded."""

from typing import Any

from pydantic_core import from_json

_CIRCUMSTANCES = ("timestamp", "id", "tool_call_id")
_PARTS = ("messages", "tool_calls", "events", "handoffs")


def content_hash(transcript: str) -> int:
    """Of all that a judge is shown. It holds within one process."""
    trace = from_json(transcript)
    parts = [_bare(trace.get(part, ())) for part in _PARTS]
    return hash(repr([parts, trace.get("context"), trace.get("ground_truth")]))


def _bare(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    for item in items:
        for key in _CIRCUMSTANCES:
            item.pop(key, None)
        if calls := item.get("tool_calls"):
            _bare(calls)
    return items
