"""Pairs each reply with the user's message that it answers."""

from dataclasses import dataclass

from uaef.models.trace import AgentTrace, MessageRole, ToolCall


@dataclass(frozen=True, slots=True)
class Turn:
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
    stretches: list[list[int]] = [[]]
    answered = False
    for number, message in enumerate(trace.messages, 1):
        if message.role is MessageRole.USER and answered:
            stretches.append([])
            answered = False
        if message.role in (MessageRole.ASSISTANT, MessageRole.HUMAN_AGENT):
            answered = answered or bool(message.content.strip())
        if message.role is not MessageRole.SYSTEM:
            stretches[-1].append(number)

    def said(stretch: list[int], role: MessageRole) -> list[int]:
        messages = trace.messages
        return [
            n for n in stretch if messages[n - 1].role is role and messages[n - 1].content.strip()
        ]

    def text(numbers: list[int]) -> str:
        return "\n".join(trace.messages[n - 1].content for n in numbers)

    replied = [stretch for stretch in stretches if said(stretch, MessageRole.ASSISTANT)]
    asked = [stretch for stretch in replied if said(stretch, MessageRole.USER)]
    return [
        Turn(
            number,
            text(said(stretch, MessageRole.USER)),
            text(said(stretch, MessageRole.ASSISTANT)),
            tuple(call for n in stretch for call in trace.messages[n - 1].tool_calls),
            stretch[0] - 1,
            tuple(said(stretch, MessageRole.ASSISTANT)),
        )
        for number, stretch in enumerate(asked or replied, 1)
    ]
