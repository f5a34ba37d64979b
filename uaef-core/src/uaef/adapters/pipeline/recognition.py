"""Finds the adapter for each record, and has it build the conversation."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

from uaef.adapters import limits
from uaef.adapters.context import ReadContext
from uaef.adapters.pipeline.advice import unknown_record
from uaef.adapters.pipeline.mapping import FieldMap
from uaef.adapters.pipeline.marks import MarkIndex, Offer
from uaef.adapters.plain.adapters import MessageList, Plain, is_utterance
from uaef.adapters.plain.trace import checked
from uaef.adapters.problem import UnknownFormat, cause_of
from uaef.adapters.protocol import Adapter, GroupingAdapter, LazyAdapter
from uaef.adapters.values.columns import listed
from uaef.adapters.values.text import Fields
from uaef.errors import UsageError, describe
from uaef.guard import guarded, setting_up
from uaef.models import AgentTrace
from uaef.plugins import PluginManager, default_manager

FILE_KINDS = ("json", "csv", "excel", "parquet", "text")
"""What `--format` takes besides the names of adapters."""
_KIND_ALIASES = {"jsonl": "json", "tsv": "csv", "xlsx": "excel", "txt": "text"}
_DEEPEST_ENVELOPE = 4
_COLLECTIONS = (tuple, list, set, frozenset)

Format = str | Adapter | None
Piece = tuple[Adapter, Any]


class _BareList(Plain):
    name = MessageList.name


class Recogniser:
    def __init__(
        self, format: Format, fields: FieldMap, context: ReadContext, plugins: PluginManager | None
    ) -> None:
        self.fields = fields
        self.context = context
        self.file_kind: str | None = None
        plugins = plugins or default_manager()
        self._disabled = [plugin for plugin in plugins.plugins if not plugin.info.enabled]
        self._messages, self._bare_list = MessageList(), _BareList(context)
        self._of_table: tuple[set[str], Adapter] | None = None
        installed: list[Offer] = [*_of_plugins(plugins, context), Plain(context), self._messages]
        installed.sort(key=lambda adapter: -adapter.priority)
        self._forced = self._named(format, installed) if isinstance(format, str) else format
        self._index = MarkIndex(installed)
        self._adapters: list[Offer] = [self._forced] if self._forced else []
        if isinstance(self._forced, Plain):  # its messages can also stand on their own
            self._adapters.append(self._messages)
        of_text = [*self._adapters, *(each for each in installed if isinstance(each, Adapter))]
        context.text_adapter = lambda text: self._first(of_text, "recognises_text", text, context)
        # Another format may take a disabled plugin's file for its own, and read it wrongly.
        if names := listed(plugin.info.name for plugin in self._disabled if plugin.is_builtin):
            context.note(f"No format of a disabled plugin ({names}) is recognised.")

    def explain(self, error: Exception) -> str:
        """The cause of a problem, and the disabled plugins if no adapter knew the format."""
        cause, names = cause_of(error), listed(plugin.info.name for plugin in self._disabled)
        if names and isinstance(error, UnknownFormat):
            cause += f". A disabled plugin ({names}) may read it: run `uaef plugins enable NAME`"
        return cause

    def adapter_for(self, record: Fields) -> Adapter | None:
        offers = self._adapters or self._index.candidates(record)
        adapter = self._first(offers, "recognises", record)
        # With no adapter for utterances, their conversations would be merged into one.
        merges = adapter is self._messages and not self._forced and is_utterance(record)
        return None if merges else adapter

    def is_record(self, item: Any) -> bool:
        """Whether a list's item is more than a message: a record, or an envelope around one."""
        if not isinstance(item, dict):
            return False
        if adapter := self.adapter_for(self.fields.apply(item)):
            return adapter is not self._messages
        return any(self.wrapped(item, lists=False))

    def build(self, adapter: Adapter, piece: Any) -> AgentTrace | None:
        try:
            with guarded:
                trace = adapter.read(piece, self.context)
        except RecursionError:
            raise ValueError(limits.TOO_DEEP) from None
        if trace is not None and not isinstance(trace, AgentTrace):
            raise ValueError(f"the {adapter.name} reader returned no AgentTrace")
        return None if trace is None else checked(trace)

    def row_pieces(self, row: Fields) -> Iterable[Piece | Exception]:
        """As `pieces`, but rows that are grouped are recognised once, rather than each in turn."""
        if self._of_table and row.keys() == self._of_table[0]:
            return [(self._of_table[1], self.fields.apply(row))]
        found = list(self.pieces(row))
        match found:
            case [(GroupingAdapter(tabular=True) as adapter, piece)]:
                if piece == self.fields.apply(row):  # it was not split
                    self._of_table = (set(row), adapter)
        return found

    def pieces(self, record: Any) -> Iterator[Piece | Exception]:
        """The pieces in a record with their adapters, and an error for each that is unusable."""
        try:
            if isinstance(record, list) and record:
                yield from self._listed(record)
            elif not isinstance(record, dict):
                yield UnknownFormat(unknown_record(record))
            elif adapter := self.adapter_for(mapped := self.fields.apply(record)):
                yield from _split(adapter, mapped)
            elif wrapped := list(self.wrapped(record)):
                for item in wrapped:
                    yield from self.pieces(item)
            elif self._forced:
                yield from _split(self._forced, mapped)
            else:
                yield UnknownFormat(unknown_record(mapped))
        except RecursionError:
            yield ValueError(limits.TOO_DEEP)
        except Exception as error:
            yield error

    def _listed(self, items: list[Any]) -> Iterator[Piece | Exception]:
        """A list within a file is one conversation's messages, or else more records."""
        opening = items[0]
        if isinstance(opening, dict):
            is_messages = self.adapter_for(self.fields.apply(opening)) is self._messages
        else:
            is_messages = isinstance(opening, list) and bool(opening) and type(opening[0]) is str
        if is_messages:
            messages = [self.fields.apply(m) if isinstance(m, dict) else m for m in items]
            yield self._bare_list, {"messages": messages}
        elif isinstance(opening, dict | list):
            for item in items:
                yield from self.pieces(item)
        else:
            yield UnknownFormat(unknown_record(items))

    def wrapped(
        self, record: Fields, depth: int = _DEEPEST_ENVELOPE, lists: bool = True
    ) -> Iterator[Any]:
        """The records within a page such as `{"data": [...]}`, or within a webhook's envelope."""
        for value in record.values():
            if isinstance(value, list) and value and lists and self.is_record(value[0]):
                yield from value
            elif isinstance(value, dict) and self._is_marked(value):
                yield value
            elif isinstance(value, dict) and depth:
                yield from self.wrapped(value, depth - 1, lists)

    def _is_marked(self, record: Fields) -> bool:
        offers = self._index.marked(record)
        if self._forced:
            offers = [offer for offer in offers if offer.name == self._forced.name]
        return self._first(offers, "recognises", record) is not None

    def _first(self, offers: list[Offer], method: str, *arguments: Any) -> Adapter | None:
        untried = iter(offers)
        while True:
            try:
                with guarded:  # once for all, as every record passes here
                    for offer in untried:
                        adapter = _loaded(offer)
                        if getattr(adapter, method)(*arguments):
                            return adapter
                    return None
            except Exception as error:  # one adapter's fault must not stop the others
                self.context.note(f"The {offer.name} reader failed with {describe(error)}.")

    def _named(self, format: str, adapters: list[Offer]) -> Adapter | None:
        name = _KIND_ALIASES.get(format.lower(), format.lower())
        if name in FILE_KINDS:
            self.file_kind = name
            return None
        for adapter in adapters:
            if name in (adapter.name.lower(), *adapter.aliases):
                with setting_up(adapter.name):
                    return _loaded(adapter)
        names = ", ".join(sorted({*FILE_KINDS, *(adapter.name for adapter in adapters)}))
        unknown = UnknownFormat(f"Unknown format {name!r}. Available: {names}")
        raise UsageError(f"{self.explain(unknown)}.")


def _of_plugins(plugins: PluginManager, context: ReadContext) -> Iterator[Offer]:
    for adapter in plugins.collect("uaef_adapters"):
        match adapter:
            case LazyAdapter(name=str(), priority=int()) | Adapter(name=str(), priority=int()):
                marks = adapter.marks
                if isinstance(marks, _COLLECTIONS) and all(map(isinstance, marks, repeat(str))):
                    yield adapter
                else:
                    context.note(f"The marks of the {adapter.name} reader are no tuple of keys.")
            case _:
                context.note(f"A plugin gave {adapter!r}, not an Adapter with a name and priority.")


def _loaded(offer: Offer) -> Adapter:
    return offer.adapter if isinstance(offer, LazyAdapter) else offer


def _split(adapter: Adapter, record: Fields) -> Iterator[Piece]:
    with guarded:
        pieces = ((adapter, piece) for piece in adapter.split(record))
    while True:
        with guarded:
            found = next(pieces, None)
        if found is None:
            return
        yield found
