"""Appending scores what the run lacks, and overwrites only a conversation's own earlier version."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cli import uaef, write_jsonl
from tests.support.running import OUT, contents
from tests.support.scored_runs import ERROR, Scripted, Watched, amend_info, conversation
from uaef.errors import UsageError
from uaef.metrics import JudgeMetric
from uaef.runs import Run, record_run
from uaef.stats import summarise

A, B, C, D = (conversation(number, 1) for number in range(4))
BAD = {"messages": 5}


def in_a_file(records):
    return write_jsonl(Path("in.jsonl"), records)


def appending(records, source=in_a_file, out=OUT, **keywords):
    """The numbers of the requests that are scored."""
    metric = Watched()
    record_run(source(records), out, metrics=[metric], append=True, **keywords).close()
    return [int(trace.messages[0].content.split()[-1]) for trace in metric.seen]


def stored():
    return [(record.id, len(trace.messages)) for record, trace, _ in contents(OUT)]


def grown(record):
    return record | {"messages": [*record["messages"], {"role": "user", "content": "Hello?"}]}


def on(day, *records):
    return [record | {"timestamp": f"2026-03-{day:02}T10:00:00Z"} for record in records]


def nameless(*records):
    return [record | {"id": None} for record in records]


@pytest.mark.parametrize("source", [in_a_file, iter])
def test_only_the_new_and_the_changed_are_scored(source):
    assert appending([A, B], source) == [0, 1]
    assert appending([C], source) == [2]
    assert appending([grown(B), C, D], source) == [1, 3]
    assert appending([A | {"script": 0}, D], source) == [0]
    assert stored() == [("c0", 2), ("c1", 3), ("c2", 2), ("c3", 2)]
    with Run(OUT) as run:
        assert summarise(run)["quality"].mean == 0.75
        assert [getattr(run.info.appended, n) for n in ("new", "changed", "unchanged")] == [0, 1, 1]


def test_an_older_export_does_not_undo_a_newer_one():
    appending([grown(A)])
    assert appending([A]) == []
    assert stored() == [("c0", 3)]


def test_files_that_overlap_within_one_input_count_once():
    appending([A, B])
    assert appending([A, B, C, A, grown(B), grown(C)]) == [1, 2]
    assert stored() == [("c0", 2), ("c1", 3), ("c2", 3)]
    assert summarise(OUT).notes == []


def test_a_generated_id_overwrites_nothing():
    appending(nameless(A, B))
    assert appending(nameless(C, B, B)) == [2, 1]
    assert appending(nameless(D, B, B, C)) == [3]
    ids = ["in.jsonl:1", "in.jsonl:2", "in.jsonl:1#2", "in.jsonl:3", "in.jsonl:1#3"]
    assert [id_ for id_, _ in stored()] == ids


def test_an_id_that_returns_on_another_day_is_another_conversation():
    again = B | {"id": "c0"}
    appending(on(1, A))
    assert appending(on(2, again)) == [1]
    assert appending([*on(2, grown(again)), *on(1, A)]) == [1]
    assert stored() == [("c0", 2), ("c0#2", 3)]


def test_a_conversation_that_is_timed_by_its_last_message_can_grow():
    appending(on(1, A))
    appending(on(2, grown(A)))
    assert stored() == [("c0", 3)]


def test_ids_that_all_return_without_times_are_other_conversations():
    for day in range(3):
        appending([conversation(10 * day + n, 1, id=n) for n in range(8 if day < 2 else 2)])
    assert len(stored()) == 18


def test_an_id_that_ends_like_a_suffix_is_its_own():
    appending([A | {"id": "ticket#1"}])
    assert appending([A | {"id": "ticket#2"}, B | {"id": "ticket"}]) == [0, 1]
    assert [id_ for id_, _ in stored()] == ["ticket#1", "ticket#2", "ticket"]


@settings(max_examples=25, deadline=None)
@given(st.lists(st.lists(st.integers(0, 6), min_size=1, unique=True), max_size=4), st.booleans())
def test_however_inputs_overlap_each_conversation_is_scored_once(days, named):
    with TemporaryDirectory() as folder:
        records = [[conversation(n, 1, id=f"c{n}" if named else None) for n in d] for d in days]
        scored = [n for each in records for n in appending(each, list, Path(folder, OUT))]
    assert sorted(scored) == sorted({number for day in days for number in day})


def test_errors_are_retried_only_where_they_are_given_again():
    failing = conversation(0, ERROR)
    appending([failing])
    assert appending([B]) == [1]
    assert appending([failing, B]) == [0]


def test_what_was_unreadable_counts_once_until_it_is_mended():
    def unreadable(**selection):
        with Run(OUT) as run:
            return len(run.select(**selection).problems())

    (a, b), (c, d) = on(1, A, B), on(2, C, D)
    for records in [a, BAD, b], [a, BAD, b], [b, c]:
        appending(records)
        assert unreadable() == 1
    appending([c, BAD, d])
    assert (unreadable(), unreadable(since="2026-03-02")) == (2, 1)
    appending([a, conversation(9, 1), b])
    assert unreadable() == 1


def test_an_append_that_was_cut_off_is_remembered_until_it_is_finished():
    def interrupt():
        raise KeyboardInterrupt

    appending([A])
    with pytest.raises(KeyboardInterrupt):
        appending([B, C], progress=interrupt)
    appending([D])
    assert summarise(OUT, gates="quality>=0.5").exit_status == 3
    assert appending([B, C]) == [2]
    assert summarise(OUT, gates="quality>=0.5").exit_status == 0


def test_no_option_is_advised_for_a_run_of_an_earlier_local_judge():
    class Judged(JudgeMetric):
        name, rubric, local_version = "llm_judged", "It went well.", "first"

        def judge_locally(self, context):
            return self.scored(1)

    record_run([A], OUT, metrics=[Judged()]).close()
    Judged.local_version = "second"
    with pytest.raises(UsageError, match=r"judge's version.*local first. No option brings back"):
        record_run([B], OUT, metrics=[Judged()], append=True)


def test_other_settings_are_refused_and_another_release_is_not():
    appending([A])
    before = OUT.read_bytes()
    with pytest.raises(UsageError, match=r"differ: redact. It has code_quality. Give the options"):
        appending([B], redact="all")
    with pytest.raises(UsageError, match="code_quality's options"):
        record_run([B], OUT, metrics=[Scripted(strict=True)], append=True)
    with pytest.raises(UsageError, match="not both"):
        appending([B], overwrite=True)
    assert OUT.read_bytes() == before
    with Run(OUT) as run:
        older = [metric | {"options": {}} for metric in run.document("info")["metrics"]]
    amend_info(OUT, packages={"uaef-core": "0.0.1"}, metrics=older)
    assert appending([B]) == [1]


def test_a_file_that_is_no_run_is_left_alone():
    with pytest.raises(UsageError, match="not a run file"):
        appending([A], out=Path("in.jsonl"))


@pytest.mark.parametrize("records", [[A, B], nameless(A, B)])
def test_a_run_without_hashes_gets_them_once(records):
    appending(records)
    with closing(sqlite3.connect(OUT)) as database, database:
        database.execute("UPDATE conversations SET content = NULL")
    assert appending([*records[::-1], C]) == [2]
    assert all(record.content for record, *_ in contents(OUT))


def test_the_work_does_not_grow_with_the_run(monkeypatch):
    appending([conversation(number, 1) for number in range(4, 300)], list)
    monkeypatch.delattr(Run, "conversations")
    assert appending([A, *nameless(B)], list) == [0, 1]


def test_the_exit_status_is_about_todays_input():
    def append(*records):
        return uaef("run", in_a_file(records), "-m", "turn_efficiency", "--out", OUT, "--append")

    assert append(A, BAD, B).returncode == 3
    done = append(B, C)
    assert done.returncode == 0
    assert done.stdout.startswith("Appended: 1 new, 0 changed, 1 already in the run.\n")
    assert "3 conversations, 1 unreadable record" in done.stdout


def test_the_count_of_what_was_read_is_not_passed_off_as_the_runs():
    appending([A, B, C])
    assert "Read as plain (3)." in uaef("show", OUT, "--details").stdout
    appending([D])
    assert "The latest input was read as plain (1)." in uaef("show", OUT, "--details").stdout
