"""What a run remembers and pools as it is read."""

from collections import Counter

import pytest

from tests.support.scored_runs import ERROR, NO, SKIP, UNSURE, YES, Leaning, Scripted, make_run
from uaef.runs import Check, Run
from uaef.runs.strata import record, stratified_draw
from uaef.stats import measure


def test_what_was_read_is_forgotten_when_anyone_writes(tmp_path):
    path = make_run(tmp_path / "run.uaef", [1, 1, 1], metadata=[{"team": t} for t in "aab"])
    with Run(path) as run, Run(path) as other:
        name, part = run.info.metrics[0].name, run.select("team=a")

        def scores():
            return [[each.score for each in view.observations(name)] for view in (run, part)]

        assert scores() == [[1, 1, 1], [1, 1]]
        run.add_checks([Check(0, name, 0)])
        assert scores() == [[0, 1, 1], [0, 1]]
        other.add_checks([Check(1, name, 0)])
        assert scores() == [[0, 0, 1], [0, 0]]
        assert [each.score for each in run.observations(name, own=True)] == [1, 1, 1]


def test_groups_pool_what_is_alike(tmp_path):
    path = make_run(tmp_path / "run.uaef", [1, 0, 1, Leaning(0.4), 1, 0])
    with Run(path) as run:
        groups = run.observations_by(run.info.metrics[0].name, dict(enumerate("aaabb")))
    counts = {key: Counter({e.value: e.alike for e in seen}) for key, seen in groups.items()}
    assert counts == {"a": {1: 2, 0: 1}, "b": {0.4: 1, 1: 1}}


class Idle(Scripted):
    name = "code_idle"

    def evaluate(self, context):
        return self.skipped(context.trace.metadata["why"])


@pytest.mark.parametrize("why", ["aaaaa", "aaaab"])
def test_each_pooled_reading_gives_what_is_stored(tmp_path, why):
    path = make_run(
        tmp_path / "run.uaef", [SKIP, YES, SKIP, YES, UNSURE], [Idle(), Scripted()], why=why
    )
    with Run(path) as whole:
        for run in whole, whole.select("why=a"):
            stored = {position: run.scores(position) for position in run.positions()}
            assert {p: run.scores(p, pooled=True) for p in stored} == stored
            assert run.scores(9, pooled=True) == {}
            assert [r.metadata for r in run.records()] == [c.metadata for c in run.conversations()]
            for name in ("code_idle", "code_quality"):
                reasons = {position: scores[name].reason for position, scores in stored.items()}
                assert dict(run.scores_as(name, lambda score: score.reason)) == reasons
                each = {seen.position: seen.times(1) for seen in run.observations(name)}
                assert run.observations_at(name) == each


def test_keeping_a_document_forgets_nothing(tmp_path):
    with Run(make_run(tmp_path / "run.uaef", [1, 0])) as run:
        records = run.records()
        run.keep("note", 1)
        assert run.records() is records
        run.add_checks([Check(0, "code_quality", 0)])
        assert [each.passed for each in run.records()] == [False, False]


@pytest.mark.parametrize("later", [0, 3, 30])
def test_pooling_changes_no_corrected_figure(tmp_path, later):
    scripts = [YES, YES, NO, UNSURE, SKIP, ERROR, YES] * 20
    path = make_run(tmp_path / "run.uaef", scripts + [YES, UNSURE] * later)
    with Run(path) as run:
        draw = stratified_draw(run, "sample", ["code_quality"], 0)
        queue = [position for position in draw.queue if position < len(scripts)][:40]
        record(run, draw.model_copy(update={"strata": draw.strata[: len(scripts)], "queue": queue}))
        labelled = queue[:20] + queue[21:]
        run.add_checks(Check(p, "code_quality", p % 3 > 0, draw="sample") for p in labelled)
        pooled, each = (run.observations("quality", pooled=flag) for flag in (True, False))
    assert len(pooled) < len(each) / 4 and any(seen.sampled for seen in pooled)
    assert measure(pooled) == measure(each)
