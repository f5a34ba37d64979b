"""What the record itself shows, in any language and with no judge."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from uaef.models import AgentTrace, EventKind, MessageRole, ToolCall

_VERB = (
    r"(?:(?:initiate|start|request|perform|trigger|do|warm|cold|blind) )?"
    r"(?:transfer|escalate|escalation|hand ?off|hand ?over|connect|route|forward|switch|pass"
    r"|talk|speak|request|ask for|bring in|page|summon|queue for)"
)
_OBJECT = r"(?:call|chat|conversation|contact|session|customer|user|case|ticket|issue)"
_PERSON = (
    r"(?:(?:human|live|real)(?: (?:support|service|chat|customer service|customer support))?"
    r"(?: (?:agent|person|rep|representative|operator|advis[eo]r|specialist|team|staff|queue))?"
    r"|representative|rep|operator|supervisor|csr|queue|agent queue)s?"
)
_TO_A_PERSON = re.compile(
    r"(?!switch operator)"  # a change of phone company
    rf"{_VERB}(?: {_OBJECT})?(?: (?:to|with))?(?: an?)? {_PERSON}(?: tool)?"
    rf"|{_PERSON} (?:transfer|escalation|hand ?off|hand ?over|takeover)"
    rf"|escalate(?: {_OBJECT})?|(?:warm|cold|blind) transfer|transfer (?:call|chat)"
)
# Agent frameworks use these names for a hand-off between bots, and then name the bot.
_TO_AN_AGENT = re.compile(rf"{_VERB}(?: {_OBJECT})? (?:to|with)(?: an?)? agents?")
_NAMES_A_BOT = re.compile(r"(?i)\b(?:\w*bot|virtual|automated|ai)(?![a-z])")
_BOT_ARGUMENTS = {"agent", "agent_name", "agentName", "target_agent", "assistant"}
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[\s_-]+")
_NAMESPACE = re.compile(r".*(?:[.:/]|__)")
_PLEASANTRIES = re.compile(
    r"(?:\b(?:hi+|he+y+|hello+|hiya|howdy|yo|greetings|good|morning|afternoon|evening|there|bot"
    r"|test|testing|thanks|thank you|thx|bye|goodbye|um+|uh+|hola|buenas|buenos d[ií]as|bonjour"
    r"|salut|hallo|guten tag|ciao|ol[aá]|oi"
    r"|привет|здравствуйте|你好|您好|こんにちは|안녕하세요)\b|\W)*+"
)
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


def find_transfer(
    trace: AgentTrace, handoff_tools: Sequence[str] = (), other_tools: Sequence[str] = ()
) -> Transfer | None:
    """The earliest transfer tool, transfer event or message from a person."""

    def hands_off(call: ToolCall) -> bool:
        if _listed(call, other_tools):
            return False
        return _listed(call, handoff_tools) or _named_for_a_handoff(call)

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
    if MessageRole.ASSISTANT not in roles and not trace.unplaced_tool_calls:
        if MessageRole.HUMAN_AGENT in roles:
            return (
                "No bot took part. To evaluate the human agent instead, add "
                "--role human_agent=assistant"
            )
        return "No bot took part: nothing in the record answers the customer"
    said = (m.content.casefold() for m in trace.messages if m.role is MessageRole.USER)
    if all(map(_PLEASANTRIES.fullmatch, said)):
        return "The customer asked for nothing"
    return None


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


def _named_for_a_handoff(call: ToolCall) -> bool:
    words = _WORD_BOUNDARY.sub(" ", _NAMESPACE.sub("", call.name)).strip().casefold()
    if _TO_A_PERSON.fullmatch(words):
        return True
    return bool(
        _TO_AN_AGENT.fullmatch(words)
        and not _BOT_ARGUMENTS & call.arguments.keys()
        and not _NAMES_A_BOT.search(str(call.result))
    )
