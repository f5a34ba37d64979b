"""Reads one conversation from Python objects, the SDKs' own among them."""

import dataclasses
import os
from collections.abc import Mapping
from datetime import datetime
from enum import Enum
from itertools import islice
from typing import Any
from uuid import UUID

from uaef.adapters import limits
from uaef.adapters.base import Adapter, GroupingAdapter
from uaef.adapters.building import build
from uaef.adapters.context import ReadContext
from uaef.adapters.mapping import FieldMap
from uaef.adapters.problem import Problem, cause_of
from uaef.adapters.reader import Reader
from uaef.adapters.recognition import Recogniser
from uaef.adapters.spool import Spool
from uaef.adapters.values import unpacked
from uaef.errors import UsageError
from uaef.guard import guarded
from uaef.models import AgentTrace
from uaef.plugins import PluginManager

_SEVERAL = "it holds several conversations. Pass each to batch_evaluate, or read them with Reader"


def to_trace(
    obj: Any, adapter: str | Adapter | None = None, plugins: PluginManager | None = None
) -> AgentTrace:
    """One conversation: an `AgentTrace`, messages, a record, a transcript or a file's `Path`."""
    if isinstance(obj, AgentTrace):
        return obj
    context = ReadContext()
    recogniser = Recogniser(adapter, FieldMap({}), context, plugins)
    try:
        if isinstance(obj, os.PathLike):
            found = list(islice(Reader(obj, format=adapter, plugins=plugins), 2))
        else:
            with guarded:
                found = list(_conversations(_as_record(obj), recogniser, context))
        for problem in found:
            if isinstance(problem, Problem):
                raise ValueError(str(problem))
        if len(found) != 1 or not isinstance(found[0], AgentTrace):
            raise ValueError(_SEVERAL if found else "it holds no conversation")
    except Exception as error:
        raise UsageError(f"The trace cannot be read: {cause_of(error).rstrip('.')}.") from None
    return found[0]


def _as_record(obj: Any) -> Any:
    data = unpacked(_as_data(obj, limits.NESTING))
    if isinstance(data, str):
        return {"text_transcript": data}
    return {"messages": []} if data == [] else data


def _conversations(record: Any, recogniser: Recogniser, context: ReadContext) -> list[AgentTrace]:
    whole: list[tuple[Adapter, Any]] = []
    grouped: list[tuple[GroupingAdapter, Any]] = []
    for found in recogniser.pieces(record):
        if isinstance(found, Exception):
            raise found
        adapter, piece = found
        if isinstance(adapter, GroupingAdapter):
            grouped.append((adapter, piece))
        else:
            whole.append(found)
    if grouped:
        spool = Spool()
        for place, (adapter, piece) in enumerate(grouped):
            spool.add(place, [f"{adapter.name}/{key}" for key in adapter.keys(piece)], adapter.name)
        whole += [(grouped[g[0]][0], [grouped[place][1] for place in g]) for g in spool.drain()]
        spool.close()
    return [trace for adapter, piece in whole if (trace := build(adapter, piece, context))]


def _as_data(obj: Any, depth: int) -> Any:
    """A copy made of dicts and lists, found by what objects offer, so that no SDK is imported."""
    if depth < 0:
        raise ValueError(limits.TOO_DEEP)
    if isinstance(obj, Enum):
        return obj.value
    if obj is None or isinstance(obj, str | int | float | datetime):
        return obj
    if isinstance(obj, Mapping):
        return {str(key): _as_data(value, depth - 1) for key, value in obj.items()}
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
