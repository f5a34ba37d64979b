"""A recorded conversation, and what was expected of it.

Messages are numbered from 1 by their place in `AgentTrace.messages`, everywhere.
"""

import json
import re
from collections import defaultdict
from datetime import datetime
from enum import StrEnum
from heapq import heappop, heappush
from operator import attrgetter
from typing import Annotated, Any, Self
from uuid import UUID, uuid4

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    NonNegativeInt,
    field_validator,
    model_validator,
)

from uaef.models.printable import Printable

Id = Annotated[
    str, BeforeValidator(lambda value: str(value) if type(value) in (int, UUID) else value)
]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Key = tuple[str, str | None]

UNPARSED_ARGUMENTS = "_unparsed"
_OPENS_WITH_ERROR = re.compile(r"\s*error\b", re.IGNORECASE)
_CALLS_OF = attrgetter("tool_calls")
_FAILED_STATUSES = {"error", "failed", "failure"}


class _Model(Printable):
    # A misspelt field would otherwise vanish, and an invalid value may be private.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class MessageRole(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    HUMAN_AGENT = "human_agent"
    SYSTEM = "system"
    TOOL = "tool"


# An enum's own serialiser calls back into Python for every message.
_AS_TEXT = GetPydanticSchema(lambda type_, of: {**of(type_), "serialization": {"type": "str"}})


class ToolCall(_Model):
    name: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    result: Any = None
    error: str | None = None
    id: Id | None = None
    agent: str | None = None
    """The sub-agent that made the call."""
    timestamp: datetime | None = None
    compare_args: list[str] | None = None
    """Of an expected call, the only arguments that count. None means all."""

    @field_validator("arguments", mode="before")
    @classmethod
    def _parse_arguments(cls, given: Any) -> Any:
        """Arguments that are no JSON object are the agent's fault, so they are kept for scoring."""
        parsed = given
        if isinstance(given, str):
            try:
                parsed = json.loads(given) if given.strip() else None
            except (ValueError, RecursionError):
                return {UNPARSED_ARGUMENTS: given}
        if parsed is None:
            return {}
        return parsed if isinstance(parsed, dict) else {UNPARSED_ARGUMENTS: given}

    @field_validator("error", mode="before")
    @classmethod
    def _error_as_text(cls, given: Any) -> Any:
        return ("error" if given is True else str(given)) if given else None

    @property
    def has_outcome(self) -> bool:
        """Whether a result or an error was recorded."""
        return self.result is not None or bool(self.error)

    @property
    def failed(self) -> bool:
        """Whether an error flag, a status, or a result that opens with "Error" says so."""
        return bool(self.error) or _is_failure(self.result)


def _is_failure(result: Any) -> bool:
    if isinstance(result, str):
        if _OPENS_WITH_ERROR.match(result):
            return True
        text = result.lower()  # to search it is several times as quick as to parse it
        may_fail = "error" in text or "fail" in text or '"ok"' in text or '"success"' in text
        try:
            result = json.loads(result) if may_fail and text.lstrip().startswith("{") else None
        except (ValueError, RecursionError):
            return False
    return isinstance(result, dict) and (
        any(result.get(flag) for flag in ("error", "is_error", "isError"))
        or any(result.get(flag) is False for flag in ("ok", "success"))
        or str(result.get("status")).lower() in _FAILED_STATUSES
    )


def _null_as(empty: type) -> BeforeValidator:
    return BeforeValidator(lambda given: empty() if given is None else given)


class Message(_Model):
    role: Annotated[MessageRole, _AS_TEXT]
    content: Annotated[str, _null_as(str)] = ""
    tool_calls: Annotated[list[ToolCall], _null_as(list)] = Field(default_factory=list)
    """Calls in one message were made in parallel."""
    timestamp: datetime | None = None
    name: str | None = None
    """The agent, person or tool that speaks."""
    tool_call_id: Id | None = None
    reasoning: str | None = None
    """The agent's stated steps, which the user did not see."""


class EventKind(StrEnum):
    TRANSFER = "transfer"
    """A transfer to people was started or made."""
    TRANSFER_FAILED = "transfer_failed"
    HUMAN_JOINED = "human_joined"
    USER_LEFT = "user_left"
    ENDED = "ended"
    AGENT_FAILED = "agent_failed"
    """The agent crashed or timed out before it could reply."""
    OTHER = "other"


class Event(_Model):
    """Something that the platform recorded between messages."""

    kind: EventKind
    detail: str = ""
    after_message: NonNegativeInt | None = None
    """How many messages came before it; None puts it at the end."""
    timestamp: datetime | None = None


class Handoff(_Model):
    """One AI agent passed work to another."""

    to_agent: str
    from_agent: str | None = None
    briefing: str = ""
    after_message: NonNegativeInt | None = None


class ToolDefinition(_Model):
    name: str
    description: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """A JSON Schema."""
    agent: str | None = None
    """The agent that was offered it, where several tools have one name."""


class GroundTruth(_Model):
    expected_output: str | None = None
    expected_tool_calls: list[ToolCall] | None = None
    """`[]` expects no call; None does not say."""
    context_documents: list[str] = Field(default_factory=list)
    relevant_ids: list[Id] | None = None


