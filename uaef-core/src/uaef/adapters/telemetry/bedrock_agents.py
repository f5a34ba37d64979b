"""The event stream of Amazon Bedrock Agents' InvokeAgent, recorded with its trace turned on."""

import ast
import base64
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from uaef.adapters.base import GroupingAdapter
from uaef.adapters.blocks import Fields
from uaef.adapters.context import ReadContext
from uaef.adapters.telemetry.bedrock_calls import action_call, answer, invoked, passages
from uaef.adapters.telemetry.bedrock_prompts import said_in
from uaef.adapters.telemetry.calls import tool_message
from uaef.adapters.telemetry.span import as_date, pick, seconds
from uaef.adapters.values import as_text, count_tokens
from uaef.models import AgentTrace, Event, EventKind, Handoff, Message, MessageRole, ToolCall

# In the order in which their prompts are trusted to hold the user's own words.
_OPENING_PHASES = ("orchestrationTrace", "routingClassifierTrace", "preProcessingTrace")
_PHASES = (*_OPENING_PHASES, "postProcessingTrace", "guardrailTrace", "failureTrace")
_PHASES_AND_CUSTOM = frozenset({*_PHASES, "customOrchestrationTrace"})
_LISTS = ("completion", "events", "traces", "trace")


class BedrockAgents(GroupingAdapter):
    name = "bedrock-agents"
    across_files = True

    def recognises(self, record: Fields) -> bool:
        return any(map(_is_event, (record, *_listed(record)[:1])))

    def split(self, record: Fields) -> Iterator[Fields]:
        session = {"sessionId": record["sessionId"]} if record.get("sessionId") else {}
        for event in _listed(record) or [record]:
            yield session | _part(event)

    def keys(self, event: Fields) -> list[str]:
        # A collaborator has a session of its own, and stays with the events around it.
        return [str(event["sessionId"])] if event.get("sessionId") and not _chain(event) else []

    def read(self, events: list[Fields], context: ReadContext) -> AgentTrace:
        session = _Session()
        for invocation in _invocations(events):
            session.add(invocation, context)
        if not session.messages:
            raise ValueError("the events hold no message. Call InvokeAgent with enableTrace=True")
        top = next((event for event in events if self.keys(event)), {})
        outputs = (step.get("modelInvocationOutput") or {} for step in _steps(events))
        return AgentTrace.model_validate(
            {
                "trace_id": top.get("sessionId", ""),
                "session_id": top.get("sessionId"),
                "messages": session.messages,
                "handoffs": session.handoffs,
                "events": session.events,
                "context": list(dict.fromkeys(session.passages)),
                "latency": round(session.latency, 3) or None,
                "metadata": {key: top[key] for key in ("agentId", "agentVersion") if key in top},
                **count_tokens(output.get("metadata", {}).get("usage") for output in outputs),
            }
        )


