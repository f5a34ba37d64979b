"""A run as one table, with a row for each conversation."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC
from typing import IO, Any

from uaef.errors import UsageError
from uaef.inert import inert
from uaef.report.chat import spelt
from uaef.report.exports.spreadsheet import csv_line
from uaef.runs import Run
from uaef.runs.selection import zoned
from uaef.stats.source import RunSource, opened

Columns = dict[str, list[Any]]
_MOST_FIELDS = 500  # metadata can have a key for every conversation
_EXACT_IN_A_FLOAT = 2**53


def table(run: RunSource) -> Columns:
    """The columns by name, as `pandas.DataFrame` takes them. What was not measured is None."""
    with opened(run) as stored:
        positions, columns, labels, metadata = _about(stored)
        scores = dict(_scores(stored, positions))
    labels = _beside(labels, {*columns, *scores}, "label_")
    return columns | _beside(metadata, {*columns, *scores, *labels}, "metadata.") | labels | scores


def _about(run: Run) -> tuple[list[int], Columns, Columns, Columns]:
    """The positions, and the columns of our own, of labels and of metadata."""
    records = run.records()
    times = [record.started_at for record in records]
    columns: Columns = {
        "id": [record.id for record in records],
        "time": [time and zoned(time).astimezone(UTC) for time in times],
        "day": [time and time.date().isoformat() for time in times],
        "case_id": [record.case_id for record in records],
    }
    labels = _spread(lambda: (record.labels for record in records))
    metadata = _spread(lambda: (dict(_flat(record.metadata)) for record in records))
    return [record.position for record in records], columns, labels, metadata


def table_lines(run: Run) -> Iterator[str]:
    columns = table(run)
    columns["time"] = [time and time.isoformat(timespec="milliseconds") for time in columns["time"]]
    rows = zip(*columns.values(), strict=True)
    yield inert(csv_line(columns))
    yield from map(inert, map(csv_line, rows))


def write_parquet(run: Run, file: IO[bytes]) -> None:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise UsageError("Parquet needs pyarrow: pip install 'uaef-core[parquet]'") from None
    # A column keeps its type when it is empty, so that one day's file is like the next.
    types = {"time": pa.timestamp("us", "UTC")}
    for metric in run.info.metrics:
        types |= dict.fromkeys([metric.name, f"{metric.name}_probability"], pa.float64())
    arrays = {name: pa.array(values, types.get(name)) for name, values in table(run).items()}
    typed = {n: a.cast(pa.string()) if pa.types.is_null(a.type) else a for n, a in arrays.items()}
    pq.write_table(pa.table(typed), file)


def _scores(run: Run, positions: list[int]) -> Iterator[tuple[str, list[Any]]]:
    """The metrics, and then what tells why a score is missing."""
    details: Columns = {}
    for metric in run.info.metrics:
        found = run.observations_at(metric.name)
        seen = [found[position] for position in positions]
        yield metric.name, [each.score for each in seen]
        details[f"{metric.name}_status"] = [each.status.value for each in seen]
        if metric.judge:
            details[f"{metric.name}_probability"] = [each.probability for each in seen]
    yield from details.items()


def _flat(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        elif value is not None:
            yield f"{prefix}{name}", value


def _spread(rows: Callable[[], Iterable[dict[str, Any]]]) -> Columns:
    """A column for each of the commonest fields. The rest share one, as JSON."""
    counts = Counter(name for row in rows() for name in row)
    common = dict(counts.most_common(_MOST_FIELDS))
    columns: Columns = {name: [] for name in counts if name in common}
    for row in rows():
        for name, values in columns.items():
            values.append(row.get(name))
    columns = {name: _of_one_type(values) for name, values in columns.items()}
    if len(common) < len(counts):
        rests = ({name: v for name, v in row.items() if name not in common} for row in rows())
        columns["(other fields)"] = [spelt(rest) if rest else None for rest in rests]
    return columns


def _of_one_type(values: list[Any]) -> list[Any]:
    given = [value for value in values if value is not None]
    types = set(map(type, given))
    is_numeric = types <= {int, float} and all(abs(value) < _EXACT_IN_A_FLOAT for value in given)
    if is_numeric or types == {bool}:
        return values
    return [None if value is None else spelt(value) for value in values]


def _beside(columns: Columns, taken: set[str], prefix: str) -> Columns:
    """Renames those whose names are taken, in any letter case, since SQL tells none apart."""
    used, renamed = {name.casefold() for name in taken}, {}
    for name, values in columns.items():
        while not name or name.casefold() in used:
            name = prefix + name
        used.add(name.casefold())
        renamed[name] = values
    return renamed
