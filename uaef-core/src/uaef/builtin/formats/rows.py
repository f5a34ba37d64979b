"""A row, or a JSON record, for each utterance or for each question and its answer."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import Any

from uaef.adapters import (
    AMOUNT_KEYS,
    EMPTY_ROW,
    SILENT,
    Adapter,
    Fields,
    GroupingAdapter,
    Plain,
    ReadContext,
    as_id,
    as_text,
    build_trace,
    find_columns,
    is_clock,
    is_exchange,
    is_message,
    is_utterance,
    moment,
    read_amount,
    renamed,
    take_exchange,
    unpacked,
)
from uaef.models import AgentTrace

_MESSAGE_FIELDS = ("role", "content", "timestamp", "tool_calls", "tool_call_id", "name")
_NOT_SHARED = {*_MESSAGE_FIELDS, "turn", "question", "answer", "conversation_id", "id"}
_LAST_TURN_FIELDS = ("expected_output", "expected_tool_calls", "context")
_LONGEST_BY_CLOCK = 6 * 3600
_ROUNDED_ID = re.compile(r"\d(?:[.,](\d+))?[Ee]\+(\d\d)")
_CUT_ID = re.compile(r"\d{15}0+")
_NEWEST_FIRST = "_newest_first"
"""An empty column that marks the rows of a table that runs backwards."""


class Utterances(GroupingAdapter):
    name = "utterances"
    priority = Plain.priority - 1
    tabular = True

    def recognises(self, record: Fields) -> bool:
        return is_utterance(record)

    def keys(self, row: Fields) -> Sequence[str]:
        column = find_columns(tuple(row)).get("conversation_id", "")
        key = as_text(as_id(row.get(column))).strip()
        return (key,) if key else ()

    def read(self, rows: list[Fields], context: ReadContext) -> AgentTrace | None:
        if all(map(_is_margin, rows)):
            return None
        keyed = [(self.keys(row), row) for row in rows]
        kept = [(keys, row) for keys, row in keyed if keys or not _is_margin(row)]
        if len(kept) < len(rows):
            context.note("Rows with no id, speaker or text were left out.")
        key = next((keys[0] for keys, _ in kept if keys), None)
        if key and not all(keys for keys, _ in kept):
            context.note("Rows with no conversation id were read as part of the one above them.")
        rows = [renamed(row) for _, row in kept]
        _refuse_rounded(key)
        _refuse_restart(rows, key)
        rows = _in_order(_with_dates(rows), context)
        rest = _shared_fields(rows, context) | ({"id": key} if key else {})
        return build_trace(rest, self.messages(rows, context), context)

    def rename_columns(
        self, columns: dict[str, str], rows: list[Fields], context: ReadContext
    ) -> dict[str, str | None]:
        found = {field: columns[name] for field, name in find_columns(tuple(columns)).items()}
        keys = [as_text(row.get(found.get("conversation_id", ""))) for row in rows]
        if keys and all(map(_CUT_ID.fullmatch, keys)):
            context.note(
                "Every id has only zeros after its 15th digit. If a spreadsheet rounded them, "
                "conversations may have been merged."
            )
        times = (row.get(found.get("timestamp", "")) for row in rows)
        # A conversation whose rows all have one time runs the way that the others do.
        return {_NEWEST_FIRST: None} if _run_backwards(keys, times) else {}

    def messages(self, rows: list[Fields], context: ReadContext) -> list[Fields]:
        messages = []
        for row in rows:
            if _is_blank(row.get("content", True)) and not row.get("tool_calls"):
                if not context.knows(as_text(row.get("role"))):
                    context.note(EMPTY_ROW)
                    continue
                row = {"role": row["role"], SILENT: True}
            elif _is_blank(row.get("role", True)):
                raise ValueError("a row of this conversation has text but no speaker")
            messages.append({k: v for k, v in row.items() if v != "" and k != "conversation_id"})
        if all(SILENT in message for message in messages):
            raise ValueError("no row of this conversation has text")
        return messages


class QuestionTurns(Utterances):
    """Questions and answers that share a conversation id are its turns."""

    name = "question-turns"

    def recognises(self, record: Fields) -> bool:
        fields = find_columns(tuple(record))
        return "conversation_id" in fields and "messages" not in fields and is_exchange(record)

    def messages(self, rows: list[Fields], context: ReadContext) -> list[Fields]:
        return [message for row in rows for message in take_exchange(dict(row))]


class Questions(Adapter):
    name = "question-answer"
    priority = Utterances.priority
    tabular = True

    def recognises(self, record: Fields) -> bool:
        return is_exchange(record) and "messages" not in record

    def read(self, row: Fields, context: ReadContext) -> AgentTrace:
        rest = renamed(row)
        earlier = unpacked(rest.pop("history", None) or rest.pop("chat_history", None)) or []
        if not isinstance(earlier, list) or not all(map(is_message, earlier)):
            rest["history"], earlier = earlier, []
        if instruction := rest.pop("instruction", None):  # Alpaca's `input` only adds to it
            rest["question"] = f"{as_text(instruction)}\n\n{as_text(rest['question'])}".strip()
        if calls := _executor_calls(rest.get("intermediate_steps")):
            rest["tool_calls"] = calls
            del rest["intermediate_steps"]
        return build_trace(rest, earlier + take_exchange(rest), context)


def _executor_calls(steps: Any) -> list[Fields]:
    """LangChain's AgentExecutor returns pairs of an action and its result."""
    calls = []
    for step in steps if isinstance(steps, list) else ():
        match step:
            case [{"kwargs": {"tool": _} as action} | ({"tool": _} as action), result]:
                calls.append({**action, "result": result})
    return calls


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _is_margin(row: Fields) -> bool:
    """Whether a row has neither speaker nor text, as a row of totals or of units."""
    columns = find_columns(tuple(row))
    return all(f in columns and _is_blank(row[columns[f]]) for f in ("role", "content"))


