"""Reads conversations from files, one at a time."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import dropwhile, islice

from uaef.adapters.context import ReadContext
from uaef.adapters.files.sources import Source, find_sources
from uaef.adapters.pipeline.advice import HOW_TO_MAP
from uaef.adapters.pipeline.expected import Expected
from uaef.adapters.pipeline.mapping import FieldMap
from uaef.adapters.pipeline.recognition import Recogniser
from uaef.adapters.pipeline.spool import UniqueIds
from uaef.adapters.pipeline.stream import Stream
from uaef.adapters.problem import Problem, cause_of
from uaef.adapters.protocol import Adapter
from uaef.adapters.values.columns import listed
from uaef.bursts import in_bursts
from uaef.errors import UsageError
from uaef.models import AgentTrace
from uaef.plugins import PluginManager

PathLike = str | os.PathLike[str]
_MOST_FILES_ADVISED, _MOST_FILES_TRIED = 5, 20


class Reader:
    """Iterating yields each conversation, or a `Problem` in its place, lazily and in a fixed order.

    `paths` are files, folders, globs, `s3://bucket/prefix` or `-` for standard input. The other
    arguments are `--format`, `--map`, `--role` and `--expected`.
    """

    def __init__(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        format: str | Adapter | None = None,
        mapping: Mapping[str, str] | None = None,
        roles: Mapping[str, str] | None = None,
        expected: PathLike | None = None,
        plugins: PluginManager | None = None,
    ) -> None:
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        self.paths = [os.fspath(path) for path in given]
        self.formats: dict[str, int] = {}
        """How many conversations were read in each format."""
        self._options = [getattr(format, "name", format), dict(mapping or {}), dict(roles or {})]
        self._context = ReadContext(roles)
        self._fields = FieldMap(mapping or {})
        recogniser = Recogniser(format, self._fields, self._context, plugins)
        self._expected_sources = find_sources(os.fspath(expected)) if expected else []
        self._expected = Expected(self._expected_sources, self._context) if expected else None
        self._sources, self._unread = self._find_sources()
        self._given = (format, dict(mapping or {}), dict(roles or {}), plugins)
        self._file_kind = recogniser.file_kind
        self._advised, self._has_guessed = 0, False
        self._stream = Stream(recogniser, len(self._sources) == 1, self._with_suggestion)
        self._passed_over = list(self._unread)
        self._standing_notes = self._context.notes

    @property
    def speakers(self) -> dict[str, str]:
        """The role that each speaker was given, where its name does not say so."""
        return self._context.speakers

    @property
    def notes(self) -> list[str]:
        """What was passed over, left out or assumed."""
        notes = list(dict.fromkeys(self._standing_notes + self._context.notes))
        if not (names := self._passed_over):
            return notes
        passed = f"Files passed over as not conversations: {len(names):,} ({listed(names, 8)})."
        return [passed, *notes]

    def fingerprint(self) -> str:
        """A hash of the input's content and of the options that affect how it is read."""
        inputs = [s for s in self._sources if s.named or not self._stream.passes_over(s)]
        contents = [(source.label, source.digest()) for source in inputs]
        expected = [source.digest() for source in self._expected_sources]
        summary = json.dumps([self._options, contents, expected], sort_keys=True)
        return hashlib.sha256(summary.encode()).hexdigest()

    def __iter__(self) -> Iterator[AgentTrace | Problem]:
        self.formats = {}
        self._advised, self._has_guessed = 0, False
        self._context.clear()
        self._passed_over = list(self._unread)
        repeated: list[str] = []
        repeats = 0
        with closing(UniqueIds()) as ids:
            for found in in_bursts(self._stream.conversations(self._sources, self._passed_over)):
                if isinstance(found, Problem):
                    yield self._with_roles(found)
                    continue
                format, trace = found
                self.formats[format] = self.formats.get(format, 0) + 1
                if self._expected:
                    self._expected.join(trace)
                if (unique := ids.claim(trace.trace_id)) != trace.trace_id:
                    repeats += 1
                    repeated = [*repeated, f"{trace.trace_id} as {unique}"][:6]
                    trace.trace_id = unique
                yield trace
        if repeats:
            self._context.note(
                f"Conversations with a repeated id: {repeats:,}. Each is kept and counted under a "
                f"new id ({listed(repeated, 5)}), which its labels must use. Remove any that are "
                "duplicates, and give repeats of one case their own ids and a shared case_id."
            )
        if self._expected:
            self._expected.report(self._context)
        for option in self._fields.unused():
            self._context.note(f"{option} had no effect: no record has that field.")

    def _with_suggestion(self, source: Source, problem: Problem) -> Problem:
        is_unknown = "--map" in problem.cause or "no known" in problem.cause
        if not is_unknown or self._advised == _MOST_FILES_ADVISED:
            return problem
        from uaef.adapters.pipeline.suggestion import suggest

        self._advised += 1
        read = partial(self._trial, [source])
        return _advised(problem, suggest(source, self._file_kind, self._given[2], read))

    def _with_roles(self, problem: Problem) -> Problem:
        """For the first unknown speaker. The guess is tried on the files from its own on."""
        if self._has_guessed or "unknown speaker" not in problem.cause:
            return problem
        from uaef.adapters.pipeline.suggestion import suggest_roles

        self._has_guessed = True
        sources = list(dropwhile(lambda source: source.name != problem.file, self._sources))
        read = partial(self._trial, sources[:_MOST_FILES_TRIED])
        return _advised(problem, suggest_roles(self._given[2], read))

    def _trial(
        self, sources: list[Source], fields: Mapping[str, str], context: ReadContext
    ) -> list[AgentTrace | Problem]:
        from uaef.adapters.pipeline.suggestion import RECORDS_TRIED

        format, mapping, _, plugins = self._given
        recogniser = Recogniser(format, FieldMap({**mapping, **fields}), context, plugins)
        stream = Stream(recogniser, one_file=len(sources) == 1, limit=RECORDS_TRIED)
        found = islice(stream.conversations(sources, []), RECORDS_TRIED)
        return [each if isinstance(each, Problem) else each[1] for each in found]

    def _find_sources(self) -> tuple[list[Source], list[str]]:
        """The files to read, each once, and the names of those that are plainly of other kinds."""
        found: dict[str, Source] = {}
        for source in (source for path in self.paths for source in find_sources(path)):
            if found.setdefault(_identity(source), source).named < source.named:
                found[_identity(source)] = source
        answers = set(map(_identity, self._expected_sources))
        sources, unread = [], []
        for identity, source in found.items():
            if source.may_hold_conversations and (source.named or identity not in answers):
                sources.append(source)
            else:
                unread.append(source.label)
        if not sources:
            others = f" Name a file to have it read: {listed(unread, 8)}." if unread else ""
            where = listed(self.paths) or "no path"
            raise UsageError(f"No file of conversations is in {where}.{others}")
        uses = Counter(source.label for source in sources)
        return [replace(s, label=s.name) if uses[s.label] > 1 else s for s in sources], unread


def _advised(problem: Problem, suggestion: str | None) -> Problem:
    if not suggestion:
        return problem
    cause = problem.cause.replace(HOW_TO_MAP, "")
    return replace(problem, cause=f"{cause}. {cause_of(ValueError(suggestion))}")


def _identity(source: Source) -> str:
    return source.name if source.version else os.path.realpath(source.name)