@dataclass
class _Session:
    messages: list[Message] = field(default_factory=list)
    handoffs: list[Handoff] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    passages: list[str] = field(default_factory=list)
    latency: float = 0
    _names: dict[str, str] = field(default_factory=dict)
    """Collaborators' names by alias. An event's own `collaboratorName` can be its caller's."""
    _waiting: dict[str, list[ToolCall]] = field(default_factory=lambda: defaultdict(list))
    _reasoning: dict[str, str] = field(default_factory=dict)
    _returned_control: bool = False

    def add(self, events: list[Fields], context: ReadContext) -> None:
        top = [event for event in events if not _chain(event)]
        self._add_question(top, context)
        self._waiting.clear()
        for event in events:
            for step in _steps([event]):
                self._add_step(step, event)
            for citation in event.get("chunk", {}).get("attribution", {}).get("citations", ()):
                self.passages += passages(citation)
            self._add_returned_calls(event.get("returnControl", {}))
            self._add_trouble(event)
        self._returned_control = any("returnControl" in event for event in events)
        times = [time for event in events if (time := seconds(event.get("eventTime")))]
        finals = [final for step in _steps(top) if (final := _final_response(step))]
        reported = finals[-1].get("metadata", {}).get("operationTotalTimeMs") if finals else None
        self.latency += reported / 1000 if reported else max(times or [0]) - min(times or [0])
        if reply := _reply(top, finals):
            self.messages.append(
                Message(
                    role=MessageRole.ASSISTANT,
                    content=reply,
                    reasoning=self._reasoning.pop("", None),
                    timestamp=as_date(max(times or [0])),
                )
            )

    def _add_question(self, top: list[Fields], context: ReadContext) -> None:
        prompts = (
            event[phase].get("modelInvocationInput") or {}
            for phase in _OPENING_PHASES
            for event in top
            if phase in event
        )
        texts = (p.get("text") or "" for p in prompts if "KNOWLEDGE" not in p.get("type", ""))
        said = next(filter(None, map(said_in, texts)), [])
        if not said and not self._returned_control:
            calls = (invoked(i) for step in _steps(top) for i in _each(step, "invocationInput"))
            if query := next(
                (c.arguments["text"] for c in calls if c and "text" in c.arguments), ""
            ):
                context.note(
                    "No prompt held the user's words, so the agent's first query stands in."
                )
                said = [Message(role=MessageRole.USER, content=query)]
            else:
                context.note("A Bedrock agent's trace does not record what the user said.")
        asked = [m.content for m in self.messages if m.role is MessageRole.USER]
        if said and not (self._returned_control and asked[-1:] == [said[-1].content]):
            said[-1].timestamp = as_date(seconds(top[0].get("eventTime")))
            self.messages += said[-1:] if self.messages else said

    def _add_step(self, step: Fields, event: Fields) -> None:
        alias = _chain(event)[-1] if _chain(event) else ""
        agent = self._names.get(alias) or event.get("collaboratorName") if alias else None
        if rationale := step.get("rationale"):
            self._reasoning[alias] = rationale.get("text")
        for invocation in _each(step, "invocationInput"):
            if call := invoked(invocation):
                call.agent, call.timestamp = agent, as_date(seconds(event.get("eventTime")))
                self._add_call(call, alias)
                if request := invocation.get("agentCollaboratorInvocationInput"):
                    self._names[request.get("agentCollaboratorAliasArn")] = call.name
                    handoff = Handoff(to_agent=call.name, briefing=call.arguments["text"])
                    handoff.from_agent, handoff.after_message = agent, len(self.messages)
                    self.handoffs.append(handoff)
        for observation in _each(step, "observation"):
            self.passages += passages(observation)
            if call := answer(observation, self._waiting[alias]):
                self.messages.append(tool_message(call))

    def _add_call(self, call: ToolCall, alias: str) -> None:
        reasoning = self._reasoning.pop(alias, None)
        self._waiting[alias].append(call)
        self.messages.append(
            Message(
                role=MessageRole.ASSISTANT, name=call.agent, tool_calls=[call], reasoning=reasoning
            )
        )

    def _add_returned_calls(self, returned: Fields) -> None:
        """Calls for the application to make. The trace has usually announced them already."""
        announced = [call.name for calls in self._waiting.values() for call in calls]
        for request in returned.get("invocationInputs", ()):
            call = action_call(pick(request, "functionInvocationInput", "apiInvocationInput"))
            if call.name in announced:
                announced.remove(call.name)
            else:
                self._add_call(call, "")

    def _add_trouble(self, event: Fields) -> None:
        if failure := _failure(event):
            detail = f"The agent failed: {failure}"
            for call in (call for calls in self._waiting.values() for call in calls):
                call.error = call.error or failure
        elif event.get("guardrailTrace", {}).get("action") == "INTERVENED":
            detail = "A guardrail intervened"
        else:
            return
        after = len(self.messages)
        self.events.append(Event(kind=EventKind.OTHER, detail=detail, after_message=after))


