"""Reads a person's labels, and finds the conversations that they are about."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from uaef import adapters
from uaef.errors import UsageError
from uaef.inert import inert
from uaef.models.names import match_name
from uaef.privacy import Masker, is_pseudonym, pseudonym
from uaef.runs import Run
from uaef.runs.draws import FEWEST
from uaef.wording import counted

LabelSource = str | Path | Iterable[Mapping[str, Any]]
Labels = dict[int, float | None]
"""By position. None says that the metric does not apply to the conversation."""

COLUMNS = ("id", "metric", "label")
REFERENCE = "ref"
QUEUE = "queue"
"""In the report's download: `sample`, or else how the conversation came to be labelled."""
_UNSURE = {"?", "unclear", "unsure", "not sure"}
_WORDS: dict[str, float | None] = {
    **dict.fromkeys(("yes", "y", "true", "pass", "passed"), 1.0),
    **dict.fromkeys(("no", "n", "false", "fail", "failed"), 0.0),
    **dict.fromkeys(("n/a", "na", "skip", "skipped"), None),
}


class GivenLabels(NamedTuple):
    by_metric: dict[str, Labels]
    unpicked: dict[str, Labels]
    """Without those of conversations that were picked, say for being undecided."""
    notes: list[str]
    """On the rows that were left out."""


def references(run: Run, wanted: Container[int] | None = None) -> dict[int, str]:
    """A name for each conversation that no spreadsheet takes for a number or a date."""
    seen: dict[str, int] = {}
    names = {}
    for record in run.conversations():
        seen[record.id] = count = seen.get(record.id, 0) + 1
        if wanted is None or record.position in wanted:
            digest = hashlib.sha256(f"{count} {record.id}".encode()).hexdigest()
            names[record.position] = f"ref_{digest[:12]}"
    return names


def anonymous_reference(run: Run, position: int) -> str:
    """For an id that is hidden from the labeller, who could guess it from its hash."""
    source = run.info.input_fingerprint or run.info.created_at.isoformat()
    return f"ref_{hashlib.sha256(f'{source} {position}'.encode()).hexdigest()[:12]}"


def read_labels(run: Run, source: LabelSource) -> GivenLabels:
    by_reference = {name: [position] for position, name in references(run).items()}
    by_id: dict[str, list[int]] = {}
    for record in run.conversations():
        by_reference[anonymous_reference(run, record.position)] = [record.position]
        for spelling in {record.id.strip(), inert(record.id).strip()}:  # as given, as exported
            by_id.setdefault(spelling, []).append(record.position)
    has_private_ids = any(map(is_pseudonym, by_id))

    metrics = [metric.name for metric in run.info.metrics]
    labels: defaultdict[str, Labels] = defaultdict(dict)
    unpicked: defaultdict[str, Labels] = defaultdict(dict)
    left_out: defaultdict[str, list[str]] = defaultdict(list)
    unsure = 0
    for place, row in _rows(source):
        id_, name, text, reference = (_text(row.get(column)) for column in (*COLUMNS, REFERENCE))
        unsure += text.casefold() in _UNSURE
        if not text or text.casefold() in _UNSURE:
            continue
        words = re.findall(r"\w+", normalize("NFKC", name))  # "Tool success" is tool_success
        metric = match_name(name, metrics) or match_name("_".join(words), metrics)
        found = by_reference.get(reference) or by_id.get(id_) or by_id.get(id_.removeprefix("'"))
        if has_private_ids and not found:
            found = by_id.get(pseudonym(id_.removeprefix("'")))
        if metric is None:
            left_out["the run has no such metric"].append(name)
        elif not found:
            left_out["the run has no such id"].append(id_)
        elif len(found) > 1:
            left_out["several conversations have that id"].append(id_)
        else:
            label = _label(text, place)
            if labels[metric].setdefault(found[0], label) != label:
                raise UsageError(f"{place}: {id_} has another label for {name} above. Keep one.")
            if _text(row.get(QUEUE)).casefold() in ("", "sample"):
                unpicked[metric][found[0]] = label

    notes = [
        f"Left out {counted(len(names), 'label')} because {cause}, such as {names[0]!r}."
        for cause, names in left_out.items()
    ]
    if unsure:
        notes.append(f"Passed over {counted(unsure, 'answer')} of Unsure, which is no label.")
    if not labels:
        hint = " ".join(notes) or "Fill in the label column with 1 or 0."
        hint += f" A corrected rate needs {FEWEST} labels or more." * bool(unsure)
        raise UsageError(f"No label fits {run.path}. {hint}")
    notes = [Masker().text(note) for note in notes]
    return GivenLabels(dict(labels), dict(unpicked), notes)


def _rows(source: LabelSource) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if not isinstance(source, str | Path):
        return ((f"Label {number}", row) for number, row in enumerate(source, 1))
    return ((f"{source}, line {line}", row) for line, row in _table(source))


def _table(path: str | Path) -> list[tuple[int, dict[str, str]]]:
    """Only our own sheets and downloads have the further columns."""
    for further in ([REFERENCE, QUEUE], [QUEUE], [REFERENCE]):
        with suppress(UsageError):
            return list(adapters.read_table(path, [*COLUMNS, *further]))
    return list(adapters.read_table(path, COLUMNS))


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _label(text: str, place: str) -> float | None:
    if text.casefold() in _WORDS:
        return _WORDS[text.casefold()]
    with suppress(ValueError):
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
        if 0 <= value <= 1:
            return value
    raise UsageError(
        f"{place}: the label {Masker().text(text)[:40]!r} is not understood. Write 1 or 0, yes or "
        "no, a figure between 0 and 1, or n/a where the metric does not apply."
    )