class AgentTrace(_Model):
    trace_id: Id = ""
    id_generated: bool = False
    session_id: Id | None = None
    case_id: Id | None = None
    """Conversations that share it are repeats of one case."""
    messages: list[Message] = Field(default_factory=list)
    tool_calls: list[ToolCall] = Field(default_factory=list)
    """Every call once: those of the messages, then any that belong to no message."""
    events: list[Event] = Field(default_factory=list)
    handoffs: list[Handoff] = Field(default_factory=list)
    tools: list[ToolDefinition] = Field(default_factory=list)
    context: list[str] = Field(default_factory=list)
    """Retrieved passages."""
    retrieved_ids: list[Id] | None = None
    ground_truth: GroundTruth | None = None
    input_tokens: NonNegativeInt | None = None
    output_tokens: NonNegativeInt | None = None
    latency: Amount | None = None
    """Seconds."""
    cost: Amount | None = None
    """US dollars."""
    timestamp: datetime | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    """Never shown to a judge."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.trace_id:
            self.trace_id, self.id_generated = str(uuid4()), True
        self._list_calls()
        return self

    def catch_up(self) -> None:
        """List the calls of any messages that were appended after the trace was made."""
        for message in reversed(self.messages):
            if message.tool_calls:
                if id(message.tool_calls[-1]) not in map(id, reversed(self.tool_calls)):
                    self._list_calls()
                return

    def compact_json(self) -> bytes:
        """JSON without what validation rebuilds: the list of calls, and results given twice."""
        dump = self.__pydantic_serializer__.to_json
        if not self.tool_calls:  # much quicker
            return dump(self, exclude_defaults=True, fallback=str)
        rebuilt: dict[str, Any] = {} if self.unplaced_tool_calls else {"tool_calls": True}
        tool = MessageRole.TOOL
        carried = [(m.tool_call_id, m.content) for m in self.messages if m.role is tool]
        if carried == [(call.id or "", call.result) for call in self.tool_calls]:
            rebuilt["messages"] = {"__all__": {"tool_calls": {"__all__": {"result"}}}}
        return dump(self, exclude_defaults=True, exclude=rebuilt, fallback=str)

    def _list_calls(self) -> None:
        placed = _calls_with_results(self.messages)
        if placed:
            self.tool_calls = placed + _not_among(self.tool_calls, placed)

    @property
    def unplaced_tool_calls(self) -> list[ToolCall]:
        """The calls that belong to no message, so that their order among messages is unknown."""
        return self.tool_calls[sum(map(len, map(_CALLS_OF, self.messages))) :]

    @property
    def tool_steps(self) -> list[list[ToolCall]]:
        """The calls in order. Those within one step were made in parallel."""
        steps = [message.tool_calls for message in self.messages if message.tool_calls]
        return steps + [[call] for call in self.unplaced_tool_calls]

    @property
    def started_at(self) -> datetime | None:
        return self.timestamp or next((m.timestamp for m in self.messages if m.timestamp), None)


class _CallIndex:
    """Finds the call that a tool's message answers: by id where both have one, else by name."""

    def __init__(self) -> None:
        self.calls: list[ToolCall] = []
        self._answered: set[int] = set()
        self._latest: dict[_Key, int] = {}
        self._open: dict[_Key, list[tuple[int, int]]] = defaultdict(list)
        """Heaps of places in `calls`, which put the latest message's first."""

    def add(self, calls: list[ToolCall]) -> None:
        """One message's calls."""
        first = len(self.calls)
        self.calls += calls
        for place, call in enumerate(calls, first):
            own = [("id", call.id)] if call.id else [("no id", None), ("no id", call.name)]
            for key in (("any", None), ("any", call.name), *own):
                self._latest[key] = place
                heappush(self._open[key], (-first, place))

    def answered_by(self, result: Message) -> ToolCall | None:
        """Ids repeat in real logs, so it is the first open call of the latest message with one.

        Where none is open, the latest fitting call gets another result.
        """
        id_, name = result.tool_call_id, result.name
        keys: list[_Key] = [("id", id_), ("no id", name)] if id_ else [("any", name)]
        found = []
        for key in keys:
            heap = self._open.get(key, [])
            while heap and heap[0][1] in self._answered:
                heappop(heap)
            found += heap[:1]
        if found:
            self._answered.add(place := min(found)[1])
            return self.calls[place]
        earlier = [self._latest[key] for key in keys if key in self._latest]
        return self.calls[max(earlier)] if earlier else None


def _calls_with_results(messages: list[Message]) -> list[ToolCall]:
    """List the messages' calls, giving each the result that a later tool message carries.

    A call can have several results. It keeps the first, and fails if any of them is a failure.
    """
    index, tool = _CallIndex(), MessageRole.TOOL
    for message in messages:
        if message.tool_calls:
            index.add(message.tool_calls)
        elif message.role is tool and (call := index.answered_by(message)):
            if call.result is None:
                call.result = message.content
            elif call.result != message.content and _is_failure(message.content):
                call.error = call.error or message.content
    return index.calls


def _not_among(listed: list[ToolCall], placed: list[ToolCall]) -> list[ToolCall]:
    """Match `listed` against `placed` as multisets, carrying outcomes over; return the rest."""
    if not listed:
        return listed
    from uaef.models.equality import equal_pairs

    pairs = equal_pairs(listed, placed)
    for place, other in pairs.items():
        call, twin = listed[place], placed[other]
        twin.result = call.result if twin.result is None else twin.result
        twin.error = twin.error or call.error
    return [call for place, call in enumerate(listed) if place not in pairs]
