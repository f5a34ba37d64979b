"""What the record itself shows, in any language and with no judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from uaef.models import AgentTrace, EventKind, MessageRole, ToolCall, bot_names, goes_to_person
from uaef_contact_center.assessment import Assessment, Cause, Opinion
from uaef_contact_center.phrases import asks_for_person, is_pleasantry
from uaef_contact_center.silence import last_failure, said_by, unanswered_request

_EVENTS = {
    EventKind.TRANSFER: "The platform recorded a transfer to a person",
    EventKind.TRANSFER_FAILED: "The platform recorded an attempted transfer to a person",
    EventKind.HUMAN_JOINED: "A person joined the conversation",
}


@dataclass(frozen=True)
class Transfer:
    """Proof that the conversation went, or was being sent, to a person."""

    reason: str
    message: int
    """The number of the message at or after which it happened."""
    call: ToolCall | None = field(default=None, compare=False)

    @property
    def containment(self) -> Opinion:
        return Opinion(False, f"Not contained. {self.reason}.", [self.message])


def find_transfer(
    trace: AgentTrace, handoff_tools: Sequence[str] = (), other_tools: Sequence[str] = ()
) -> Transfer | None:
    """The earliest transfer tool, transfer event or message from a person."""
    bots = bot_names(trace)

    def hands_off(call: ToolCall) -> bool:
        if _listed(call, other_tools):
            return False
        return _listed(call, handoff_tools) or goes_to_person(call, bots)

    def transfers() -> Iterator[Transfer]:
        last = len(trace.messages)
        for number, call in numbered_calls(trace):
            if hands_off(call):
                yield Transfer(f"The bot called {call.name}", number, call)
        for event in trace.events:
            if event.kind in _EVENTS:
                after = last if event.after_message is None else event.after_message
                yield Transfer(_EVENTS[event.kind], min(max(after, 1), last))
        for number, message in enumerate(trace.messages, 1):
            if message.role is MessageRole.HUMAN_AGENT:
                yield Transfer(_EVENTS[EventKind.HUMAN_JOINED], number)

    return min(transfers(), key=lambda transfer: transfer.message, default=None)


def numbered_calls(trace: AgentTrace) -> Iterator[tuple[int, ToolCall]]:
    """The bot's calls with their messages' numbers. One with no message counts as last."""
    for number, message in enumerate(trace.messages, 1):
        if message.role is not MessageRole.HUMAN_AGENT:
            yield from ((number, call) for call in message.tool_calls)
    yield from ((len(trace.messages), call) for call in trace.unplaced_tool_calls)


def reason_to_skip(trace: AgentTrace) -> str | None:
    roles = {message.role for message in trace.messages}
    events = {event.kind for event in trace.events}
    has_person = MessageRole.HUMAN_AGENT in roles or EventKind.HUMAN_JOINED in events
    has_bot = (
        MessageRole.ASSISTANT in roles
        or EventKind.AGENT_FAILED in events
        or trace.unplaced_tool_calls
    )
    if has_person and not has_bot:
        return (
            "No bot took part. To evaluate the human agent instead, add "
            "--role human_agent=assistant"
        )
    if all(map(is_pleasantry, said_by(trace, MessageRole.USER).values())):
        return "The customer asked for nothing"
    return None


def did_nothing(trace: AgentTrace) -> bool:
    """Whether the bot neither spoke nor called a tool."""
    return not (said_by(trace, MessageRole.ASSISTANT) or any(numbered_calls(trace)))


def assess(trace: AgentTrace, transfer: Transfer | None) -> Assessment | None:
    """Both verdicts, where the record leaves nothing for a judge to decide."""
    if transfer:
        return _bare_transfer(trace, transfer) if did_nothing(trace) else None
    request = unanswered_request(trace)
    if request is None:
        return None
    return Assessment(
        Opinion(True, "Contained. The customer reached no person.", [request]),
        Opinion(False, "Not resolved. The customer's request got no reply.", [request]),
        cause=Cause.NO_REPLY,
        went_wrong_at=request,
    )


def _bare_transfer(trace: AgentTrace, transfer: Transfer) -> Assessment:
    said = said_by(trace, MessageRole.USER).items()
    asked = next((n for n, text in said if n <= transfer.message and asks_for_person(text)), None)
    failure = last_failure(trace) or None
    reason = "Not resolved. The bot said and did nothing before the transfer."
    return Assessment(
        transfer.containment,
        Opinion(False, reason, [transfer.message]),
        cause=Cause.ASKED_FOR_PERSON if asked else Cause.NO_REPLY if failure else None,
        went_wrong_at=asked or failure,
        handoff_at=transfer.message,
    )


def bot_part(trace: AgentTrace) -> int:
    """How many messages came before a person took over."""
    joined = [
        event.after_message
        for event in trace.events
        if event.kind is EventKind.HUMAN_JOINED and event.after_message
    ]
    spoke = [n for n, m in enumerate(trace.messages) if m.role is MessageRole.HUMAN_AGENT]
    return min([*joined, *spoke, len(trace.messages)])


def turn_of(trace: AgentTrace, message: int) -> int:
    """How many times the customer had taken the floor by a message."""
    speakers = [
        m.role is MessageRole.USER
        for m in trace.messages[:message]
        if m.content.strip() and m.role not in (MessageRole.SYSTEM, MessageRole.TOOL)
    ]
    return sum(
        now and not before for before, now in zip([False, *speakers], speakers, strict=False)
    )


def _listed(call: ToolCall, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(call.name.casefold(), pattern.casefold()) for pattern in patterns)
