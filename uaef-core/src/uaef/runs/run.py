"""Reads a stored run."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic_core import from_json

from uaef import privacy
from uaef.errors import UsageError
from uaef.models import AgentTrace, MetricScore, Status
from uaef.models.names import match_name
from uaef.runs import draws
from uaef.runs.basis import inherited, states_no_basis
from uaef.runs.column import Column, Group, grouped
from uaef.runs.content import dialogue_hash
from uaef.runs.database import RunFile, RunFilePart
from uaef.runs.records import (
    AUDIT,
    LABEL,
    Check,
    ConversationRecord,
    MetricInfo,
    Observation,
    PlacedProblem,
    Pool,
    ProblemRecord,
    RunInfo,
    Source,
)
from uaef.runs.rows import SCORE_COLUMNS, Row, score_of
from uaef.runs.selection import Selection, Time, Where

Made = TypeVar("Made")

_PAGE = 1000  # rows
_MOST_REMEMBERED = 80_000  # distinct scores, of all metrics together
_CONVERSATIONS = (
    "SELECT position, id, id_generated, case_id, opening, started_at, passed, json(metadata), "
    "labels, content, batch FROM conversations"
)
_WITHOUT_OPENINGS = _CONVERSATIONS.replace("opening", "''")
_OWN = (
    "(SELECT * FROM overridden UNION ALL SELECT * FROM scores AS s WHERE NOT EXISTS "
    "(SELECT 1 FROM overridden AS o WHERE o.metric = s.metric AND o.position = s.position)) "
    "AS scores"
)


class Run:
    """An open run file. All that it holds is masked. Close it, or use it in a `with` block."""

    selection: str | None = None
    """What was selected, in words, if this is only a part of the run."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._file = RunFile(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return int(self._file.value("SELECT count(*) FROM conversations"))

    def __bool__(self) -> bool:
        return True

    @cached_property
    def info(self) -> RunInfo:
        with self._file.reading:
            return RunInfo.model_validate(self.document("info"))

    @property
    def is_complete(self) -> bool:
        """Whether it is known how many conversations the input held."""
        return self.info.all_read and not any(problem.whole_file for problem in self.problems())

    @property
    def whole(self) -> "Run":
        """The run that this is a selection of, or else itself."""
        return self

    def select(
        self, where: Where = (), since: Time | None = None, until: Time | None = None
    ) -> "Run":
        """A read-only part of the run, which goes wherever a run does. They share the open file.

        `where` is `{"intent": "refund"}` or `"intent=refund"`. Any of one key's values will do, and
        every key must match. A time is a date, a datetime, or a span back from the latest
        conversation, such as `"7d"`. Selecting nothing is a `UsageError`.
        """
        if not where and since is None and until is None:
            return self
        try:
            return _Part(self, Selection(self.records(), where, since, until))
        except UsageError as error:
            raise UsageError(f"{self.path}: {error}") from None

    def metric(self, name: str) -> MetricInfo:
        """One of the run's metrics or rates, in any letter case, with or without the prefix."""
        metrics = self._metrics
        if found := match_name(name, metrics):
            return metrics[found]
        raise UsageError(f"{self.path} has no metric named {name!r}. It has: {', '.join(metrics)}.")

    def conversations(self) -> Iterator[ConversationRecord]:
        """In the order of their positions."""
        with self._file.reading:
            yield from map(_conversation, self._pages(f"{_CONVERSATIONS} WHERE"))

    def records(self) -> Sequence[ConversationRecord]:
        """All conversations, read once and held compactly: `opening` is empty, and equal labels
        may be one object. Do not change them."""

        def read() -> list[ConversationRecord]:
            rows, parse = self._pages(f"{_WITHOUT_OPENINGS} WHERE"), lru_cache(_PAGE)(from_json)
            with self._file.reading:
                return [_conversation(row, parse) for row in rows]

        return self._remembered("records", read)

    def find(self, id_: str) -> ConversationRecord | None:
        """The conversation that is stored under this id."""
        rows = self._file.rows(f"{_CONVERSATIONS} WHERE id = ? LIMIT 1", id_)
        with self._file.reading:
            return _conversation(rows[0]) if rows else None

    def at(self, positions: Iterable[int]) -> dict[int, ConversationRecord]:
        """The conversations that are stored at these positions."""
        listed = "position IN (SELECT value FROM json_each(?))"
        return {each.position: each for each in self._matching(listed, str([*positions]))}

    def namesakes(self, id_: str) -> list[ConversationRecord]:
        """That one, and those that came under its id too and were given a suffix such as `#2`."""
        found = self._matching("id = ? OR id BETWEEN ? AND ?", id_, f"{id_}#0", f"{id_}#:")
        return found if any(each.id == id_ for each in found) else []

    def with_content(self, content: str | None) -> list[ConversationRecord]:
        return self._matching("content IS ?", content)

    def scored_since(self, batch: int) -> list[int]:
        """The positions that a later batch has scored."""
        query = "SELECT position FROM conversations WHERE batch > ? ORDER BY position"
        return [position for (position,) in self._file.rows(query, batch)]

    def positions(self) -> Sequence[int]:
        """Of all conversations, in order."""

        def read() -> Sequence[int]:
            listed = self._file.value("SELECT json_group_array(position) FROM conversations")
            return array("I", sorted(from_json(listed)))

        return self._remembered("positions", read)

    def next_position(self) -> int:
        return int(self._file.value("SELECT coalesce(max(position) + 1, 0) FROM conversations"))

    def trace(self, position: int) -> AgentTrace:
        with self._file.reading:
            return AgentTrace.model_validate_json(self._transcript(position))

    def dialogue(self, position: int) -> int:
        """Equal for conversations in which the same was said and done."""
        with self._file.reading:
            return dialogue_hash(self._transcript(position))

    def scores(
        self, position: int, *, rates: bool = False, own: bool = False, pooled: bool = False
    ) -> dict[str, MetricScore]:
        """One conversation's scores, in the run's order; with `rates`, the derived ones too.

        A label or an audit verdict stands in for the judge's score. With `own`, here and in the
        methods below, it does not. With `pooled`, equal scores may be one object: do not change it.
        """
        names = [metric.name for metric in self.info.metrics if rates or metric.kind != "rate"]
        idle = self._idle() if pooled and not own else {}
        asked = [name for name in names if name not in idle] or names
        marks = ", ".join("?" * len(asked))
        query = (
            f"SELECT {SCORE_COLUMNS} FROM {_table(own)} WHERE position = ? AND metric IN ({marks})"
        )
        score = self._pooled_score if pooled else self._score
        found = {r[-1]: score(r[1:]) for r in self._file.rows(query, position, *asked)}
        found = found and idle | found
        return {name: found[name] for name in names if name in found}

    def scores_of(self, metric: str, *, own: bool = False) -> Iterator[tuple[int, MetricScore]]:
        """Each conversation's position and its score for one metric."""
        query = f"SELECT {SCORE_COLUMNS} FROM {_table(own)} WHERE metric = ? AND"
        return ((r[0], self._score(r[1:])) for r in self._pages(query, self.metric(metric).name))

    def scores_as(
        self, metric: str, convert: Callable[[MetricScore], Made]
    ) -> Iterator[tuple[int, Made]]:
        """Like `scores_of`, with each score converted. Equal scores may share one conversion."""
        name, positions = self.metric(metric).name, self.positions()
        if skip := self._idle().get(name):
            return zip(positions, repeat(convert(skip)))
        converted = lru_cache(_PAGE)(lambda row: convert(self._score(row)))
        query = f"SELECT {SCORE_COLUMNS} FROM scores WHERE metric = ? AND"
        return ((r[0], converted(r[1:])) for r in self._pages(query, name))

    def observations(
        self, metric: str, *, pooled: bool = False, own: bool = False
    ) -> list[Observation]:
        """Much quicker than `scores_of`, where reasons and metadata are not needed.

        With `pooled`, one may stand for all that are `alike`. It then has no position: -1.
        """
        info = self.metric(metric)
        if pooled and (column := self._poolable(info, own)):
            is_marked = not own and self.whole._is_checked(info)
            return [each for each, _ in self.pools(metric)] if is_marked else list(column.pooled)
        seen = self._observed(info, own)
        for progress in () if own else self._progresses(info):
            seen = progress.marking(seen)
        return seen

    def pools(self, metric: str, *, own: bool = False, ranges: bool = True) -> Iterator[Pool]:
        """The observations, which may be pooled, each with the positions that it stands for.

        Without `ranges`, far more are alike, and `plausible` may be as wide as 0 to 1.
        """
        info = self.metric(metric)
        if not (column := self._poolable(info, own, ranges)):
            return ((each, [each.position]) for each in self.observations(metric, own=own))
        pools = column.pools()
        for progress in () if own else self._progresses(info):
            pools = progress.parting(pools)
        return pools

    def observations_at(self, metric: str, *, own: bool = False) -> dict[int, Observation]:
        """By position, in no order. Those that are alike may be one object, without a position."""
        found: dict[int, Observation] = {}
        for each, positions in self.pools(metric, own=own):
            single = each.times(1) if each.alike > 1 else each
            for position in positions:
                found[position] = single
        return found

    def observations_by(
        self, metric: str, groups: Mapping[int, Group], *, own: bool = False
    ) -> dict[Group, list[Observation]]:
        """Each group's observations, which may be pooled. `groups` gives a position's group."""
        return grouped(list(self.pools(metric, own=own)), groups)

    def progress(self, metric: str, source: Source = LABEL) -> draws.Progress | None:
        """How far the whole run's best random sample is labelled, or audited, for a metric."""
        whole, info = self.whole, self.metric(metric)
        candidates = [draw for draw in draws.kept(whole.document) if draw.source == source]
        if not candidates:
            return None
        own = whole.pools(metric, own=True, ranges=False)
        return draws.best_progress(candidates, own, whole.checks(), {info.name, *info.derived_from})

    def applies(self, metric: str) -> bool:
        """Whether the metric applied to any conversation."""
        query = "SELECT 1 FROM scores WHERE metric = ? AND status != 'skipped' LIMIT 1"
        return bool(self._file.rows(query, self.metric(metric).name))

    def positions_with(self, status: Status, *, own: bool = False) -> set[int]:
        """The conversations to which any metric or rate gave this status."""
        query = f"SELECT DISTINCT position FROM {_table(own)} WHERE status = ?"
        return {position for (position,) in self._file.rows(query, status)}

    def common_reasons(self, metric: str, status: Status, most: int = 3) -> list[tuple[str, int]]:
        """The commonest reasons for a status, with their counts."""
        query = (
            "SELECT reason, count(*) FROM scores WHERE metric = ? AND status = ? "
            "GROUP BY reason ORDER BY 2 DESC, 1 LIMIT ?"
        )
        return self._file.rows(query, self.metric(metric).name, status, most)

    def numbers(self, metric: str, name: str) -> list[float]:
        """The numbers that a metric's scores have under this name in their metadata."""
        query = (
            "SELECT json_extract(metadata, ?2) FROM scores WHERE metric = ?1 AND status = 'scored' "
            "AND instr(metadata, ?3) AND json_type(metadata, ?2) IN ('integer', 'real')"
        )
        rows = self._file.rows(query, self.metric(metric).name, f'$."{name}"', name)
        return [number for (number,) in rows]

    def problems(self) -> list[ProblemRecord]:
        rows = self._file.rows("SELECT file, line, cause, whole_file FROM problems ORDER BY rowid")
        return [ProblemRecord(file, line, cause, bool(whole)) for file, line, cause, whole in rows]

    def placed_problems(self) -> list[PlacedProblem]:
        rows = self._file.rows("SELECT file, line, cause, whole_file, beside FROM problems")
        with self._file.reading:
            return [(ProblemRecord._make([*r[:3], bool(r[3])]), from_json(r[4])) for r in rows]

    def checks(self) -> list[Check]:
        """Labels and audit verdicts, without those of a conversation that has changed since."""
        rows = self._file.rows(f"SELECT {', '.join(Check._fields)} FROM checks WHERE NOT outdated")
        with self._file.reading:
            return [Check._make([*row, details and from_json(details)]) for *row, details in rows]

    def add_checks(self, checks: Iterable[Check]) -> None:
        """Each replaces only its source's earlier one for that conversation and metric."""
        from uaef.runs.overrides import add_checks  # the engine is slow to import

        given, masker = list(checks), privacy.Masker(redact=self.info.settings["redact"])
        with self._file.writing() as connection:
            add_checks(connection, given, masker)

    def table(self, name: str) -> list[dict[str, Any]]:
        """The rows that a run analysis stored under this name, if any."""
        with self._file.reading:
            stored = self._file.value("SELECT json FROM tables WHERE name = ?", name)
            return list(from_json(stored or "[]"))

    def forget(self) -> None:
        """Free the memory of what was read. It is read again when it is needed."""
        self._file.memory().clear()

    def document(self, name: str) -> Any:
        """A JSON value that is kept with the run, or None."""
        with self._file.reading:
            stored = self._file.value("SELECT json FROM documents WHERE name = ?", name)
            return None if stored is None else from_json(stored)

    def keep(self, name: str, value: Any) -> None:
        """Store a JSON value with the run, in place of an earlier one of that name."""
        self._file.keep(name, value)

    @cached_property
    def _metrics(self) -> dict[str, MetricInfo]:
        return {metric.name: metric for metric in self.info.metrics}

    def _score(self, row: Row) -> MetricScore:
        """From `SCORE_COLUMNS` without the position."""
        with self._file.reading:
            return score_of(self._metrics[row[-1]], (None, *row))

    @cached_property
    def _pooled_score(self) -> Callable[[Row], MetricScore]:
        return lru_cache(_PAGE)(self._score)

    def _idle(self) -> dict[str, MetricScore]:
        """The metrics that skipped every conversation alike, as most of the default set may."""

        def read() -> dict[str, MetricScore]:
            skips = ((metric.name, self._only_skip(metric.name)) for metric in self.info.metrics)
            return {name: self._score(row) for name, row in skips if row}

        return self._remembered("idle", read)

    def _only_skip(self, metric: str) -> Row | None:
        first = self._file.rows(
            f"SELECT {SCORE_COLUMNS} FROM scores WHERE metric = ? LIMIT 1", metric
        )
        if not first or first[0][1] != Status.SKIPPED:
            return None
        query = (
            "SELECT count(*) = (SELECT count(*) FROM conversations) FROM scores WHERE metric = ? "
            "AND status = 'skipped' AND (decided_by, reason, metadata) IS (?, ?, ?)"
        )
        return first[0][1:] if self._file.value(query, metric, *first[0][4:7]) else None

    def _remembered(self, name: str, read: Callable[[], Made]) -> Made:
        known = self._file.memory()
        if name not in known:
            known[name] = read()
        return known[name]  # type: ignore[no-any-return]

    def _progresses(self, info: MetricInfo) -> list[draws.Progress]:
        """Of each kind of sample that can correct the rate, the better first."""
        sources: tuple[Source, ...] = (LABEL, AUDIT) if self.whole._is_checked(info) else ()
        return [each for source in sources if (each := self.progress(info.name, source))]

    def _is_checked(self, info: MetricInfo) -> bool:
        checked = self._file.rows("SELECT DISTINCT metric FROM checks")
        return any(name in (info.name, *info.derived_from) for (name,) in checked)

    def _cases(self) -> tuple[dict[int, str], bool]:
        """By position, and whether any repeats."""

        def read() -> tuple[dict[int, str], bool]:
            query = "SELECT position, case_id FROM conversations WHERE case_id IS NOT NULL"
            cases = dict(self._file.rows(query))
            return cases, len(set(cases.values())) < len(cases)

        return self._remembered("cases", read)

    def _column(self, info: MetricInfo, own: bool, ranges: bool = True) -> Column:
        query = "SELECT 1 FROM overridden WHERE metric = ? LIMIT 1"
        known, table = self._file.memory(), _table(own and bool(self._file.rows(query, info.name)))
        column: Column | None = known.get((info.name, table, True))
        column = column or known.get((info.name, table, ranges))
        if column is None:
            with self._file.reading:
                column = Column(self._file, table, info, self.info, ranges)
            columns = (each for each in (column, *known.values()) if isinstance(each, Column))
            if sum(len(each.pooled) for each in columns) <= _MOST_REMEMBERED:
                known[info.name, table, ranges] = column
        return column

    def _poolable(self, info: MetricInfo, own: bool, ranges: bool = True) -> Column | None:
        """None where a conversation's case or its other scores matter."""
        if self._cases()[1]:
            return None
        column = self._column(info, own, ranges)
        return None if _inherits(info, column) else column

    def _observed(self, info: MetricInfo, own: bool = False) -> list[Observation]:
        column = self._column(info, own)
        found = column.each(self._cases()[0])
        if not _inherits(info, column):
            return found
        under = (self._observed(self.metric(name), own) for name in info.derived_from)
        sources = [{each.position: each for each in source} for source in under]
        return [inherited(each, sources) if states_no_basis(each) else each for each in found]

    def _matching(self, condition: str, *values: object) -> list[ConversationRecord]:
        rows = sorted(self._file.rows(f"{_CONVERSATIONS} WHERE {condition}", *values))
        with self._file.reading:
            return [*map(_conversation, rows)]

    def _transcript(self, position: int) -> str:
        stored = self._file.value("SELECT json FROM transcripts WHERE position = ?", position)
        if stored is None:
            raise UsageError(f"{self.path} has no conversation at position {position}.")
        return str(stored)

    def _pages(self, query: str, *values: object) -> Iterator[Any]:
        """Rows that begin with a position, read a page at a time."""
        query, last = f"{query} position > ? ORDER BY position LIMIT {_PAGE}", -1
        while rows := self._file.rows(query, *values, last):
            yield from rows
            last = rows[-1][0]


