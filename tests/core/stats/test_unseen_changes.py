"""A comparison never passes on what it could not see, and never stops for what has not changed."""

from itertools import count

import pytest

from tests.support.scored_runs import (
    ERROR,
    NO,
    UNSURE,
    YES,
    Leaning,
    Mishaps,
    make_run,
    replying,
)
from uaef.report import as_text, comparison_sections
from uaef.stats import compare

MIXED = [YES] * 55 + [NO] * 15 + [UNSURE] * 30


@pytest.fixture(params=["paired", "unpaired"])
def run(request, tmp_path):
    """The last `changed` conversations get another reply."""
    numbers = count()

    def make(scripts, changed=0, **columns):
        replies = ["Done."] * (len(scripts) - changed) + ["Pardon?"] * changed
        columns.setdefault("messages", replying(replies))
        if request.param == "unpaired":
            columns["id"] = [None] * len(scripts)
        path = tmp_path / f"{next(numbers)}.uaef"
        return make_run(path, scripts, analyses=[Mishaps()], **columns)

    return make


@pytest.mark.parametrize("scripts", [MIXED, [UNSURE] * 100, [YES] * 80 + [Leaning(None)] * 20])
def test_the_same_conversations_are_unchanged_whenever_they_were_recorded(run, scripts):
    later = [
        [message | {"timestamp": "2026-03-02T09:00:00Z"} for message in messages]
        for messages in replying(["Done."] * 100)
    ]
    comparison = compare(run(scripts), run(scripts, messages=later, release=["2"] * 100))
    quality = comparison["code_quality"]
    assert (comparison.exit_status, quality.delta, quality.basis) == (0, 0, "local")


@pytest.mark.parametrize(
    ("unseen", "remedy"),
    [
        ([UNSURE] * 30, "--triage"),
        ([Leaning(0.5)] * 30, "--triage"),
        ([Leaning(None)] * 20, "--triage"),
        ([ERROR] * 8, "--resume"),
        ([YES] * 30, "score them all"),
    ],
)
def test_a_changed_conversation_in_doubt_in_both_runs_may_have_got_worse(run, unseen, remedy):
    scripts = [1] * (100 - len(unseen)) + unseen
    comparison = compare(run(scripts), run(scripts, changed=len(unseen)))
    assert comparison.exit_status == 3
    assert [each.undecided for each in comparison.figures.values()] == [True, True, True, False]
    assert comparison["mishap"].hidden_drop == pytest.approx(comparison["fine"].hidden_drop)
    assert remedy in " ".join(as_text(comparison_sections(comparison)).split())


def test_a_changed_tool_result_is_a_change(run):
    def calling(result):
        call = {"role": "assistant", "tool_calls": [{"name": "refund", "result": result}]}
        return [[asked, call, reply] for asked, reply in replying(["Done."] * 100)]

    assert compare(*(run(MIXED, messages=calling(r)) for r in ("ok", "no"))).exit_status == 3


def test_doubt_that_could_hide_no_drop_beyond_the_margin_passes(run):
    assert compare(run(MIXED), run(MIXED, changed=2)).exit_status == 0
    assert compare(run(MIXED), run(MIXED, changed=30), margin=0.1).exit_status == 0
    assert compare(run(MIXED), run([YES] * 100, changed=45)).exit_status == 0


@pytest.mark.parametrize("changed", [0, 100])
def test_a_clear_drop_fails(run, changed):
    assert compare(run(MIXED), run([NO] * 35 + MIXED[35:], changed)).exit_status == 1


@pytest.mark.parametrize(("kept", "status"), [(5, 3), (60, 3), (90, 3), (98, 0), (99, 0)])
def test_the_candidate_may_lack_only_a_few(run, kept, status):
    comparison = compare(run([1] * 100), run([1] * kept))
    assert comparison.exit_status == status
    assert comparison["code_quality"].remedies == ["complete"] * bool(status)


def test_what_is_lacking_excuses_no_drop_and_new_conversations_are_welcome(run):
    assert compare(run([1] * 100), run([0] * 20)).exit_status == 1
    assert compare(run([1] * 40), run([1] * 100)).exit_status == 0


@pytest.mark.parametrize(("size", "status"), [(5, 3), (100, 0), (250, 0)])
def test_other_traffic_may_be_less_but_not_a_handful(run, size, status):
    others = replying(["Done."] * (300 + size))[300:]
    assert compare(run([1] * 300), run([1] * size, messages=others)).exit_status == status


@pytest.mark.parametrize(("trials", "status"), [(1, 3), (10, 0)])
def test_cases_may_have_fewer_trials_but_not_lose_most(run, trials, status):
    runs = (run([1] * 5 * n, case_id="abcde" * n) for n in (20, trials))
    assert compare(*runs).exit_status == status
