"""Reads one conversation from Python objects, the SDKs' own among them."""

import dataclasses
import os
from collections.abc import Mapping
from datetime import datetime
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeGuard
from uuid import UUID

from uaef.adapters import limits
from uaef.adapters.context import ReadContext
from uaef.adapters.plain.messages import is_message
from uaef.adapters.plain.trace import read_chat
from uaef.adapters.values.text import unpacked
from uaef.errors import UsageError
from uaef.guard import guarded
from uaef.models import AgentTrace, Message

if TYPE_CHECKING:
    from uaef.adapters.pipeline.single import SingleReader
    from uaef.adapters.protocol import Adapter
    from uaef.plugins import PluginManager

_MAPPINGS, _VALUES = (dict, Mapping), (str, int, float, datetime)
_MESSAGE_KEYS = {
    *Message.model_fields,
    *("id", "type", "refusal", "annotations", "audio", "function_call"),
    *("additional_kwargs", "response_metadata", "usage_metadata", "invalid_tool_calls"),
}


def to_trace(
    obj: Any, adapter: "str | Adapter | None" = None, plugins: "PluginManager | None" = None
) -> AgentTrace:
    """One conversation: an `AgentTrace`, messages, a record, a transcript or a file's `Path`."""
    return ObjectReader(adapter, plugins).read(obj)


class ObjectReader:
    """`to_trace` for many conversations, which asks the plugins for their adapters only once."""

    def __init__(self, adapter: "str | Adapter | None", plugins: "PluginManager | None") -> None:
        self._adapter, self._plugins = adapter, plugins

    def read(self, obj: Any) -> AgentTrace:
        if isinstance(obj, AgentTrace):
            return obj
        try:
            with guarded:
                is_file = isinstance(obj, os.PathLike)
                data = obj if is_file else unpacked(_as_data(obj, limits.NESTING))
            if self._adapter is None and _is_chat(data):
                return read_chat(data, ReadContext())
            return self._in_any_format.read(data)
        except Exception as error:
            from uaef.adapters.problem import cause_of

            raise UsageError(f"The trace cannot be read: {cause_of(error).rstrip('.')}.") from None

    @cached_property
    def _in_any_format(self) -> "SingleReader":
        from uaef.adapters.pipeline.single import SingleReader

        return SingleReader(self._adapter, self._plugins)


def _is_chat(data: Any) -> TypeGuard[list[Any]]:
    """Whether it is a list that opens with a message and nothing more, so is of no other format."""
    match data:
        case [[str(), _], *_]:
            return True
        case [{"content": _} as opening, *_]:
            return opening.keys() <= _MESSAGE_KEYS and is_message(opening)
    return False


def _as_data(obj: Any, depth: int) -> Any:
    """A copy made of dicts and lists, found by what objects offer, so that no SDK is imported."""
    if depth < 0:
        raise ValueError(limits.TOO_DEEP)
    if isinstance(obj, _MAPPINGS):
        return {str(k): v if type(v) is str else _as_data(v, depth - 1) for k, v in obj.items()}
    if isinstance(obj, Enum):
        return obj.value
    if obj is None or isinstance(obj, _VALUES):
        return obj
    if hasattr(obj, "_asdict"):  # LangGraph's StateSnapshot
        return _as_data(obj._asdict(), depth - 1)
    if isinstance(obj, list | tuple | set | frozenset) or hasattr(obj, "__next__"):
        return [_as_data(item, depth - 1) for item in obj]
    if isinstance(obj, bytes):
        return obj.decode(errors="replace")
    for method in ("to_input_list", "model_dump", "to_dict"):
        if hasattr(obj, method):
            return _as_data(getattr(obj, method)(), depth - 1)
    if isinstance(getattr(obj, "messages", None), list):  # a Strands agent, or a chat history
        return {"messages": _as_data(obj.messages, depth - 1)}
    if dataclasses.is_dataclass(obj):
        return {f.name: _as_data(getattr(obj, f.name), depth - 1) for f in dataclasses.fields(obj)}
    if hasattr(obj, "__dict__") and not isinstance(obj, UUID):
        return _as_data({k: v for k, v in vars(obj).items() if k[:1] != "_"}, depth - 1)
    return str(obj)
