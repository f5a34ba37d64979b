"""The fields around a record's messages: ids, expectations, passages, tools, usage and metadata."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from uaef.adapters.blocks import Fields, read_calls
from uaef.adapters.context import ReadContext
from uaef.adapters.messages import read_messages, unwrapped
from uaef.adapters.times import read_time
from uaef.adapters.values import (
    AMOUNT_KEYS,
    as_id,
    as_text,
    count_tokens,
    first,
    read_amount,
    read_documents,
    read_ids,
    read_tools,
    unpacked,
)
from uaef.models import AgentTrace, Event, EventKind, Handoff, Message, MessageRole, handed_to

ID_KEYS = (
    *("id", "trace_id", "conversation_id", "conversationId", "thread_id", "custom_id"),
    *("ID", "Id", "dialogue_id", "call_id", "chat_id"),
)
_CONTEXT_KEYS = ("context", "contexts", "retrieved_contexts", "retrieval_context", "documents")
_COPIED_KEYS = ("case_id", "session_id", "id_generated", "retrieved_ids", "handoffs")
_HOLDS_USAGE = frozenset(
    {"usage", "usage_metadata", "response_metadata", "kwargs", "data", "message"}
)
_TRUTH_READERS: dict[str, Callable[[Any], Any]] = {
    "expected_output": as_text,
    "expected_tool_calls": read_calls,
    "context_documents": lambda documents: read_documents(documents)[0],
    "relevant_ids": read_ids,
}
_HANDS_OFF = re.compile(r"transfer_|hand_?off", re.IGNORECASE)


def build_trace(rest: Fields, messages: list[Any], context: ReadContext) -> AgentTrace:
    """Take the known fields out of `rest`, a record less its messages. What is left is metadata."""
    fields: Fields = {"messages": read_messages(messages, context)}
    for key in ID_KEYS:
        if rest.get(key) not in (None, ""):
            fields["trace_id"] = as_id(rest.pop(key) if key in ("id", "trace_id") else rest[key])
            break
    for key in _COPIED_KEYS:
        if (value := rest.pop(key, None)) not in (None, ""):
            fields[key] = as_id(value)
    if calls := unpacked(rest.pop("tool_calls", None)):
        fields["tool_calls"] = read_calls(calls)
    if not fields["messages"] and not calls:
        raise ValueError("the conversation has no messages")
    if tools := rest.pop("tools", None) or rest.pop("functions", None):
        fields["tools"] = read_tools(tools)
    fields["ground_truth"] = take_ground_truth(rest)
    _take_passages(rest, fields)
    _take_usage(rest, messages, fields, context)
    _take_events(rest, fields, context)
    if (time := rest.pop("timestamp", None)) not in (None, ""):
        fields["timestamp"] = read_time(time)
        if fields["timestamp"] is None:
            rest["timestamp"] = time
    given = unpacked(rest.pop("metadata", None)) or {}
    fields["metadata"] = rest | (given if isinstance(given, dict) else {"metadata": given})
    trace = AgentTrace.model_validate(fields)
    error = trace.metadata.get("error")  # what a model's API returns in place of a reply
    if error and isinstance(error, dict) and _awaits_the_agent(trace.messages):
        trace.events.append(
            Event(kind=EventKind.AGENT_FAILED, detail=as_text(error.get("message")))
        )
    if _system_answers(trace.messages):
        context.note(
            "In a conversation only `system` answers the user. "
            "If that is the bot, add --role system=assistant."
        )
    if "handoffs" not in fields and any(_HANDS_OFF.match(call.name) for call in trace.tool_calls):
        trace.handoffs = _handoffs(trace.messages)
    return trace


def take_ground_truth(rest: Fields) -> Fields | None:
    given = rest.pop("ground_truth", None)
    if given is None and rest.keys().isdisjoint(_TRUTH_READERS):
        return None
    truth = dict(given) if isinstance(given, dict) else {"expected_output": given}
    truth |= {key: rest.pop(key) for key in _TRUTH_READERS if key in rest}
    truth = {key: value for key, value in truth.items() if value not in (None, "")}
    return {key: _TRUTH_READERS.get(key, unpacked)(value) for key, value in truth.items()} or None


def _take_passages(rest: Fields, fields: Fields) -> None:
    for key in _CONTEXT_KEYS:
        if key in rest and not isinstance(rest[key], dict):
            fields["context"], ids = read_documents(rest.pop(key))
            fields["retrieved_ids"] = read_ids(fields.get("retrieved_ids", ids))
            return


def _take_usage(rest: Fields, messages: list[Any], fields: Fields, context: ReadContext) -> None:
    if tokens := count_tokens([rest.get("usage")], context):
        del rest["usage"]
    else:
        counted = [m for m in messages if type(m) is dict and not _HOLDS_USAGE.isdisjoint(m)]
        tokens = count_tokens((_usage(unwrapped(m)) for m in counted), context)
    fields |= tokens
    for key in AMOUNT_KEYS:
        if (value := rest.pop(key, None)) in (None, ""):
            continue
        amount = read_amount(value, key)
        if amount is None:
            rest[key] = value
            context.note(f"A record's {key} went into its metadata, as it is not a plain number.")
        else:
            fields[key] = amount


def _usage(message: Fields) -> Any:
    reported = message.get("response_metadata")  # LangChain's place before `usage_metadata`
    older = first(reported, ("token_usage", "tokenUsage")) if isinstance(reported, dict) else None
    return first(message, ("usage_metadata", "usage")) or older


def _take_events(rest: Fields, fields: Fields, context: ReadContext) -> None:
    events = rest.pop("events", None) or []
    if isinstance(events, list) and all(isinstance(e, dict) and "kind" in e for e in events):
        fields["events"] = events
    else:
        rest["events"] = events
        context.note("A record's `events` went into its metadata, as they have no `kind`.")


def _awaits_the_agent(messages: list[Message]) -> bool:
    return bool(messages) and messages[-1].role in (MessageRole.USER, MessageRole.TOOL)


def _system_answers(messages: list[Message]) -> bool:
    if any(m.role in (MessageRole.ASSISTANT, MessageRole.HUMAN_AGENT) for m in messages):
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
        elif message.role is MessageRole.TOOL and (to_agent := handed_to(message.content)):
            pending.append(Handoff(from_agent=agent, to_agent=to_agent, after_message=number))
            agent = to_agent
    return handoffs
