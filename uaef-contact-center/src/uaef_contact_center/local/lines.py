"""A conversation as the head reads it, in training and in use alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from uaef.models import AgentTrace, MessageRole, ToolCall
from uaef_contact_center.evidence import Transfer, bot_part


class Speaker(IntEnum):
    CUSTOMER = 0
    BOT = 1
    TOOL = 2


# What a line can do. The training folder's README defines each.
ACTS_BY_SPEAKER = {
    Speaker.CUSTOMER: "request info person accept decline works fails pushback giveup thanks greet",
    Speaker.BOT: "ask done answer steps refuse unavailable cannot error confused wait offer "
    "transfer ticket redirect mention bot close",
    Speaker.TOOL: "read write fail human",
}
ACTS = [act for acts in ACTS_BY_SPEAKER.values() for act in acts.split()]

_MARKUP = re.compile(r"[*#`|]+|</?[a-z][^<>]{0,200}>")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.)\s+|(?<=\d\.)\s+(?=[A-Z][a-z]* [a-z])|\n+")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_LIST_ITEM = re.compile(r"\s*(?:[-•]|\d+[.)])\s")
_LIST_ITEMS_KEPT = 3
_HANDED_OVER = "transfer to human agent"


@dataclass(frozen=True)
class Line:
    speaker: Speaker
    sentences: tuple[str, ...]
    message: int
    failed: bool = False
    """A tool call that ended in an error."""


def lines_of(trace: AgentTrace, transfer: Transfer | None) -> list[Line]:
    """The bot's part of the conversation. Every kind of proven transfer reads the same."""
    lines = list(_lines(trace, transfer))
    if transfer and transfer.call is None:
        place = sum(line.message <= transfer.message for line in lines)
        lines.insert(place, Line(Speaker.TOOL, (_HANDED_OVER,), transfer.message))
    return lines


def _lines(trace: AgentTrace, transfer: Transfer | None) -> Iterator[Line]:
    def tool_line(call: ToolCall, number: int) -> Line:
        if transfer and call is transfer.call:
            return Line(Speaker.TOOL, (_HANDED_OVER,), number)
        # A result's first words say how it went; the rest is data, and slow to read.
        outcome = str(call.error or ("" if call.result is None else call.result))[:200]
        text = (
            f"{' '.join(_WORDS.findall(call.name)[:6])}: {' '.join(_WORDS.findall(outcome)[:10])}"
        )
        return Line(Speaker.TOOL, (text,), number, call.failed)

    speakers = {MessageRole.USER: Speaker.CUSTOMER, MessageRole.ASSISTANT: Speaker.BOT}
    messages = trace.messages[: bot_part(trace)]
    # Calls with no place are taken to come just before the bot's last words.
    last = max((n for n, m in enumerate(messages, 1) if m.role is MessageRole.ASSISTANT), default=0)
    for number, message in enumerate(messages, 1):
        if number == last:
            yield from (tool_line(call, number) for call in trace.unplaced_tool_calls)
        if message.role in speakers:
            if sentences := _sentences(message.content):
                yield Line(speakers[message.role], sentences, number)
            yield from (tool_line(call, number) for call in message.tool_calls)
    if not last:
        yield from (tool_line(call, len(messages)) for call in trace.unplaced_tool_calls)


def _sentences(text: str) -> tuple[str, ...]:
    """A long list is details, and its first items show what kind."""
    kept, items = [], 0
    for row in filter(str.strip, _MARKUP.sub("", text).splitlines()):
        items = items + 1 if _LIST_ITEM.match(row) else 0
        if items <= _LIST_ITEMS_KEPT:
            kept.append(row)
    return tuple(part.strip() for part in _SENTENCE_END.split("\n".join(kept)) if part.strip())
