"""Pairs each reply with the user's message that it answers."""

from typing import NamedTuple

from uaef.models.trace import AgentTrace, Message, MessageRole, ToolCall

_Stretch = tuple[int, list[str], dict[int, str], list[ToolCall]]
"""Until the user speaks again after an answer: its start, the user's words, replies and calls."""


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


def turns_of(trace: AgentTrace) -> list[Turn]:
    """One turn for each stretch of the agent's words; messages in a row are joined.

    A greeting before the user has spoken answers nothing, so it counts only if it is all there is.
    """
    replied = [stretch for stretch in _stretches(trace.messages) if stretch[2]]
    answers = [stretch for stretch in replied if stretch[1]]
    return [
        Turn(number, "\n".join(asked), "\n".join(said.values()), tuple(calls), start, tuple(said))
        for number, (start, asked, said, calls) in enumerate(answers or replied, 1)
    ]


def _stretches(messages: list[Message]) -> list[_Stretch]:
    user, assistant, system = MessageRole.USER, MessageRole.ASSISTANT, MessageRole.SYSTEM
    stretches: list[_Stretch] = []
    answered = False
    for place, message in enumerate(messages):
        role, text = message.role, message.content
        if role is system:
            continue
        if not stretches or (answered and role is user):
            stretches.append((place, [], {}, []))
            (_, asked, replies, calls), answered = stretches[-1], False
        calls += message.tool_calls
        if not text or text.isspace():
            continue
        if role is user:
            asked.append(text)
        elif role is assistant:
            replies[place + 1], answered = text, True
        elif role == "human_agent":
            answered = True
    return stretches
