import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cli import write_jsonl
from tests.support.conversations import chat
from tests.support.judge_server import Fault, JudgeServer, valid_verdict
from tests.support.paths import EXAMPLES
from tests.support.running import OUT, beside_the_run, chats, contents
from tests.support.scored_runs import Scripted, amend_info, conversation
from uaef.adapters import Reader, to_trace
from uaef.api import batch_evaluate
from uaef.errors import UsageError
from uaef.metrics import Metric
from uaef.privacy import Masker
from uaef.runs import Run, database, record_run, writer
from uaef.stats import calibrate, kept_gates, summarise

CARD, EMAIL = "4111 1111 1111 1111", "ada@example.com"


class Quoting(Metric):
    name = "code_quoting"

    def evaluate(self, context):
        said = context.trace.messages[0].content
        return self.scored(1, said, quoted=[said])


class Flaky(Scripted):
    """Fails on one conversation until it is mended."""

    failing = "c3"

    def evaluate(self, context):
        if context.trace.trace_id == self.failing:
            raise RuntimeError("not today")
        return super().evaluate(context)


def scripted(number):
    return write_jsonl(Path("in.jsonl"), [conversation(n, n % 2) for n in range(number)])


def test_a_run_holds_what_the_api_returns():
    source = EXAMPLES / "support.jsonl"
    record_run(source, OUT).close()
    traces = list(Reader(source))
    _, stored, scores = zip(*contents(OUT), strict=True)
    assert list(scores) == [result.scores for result in batch_evaluate(traces)]
    assert list(stored) == [Masker(trace).trace for trace in traces]
    assert beside_the_run() == [OUT.name]


@settings(max_examples=20)
@given(st.text(st.characters(exclude_categories=["Nd", "Cs"]), min_size=1).filter(str.strip))
def test_any_text_comes_back(text):
    record = {"messages": [{"role": "user", "content": text}], "metadata": {"note": text}}
    record_run([record], OUT, metrics=[Quoting()], overwrite=True).close()
    ((kept, trace, scores),) = contents(OUT)
    assert kept.metadata["note"] == text
    assert scores["code_quoting"].reason == trace.messages[0].content


def test_half_an_emoji_is_stored_wherever_it_stands():
    cut = "a\ud83d"
    record = {"id": cut, "case_id": cut, "messages": [{"role": "user", "content": cut}], cut: cut}
    record_run(write_jsonl(Path("in.jsonl"), [record]), OUT, metrics=[Quoting()]).close()
    assert len(contents(OUT)) == 1


def test_nothing_private_is_in_the_stored_bytes():
    private = f"Card {CARD}, SSN 219-09-9999, mail {EMAIL}"
    call = {"name": "pay", "arguments": {"note": private}, "result": private}
    messages = [{"role": "user", "content": private}, {"role": "assistant", "tool_calls": [call]}]
    records = [{"id": 1, "messages": messages, "note": private}, {"messages": [{"role": private}]}]
    source = write_jsonl(Path(f"{EMAIL}.jsonl"), records)
    with record_run(source, OUT, metrics=[Quoting()], redact="all") as run:
        assert (len(run), len(run.problems())) == (1, 1)
    stored = OUT.read_bytes()
    assert b"[CARD_1]" in stored
    assert [secret for secret in (CARD, "219-09-9999", EMAIL) if secret.encode() in stored] == []


def test_a_repeated_id_in_memory_is_kept_apart_and_reported():
    trace = to_trace(conversation(0, 1))
    with record_run([trace, trace], OUT, metrics=[Scripted()]) as run:
        assert [record.id for record in run.conversations()] == ["c0", "c0#2"]
        assert ("c0#2" in run.info.notes[0], trace.trace_id) == (True, "c0")


