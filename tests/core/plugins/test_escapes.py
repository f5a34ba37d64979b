"""Nothing that a plugin raises ends the run or passes a gate."""

import asyncio
import signal
from pathlib import Path

import pytest

from tests.support.cli import uaef
from tests.support.cluster import install_plugin
from tests.support.judging import chat
from tests.support.running import chats
from uaef.adapters import Adapter, GroupingAdapter, Problem, Reader, to_trace
from uaef.api import batch_evaluate, evaluate, evaluate_async
from uaef.errors import UsageError
from uaef.evaluation import Analysis, Rate
from uaef.evaluation.analysis import findings_of
from uaef.metrics import JudgeMetric, Metric


class Odd(BaseException):
    pass


@pytest.fixture(params=[SystemExit, asyncio.CancelledError, GeneratorExit, Odd])
def leave(request):
    def leave(*_, **__):
        raise request.param(0)

    return leave


def metric(evaluate, base=Metric, name="code_leaves", **more):
    return type("Leaves", (base,), {"name": name, "evaluate": evaluate, **more})


def ways_to_await(leave):
    async def directly(*_):
        await asyncio.sleep(0)
        leave()

    async def in_a_task(*_):
        await asyncio.gather(directly())

    async def in_a_thread(*_):
        await asyncio.to_thread(leave)

    async def by_cancelling_itself(*_):
        asyncio.current_task().cancel()
        await asyncio.sleep(0)

    return directly, in_a_task, in_a_thread, by_cancelling_itself


def statuses(result):
    return [score.status for score in result.values()]


def test_a_metric(leave):
    for way in (leave, *ways_to_await(leave)):
        results = batch_evaluate([chat(), chat()], metrics=[metric(way), "turn_efficiency"])
        assert list(map(statuses, results)) == [["error", "scored"]] * 2


def test_a_metric_in_the_callers_loop_which_is_left_as_it_was(leave):
    async def main():
        runs = (evaluate_async(chat(), metrics=[metric(way)]) for way in ways_to_await(leave))
        return await asyncio.gather(*runs), asyncio.get_running_loop().get_task_factory()

    results, factory = asyncio.run(main())
    assert (list(map(statuses, results)), factory) == ([["error"]] * 4, None)


def test_a_judge(leave):
    for way in ways_to_await(leave):
        judge = type("Leaves", (), {"model": "leaves", "complete": way})()
        results = batch_evaluate([chat(), chat()], metrics=["coherence"], judge=judge)
        assert list(map(statuses, results)) == [["error"]] * 2


def test_a_metric_that_is_being_set_up(leave):
    built = metric(leave, __init__=leave)
    prepared = metric(leave, JudgeMetric, "llm_leaves", judge_locally=leave, prepare=leave)
    for each in (built, prepared):
        with pytest.raises(UsageError, match="_leaves could not be set up"):
            evaluate(chat(), metrics=[each])


def test_an_analysis(leave):
    analysis = type("Leaves", (Analysis,), {"rates": (Rate("r", ""),), "analyse": leave})()
    assert findings_of(analysis, {}).rates["r"].status == "error"


@pytest.mark.parametrize("method", ["recognises", "split", "keys", "read"])
def test_an_adapter(leave, method):
    methods = {"recognises": lambda *_: True, "keys": lambda *_: ["k"], "read": lambda *_: 1 / 0}
    base = GroupingAdapter if method == "keys" else Adapter
    adapter = type("Leaves", (base,), {"name": "leaves", **methods, method: leave})()
    assert {type(item) for item in Reader(chats(2), format=adapter)} == {Problem}
    with pytest.raises(UsageError):
        to_trace({"some": "record"}, adapter)


def test_ctrl_c_within_a_metric_stops_the_run():
    def interrupted(self, context):
        signal.raise_signal(signal.SIGINT)

    async def waiting(self, context):
        interrupted(self, context)
        await asyncio.Event().wait()

    for way in (interrupted, waiting):
        with pytest.raises(KeyboardInterrupt):
            batch_evaluate([chat(), chat()], metrics=[metric(way)])


@pytest.fixture
def run_with(tmp_path, monkeypatch):
    """The real command, with this added to a plugin whose metric always passes."""

    def run_with(source, *arguments):
        install_plugin(tmp_path, "mine", "1.0")
        with (tmp_path / "mine.py").open("a") as module:
            module.write(f"import asyncio, sys\n{source}\n")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        return uaef("run", chats(2), "-m", "mine", "--gate", "mine>=0.9", *arguments)

    return run_with


@pytest.mark.parametrize(
    ("source", "status", "said"),
    [
        ("Always.evaluate = lambda *_: sys.exit(0)", 3, "SystemExit: 0"),
        ("raise asyncio.CancelledError", 2, "could not be loaded: CancelledError"),
        ("Always.__init__ = lambda *_: sys.exit(0)", 2, "could not be set up: SystemExit: 0"),
        ("Always.version = property(lambda _: sys.exit(0))", 3, "SystemExit: 0"),
        (
            "async def later(self, context):\n"
            "    asyncio.get_running_loop().call_soon(sys.exit, 0)\n"
            "    await asyncio.sleep(1)\n"
            "Always.evaluate = later",
            3,
            "SystemExit: 0",
        ),
    ],
)
def test_the_gate_does_not_pass(run_with, source, status, said):
    done = run_with(source)
    assert (done.returncode, said in done.stdout + done.stderr) == (status, True)


def test_hooks_and_sections_are_reported_and_the_run_goes_on(run_with):
    hooks = ("uaef_adapters", "uaef_analyses", "uaef_report_sections")
    done = run_with("\n".join(f"@hookimpl\ndef {h}(): yield; raise GeneratorExit" for h in hooks))
    assert all(f"{hook} failed with GeneratorExit" in done.stderr for hook in hooks)
    assert (done.returncode, Path("chats.uaef").exists()) == (0, True)


def test_a_judge_that_is_being_made(run_with):
    source = "@hookimpl\ndef uaef_judges(): return {'mine': lambda _: sys.exit(0)}"
    done = run_with(source, "--judge", "mine")
    assert (done.returncode, "could not be set up: SystemExit: 0" in done.stderr) == (2, True)
