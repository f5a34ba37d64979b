"""A conversation in reading order, as the page and the label sheet both show it."""

import json
from collections import defaultdict
from typing import Any

from uaef.models import AgentTrace, Event, Handoff, Message, MessageRole, ToolCall, timeline

Data = dict[str, Any]
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def chat(trace: AgentTrace) -> list[Data]:
    """An entry's `numbers` are those of the messages that it shows. A call holds its result."""
    entries: list[Data] = []
    unanswered: defaultdict[str, list[Data]] = defaultdict(list)
    for number, item in timeline(trace):
        if not isinstance(item, Message):
            entries.append({"kind": "aside", "text": _aside(item)})
            continue
        if item.role is MessageRole.TOOL and (calls := unanswered[item.content.strip()]):
            calls.pop(0)["numbers"].append(number)
        else:
            entries += _said(number, item)
        for call in item.tool_calls:
            entries.append(_call(call) | {"numbers": [number]})
            unanswered[spelt(call.result).strip()].append(entries[-1])
    return [*entries, *map(_call, trace.unplaced_tool_calls)]


def _aside(item: Event | Handoff) -> str:
    if isinstance(item, Event):
        title, detail = item.kind.value.replace("_", " ").capitalize(), item.detail
    else:
        title, detail = f"Handed to the AI agent {item.to_agent}", item.briefing
    return f"{title}: {detail}" if detail else title


def _said(number: int, message: Message) -> list[Data]:
    entries: list[Data] = []
    if text := message.reasoning:
        entries.append({"kind": "note", "name": "Reasoning", "text": text, "numbers": [number]})
    if message.content.strip() or not (message.tool_calls or message.reasoning):
        entries.append({"kind": str(message.role), "text": message.content, "numbers": [number]})
        if message.name or message.timestamp:
            time = message.timestamp and f"{message.timestamp:%H:%M:%S}"
            entries[-1] |= present(name=message.name, time=time)
    return entries


def _call(call: ToolCall) -> Data:
    result = None if call.result is None else spelt(call.result)
    entry = {"kind": "call", "name": call.name, "arguments": spelt(call.arguments)}
    return entry | present(text=result, error=call.error, failed=call.failed)


def spelt(value: Any) -> str:
    return value if isinstance(value, str) else _encode(value)


def present(**fields: Any) -> Data:
    return {name: value for name, value in fields.items() if value}
