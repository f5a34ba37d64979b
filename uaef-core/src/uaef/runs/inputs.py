"""What a run scores: files, or conversations in memory."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

from uaef.adapters import Adapter, Problem, Reader, read_documents
from uaef.adapters.objects import ObjectReader
from uaef.adapters.pipeline.spool import UniqueIds
from uaef.api import Truth, checked_ground_truth
from uaef.errors import UsageError
from uaef.models import AgentTrace
from uaef.plugins import PluginManager
from uaef.privacy import Masker, Redact
from uaef.runs.records import ProblemRecord, RunInfo
from uaef.wording import listed

Source = str | Path | Reader | Iterable[Any]
Item = AgentTrace | ProblemRecord
_PROBLEMS_SHOWN = 10


class Input:
    """Yields each conversation under an id of its own, or the problem that stands in its place."""

    def __init__(
        self,
        source: Source,
        redact: Redact,
        adapter: str | Adapter | None = None,
        context: str | Iterable[str] | None = None,
        ground_truths: Iterable[Truth] | None = None,
        plugins: PluginManager | None = None,
    ) -> None:
        if isinstance(source, str | Path):
            source = Reader(source, format=adapter, plugins=plugins)
        elif isinstance(source, Reader) and adapter:
            raise UsageError("Give the adapter to the Reader, as format=.")
        self._source: Iterable[Any] = source
        self._reader = source if isinstance(source, Reader) else None
        self._redact, self._adapter, self._plugins = redact, adapter, plugins
        self._passages, _ = read_documents(list(context) if isinstance(context, tuple) else context)
        self._truths = list(map(checked_ground_truth, ground_truths or ()))
        self._renamed: list[str] = []
        if ground_truths is not None:
            if self._reader:
                raise UsageError("For files, give the ground truths as Reader(..., expected=FILE).")
            if (count := len(self._listed())) != len(self._truths):
                raise UsageError(f"There are {count} traces but {len(self._truths)} ground truths.")

    @property
    def paths(self) -> list[str]:
        return self._reader.paths if self._reader else []

    def fingerprint(self) -> str | None:
        """None where the files do not say all that is scored."""
        return self._reader.fingerprint() if self._reader and not self._passages else None

    def preview(self) -> Iterator[AgentTrace]:
        """The conversations, without using them up."""
        if not self._reader:
            self._listed()
        return (item for item in self.items() if isinstance(item, AgentTrace))

    def items(self) -> Iterator[Item]:
        """Raises at once unless there is a conversation among them."""
        items, problems = self._read(), list[ProblemRecord]()
        for item in items:
            if isinstance(item, AgentTrace):
                return chain[Item](problems, [item], items)
            problems.append(item)
        shown = "".join(f"\n  {problem}" for problem in problems[:_PROBLEMS_SHOWN])
        more = len(problems) - _PROBLEMS_SHOWN
        shown += f"\n  and {more} more" if more > 0 else ""
        raise UsageError(f"No conversation could be read.{shown}")

    def describe(self, info: RunInfo) -> None:
        """Add what was learnt while reading."""
        masker = Masker(redact=self._redact)
        if self._reader:
            info.formats = dict(self._reader.formats)
            info.speakers = masker.value(dict(self._reader.speakers))
            info.notes = masker.value(self._reader.notes)
        elif self._renamed:
            names = masker.text(listed(self._renamed))
            info.notes = [f"Conversations with a repeated id are kept under a new one: {names}."]

    def _listed(self) -> list[Any]:
        self._source = list(self._source)
        return self._source

    def _read(self) -> Iterator[Item]:
        for place, item in enumerate(self._reader or self._in_memory()):
            if isinstance(item, Problem):
                mask = Masker(redact=self._redact).text
                yield ProblemRecord(mask(item.file), item.line, mask(item.cause), item.whole_file)
                continue
            truth = self._truths[place] if self._truths else None
            if truth or self._passages:  # put in the trace, so that they are stored with it
                given = {"ground_truth": truth, "context": self._passages}
                item = item.model_copy(update={name: v for name, v in given.items() if v})
            yield item

    def _in_memory(self) -> Iterator[AgentTrace]:
        self._renamed = []
        with closing(UniqueIds()) as ids:
            for trace in map(ObjectReader(self._adapter, self._plugins).read, self._source):
                if (unique := ids.claim(trace.trace_id)) != trace.trace_id:
                    self._renamed.append(unique)
                    trace = trace.model_copy(update={"trace_id": unique})
                yield trace
