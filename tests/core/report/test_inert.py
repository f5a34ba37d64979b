"""Users' text steers neither a terminal nor a CI job."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cli import json_lines, uaef, write_jsonl
from uaef.api import batch_evaluate
from uaef.inert import inert
from uaef.metrics import Metric
from uaef.report import Section, as_text
from uaef.runs import record_run
from uaef.stats import calibrate, summarise
from uaef.testing import assert_passes

LIVE = re.compile(r"(?im)^\s*::|##(vso)?\[|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200f\u2028\u202e\u2066]")
TEXT = "::error::a ##[error]b ##vso[task.complete]c\x1b[2J\x07\x00\x9b\u202e\n ::warning::d"
RECORD = {
    "id": TEXT,
    "messages": [{"role": "user", "content": TEXT}, {"role": "assistant", "content": TEXT}],
    "metadata": {"team": TEXT},
}
PARTS = ["::", ":", "#", "##", "vso", "VSO", "[", "\\", "\n", "\r", " ", "\xa0", "\x1b", "\u2028"]


class Quoting(Metric):
    name = "code_quoting"

    def evaluate(self, context):
        return self.scored(0, context.output, messages=[2])


@given(st.lists(st.sampled_from(PARTS)).map("".join))
def test_inert_text_is_harmless_and_json_keeps_its_value(text):
    assert not LIVE.search(inert(text))
    assert inert(inert(text)) == inert(text)
    assert json.loads(inert(json.dumps(text, ensure_ascii=False))) == text


def test_ordinary_text_is_left_alone():
    text = "## Title\n\tstd::vector #[test] שלום 👩\u200d💻 می\u200cخواهم"
    assert inert(text) == text


def test_wrapping_makes_no_command():
    for length in range(30):
        section = Section(title="", blocks=["x" * length + " ::error::said " * 3])
        assert not LIVE.search(as_text([section], 30))


def test_every_command():
    source = write_jsonl(Path("##[error].jsonl"), [RECORD, {"messages": [{"role": TEXT}]}])
    record_run(source, "run.uaef", metrics=[Quoting()]).close()
    Path("labels.csv").write_text(f'id,metric,label\n"{inert(TEXT)}",quoting,1\n', "utf-8")
    commands = {
        "run": ("run", source, "--by", "team"),
        "show": ("show", "run.uaef", "--by", "team", "--json"),
        "convert": ("convert", source),
        "sample": ("sample", "run.uaef", "-m", "quoting"),
        "calibrate": ("calibrate", "run.uaef", "--labels", "labels.csv"),
        "our error": ("show", source),
        "click's error": ("show", "run.uaef", source),
        **{to: ("export", "run.uaef", "--to", to) for to in ("jsonl", "csv", "junit")},
    }
    printed = {name: uaef(*arguments) for name, arguments in commands.items()}
    for name, done in printed.items():
        assert "##\\u005berror]" in done.stdout + done.stderr, name
        assert not LIVE.search(f"{done.stdout}\n{done.stderr}"), name
    assert json_lines(printed["jsonl"].stdout)[0]["id"] == TEXT


def test_the_label_sheet_can_still_be_filled_in():
    record_run([RECORD], "run.uaef", metrics=[Quoting()]).close()
    uaef("sample", "run.uaef", "-m", "quoting", "--out", "sheet.csv")
    sheet = Path("sheet.csv").read_text("utf-8-sig")
    assert "\\u001b[2J" in sheet and not LIVE.search(sheet)
    Path("sheet.csv").write_text(sheet.replace("code_quoting,,", "code_quoting,1,"), "utf-8")
    assert "code_quoting" in calibrate("run.uaef", "sheet.csv").metrics


def test_printed_results():
    results = batch_evaluate([RECORD], metrics=[Quoting()])
    record_run([RECORD], "run.uaef", metrics=[Quoting()]).close()
    with pytest.raises(AssertionError) as failure:
        assert_passes(RECORD, metrics=[Quoting()])
    shown = results, results[0], results[0]["quoting"], summarise("run.uaef", "team")
    for text in (*map(str, shown), *map(repr, shown), results._repr_html_(), str(failure.value)):
        assert "error]b" in text and not LIVE.search(text)
