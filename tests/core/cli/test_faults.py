"""Limits, costs and failing judges, through the real command."""

import json
import os
import stat
import sys
from pathlib import Path

import pytest

from tests.support.cli import uaef
from tests.support.judge_server import Fault, JudgeServer
from tests.support.running import JUDGED, OUT, beside_the_run, chats, scored
from uaef.runs import Run


@pytest.fixture
def server(monkeypatch):
    with JudgeServer() as server:
        yield server.use(monkeypatch)


def cache_files():
    return list(Path(os.environ["UAEF_CACHE_DIR"]).rglob("*"))


def test_a_dry_run_sends_nothing_and_stores_nothing(server):
    done = uaef("run", chats(5), *JUDGED, "--dry-run")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Requests  5\n" in done.stdout
    assert "Cost      under $0.01" in done.stdout
    assert (server.requests, cache_files()) == ([], [])
    assert [path.name for path in Path().iterdir()] == ["chats.jsonl"]


def test_a_repeated_run_makes_no_request_and_its_files_are_private(server):
    first = uaef("run", chats(5), *JUDGED, "--json", umask=0)
    again = uaef("run", "chats.jsonl", *JUDGED, "--overwrite", "--json", umask=0)
    first, again = json.loads(first.stdout), json.loads(again.stdout)
    assert len(server.requests) == first["usage"]["requests"] == 5
    assert (again["usage"]["requests"], again["usage"]["cached"]) == (0, 5)
    assert again["metrics"] == first["metrics"]
    assert beside_the_run() == [OUT.name]
    if sys.platform != "win32":
        assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in cache_files()} == {0}


def test_the_server_sees_the_concurrency_that_was_asked_for(server):
    server.delay = 0.1
    assert uaef("run", chats(6), *JUDGED, "-m", "safety", "--concurrency", 2).returncode == 0
    assert (server.peak, len(server.requests)) == (2, 12)


@pytest.mark.parametrize("concurrency", [0, -1])
def test_a_concurrency_below_one_is_refused(server, concurrency):
    done = uaef("run", chats(1), *JUDGED, "--concurrency", concurrency)
    assert done.returncode == 2
    assert done.stderr == f"Error: Concurrency must be 1 or more, not {concurrency}.\n"
    assert (server.requests, beside_the_run()) == ([], [])


def test_a_judge_that_stays_down_ends_the_run_with_one_sentence(server):
    server.default = Fault(503)
    done = uaef("run", chats(500), *JUDGED, "--gate", "coherence>=0.5")
    assert done.returncode == 3
    assert (done.stdout + done.stderr).count("is not answering") == 1
    assert "Traceback" not in done.stderr
    assert len(server.requests) < 200  # it gave up, and did not work through all 500
    with Run(OUT) as run:
        assert (len(run), scored()) == (500, set())


def test_a_spent_quota_keeps_the_finished_rows(server):
    server.script.extend([server.default] * 4)
    server.default = Fault(429, code="insufficient_quota")
    done = uaef("run", chats(50), *JUDGED, "--concurrency", 1)
    assert (done.returncode, done.stderr, done.stdout.count("The quota")) == (3, "", 1)
    assert (len(server.requests), len(scored())) == (5, 4)


@pytest.mark.parametrize("gate", [(), ("--gate", "coherence>=0")])
def test_missing_credentials_never_pass(server, monkeypatch, gate):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    done = uaef("run", chats(20), *JUDGED, "--judge", "bedrock", *gate)
    said = done.stdout + done.stderr
    assert (done.returncode, said.count("No AWS credentials were found")) == (3, 1)
    assert "gate" in said.lower() if gate else len(said.splitlines()) == 1
    assert (server.requests, scored()) == ([], set())


def test_runs_are_numbered_and_overwriting_needs_a_name():
    for _ in range(2):
        assert uaef("run", chats(1)).returncode == 0
    done = uaef("run", "chats.jsonl", "--overwrite")
    assert (done.returncode, "needs --out" in done.stderr) == (2, True)
    assert sorted(path.name for path in Path().glob("*.uaef*")) == ["chats-2.uaef", "chats.uaef"]
