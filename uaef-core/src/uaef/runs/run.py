"""Reads a stored run."""

import json
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from uaef.errors import UsageError
from uaef.models import AgentTrace, MetricScore, Status
from uaef.runs import database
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
        return int(self._connection.execute("SELECT count(*) FROM conversations").fetchone()[0])

    def __bool__(self) -> bool:
        return True

    @cached_property
    def info(self) -> RunInfo:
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
        rows = self._connection.execute("SELECT * FROM conversations ORDER BY position")
        for position, id_, generated, case_id, opening, started, passed, metadata, labels in rows:
            yield ConversationRecord(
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

    def trace(self, position: int) -> AgentTrace:
        query = "SELECT json FROM transcripts WHERE position = ?"
        return AgentTrace.model_validate_json(
            self._connection.execute(query, [position]).fetchone()[0]
        )

    def scores(self, position: int, *, rates: bool = False) -> dict[str, MetricScore]:
        """One conversation's scores, in the run's order; with `rates`, the derived ones too."""
        query = f"SELECT {_SCORE_COLUMNS} FROM scores WHERE metric = ? AND position = ?"
        return {
            metric.name: _score(*row)
            for metric in self.info.metrics
            if rates or metric.kind != "rate"
            for row in self._connection.execute(query, [metric.name, position])
        }

    def scores_of(self, metric: str) -> Iterator[tuple[int, MetricScore]]:
        """Each conversation's position and its score for one metric."""
        query = f"SELECT position, {_SCORE_COLUMNS} FROM scores WHERE metric = ? ORDER BY position"
        for position, *row in self._connection.execute(query, [self.metric(metric).name]):
            yield position, _score(*row)

    def observations(self, metric: str) -> list[Observation]:
        """Much quicker than `scores_of`, where reasons and metadata are not needed."""
        rows = self._connection.execute(
            "SELECT position, case_id, status, score, probability, scores.passed, decided_by "
            "FROM scores JOIN conversations USING (position) WHERE metric = ? ORDER BY position",
            [self.metric(metric).name],
        )
        return [
            Observation(position, case_id, _STATUSES[status], score, probability, _flag(passed), by)
            for position, case_id, status, score, probability, passed, by in rows
        ]

    def common_reasons(self, metric: str, status: Status, most: int = 3) -> list[tuple[str, int]]:
        """The commonest reasons for a status, with their counts."""
        return self._connection.execute(
            "SELECT reason, count(*) FROM scores WHERE metric = ? AND status = ? "
            "GROUP BY reason ORDER BY 2 DESC, 1 LIMIT ?",
            [self.metric(metric).name, status.value, most],
        ).fetchall()

    def problems(self) -> list[ProblemRecord]:
        rows = self._connection.execute("SELECT * FROM problems ORDER BY rowid")
        return [ProblemRecord(file, line, cause, bool(whole)) for file, line, cause, whole in rows]

    def document(self, name: str) -> Any:
        """A JSON value that is kept with the run, or None."""
        query = "SELECT json FROM documents WHERE name = ?"
        row = self._connection.execute(query, [name]).fetchone()
        return json.loads(row[0]) if row else None

    def keep(self, name: str, value: Any) -> None:
        """Store a JSON value with the run, in place of an earlier one of that name."""
        with database.sole_writer(self.path), self._connection:
            query = "INSERT OR REPLACE INTO documents VALUES (?, ?)"
            self._connection.execute(query, [name, json.dumps(value, allow_nan=False)])


def _flag(value: int | None) -> bool | None:
    return None if value is None else bool(value)


def _score(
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
        decided_by=decided_by,
        reason=reason,
        metadata=json.loads(metadata),
    )
