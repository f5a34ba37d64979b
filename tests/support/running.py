"""Starts `uaef run` against a stand-in judge, and looks at what it asked and what it left."""

import re
import stat
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager
from pathlib import Path

from tests.support.cli import write_jsonl
from tests.support.judge_server import valid_verdict
from uaef.runs import Run

OUT = Path("run.uaef")
JUDGED = ("-m", "llm_coherence", "--judge", "openai:gpt-4o-mini", "--out", OUT)


def chats(count, name="chats.jsonl"):
    def chat(number):
        asked = {"role": "user", "content": f"Where is parcel #{number}?"}
        return {"id": f"c{number}", "messages": [asked, {"role": "assistant", "content": "Here."}]}

    return write_jsonl(Path(name), map(chat, range(count)))


def parcel(request):
    """Which of the `chats` a request is about."""
    return int(re.search(r"parcel #(\d+)", request.prompt)[1])


def varied_verdict(request):
    """A score that depends on the prompt alone, so that a mixed-up result shows."""
    verdict = valid_verdict(request)
    return verdict | {"score": zlib.crc32(request.prompt.encode()) % 101}


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "uaef", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)


def scored(path=OUT, metric="llm_coherence"):
    """The positions that have a score."""
    with Run(path) as run:
        return {each.position for each in run.observations(metric) if each.score is not None}


def contents(path):
    with Run(path) as run:
        return [
            (record, run.trace(record.position), run.scores(record.position, rates=True))
            for record in run.conversations()
        ]


def beside_the_run():
    """The run and its side files, after checking that nobody else can read them."""
    files = sorted(Path().glob(f"*{OUT}*"))
    if sys.platform != "win32":
        assert {stat.S_IMODE(file.stat().st_mode) for file in files} <= {0o600}
    return [file.name for file in files]
