"""Pairs each reply with the user's message that it answers."""

from typing import NamedTuple

from uaef.models.trace import AgentTrace, Message, MessageRole, ToolCall


class Turn(NamedTuple):
    number: int
    """From 1."""
    input: str
    output: str
    tool_calls: tuple[ToolCall, ...]
    start: int
    """How many messages came before the turn."""
    replies: tuple[int, ...]
    """The numbers of the messages that make up `output`."""


class _Stretch:
    """From the user's words until the user speaks again after an answer."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.asked: list[str] = []
        self.replies: dict[int, str] = {}
        self.calls: list[ToolCall] = []


def turns_of(trace: AgentTrace) -> list[Turn]:
    """One turn for each stretch of the agent's words; messages in a row are joined.

    A greeting before the user has spoken answers nothing, so it counts only if it is all there is.
    """
    replied = []
    for stretch in _stretches(trace.messages):
        if stretch.replies:
            asked, output = "\n".join(stretch.asked), "\n".join(stretch.replies.values())
            calls, replies = tuple(stretch.calls), tuple(stretch.replies)
            replied.append((asked, output, calls, stretch.start, replies))
    answers = [fields for fields in replied if fields[0]]
    return [Turn(number, *fields) for number, fields in enumerate(answers or replied, 1)]


def _stretches(messages: list[Message]) -> list[_Stretch]:
    user, assistant, system = MessageRole.USER, MessageRole.ASSISTANT, MessageRole.SYSTEM
    stretches: list[_Stretch] = []
    answered = False
    for place, message in enumerate(messages):
        role, text = message.role, message.content
        if role is system:
            continue
        if not stretches or (answered and role is user):
            stretches.append(stretch := _Stretch(place))
            answered = False
        stretch.calls += message.tool_calls
        if not text or text.isspace():
            continue
        if role is user:
            stretch.asked.append(text)
        elif role is assistant:
            stretch.replies[place + 1], answered = text, True
        elif role is MessageRole.HUMAN_AGENT:
            answered = True
    return stretches