def test_it_takes_the_keywords_of_batch_evaluate():
    records = [conversation(0, 1), conversation(1, 1)]
    truths = [{"expected_output": "Done."}, {"expected_output": "No."}]
    given = {"metrics": ["exact_match"], "ground_truths": truths, "context": "A passage."}
    record_run(iter(records), OUT, gates="exact_match>0.1", **given).close()
    _, traces, scores = zip(*contents(OUT), strict=True)
    assert list(scores) == [result.scores for result in batch_evaluate(records, **given)]
    assert (traces[1].context, kept_gates(OUT)) == (["A passage."], ["exact_match>0.1"])


@pytest.mark.parametrize("source", [[conversation(0, 1)], EXAMPLES / "support.jsonl"])
@pytest.mark.parametrize("given", [{"adapter": "nil"}, {"ground_truths": []}, {"dry_run": True}])
def test_a_keyword_that_cannot_be_honoured_is_refused(source, given):
    with pytest.raises(UsageError):
        record_run(source, OUT, **given)
    assert not OUT.exists()


def test_tool_calls_and_their_results_are_stored_once():
    call = {"name": "refund_order", "id": "t"}
    answer = {"role": "tool", "tool_call_id": "t", "content": "paid back"}
    messages = [{"role": "assistant", "tool_calls": [call]}, answer]
    with record_run([conversation(0, 1, messages=messages)], OUT, metrics=[Scripted()]) as run:
        assert [each.result for each in run.trace(0).tool_calls] == ["paid back"]
    assert [OUT.read_bytes().count(text) for text in (b"refund_order", b"paid back")] == [1, 1]


def test_a_reader_that_pauses_does_not_hold_up_a_writer():
    record_run(chats(2), OUT).close()
    with Run(OUT) as run:
        paused = run.conversations()
        next(paused)
        with record_run(chats(3), OUT, resume=True) as resumed:
            assert (len(resumed), resumed.info.stopped) == (3, None)


def test_a_run_is_replaced_only_when_asked():
    record_run(chats(2), OUT).close()
    before = OUT.read_bytes()
    with pytest.raises(UsageError, match="--overwrite"):
        record_run(chats(3), OUT)
    with pytest.raises(UsageError, match="not both"):
        record_run(chats(3), OUT, overwrite=True, resume=True)
    Path("bad.jsonl").write_text("{oops\n")
    with pytest.raises(UsageError, match="No conversation could be read"):
        record_run("bad.jsonl", OUT, overwrite=True)
    assert OUT.read_bytes() == before
    with record_run(chats(3), OUT, overwrite=True) as run:
        assert len(run) == 3


@pytest.mark.parametrize("how", ["overwrite", "resume"])
def test_the_input_is_never_replaced(how):
    source = chats(2)
    before = source.read_bytes()
    with pytest.raises(UsageError, match="not a run file"):
        record_run(source, source, **{how: True})
    assert (source.read_bytes(), list(Path().iterdir())) == (before, [source])


def test_an_empty_file_can_be_written_over():
    OUT.touch(mode=0o644)
    record_run(chats(1), OUT).close()
    assert beside_the_run() == [OUT.name]


def test_an_interrupt_at_any_statement_leaves_whole_conversations(monkeypatch):
    monkeypatch.setattr(writer, "_MOST_WAITING", 2)

    class Interrupting:
        def __init__(self, path):
            self._connection = connect(path)

        def __getattr__(self, name):
            def call(*arguments):
                if name.startswith("execute") and next(statements) == fatal:
                    raise KeyboardInterrupt
                return getattr(self._connection, name)(*arguments)

            return call

    connect, source, sizes = database.connect, scripted(3), set()
    record_run(source, "whole.uaef", metrics=[Scripted()]).close()
    for fatal in range(17):  # noqa: B007
        statements = count()
        OUT.unlink(missing_ok=True)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(database, "connect", Interrupting)
            record_run(source, OUT, metrics=[Scripted()])
        with Run(OUT) as run:
            assert len(list(run.scores_of("quality"))) == len(run) == len(contents(OUT))
            sizes.add(len(run))
        record_run(source, OUT, metrics=[Scripted()], resume=True).close()
        assert contents(OUT) == contents("whole.uaef")
    assert sizes == {0, 2, 3}


