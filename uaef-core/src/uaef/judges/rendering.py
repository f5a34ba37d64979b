"""Writes a conversation out for a judge, so that nothing in it can pose as anything else."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from uaef.models import AgentTrace, Event, Handoff, Message, MessageRole, ToolCall, timeline

# Our own tags, and the markers with which chat templates start a new speaker.
_MARKUP = re.compile(
    r"<(?=\s*/?\s*(?:conversation|material)\b|[|｜]|(?:start|end)_of_turn)", re.IGNORECASE
)
_SHORTEST_RESULT = 200
_SHORTEST_MESSAGE = 1500
_OPENING = 2
_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
_ROLES = {role: role.value for role in MessageRole} | {MessageRole.TOOL: "tool result"}

Entry = tuple[str, str, bool]
"""A label, its text, and whether that is a tool's result."""


def render_conversation(trace: AgentTrace, room: int | None = None) -> str:
    """With `room`, in about that many characters: tool results give way first, the ending last."""
    entries = list(_entries(trace))
    lines = _lines(entries) if room is None else _fitted(entries, room)
    return "\n".join(["<conversation>", _defuse("\n".join(lines)), "</conversation>"])


def render_material(material: Mapping[str, str], room: int | None = None) -> str:
    cap = None if room is None else _largest_cap([len(text) for text in material.values()], room)
    return "".join(
        f"<material title={_defuse(_indent(_json(title)))}>\n"
        f"  | {_defuse(_indent(_cut(text, cap)))}\n</material>\n\n"
        for title, text in material.items()
    )


def _entries(trace: AgentTrace) -> Iterator[Entry]:
    tool = MessageRole.TOOL
    tool_messages = [message for message in trace.messages if message.role is tool]
    carried = Counter([message.content for message in tool_messages])
    answered = {message.tool_call_id for message in tool_messages} - {None}
    names: dict[str | None, str] = {}

    def outcome_is_carried(call: ToolCall) -> bool:
        if not isinstance(call.result, str):
            return call.id in answered
        carried[call.result] -= 1
        return carried[call.result] >= 0

    for number, item in timeline(trace):
        if not isinstance(item, Message):
            yield _aside(item)
            continue
        speaker = f"[{number}] {_ROLES[item.role]}"
        if name := item.name or names.get(item.tool_call_id):
            speaker += f" {_json(name)}"
        if item.reasoning:
            yield f"{speaker} reasons, unseen by the user", item.reasoning, False
        if item.content or not item.tool_calls:
            yield speaker, item.content, item.role is tool
        for call in item.tool_calls:
            if call.id:
                names[call.id] = call.name
            yield from _call(speaker, call, outcome_is_carried(call))
    for call in trace.unplaced_tool_calls:
        yield from _call("[at an unknown point] assistant", call, outcome_is_carried(call))


def _call(speaker: str, call: ToolCall, carried: bool) -> Iterator[Entry]:
    agent = f" (agent {_json(call.agent)})" if call.agent else ""
    yield f"{speaker}{agent} calls {_json(call.name)}", _json(call.arguments), False
    if call.result is not None and not carried:
        result = call.result if isinstance(call.result, str) else _json(call.result)
        yield "[result of that call]", result, True
    if call.error:
        error = "see its result" if call.error == call.result else call.error
        yield "[that call failed]", error, True


def _aside(item: Event | Handoff) -> Entry:
    if isinstance(item, Event):
        return f"[platform event] {item.kind.value}", item.detail, False
    source = f" from {_json(item.from_agent)}" if item.from_agent else ""
    return f"[hand-off between AI agents]{source} to {_json(item.to_agent)}", item.briefing, False


def _lines(entries: Iterable[Entry]) -> list[str]:
    return [_indent(f"{label}: {text}") for label, text, _ in entries]


def _fitted(entries: Sequence[Entry], room: int) -> list[str]:
    results = [len(text) for _, text, is_result in entries if is_result]
    messages = [len(text) for _, text, is_result in entries if not is_result]
    for_text = room - sum(map(len, _lines(entries))) + sum(results) + sum(messages)
    result_cap = max(_SHORTEST_RESULT, _largest_cap(results, for_text - sum(messages)))
    for_messages = for_text - sum(min(length, result_cap) for length in results)
    message_cap = max(min(_SHORTEST_MESSAGE, room // 4), _largest_cap(messages, for_messages))
    lines = _lines(
        (label, _cut(text, result_cap if is_result else message_cap), is_result)
        for label, text, is_result in entries
    )
    excess, resume = sum(map(len, lines)) - room, _OPENING
    if excess <= room // 10:  # the marks of the cuts take some room too
        return lines
    while excess > 0 and resume < len(lines) - 2:
        excess -= len(lines[resume])
        resume += 1
    gap = [f"[{resume - _OPENING} entries left out for length]"] if resume > _OPENING else []
    return lines[:_OPENING] + gap + lines[resume:]


def _largest_cap(lengths: Sequence[int], room: int) -> int:
    """The cap on each length at which all of them together fit the room."""
    for place, length in enumerate(sorted(lengths)):
        share = max(room, 0) // (len(lengths) - place)
        if length > share:
            return share
        room -= length
    return max(lengths, default=0)


def _cut(text: str, cap: int | None) -> str:
    if cap is None or len(text) <= cap:
        return text
    half = cap // 2
    return (
        f"{text[:half]} […{len(text) - 2 * half} characters left out…] {text[len(text) - half :]}"
    )


def _indent(text: str) -> str:
    return "\n  | ".join(text.splitlines())


def _defuse(text: str) -> str:
    return _MARKUP.sub("&lt;", text) if "<" in text else text
