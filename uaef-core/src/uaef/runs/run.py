"""Reads a stored run."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from pydantic_core import from_json

from uaef.errors import UsageError
from uaef.models import AgentTrace, MetricScore, Status
from uaef.models.score import plausible_range
from uaef.runs import database
from uaef.runs.basis import basis_of, inherited, states_no_basis
from uaef.runs.content import content_hash
from uaef.runs.records import ConversationRecord, MetricInfo, Observation, ProblemRecord, RunInfo

_STATUSES = {status.value: status for status in Status}
_SCORE_COLUMNS = "metric, status, score, passed, decided_by, reason, metadata"


class Run:
    """An open run file. All that it holds is masked. Close it, or use it in a `with` block."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._connection = database.connect(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def __len__(self) -> int:
        return int(self._value("SELECT count(*) FROM conversations"))

    def __bool__(self) -> bool:
        return True

    @cached_property
    def info(self) -> RunInfo:
        with self._reading():
            return RunInfo.model_validate(self.document("info"))

    def metric(self, name: str) -> MetricInfo:
        """One of the run's metrics or rates, by its name with or without the prefix."""
        metrics = self.info.metrics
        found = [metric for metric in metrics if metric.name == name] or [
            metric
            for metric in metrics
            if f"{metric.kind}_{name}" == metric.name or f"{metric.kind}_{metric.name}" == name
        ]
        if len(found) != 1:
            names = ", ".join(metric.name for metric in metrics)
            raise UsageError(f"{self.path} has no one metric named {name!r}. It has: {names}.")
        return found[0]

    def conversations(self) -> Iterator[ConversationRecord]:
        """In the order of the input."""
        with self._reading():
            for row in self._connection.execute("SELECT * FROM conversations ORDER BY position"):
                yield _conversation(*row)

    def trace(self, position: int) -> AgentTrace:
        stored = self._value("SELECT json FROM transcripts WHERE position = ?", position)
        if stored is None:
            raise UsageError(f"{self.path} has no conversation at position {position}.")
        with self._reading():
            return AgentTrace.model_validate_json(stored)

    def scores(self, position: int, *, rates: bool = False) -> dict[str, MetricScore]:
        """One conversation's scores, in the run's order; with `rates`, the derived ones too."""
        query = f"SELECT {_SCORE_COLUMNS} FROM scores WHERE metric = ? AND position = ?"
        metrics = [metric for metric in self.info.metrics if rates or metric.kind != "rate"]
        with self._reading():
            return {
                metric.name: _score(metric.threshold, *row)
                for metric in metrics
                for row in self._connection.execute(query, [metric.name, position])
            }

    def scores_of(self, metric: str) -> Iterator[tuple[int, MetricScore]]:
        """Each conversation's position and its score for one metric."""
        query = f"SELECT position, {_SCORE_COLUMNS} FROM scores WHERE metric = ? ORDER BY position"
        info = self.metric(metric)
        with self._reading():
            for position, *row in self._connection.execute(query, [info.name]):
                yield position, _score(info.threshold, *row)

    def observations(self, metric: str) -> list[Observation]:
        """Much quicker than `scores_of`, where reasons and metadata are not needed."""
        info = self.metric(metric)
        with self._reading():
            found = list(self._observations(info))
        if info.kind != "rate" or info.judge is None or not any(map(states_no_basis, found)):
            return found
        sources = [{s.position: s for s in self.observations(name)} for name in info.derived_from]
        return [inherited(each, sources) if states_no_basis(each) else each for each in found]

    def _observations(self, metric: MetricInfo) -> Iterator[Observation]:
        query = (
            "SELECT position, case_id, status, score, probability, scores.passed, decided_by, "
            "CASE WHEN decided_by = 'local' OR status = 'undecided' THEN scores.metadata END "
            "FROM scores JOIN conversations USING (position) WHERE metric = ? ORDER BY position"
        )
        basis_by = cache(lambda by: basis_of(by, metric, self.info))
        rows = self._connection.execute(query, [metric.name])
        for position, case, status, score, chance, passed, by, metadata in rows:
            basis, plausible = basis_by(by), None
            if metadata:
                plausible = plausible_range(from_json(metadata), chance if score is None else score)
                if plausible or score is None:
                    basis = "local"
            status, passed = _STATUSES[status], _flag(passed)
            yield Observation(position, case, status, score, chance, passed, by, basis, plausible)

    def applies(self, metric: str) -> bool:
        """Whether the metric applied to any conversation."""
        query = "SELECT 1 FROM scores WHERE metric = ? AND status != 'skipped' LIMIT 1"
        return self._value(query, self.metric(metric).name) is not None

    def content(self, position: int) -> int:
        """Equal for conversations in which the same was said and done."""
        stored = self._value("SELECT json FROM transcripts WHERE position = ?", position)
        with self._reading():
            return content_hash(stored or "")

    def common_reasons(self, metric: str, status: Status, most: int = 3) -> list[tuple[str, int]]:
        """The commonest reasons for a status, with their counts."""
        with self._reading():
            return self._connection.execute(
                "SELECT reason, count(*) FROM scores WHERE metric = ? AND status = ? "
                "GROUP BY reason ORDER BY 2 DESC, 1 LIMIT ?",
                [self.metric(metric).name, status.value, most],
            ).fetchall()

    def problems(self) -> list[ProblemRecord]:
        with self._reading():
            rows = self._connection.execute("SELECT * FROM problems ORDER BY rowid").fetchall()
        return [ProblemRecord(file, line, cause, bool(whole)) for file, line, cause, whole in rows]

    def document(self, name: str) -> Any:
        """A JSON value that is kept with the run, or None."""
        stored = self._value("SELECT json FROM documents WHERE name = ?", name)
        with self._reading():
            return None if stored is None else json.loads(stored)

    def keep(self, name: str, value: Any) -> None:
        """Store a JSON value with the run, in place of an earlier one of that name."""
        query = "INSERT OR REPLACE INTO documents VALUES (?, ?)"
        try:
            with database.sole_writer(self.path), self._connection:
                self._connection.execute(query, [name, json.dumps(value, allow_nan=False)])
        except sqlite3.DatabaseError as error:
            raise UsageError(database.unwritable(self.path, error)) from None

    def _value(self, query: str, *values: object) -> Any:
        with self._reading():
            row = self._connection.execute(query, values).fetchone()
        return row[0] if row else None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (UsageError, sqlite3.ProgrammingError):  # the caller's fault, not the file's
            raise
        except sqlite3.DatabaseError as error:
            raise UsageError(database.unreadable(self.path, error)) from None
        except (ValueError, KeyError):
            raise UsageError(database.damaged(self.path)) from None


def _conversation(
    position: int,
    id_: str,
    generated: int,
    case_id: str | None,
    opening: str,
    started: str | None,
    passed: int,
    metadata: str,
    labels: str,
) -> ConversationRecord:
    return ConversationRecord(
        position,
        id_,
        bool(generated),
        case_id,
        opening,
        datetime.fromisoformat(started) if started else None,
        bool(passed),
        json.loads(metadata),
        json.loads(labels),
    )


def _flag(value: int | None) -> bool | None:
    return None if value is None else bool(value)


def _score(
    threshold: float | None,
    metric: str,
    status: str,
    score: float | None,
    passed: int | None,
    decided_by: str | None,
    reason: str,
    metadata: str,
) -> MetricScore:
    return MetricScore(
        metric_name=metric,
        status=_STATUSES[status],
        score=score,
        passed=_flag(passed),
        threshold=None if score is None else threshold,
        decided_by=decided_by,
        reason=reason,
        metadata=json.loads(metadata),
    )
