"""A conversation and its scores as data for the page, shortened if they would not fit."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from uaef.models import AgentTrace, MessageRole, MetricScore, turns_of
from uaef.report.chat import Data, chat, present, spelt
from uaef.report.html.rendering import embedded
from uaef.report.text import cut, one_line, shortened
from uaef.stats import percent

Drawn = dict[int, tuple[MetricScore, Data]]
"""Scores and their data, by the object's id. Most are pooled, and come again."""

_MOST_DETAILS = 50
_OPENING_LENGTH = 140
_INTERNAL = {"raw", "plausible", "turn"}  # a turn would be a second numbering
_LIMITS = ((20_000, 2_000), (4_000, 600), (1_500, 300), (600, 150), (300, 60), (100, 20))
"""Ever tighter limits on the length of a text, and on the number of entries in the chat."""


def size_of(data: Any) -> int:
    return len(embedded(data))


def transcript(
    trace: AgentTrace, scores: Mapping[str, MetricScore], room: int, drawn: Drawn
) -> Data:
    """`room` is in bytes. `drawn` is added to."""
    for name, score in scores.items():
        if id(score) not in drawn or "per_turn" in score.metadata:
            drawn[id(score)] = score, _score(name, score, trace)
    facts = {
        "case": trace.case_id,
        "started": trace.started_at and trace.started_at.isoformat(" ", "seconds"),
        "latency (s)": trace.latency,
        "tokens in": trace.input_tokens,
        "tokens out": trace.output_tokens,
        "cost ($)": trace.cost,
    }
    whole: Data = {
        "id": trace.trace_id,
        "opening": _opening(trace),
        "chat": [*chat(trace), *_references(trace)],
        "scores": [drawn[id(score)][1] for score in scores.values()],
        "details": _details([*facts.items(), *trace.metadata.items()]),
    }
    data = whole
    for longest, most in _LIMITS:
        if size_of(data) <= room:
            break
        data = _clipped(whole | {"chat": _ends(whole["chat"], most)}, longest, most + 1)
        data["shortened"] = True
    return data


def _opening(trace: AgentTrace) -> str:
    """The user's first words that are more than a greeting."""
    said = (m.content for m in trace.messages if m.role is MessageRole.USER)
    texts = [one_line(text[: 2 * _OPENING_LENGTH]) for text in islice(said, 3)]
    return cut(max(texts, key=lambda text: text.count(" ") > 1, default=""), _OPENING_LENGTH)


def _references(trace: AgentTrace) -> Iterator[Data]:
    truth = trace.ground_truth
    calls = (truth.expected_tool_calls or []) if truth else []
    texts = {
        "Retrieved context": "\n\n".join(trace.context),
        "Reference documents": "\n\n".join(truth.context_documents) if truth else "",
        "Expected answer": truth.expected_output if truth else "",
        "Expected tool calls": "\n".join(f"{c.name} {spelt(c.arguments)}" for c in calls),
    }
    return ({"kind": "note", "name": name, "text": text} for name, text in texts.items() if text)


def _score(name: str, score: MetricScore, trace: AgentTrace) -> Data:
    state = score.status.value if score.score is None else "passed" if score.passed else "failed"
    shown = {"metric": name, "state": state} | present(
        percent=None if score.score in (None, 0, 1) else score.figure,
        reason=score.reason,
        by=score.decided_by,
    )
    return shown | _findings(score, trace) if score.metadata else shown


def _findings(score: MetricScore, trace: AgentTrace) -> Data:
    metadata = {key: value for key, value in score.metadata.items() if key not in _INTERNAL}
    cited, fault = metadata.pop("messages", None), metadata.pop("went_wrong_at", None)
    replies = _replies(metadata.pop("per_turn", None), trace)
    return present(
        numbers=[n for n in cited if isinstance(n, int)] if isinstance(cited, list) else None,
        fault=isinstance(fault, int) and score.passed is False and fault,
        details=_details([*metadata.items(), *replies]),
    )


def _replies(per_turn: Any, trace: AgentTrace) -> Iterator[tuple[str, str]]:
    """Each reply's own score, under its message's number."""
    if isinstance(per_turn, list) and len(per_turn) > 1:
        first = {turn.number: turn.replies[0] for turn in turns_of(trace)}
        for row in per_turn:
            if isinstance(row, dict) and isinstance(turn := row.get("turn"), int) and turn in first:
                score = (
                    percent(row["score"], 0) if isinstance(row.get("score"), int | float) else ""
                )
                yield f"message {first[turn]}", f"{score} {row.get('reason') or ''}".strip()


def _details(pairs: Iterable[tuple[str, Any]]) -> list[list[str]]:
    known = ([name, spelt(value)] for name, value in pairs if value is not None)
    return list(islice(known, _MOST_DETAILS))


def _ends(entries: list[Data], most: int) -> list[Data]:
    """The middle goes, since the request is at the start and the outcome at the end."""
    if len(entries) <= most:
        return entries
    gap = {"kind": "aside", "text": f"{len(entries) - most:,} messages and calls left out"}
    return [*entries[: most // 2], gap, *entries[-most // 2 :]]


def _clipped(value: Any, longest: int, most: int) -> Any:
    if isinstance(value, dict):
        return {
            name: _clipped(item, longest, len(item) if name == "scores" else most)
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_clipped(item, longest, _LIMITS[0][1]) for item in value[:most]]
    return shortened(value, longest) if isinstance(value, str) else value