def _refuse_rounded(key: str | None) -> None:
    if (number := _ROUNDED_ID.fullmatch(key or "")) and len(number[1] or "") < int(number[2]):
        raise ValueError(
            f"a spreadsheet has rounded the id {key}, so several conversations may share it. "
            "Export the table again, and open its id column as text"
        )


def _refuse_restart(rows: list[Fields], key: str | None) -> None:
    """Sorting by turn would shuffle two conversations that share an id into one."""
    if _is_blank(rows[0].get("turn")):
        return
    turns = [turn for turn, _ in groupby((str(row.get("turn")), row.get("role")) for row in rows)]
    if turns[0][0] in ("0", "1") and turns[:2] in map(list, pairwise(turns[2:])):
        raise ValueError(
            f"the turn numbers of {key or 'the table'} start again, so it seems to be several "
            "conversations. Give each its own id, or name its column with --map id=COLUMN"
        )


def _with_dates(rows: list[Fields]) -> list[Fields]:
    """Join a column of dates to a column of times of day."""
    if is_clock(rows[0].get("timestamp")):
        for row in rows:
            date = next((row[name] for name in row if name.strip(" _:").lower() == "date"), None)
            if date and is_clock(row.get("timestamp")):
                row["timestamp"] = f"{str(date).partition('T0')[0]} {row['timestamp']}"
    return rows


def _in_order(rows: list[Fields], context: ReadContext) -> list[Fields]:
    """By turn number, or else by time. Rows that tie, or have neither, keep their order."""
    for field in ("turn", "timestamp"):
        if any(_is_blank(row.get(field)) for row in rows):
            continue
        orders = []
        is_plain = all(str(row[field])[:3].isdecimal() for row in rows)  # a number, or a year
        for day_first in (False,) if is_plain else (False, True):
            moments = [moment(row[field], day_first) for row in rows]
            known = [at for at in moments if at is not None]
            if len(known) == len(rows) and not _wraps_round(rows[0][field], known):
                falls = known[0] > known[-1] or _NEWEST_FIRST in rows[0]
                backwards = falls and known == sorted(known, reverse=True)
                places = range(len(rows))[:: -1 if backwards else 1]
                guessed = backwards and len(set(known)) < len(known)
                orders.append((sorted(places, key=known.__getitem__), guessed))
        if orders and orders[0] == orders[-1]:
            order, guessed = orders[0]
            if guessed:
                context.note(f"Rows run newest first, so those with one {field} were reversed too.")
            return [rows[place] for place in order]
        context.note(f"A conversation's rows were left in file order, as their {field} is unclear.")
    return rows


def _run_backwards(keys: list[str], times: Iterable[Any]) -> bool:
    """Whether the time falls within some conversation, and rises within none."""
    latest: dict[str, float] = {}
    falls = False
    for key, time in zip(keys, times, strict=True):
        if not time or is_clock(time) or (at := moment(time)) is None or at > latest.get(key, at):
            return False
        falls, latest[key] = falls or at < latest.get(key, at), at
    return falls


def _wraps_round(time: Any, moments: list[float]) -> bool:
    """Whether times with no date may pass midnight, noon on a 12-hour clock, or the hour."""
    if not is_clock(time):
        return False
    ordered = sorted(moments)
    span = ordered[-1] - ordered[0]
    if str(time).count(":") > 1 or ordered == moments:
        return span > _LONGEST_BY_CLOCK
    # 12:59 is hours and minutes, or minutes and seconds. Is the way round the dial the shorter?
    dials = ((60, 13 * 60, 12 * 60), (0, 24 * 60, 24 * 60))
    dial = next(
        (size for low, high, size in dials if low <= ordered[0] <= ordered[-1] < high), 3600
    )
    return max(later - earlier for earlier, later in pairwise(ordered)) > dial - span


def _shared_fields(rows: list[Fields], context: ReadContext) -> Fields:
    """The other columns. One that differs from row to row is kept as the list of its values."""
    shared: Fields = {}
    for column in dict.fromkeys(name for row in rows for name in row if name not in _NOT_SHARED):
        if not (values := [row[column] for row in rows if not _is_blank(row.get(column))]):
            continue
        if column in AMOUNT_KEYS and len(values) > 1:
            # A figure on several rows may be each row's own, or the conversation's, repeated.
            amounts = [read_amount(value, column) for value in values]
            if len(set(amounts)) > 1 and None not in amounts:
                values = [sum(filter(None, amounts))]
            elif None not in amounts:
                context.note(f"A {column} that every row repeats was taken as the conversation's.")
        if all(value == values[0] for value in values):
            shared[column] = values[0]
        elif column in _LAST_TURN_FIELDS:
            shared[column] = values[-1]
            context.note(f"Of a conversation's several {column} values, the last was used.")
        else:
            shared.setdefault("metadata", {})[column] = values
    return shared
