"""Finds the request that the bot certainly left with no reply."""

from uaef.models import AgentTrace, EventKind, MessageRole
from uaef_contact_center.phrases import awaits_reply, hints_at_people, is_blank, is_pleasantry


def said_by(trace: AgentTrace, role: MessageRole) -> dict[int, str]:
    """A speaker's messages that are not blank, by number."""
    return {
        number: message.content
        for number, message in enumerate(trace.messages, 1)
        if message.role is role and not is_blank(message.content)
    }


def last_failure(trace: AgentTrace) -> int:
    """The number of the last blank reply, or of the message before a crash. 0 if there is none."""
    blanks = (
        number
        for number, message in enumerate(trace.messages, 1)
        if message.role is MessageRole.ASSISTANT
        and not message.tool_calls
        and is_blank(message.content)
    )
    return max([*blanks, _last_event(trace, EventKind.AGENT_FAILED)])


def unanswered_request(trace: AgentTrace) -> int | None:
    """Its number. None where a reply came, or where only a judge can tell what the silence means.

    Silence after an earlier answer is such a case, since customers often have the last word.
    """
    replies, said = said_by(trace, MessageRole.ASSISTANT), said_by(trace, MessageRole.USER)
    asked = {number: text for number, text in said.items() if not is_pleasantry(text)}
    answered = max(replies, default=0)
    if (crash := _last_event(trace, EventKind.AGENT_FAILED)) >= answered:
        # "One moment" is no reply if the agent then crashed.
        turn = max((n for n in said if n <= crash), default=0)
        answered = max((n for n in replies if n < turn), default=0)
    waiting = (n for n in asked if n > answered and (not answered or awaits_reply(asked[n])))
    request = next(waiting, None)
    if request is None:
        return None
    if any(map(hints_at_people, [*replies.values(), *(call.name for call in trace.tool_calls)])):
        return None
    if last_failure(trace) >= request:
        return request
    may_be_answered = bool(trace.tool_calls) or may_be_answered_unseen(trace, request)
    return None if may_be_answered or min(asked) < answered else request


def may_be_answered_unseen(trace: AgentTrace, request: int) -> bool:
    """System text and the platform itself can answer in ways that the bot's words miss."""
    other_signs = [*said_by(trace, MessageRole.SYSTEM), _last_event(trace, EventKind.OTHER)]
    return max(other_signs) >= request > last_failure(trace)


def _last_event(trace: AgentTrace, kind: EventKind) -> int:
    """How many messages came before the last event of a kind. 0 if there is none."""
    places = (event.after_message for event in trace.events if event.kind is kind)
    return max((len(trace.messages) if place is None else place for place in places), default=0)