class _Part(Run):
    def __init__(self, whole: Run, chosen: Selection) -> None:
        self.path, self.info, self._whole = whole.path, whole.info, whole
        self._positions, self._untimely = chosen.positions, chosen.untimely
        self._file = RunFilePart(whole._file, chosen.positions)
        self.selection = "; of those, ".join(filter(None, [whole.selection, chosen.description]))

    @property
    def whole(self) -> Run:
        return self._whole.whole

    def records(self) -> Sequence[ConversationRecord]:
        return [each for each in self._whole.records() if each.position in self._positions]

    def problems(self) -> list[ProblemRecord]:
        return [problem for problem, _ in self.placed_problems()]

    def placed_problems(self) -> list[PlacedProblem]:
        """Any might have been selected, unless it came in an append of another time."""
        return [
            (problem, beside)
            for problem, beside in self._whole.placed_problems()
            if not beside or not self._untimely.issuperset(beside)
        ]


def _table(own: bool) -> str:
    return _OWN if own else "scores"


def _inherits(info: MetricInfo, column: Column) -> bool:
    """Whether a rate takes its basis from the metrics that it follows from."""
    is_judged_rate = info.kind == "rate" and info.judge is not None
    return is_judged_rate and any(map(states_no_basis, column.pooled))


def _conversation(row: Any, parse_labels: Callable[[str], Any] = from_json) -> ConversationRecord:
    position, id_, generated, case, opening, started, passed, metadata, labels, content, batch = row
    return ConversationRecord(
        position,
        id_,
        bool(generated),
        case,
        opening,
        datetime.fromisoformat(started) if started else None,
        bool(passed),
        metadata,
        parse_labels(labels),
        content,
        batch,
    )
