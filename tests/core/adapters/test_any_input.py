"""No input ends in a traceback, and whatever is read can be written."""

import gzip
import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reading import chat, lines, read, save, save_workbook
from uaef.adapters import read_table, to_trace
from uaef.errors import UsageError

WORDS = st.sampled_from(
    (
        *("messages", "role", "content", "user", "assistant", "tool", "type", "text", "id", "lc"),
        *("tool_calls", "function", "name", "arguments", "input", "output", "choices", "usage"),
        *("conversations", "from", "value", "traj", "task_id", "tools", "context", "timestamp"),
        *("conversation_id", "ground_truth", "metadata", "events", "kwargs", "data", "question"),
    )
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=5),
    max_leaves=12,
)
SAMPLES = [
    lines(chat("é"), chat("b")).encode(),
    json.dumps([chat("a"), chat("b")], indent=1).encode("utf-16"),
    b'call,role,text,time\n1,user,"a, b",2025-01-01 10:00\n1,bot,c,1/2/2025 3:00 PM\n',
    b"[10:01] Customer: Hi\nAgent: Hello\n",
    gzip.compress(lines(chat("a")).encode(), mtime=0),
]
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=3)), max_size=3)


def check(content):
    found, problems, reader = read(save("input", content))
    assert found or problems or reader.notes
    for trace in found:
        trace.model_dump_json()
    for problem in problems:
        assert str(problem).isprintable()
    with suppress(UsageError):
        list(read_table("input", ["role"]))


def damaged(content, edits):
    for fraction, removed, added in edits:
        place = int(len(content) * fraction)
        content = content[:place] + added + content[place + removed :]
    return content


@given(st.binary() | st.text().map(str.encode))
def test_any_bytes(content):
    check(content)


@settings(max_examples=200)
@given(st.sampled_from(SAMPLES), EDITS)
def test_damaged_files(content, edits):
    check(damaged(content, edits))


@given(EDITS)
def test_damaged_workbooks(edits):
    book = save_workbook("a.xlsx", Sheet=[["role", "text"], ["user", 1]])
    check(damaged(Path(book).read_bytes(), edits))


@settings(max_examples=150)
@given(VALUES, WORDS, WORDS)
def test_any_json(value, outer, inner):
    record = {"messages": [{"role": "user", "content": "a", inner: value}], outer: value}
    check(lines(record, json.dumps(value)))
    for given_object in (record, value):
        with suppress(UsageError):
            to_trace(given_object)
