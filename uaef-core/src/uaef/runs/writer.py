"""Writes results into a run file as they arrive."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import starmap
from pathlib import Path
from typing import Any

from uaef.models import EvaluationResult, MetricScore
from uaef.privacy import Masker
from uaef.runs import database
from uaef.runs.content import content_key, opening_hash
from uaef.runs.migrations import migrate
from uaef.runs.overrides import add_checks, override, rescore
from uaef.runs.records import Check, ProblemRecord, RunInfo
from uaef.runs.resuming import EarlierWork
from uaef.runs.rows import Row, as_object, score_row

_SECONDS_BETWEEN_COMMITS = 1.0
_MOST_WAITING, _MOST_WAITING_BYTES = 250, 4_000_000
_SCORE_AT_POSITIONS = """
    INSERT OR REPLACE INTO scores SELECT ?, value, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM json_each(?)
"""


class RunWriter:
    """Commits each result if `saves_each`, and otherwise once a second or when it is told to."""

    def __init__(
        self, path: Path, current_info: Callable[[], RunInfo], *, saves_each: bool
    ) -> None:
        self._path, self._connection = path, database.connect(path)
        self._current_info, self._batch = current_info, current_info().batch
        self._interval = 0.0 if saves_each else _SECONDS_BETWEEN_COMMITS
        self._last_commit = time.monotonic()
        self._waiting: list[tuple[Row, bytes, list[Row]]] = []
        self._waiting_bytes = 0
        self._latest: dict[str, tuple[MetricScore, Row]] = {}
        self._changed: set[int] = set()
        self._checked: set[int] = set()

    def begin(self, gates: list[str], earlier: EarlierWork | None = None) -> None:
        """Without `earlier`, no input will be read."""
        self._tune()
        migrate(self._connection)
        if earlier:
            self._take_up(earlier)
        if gates:
            self.keep("gates", gates)
        self.commit()

    def _take_up(self, earlier: EarlierWork) -> None:
        self._connection.execute("DELETE FROM problems")
        for problem in earlier.problems:
            self.add_problem(*problem)
        self._connection.executemany(
            "UPDATE conversations SET content = ? WHERE position = ?",
            ((content, position) for position, content in earlier.contents.items()),
        )
        self._changed = earlier.changed
        self._checked = {row[0] for row in self._connection.execute("SELECT position FROM checks")}

    def add(self, position: int, masker: Masker, result: EvaluationResult) -> None:
        trace, trace_json = masker.trace, masker.trace_json
        started = trace.started_at
        conversation = (
            position,
            trace.trace_id,
            trace.id_generated,
            trace.case_id,
            opening_hash(trace.messages),
            started.isoformat() if started else None,
            result.passed,
            as_object(trace.metadata),
            as_object(result.labels),
            content_key(trace_json),
            self._batch,
        )
        scores = [*self._rows(result.scores), *starmap(score_row, result.rates.items())]
        self._waiting.append((conversation, trace_json, scores))
        self._waiting_bytes += len(trace_json)
        if self._is_due():
            self.commit()
        elif len(self._waiting) >= _MOST_WAITING or self._waiting_bytes >= _MOST_WAITING_BYTES:
            self._write_waiting()

    def _rows(self, scores: Mapping[str, MetricScore]) -> Iterator[Row]:
        """A skip is often the very object that the conversation before had."""
        for name, score in scores.items():
            latest = self._latest.get(name)
            if latest is None or latest[0] is not score or score.status != "skipped":
                latest = self._latest[name] = score, score_row(name, score)
            yield latest[1]

    def rescore(self, position: int, scores: dict[str, MetricScore]) -> None:
        with self._whole():
            rescore(self._connection, position, scores)

    def add_checks(self, checks: list[Check], masker: Masker) -> None:
        with self._whole():
            add_checks(self._connection, checks, masker)

    @contextmanager
    def _whole(self) -> Iterator[None]:
        """If the block fails, its changes are undone, and those before it stay."""
        if not self._connection.in_transaction:
            self._connection.execute("BEGIN IMMEDIATE")
        self._connection.execute("SAVEPOINT whole")
        try:
            yield
        except BaseException:
            if self._connection.in_transaction:  # a full disk ends it
                self._connection.execute("ROLLBACK TO whole")
            raise
        self._connection.execute("RELEASE whole")
        if self._is_due():
            self.commit()

    def _is_due(self) -> bool:
        return time.monotonic() - self._last_commit >= self._interval

    def add_problem(self, problem: ProblemRecord, beside: list[int]) -> None:
        self._connection.execute("INSERT INTO problems VALUES (?,?,?,?,?)", [*problem, str(beside)])

    def add_findings(
        self, labels: Mapping[int, Mapping[str, str]], tables: Mapping[str, str]
    ) -> None:
        add_findings(self._connection, labels, tables)

    def keep(self, name: str, value: Any) -> None:
        database.keep(self._connection, name, value)

    def commit(self) -> None:
        self._write_waiting()
        self.keep("info", self._current_info())
        self._connection.commit()
        self._last_commit = time.monotonic()

    def publish(self, path: Path) -> None:
        """Move the draft that is being written to `path`, and go on writing there."""
        self.commit()
        self.close()
        database.publish(self._path, path)
        self._path, self._connection = path, database.connect(path)
        self._tune()

    def close(self) -> None:
        """Leave one self-contained file. What was not committed is dropped."""
        with suppress(sqlite3.DatabaseError):  # a full disk; the journal then stays
            self._connection.rollback()
            self._connection.execute("PRAGMA journal_mode = DELETE")
        self._connection.close()

    def _tune(self) -> None:
        """No write-ahead log: that needs shared memory, which a network drive does not give."""
        self._connection.execute("PRAGMA journal_mode = TRUNCATE")
        self._connection.execute("PRAGMA synchronous = NORMAL")

    def _write_waiting(self) -> None:
        """They wait until all their rows are written, so that after an interrupt it starts anew."""
        write = self._connection.executemany
        conversations = {row[0]: row for row, _, _ in self._waiting}
        alike = defaultdict[Row, list[int]](list)  # most scores are the same as many others
        for conversation, _, scores in self._waiting:
            for score in scores:
                alike[score].append(conversation[0])
        changed = [(position,) for position in conversations if position in self._changed]
        write("UPDATE checks SET outdated = 1 WHERE position = ?", changed)
        write(
            "INSERT OR REPLACE INTO conversations VALUES (?,?,?,?,?,?,?,?,?,?,?)",
            conversations.values(),
        )
        write(
            "INSERT OR REPLACE INTO transcripts VALUES (?, CAST(? AS TEXT))",
            [(row[0], transcript) for row, transcript, _ in self._waiting],
        )
        write(_SCORE_AT_POSITIONS, [(*score, str(at)) for score, at in alike.items()])
        for position in self._checked.intersection(conversations):
            self._connection.execute("DELETE FROM overridden WHERE position = ?", [position])
            override(self._connection, [position])
        self._waiting, self._waiting_bytes = [], 0


def add_findings(
    connection: sqlite3.Connection,
    labels: Mapping[int, Mapping[str, str]],
    tables: Mapping[str, str],
) -> None:
    """Labels by position, and tables as JSON."""
    connection.executemany(
        "UPDATE conversations SET labels = json_patch(labels, ?) WHERE position = ?",
        ((as_object(each), position) for position, each in labels.items()),
    )
    connection.executemany("INSERT OR REPLACE INTO tables VALUES (?, ?)", tables.items())
