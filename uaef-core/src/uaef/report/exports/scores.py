"""A run's scores as JSON Lines or CSV: a line per conversation and metric."""

import json
from collections.abc import Callable, Iterator
from heapq import merge
from itertools import groupby
from operator import itemgetter
from typing import Any

from uaef.inert import inert
from uaef.models import MetricScore
from uaef.report.exports.spreadsheet import csv_line
from uaef.runs import ConversationRecord, Run

_SCORE_FIELDS = ("status", "score", "percent", "passed", "reason", "decided_by", "metadata")
_COLUMNS = ("id", "metric", *_SCORE_FIELDS, "case_id")
_encode = json.JSONEncoder(ensure_ascii=False).encode


def jsonl_lines(run: Run) -> Iterator[str]:
    def members(fields: dict[str, Any]) -> str:
        return inert(_encode(fields)[1:-1])

    for record, scores in _conversations(run, lambda score: members(_fields(score))):
        id_ = inert(_encode(record.id))
        about = members({"case_id": record.case_id, "labels": record.labels})
        yield from [f'{{"id": {id_}, {score}, {about}}}' for score in scores]


def csv_lines(run: Run) -> Iterator[str]:
    def cells(score: MetricScore) -> str:
        metadata = inert(_encode(score.metadata)) if score.metadata else None
        return csv_line((_fields(score) | {"metadata": metadata}).values())

    labels = list({name: None for record in run.conversations() for name in record.labels})
    yield csv_line([*_COLUMNS, *(f"label_{n}" if n in _COLUMNS else n for n in labels)])
    for record, scores in _conversations(run, cells):
        before = csv_line([record.id, None])
        after = csv_line([None, record.case_id, *map(record.labels.get, labels)])
        yield from [f"{before}{score}{after}" for score in scores]


def _fields(score: MetricScore) -> dict[str, Any]:
    return {"metric": score.metric_name} | {name: getattr(score, name) for name in _SCORE_FIELDS}


def _conversations(
    run: Run, spell: Callable[[MetricScore], str]
) -> Iterator[tuple[ConversationRecord, list[str]]]:
    """Each with its scores as text. That is a line's middle, which many lines share."""
    held = set(run.positions())  # a run that is under way keeps growing
    records = ((each.position, each) for each in run.conversations() if each.position in held)
    scores = (run.scores_as(m.name, spell) for m in run.info.metrics if m.kind != "rate")
    merged: Iterator[tuple[int, Any]] = merge(records, *scores, key=itemgetter(0))
    for _, group in groupby(merged, itemgetter(0)):
        record, *texts = map(itemgetter(1), group)
        if isinstance(record, ConversationRecord):
            yield record, texts