def _listed(record: Fields) -> list[Any]:
    return next((record[key] for key in _LISTS if isinstance(record.get(key), list)), [])


def _part(event: Fields) -> Fields:
    """The event with its phase at the top, however many `trace` keys stood around that."""
    while isinstance(inner := event.get("trace"), dict):
        event = {key: value for key, value in event.items() if key != "trace"} | inner
    return event


def _is_event(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    if len(record) == 1 and isinstance(inner := next(iter(record.values())), dict):
        [kind] = record
        if (kind == "chunk" and "bytes" in inner) or kind in ("returnControl", "files"):
            return True
        if str(kind).endswith("Exception"):
            return True
    return not _PHASES_AND_CUSTOM.isdisjoint(_part(record))


def _chain(event: Fields) -> list[str]:
    """The aliases of the collaborators down to the one at work; empty for the top agent."""
    return [caller["agentAliasArn"] for caller in (event.get("callerChain") or ())[1:]]


def _steps(events: list[Fields]) -> Iterator[Fields]:
    return (event[phase] for event in events for phase in _PHASES if phase in event)


def _each(step: Fields, key: str) -> list[Fields]:
    value = step.get(key) or []
    return value if isinstance(value, list) else [value]


def _final_response(step: Fields) -> Fields | None:
    finals = (observation.get("finalResponse") for observation in _each(step, "observation"))
    return next(filter(None, finals), None)


def _failure(event: Fields) -> str:
    raised = (event[key].get("message") or key for key in event if key.endswith("Exception"))
    return as_text(event.get("failureTrace", {}).get("failureReason") or next(raised, None))


def _invocations(events: list[Fields]) -> list[list[Fields]]:
    """The events of each call of InvokeAgent, in the order of the calls."""
    invocations: list[list[Fields]] = [[]]
    finished = False
    for event in events:
        if not _chain(event):
            steps = [event[phase] for phase in _OPENING_PHASES if phase in event]
            opens = "inputAssessments" in event.get("guardrailTrace", ()) or any(
                "modelInvocationInput" in step or "invocationInput" in step for step in steps
            )
            if opens and finished:
                invocations.append([])
                finished = False
            closes = "chunk" in event or "returnControl" in event or _failure(event)
            finished = finished or bool(closes) or any(map(_final_response, steps))
        invocations[-1].append(event)
    if all(invocation[0].get("eventTime") for invocation in invocations):
        invocations.sort(key=lambda invocation: seconds(invocation[0]["eventTime"]))
    return invocations


def _reply(top: list[Fields], finals: list[Fields]) -> str:
    """What the user saw. Post-processing and guardrails can change it after the final response."""
    if chunks := [event["chunk"].get("bytes") or b"" for event in top if "chunk" in event]:
        return b"".join(map(_chunk_bytes, chunks)).decode(errors="replace")
    outputs = (e.get("postProcessingTrace", {}).get("modelInvocationOutput", {}) for e in top)
    texts = [*finals, *(output.get("parsedResponse", {}) for output in outputs)]
    return next((as_text(said["text"]) for said in reversed(texts) if said.get("text")), "")


def _chunk_bytes(chunk: str | bytes) -> bytes:
    """JSON has no bytes, so recorders write base64, the decoded text, or Python's `b'...'`."""
    if isinstance(chunk, bytes):
        return chunk
    try:
        if chunk.startswith(("b'", 'b"')):
            return bytes(ast.literal_eval(chunk))
        data = base64.b64decode(chunk, validate=True)
        # A plain word such as "Done" is valid base64 too, but of no text.
        text = data.decode(errors="ignore" if len(chunk) > 16 else "strict")
    except (ValueError, SyntaxError):
        return chunk.encode(errors="replace")
    return data if "".join(text.split()).isprintable() else chunk.encode()