class Wanting(Metric):
    name = "code_wanting"

    def missing_input(self, context):
        return f"Nothing is known of {context.trace.messages[-1].content}"

    def evaluate(self, context):
        raise AssertionError


def test_a_skip_that_recurs_is_masked_by_what_each_conversation_shows():
    talks = [("A How many?", "U 4921"), ("A Your PIN?", "U 4921"), ("A How many?", "U 4921")]
    talks += [("A How many?", "U 7")]
    with record_run([chat(*talk) for talk in talks], OUT, metrics=[Wanting()]) as run:
        reasons = [run.scores(position)["code_wanting"].reason for position in range(4)]
    assert [reason.split()[-1] for reason in reasons] == ["4921", "[CREDENTIAL_1]", "4921", "7"]


def test_input_that_fails_midway_keeps_what_was_scored():
    def failing():
        yield conversation(0, 1)
        raise OSError("the share went away")

    with pytest.raises(OSError, match="share"):
        record_run(failing(), OUT, metrics=[Scripted()])
    summary = summarise(OUT)
    assert (summary.conversations, summary.complete, summary.exit_status) == (1, False, 3)


def test_resuming_keeps_labels_and_corrects_the_rate_anew(monkeypatch):
    source = scripted(20)
    with source.open("a") as file:
        file.write("{oops\n")
    record_run(source, OUT, metrics=[Flaky()], gates=["quality>=0.1"]).close()
    labels = [{"id": f"c{n}", "metric": "quality", "label": n % 2} for n in range(12)]
    calibrate(OUT, labels, random=True)
    assert summarise(OUT)["quality"].corrected

    monkeypatch.setattr(Flaky, "failing", None)
    with record_run(source, OUT, metrics=[Flaky()], resume=True) as run:
        assert (len(run.checks()), run.document("gates")) == (12, ["quality>=0.1"])
    summary = summarise(OUT)
    assert (summary["quality"].scored, summary["quality"].corrected.labels) == (20, 12)
    assert summary.unreadable == 1


def test_a_resumed_repeat_is_not_served_another_repeats_verdict(monkeypatch):
    repeat = {"case_id": "one", "messages": conversation(0, 1)["messages"]}
    source = write_jsonl(Path("in.jsonl"), [repeat] * 2)
    judged = {"metrics": ["coherence"], "judge": "openai:gpt-4o-mini", "concurrency": 1}
    with JudgeServer(valid_verdict, Fault(400)).use(monkeypatch) as server:
        record_run(source, OUT, **judged).close()
        with record_run(source, OUT, resume=True, **judged) as run:
            assert (len(server.requests), run.info.usage.cached) == (3, 0)


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        ({"metrics": [Scripted(strict=True)]}, "code_quality's options"),
        ({"metrics": [Scripted(), Quoting()]}, "the choice of metrics"),
        ({"metrics": [Scripted()], "fuse": True}, "fuse"),
    ],
)
def test_resuming_with_other_settings_is_refused(changed, named):
    record_run(scripted(2), OUT, metrics=[Scripted()]).close()
    with pytest.raises(UsageError, match=named):
        record_run("in.jsonl", OUT, resume=True, **changed)


def test_resuming_after_an_upgrade_is_refused():
    record_run(chats(2), OUT).close()
    amend_info(OUT, packages={"uaef-core": "0.0.1"})
    with pytest.raises(UsageError, match=r"uaef-core's version \(it was 0.0.1\)"):
        record_run("chats.jsonl", OUT, resume=True)


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_link_to_a_run_shares_its_lock():
    record_run(chats(1), OUT).close()
    Path("link").symlink_to(OUT)
    with database.sole_writer(OUT), pytest.raises(UsageError, match="Another process"):
        record_run("chats.jsonl", "link", resume=True)


def test_reading_a_run_does_not_load_the_engine():
    code = "import sys; from uaef.runs import Run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "uaef.runs.run" in loaded
    assert {"uaef.evaluation", "uaef.judges", "uaef.adapters"}.isdisjoint(loaded)
