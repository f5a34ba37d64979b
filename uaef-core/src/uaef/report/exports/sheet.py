"""A sample as a sheet to label. It shows no verdict, which would sway the labeller."""

from collections.abc import Iterator

from uaef.inert import inert
from uaef.models import AgentTrace, Status
from uaef.report.chat import Data, chat
from uaef.report.exports.spreadsheet import csv_line
from uaef.report.text import shortened
from uaef.runs import Run
from uaef.stats import Sample
from uaef.stats.labels import COLUMNS, REFERENCE, references

_LONGEST_CELL = 30_000  # Excel holds 32,767 characters in a cell
_LONGEST_DETAIL = 1_000


def sheet_lines(run: Run, sample: Sample) -> Iterator[str]:
    """With the labels that the run already holds filled in."""
    yield csv_line([*COLUMNS, "question", "transcript", REFERENCE])
    names = references(run, set(sample.positions))
    questions = {name: run.metric(name).description for name in sample.metrics}
    given = {
        (check.position, check.metric): "n/a" if check.score is None else f"{check.score:g}"
        for check in run.checks()
        if check.source == "label"
    }
    for id_, position in zip(sample.ids, sample.positions, strict=True):
        transcript = shortened("\n".join(transcript_lines(run.trace(position))), _LONGEST_CELL)
        for metric in to_label(run, sample, position):
            cells = [id_, metric, given.get((position, metric), ""), questions[metric], transcript]
            yield inert(csv_line([*cells, names[position]]))


def to_label(run: Run, sample: Sample, position: int) -> list[str]:
    """Those of the sample's metrics that apply to one conversation."""
    scores = run.scores(position, rates=True, own=True)
    return [name for name in sample.metrics if scores[name].status is not Status.SKIPPED]


def transcript_lines(trace: AgentTrace) -> Iterator[str]:
    for entry in chat(trace):
        if line := _line(entry):
            yield f"[{entry['numbers'][0]}] {line}" if "numbers" in entry else line
    yield from (f"context: {_detail(passage)}" for passage in trace.context)
    if trace.ground_truth and trace.ground_truth.expected_output:
        yield f"expected answer: {trace.ground_truth.expected_output}"


def _line(entry: Data) -> str:
    kind, text = entry["kind"], entry.get("text", "").strip()
    if kind == "call":
        call = f"tool call: {entry['name']} {_detail(entry['arguments'])}"
        outcome = f"error: {entry['error']}" if "error" in entry else text
        return f"{call} -> {_detail(outcome)}" if outcome else call
    if kind == "aside":
        return f"({_detail(text)})"
    if kind == "note" or not text:
        return ""
    return f"{kind}: {_detail(text) if kind == 'system' else text}"


def _detail(text: str) -> str:
    return shortened(text, _LONGEST_DETAIL)
