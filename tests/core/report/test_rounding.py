"""A figure never seems to meet a threshold or gate that it misses."""

import re
from pathlib import Path

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from tests.support.cli import uaef, write_jsonl
from tests.support.scored_runs import Mishaps, Scripted, conversation, make_run
from uaef.api import evaluate
from uaef.report import as_text, comparison_sections, junit_lines, summary_sections
from uaef.runs import Run
from uaef.stats import compare, percent, summarise
from uaef.testing import assert_passes

JUST_UNDER = conversation(0, None, reward=0.6996, team="a")
SEVENTY = re.compile(r"(?<![\d.])70(\.0+)?%")


def test_a_score_just_under_its_mark_everywhere():
    write_jsonl(Path("in.jsonl"), [JUST_UNDER])
    gated = ("-m", "task_reward", "--gate", "task_reward>=0.7", "--by", "team")
    result = evaluate(JUST_UNDER, metrics=["task_reward"])
    with pytest.raises(AssertionError) as failure:
        assert_passes(JUST_UNDER, metrics=["task_reward"])
    for text in (
        uaef("run", "in.jsonl", *gated).stdout,
        uaef("export", "in.uaef", "--to", "junit").stdout,
        uaef("export", "in.uaef", "--to", "markdown").stdout,
        uaef("compare", "in.uaef", "in.uaef").stdout,
        summarise("in.uaef")._repr_html_(),
        result._repr_html_(),
        str(result),
        str(failure.value),
    ):
        assert "69.96%" in text and not SEVENTY.search(text)
    uaef("report", "in.uaef", "--by", "team")
    page = Path("in.html").read_text("utf-8")
    assert '"percent":"69.96%"' in page and ">69.96%<" in page
    assert ">70.0%" not in page


@pytest.mark.parametrize(
    ("score", "threshold", "shown"), [(2 / 3, 0.667, "66.67%"), (0.66649, 0.6664, "66.65%")]
)
def test_results_in_python_know_their_threshold(score, threshold, shown):
    record, metrics = conversation(0, score), [Scripted(threshold=threshold)]
    result = evaluate(record, metrics=metrics)
    texts = [str(result), str(result["quality"]), result._repr_html_()]
    with Run(make_run(Path("run.uaef"), [score], metrics)) as run:
        texts.append(str(run.scores(0)["code_quality"]))
    with pytest.raises(AssertionError) as failure:
        assert_passes(record, metrics=[*metrics, Scripted(name="other", threshold=1)])
    assert all(
        f"quality: {shown}" in text or f">{shown}<" in text for text in [*texts, str(failure.value)]
    )


def test_a_rate_just_over_its_gate_and_a_score_under_a_threshold_of_its_own():
    path = make_run(Path("run.uaef"), [0.6666], [Scripted(threshold=0.667)], analyses=[Mishaps()])
    summary = summarise(path, gates="mishap<=0.333")
    text = as_text(summary_sections(summary))
    assert "33.34%" in text and "33.3%" not in text
    with Run(path) as run:
        assert "Scored 66.66%" in "".join(junit_lines(run, summary))


def test_a_change_just_beyond_the_margin():
    runs = make_run(Path("a.uaef"), [1] * 50), make_run(Path("b.uaef"), [0] * 20 + [1] * 30)
    margin = round(-compare(*runs)["code_quality"].high, 3)
    comparison = compare(*runs, margin)
    assert f"to -{margin * 100:.1f} " not in as_text(comparison_sections(comparison))


@seed(3)
@given(st.integers(0, 10**7), st.integers(0, 1000))
def test_a_percentage_stays_on_its_side_of_a_mark(near, thousandths):
    mark = thousandths / 1000
    for share in (near / 10**7, min(max(mark + (near % 2001 - 1000) / 10**7, 0), 1)):
        shown = float(percent(share, marks=[mark]).removesuffix("%"))
        assert (shown < thousandths / 10, shown > thousandths / 10) == (share < mark, share > mark)
