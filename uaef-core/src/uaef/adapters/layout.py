"""Checks a table's header before its rows are read as conversations."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from uaef.adapters.advice import likely_id, unknown_table
from uaef.adapters.columns import find_columns, listed, squeezed
from uaef.adapters.context import ReadContext
from uaef.adapters.files.record import Record
from uaef.adapters.files.tables import Table
from uaef.adapters.formats.rows import MessageList
from uaef.adapters.mapping import FieldMap
from uaef.adapters.problem import NotConversations, UnreadableFile
from uaef.adapters.recognition import Recogniser
from uaef.adapters.times import read_time, shows_day_first

_ROWS_SAMPLED = 2000
_OWN_OUTPUTS = ({"metric", "label"}, {"metric", "status", "score"}, {"run", "metrics", "usage"})


def refuse_own_output(names: Iterable[str]) -> None:
    spelt = set(map(squeezed, names))
    if "messages" not in spelt and any(marks <= spelt for marks in _OWN_OUTPUTS):
        raise NotConversations("it holds labels or results, not conversations")


class Layout:
    def __init__(self, recogniser: Recogniser, fields: FieldMap, context: ReadContext) -> None:
        self._recogniser = recogniser
        self._fields = fields
        self._context = context

    def is_header(self, row: list[str]) -> bool:
        names = dict.fromkeys(row, "")
        if len(names) > 1 and "transcript" in map(squeezed, names):
            return True
        return self._recogniser.adapter_for(self._fields.apply(names)) is not None

    def rows(self, tables: Iterable[Table]) -> Iterator[Record]:
        passed, found = [], False
        for table in tables:
            if table.found:
                refuse_own_output(table.header)
                found = True
                yield from self._checked(table)
            else:
                passed.append(table)
        if not found:
            header = passed[0].header if passed else []
            refuse_own_output(header)
            raise UnreadableFile(unknown_table(header) if header else "the file is empty")
        for table in passed:
            self._context.note(f"The sheet {table.sheet!r} holds no conversations.")

    def _checked(self, table: Table) -> Iterator[Record]:
        sample = list(islice(table.rows, _ROWS_SAMPLED))
        whole = [row.value for row in sample if row.value]
        # With each column's name as its value, a mapped field shows which column it comes from.
        mapped = self._fields.apply({name: name for name in table.header})
        columns = {field: mapped[name] for field, name in find_columns(tuple(mapped)).items()}
        rows = chain(sample, table.rows)
        if isinstance(self._recogniser.adapter_for(mapped), MessageList):
            id_column = self._id_column(table.header, columns.get("id"), whole)
            rows = (_with_id(row, id_column) for row in rows)
        if column := columns.get("timestamp"):
            shown = {shows_day_first(row[column]) for row in whole} - {None}
            if len(shown) == 1:
                day_first = shown.pop()
                rows = (_with_clear_date(row, column, day_first) for row in rows)
        return iter(rows)

    def _id_column(
        self, header: list[str], bare: str | None, rows: list[dict[str, str]]
    ) -> str | None:
        """A column called just "id" names the conversation only if its values repeat."""
        if bare and (len(rows) == 1 or len({row[bare] for row in rows}) < len(rows)):
            return bare
        if likely := likely_id(name for name in header if name != bare) or bare:
            raise UnreadableFile(
                f"no column is known to name the conversation: {listed(header)}. "
                f"If {likely} does, add --map 'id={likely}'; if the file is one conversation, "
                "add an empty column conversation_id"
            )
        self._context.note("A table with no id column was read as one conversation.")
        return None


def _with_id(row: Record, column: str | None) -> Record:
    if row.value:
        row.value["conversation_id"] = row.value.pop(column, "")
    return row


def _with_clear_date(row: Record, column: str, day_first: bool | None) -> Record:
    """01/02/2024 is read as the table's other dates, such as 25/02/2024, show."""
    if row.value and (time := read_time(row.value[column], day_first)):
        row.value[column] = time.isoformat()
    return row
