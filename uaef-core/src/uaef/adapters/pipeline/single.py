"""Reads data, or a file, that should hold exactly one conversation."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import Any

from uaef.adapters.context import ReadContext
from uaef.adapters.pipeline.mapping import FieldMap
from uaef.adapters.pipeline.recognition import Format, Piece, Recogniser
from uaef.adapters.pipeline.spool import Spool
from uaef.adapters.problem import Problem, UnknownFormat
from uaef.adapters.protocol import GroupingAdapter
from uaef.guard import guarded
from uaef.models import AgentTrace
from uaef.plugins import PluginManager

_SEVERAL = "it holds several conversations. Pass each to batch_evaluate, or read them with Reader"


class SingleReader:
    def __init__(self, format: Format, plugins: PluginManager | None) -> None:
        self._format, self._plugins = format, plugins

    @cached_property
    def _recogniser(self) -> Recogniser:
        """A file's reader makes its own."""
        return Recogniser(self._format, FieldMap({}), ReadContext(), self._plugins)

    def read(self, data: Any) -> AgentTrace:
        if isinstance(data, os.PathLike):
            from uaef.adapters.pipeline.reader import Reader

            return _only(list(islice(Reader(data, format=self._format, plugins=self._plugins), 2)))
        recogniser = self._recogniser
        record = {"text_transcript": data} if isinstance(data, str) else data
        try:
            pieces = _grouped(recogniser.pieces({"messages": []} if record == [] else record))
            return _only([trace for piece in pieces if (trace := recogniser.build(*piece))])
        except UnknownFormat as error:
            raise ValueError(recogniser.explain(error)) from None


def _only(found: list[AgentTrace | Problem]) -> AgentTrace:
    match found:
        case [AgentTrace() as trace]:
            return trace
        case [Problem() as problem, *_] | [_, Problem() as problem]:
            raise ValueError(str(problem))
    raise ValueError(_SEVERAL if found else "it holds no conversation")


def _grouped(pieces: Iterator[Piece | Exception]) -> Iterator[Piece]:
    waiting: list[tuple[GroupingAdapter, Any]] = []
    for found in pieces:
        if isinstance(found, Exception):
            raise found
        adapter, piece = found
        if isinstance(adapter, GroupingAdapter):
            waiting.append((adapter, piece))
        else:
            yield found
    if not waiting:
        return
    with closing(Spool()) as spool, guarded:
        for place, (adapter, piece) in enumerate(waiting):
            keys = [f"{adapter.name}/{key}" for key in adapter.keys(piece)]
            spool.add(place, keys, (adapter.name,), adapter.continues(piece))
        groups = [(waiting[g[0]][0], [waiting[place][1] for place in g]) for g in spool.drain()]
        divided = [(adapter, part) for adapter, group in groups for part in adapter.divide(group)]
    yield from divided
