"""From messages to an `AgentTrace`, and the rules that hold for a trace in any format."""

import re
from itertools import pairwise
from typing import Any

from uaef import models
from uaef.adapters import limits, values
from uaef.adapters.context import ReadContext
from uaef.adapters.plain.messages import read_messages, unwrapped
from uaef.adapters.values.text import Fields, first
from uaef.models import AgentTrace, Event, EventKind, Handoff, Message, MessageRole

_HOLDS_USAGE = {"usage", "usage_metadata", "response_metadata", "kwargs", "data", "message"}
_AGENTS = (MessageRole.ASSISTANT, MessageRole.HUMAN_AGENT)
_HANDS_OFF = re.compile(r"transfer_|hand_?off", re.IGNORECASE)


def read_chat(messages: list[Any], context: ReadContext) -> AgentTrace:
    """Messages with no record around them."""
    fields = {"messages": read_messages(messages, context), **tokens_in(messages, context)}
    return checked(validated(fields, context))


def tokens_in(messages: list[Any], context: ReadContext) -> dict[str, float]:
    counted = [m for m in messages if type(m) is dict and not _HOLDS_USAGE.isdisjoint(m)]
    if not counted:
        return {}
    return values.amounts.count_tokens((_usage(unwrapped(m)) for m in counted), context)


def validated(fields: Fields, context: ReadContext) -> AgentTrace:
    trace = AgentTrace.model_validate(fields)
    if _system_answers(trace.messages):
        context.note(
            "In a conversation only `system` answers the user. "
            "If that is the bot, add --role system=assistant."
        )
    if "handoffs" not in fields and any(_HANDS_OFF.match(call.name) for call in trace.tool_calls):
        trace.handoffs = _handoffs(trace.messages)
    return trace


def checked(trace: AgentTrace) -> AgentTrace:
    expected = (trace.ground_truth and trace.ground_truth.expected_tool_calls) or []
    free_form = [trace.metadata, *(tool.parameters for tool in trace.tools)]
    for call in (*trace.tool_calls, *expected):
        free_form += (call.arguments, call.result)
    limits.check_nesting([free_form])
    for message in trace.messages:
        if "<" in message.content and message.role is MessageRole.ASSISTANT:
            _move_thoughts(message)
    if trace.handoffs:
        _keep_people_out_of_handoffs(trace)
    return trace


def _move_thoughts(message: Message) -> None:
    from uaef.adapters.plain.thoughts import split_thoughts

    message.content, thought = split_thoughts(message.content)
    if thought and thought not in (message.reasoning or ""):
        message.reasoning = "\n".join(filter(None, (message.reasoning, thought)))


def _usage(message: Fields) -> Any:
    reported = message.get("response_metadata")  # LangChain's place before `usage_metadata`
    older = first(reported, ("token_usage", "tokenUsage")) if isinstance(reported, dict) else None
    return first(message, ("usage_metadata", "usage")) or older


def _system_answers(messages: list[Message]) -> bool:
    for message in messages:
        if message.role in _AGENTS:
            return False
    return (MessageRole.USER, MessageRole.SYSTEM) in pairwise(m.role for m in messages)


def _handoffs(messages: list[Message]) -> list[Handoff]:
    """The hand-offs that a tool's result confirms, and after which an AI agent went on."""
    handoffs: list[Handoff] = []
    pending: list[Handoff] = []
    agent = None
    for number, message in enumerate(messages, 1):
        if message.role is MessageRole.ASSISTANT:
            agent = message.name or agent
            handoffs, pending = handoffs + pending, []
        elif message.role is MessageRole.TOOL and (to_agent := models.handed_to(message.content)):
            pending.append(Handoff(from_agent=agent, to_agent=to_agent, after_message=number))
            agent = to_agent
    return handoffs


def _keep_people_out_of_handoffs(trace: AgentTrace) -> None:
    """Frameworks record a transfer to a person as they do a hand-off between AI agents."""
    bots = models.bot_names(trace)
    called = any(models.goes_to_person(call, bots) for call in trace.tool_calls)
    if not called:  # a job's title alone does not overrule the record
        bots |= {handoff.to_agent for handoff in trace.handoffs}
    transfers = [each for each in trace.handoffs if models.is_person(each.to_agent, bots)]
    trace.handoffs = [handoff for handoff in trace.handoffs if handoff not in transfers]
    if not called:
        trace.events += [
            Event(kind=EventKind.TRANSFER, detail=f"To {t.to_agent}", after_message=t.after_message)
            for t in transfers
        ]
