"""Has an adapter build a conversation, then applies what holds for every format."""

from typing import Any

from uaef.adapters import limits
from uaef.adapters.base import Adapter
from uaef.adapters.context import ReadContext
from uaef.models import (
    AgentTrace,
    Event,
    EventKind,
    MessageRole,
    bot_names,
    goes_to_person,
    is_person,
)


def build(adapter: Adapter, piece: Any, context: ReadContext) -> AgentTrace | None:
    try:
        trace = adapter.read(piece, context)
    except RecursionError:
        raise ValueError(limits.TOO_DEEP) from None
    if trace is None:
        return None
    if not isinstance(trace, AgentTrace):
        raise ValueError(f"the {adapter.name} reader returned no AgentTrace")
    expected = (trace.ground_truth and trace.ground_truth.expected_tool_calls) or []
    free_form = [trace.metadata, *(tool.parameters for tool in trace.tools)]
    for call in (*trace.tool_calls, *expected):
        free_form += (call.arguments, call.result)
    limits.check_nesting([free_form])
    if trace.handoffs:
        _keep_people_out_of_handoffs(trace)
    if context.people_as_assistant:
        _people_as_assistant(trace, context)
    return trace


def _keep_people_out_of_handoffs(trace: AgentTrace) -> None:
    """Frameworks record a transfer to a person as they do a hand-off between AI agents."""
    bots = bot_names(trace)
    called = any(goes_to_person(call, bots) for call in trace.tool_calls)
    if not called:  # a job's title alone does not overrule the record
        bots |= {handoff.to_agent for handoff in trace.handoffs}
    transfers = [handoff for handoff in trace.handoffs if is_person(handoff.to_agent, bots)]
    trace.handoffs = [handoff for handoff in trace.handoffs if handoff not in transfers]
    if not called:
        trace.events += [
            Event(kind=EventKind.TRANSFER, detail=f"To {t.to_agent}", after_message=t.after_message)
            for t in transfers
        ]


def _people_as_assistant(trace: AgentTrace, context: ReadContext) -> None:
    """Make the person the one evaluated. With no bot before, reaching them was no escalation."""
    spoken = [(n, message) for n, message in enumerate(trace.messages) if message.content.strip()]
    arrival = next((n for n, message in spoken if message.role is MessageRole.HUMAN_AGENT), None)
    if arrival is None:
        return
    if not any(m.role is MessageRole.ASSISTANT for m in trace.messages[:arrival]):
        trace.events = [
            event
            for event in trace.events
            if event.kind not in (EventKind.TRANSFER, EventKind.HUMAN_JOINED)
            or event.after_message is None
            or event.after_message > arrival
        ]
    for place, message in enumerate(trace.messages):
        if message.role is MessageRole.HUMAN_AGENT:
            message.role = MessageRole.ASSISTANT
        elif message.role is MessageRole.ASSISTANT and place < arrival:
            message.role = MessageRole.SYSTEM  # the person gets no credit for the bot's words
    context.speakers[MessageRole.HUMAN_AGENT.value] = MessageRole.ASSISTANT.value
