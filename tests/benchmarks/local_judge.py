"""The local judge's accuracy, coverage, speed and memory: python -m tests.benchmarks.local_judge

With `--speed [PYTHON]` it times whole runs, in turns with another installation's if one is named.
This installation also runs on one core, and with every repeated message read again.
"""

import csv
import json
import os
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.support.paths import AIRLINE, SHARED
from uaef.adapters import Reader
from uaef.models import AgentTrace
from uaef.runs import record_run
from uaef.stats import summarise

LABELLED = SHARED / "labelled"
START = "import runpy; runpy.run_module('uaef', run_name='__main__')"
ON_ONE_CORE = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
FORGETTING = """
import os; os.environ["OPENBLAS_THREAD_TIMEOUT"] = "16"  # as the program does before NumPy loads
from uaef_contact_center.judge import encoder; encoder._REMEMBERED = 0
"""


def _file(path):
    return lambda: Reader([str(path)])


def _maia(version, customer, agent):
    """Its licence forbids sharing a converted copy, so it is converted as it is read."""
    sides = {"inbound": ("user", customer), "outbound": ("assistant", agent)}
    for number, chat in enumerate(
        json.loads((LABELLED / "maia/pt_br_client_02.json").read_bytes())
    ):
        messages = [
            {"role": role, "content": " ".join(turn[text])}
            for turn in chat["turns"]
            for role, text in [sides[turn["floor"]]]
        ]
        yield AgentTrace(trace_id=f"maia-br4-{number}-{version}", messages=messages)


DATA_SETS = {
    "maia-en": (partial(_maia, "en", "text_mt", "text_src"), LABELLED / "maia/labels.csv"),
    "maia-pt": (partial(_maia, "native", "text_src", "text_mt"), LABELLED / "maia/labels.csv"),
    "abcd": (_file(LABELLED / "abcd.jsonl"), LABELLED / "abcd.labels.csv"),
    "star": (_file(LABELLED / "star.jsonl"), LABELLED / "star.labels.csv"),
    "airline": (_file(AIRLINE), SHARED / "tau-bench/labels.csv"),
    "support": (_file(LABELLED / "support.jsonl"), LABELLED / "support.labels.csv"),
}


class Figures(NamedTuple):
    size: int
    right: float
    """Of those decided. A skip is not a decision."""
    decided: float
    found: float
    """The share of the labelled 1s that were given a 1."""
    labelled: float
    estimate: float
    low: float
    high: float
    gate_low: float
    gate_high: float
    """The range less its part for chance."""


@cache
def measure(data_set, metric):
    """A run of the conversations that have a label for the metric. None if there are none."""
    conversations, label_file = DATA_SETS[data_set]
    with label_file.open() as file:
        labels = {r["id"]: int(r["label"]) for r in csv.DictReader(file) if r["metric"] == metric}
    traces = [trace for trace in conversations() if trace.trace_id in labels]
    if not traces:
        return None
    with (
        TemporaryDirectory() as folder,
        record_run(traces, Path(folder, "run.uaef"), metrics=[metric]) as run,
    ):
        rate = summarise(run)[metric]
        pairs = [(run.scores(c.position)[metric].score, labels[c.id]) for c in run.conversations()]
    return Figures(
        len(pairs),
        fmean(score == label for score, label in pairs if score is not None),
        fmean(score is not None for score, _ in pairs),
        fmean(score == 1 for score, label in pairs if label),
        fmean(label for _, label in pairs),
        rate.estimate,
        rate.low,
        rate.high,
        *rate.plausible,
    )


def _timed(python, *arguments, first=""):
    started = time.perf_counter()
    command = [python, "-c", f"{first}\n{START}", "run", *arguments, "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    summary = json.load(process.stdout)
    _, _, used = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - started, used.ru_utime + used.ru_stime
    return summary, f"{cpu:.2f} CPU-s, {seconds:.2f} s, {used.ru_maxrss / 1024:.0f} MB"


def _cost(path):
    """A whole dry run with triage: it judges all locally, and sends and stores nothing."""
    triage = "--judge", "openai:none", "--triage", "--dry-run", "--no-cache"
    summary, cost = _timed(sys.executable, path, "--suite", "contact-center", *triage)
    return f"{cost}, {summary['usage']['saved_by_triage']} saved"


def _speed(others):
    ours = {"here": "", "here, on one core": ON_ONE_CORE, "here, forgetting": FORGETTING}
    ways = [(f"by {python}", python, "") for python in others]
    ways += [(way, sys.executable, first) for way, first in ours.items()]
    for path in (AIRLINE, *(LABELLED / f"{name}.jsonl" for name in ("star", "abcd", "support"))):
        for way, python, first in ways:
            with TemporaryDirectory() as folder:
                options = "-m", "containment,resolution", "--out", Path(folder, "run.uaef")
                summary, cost = _timed(python, path, *options, first=first)
            print(f"{summary['conversations']} of {path.name}: {cost}, {way}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--speed"]:
        sys.exit(_speed(sys.argv[2:]))
    print("200 airline conversations:", _cost(AIRLINE))
    with TemporaryDirectory() as folder:
        long = [{"role": "user", "content": "Where is my order? " * 53000}]
        long.append({"role": "assistant", "content": "It arrives on Friday."})
        Path(folder, "long.json").write_text(json.dumps({"messages": long}))
        print("A message of 1 MB:", _cost(Path(folder, "long.json")))
    if "--cost" in sys.argv:
        sys.exit()
    print(" " * 20, *(f"{name:>9}" for name in Figures._fields))
    for name in DATA_SETS:
        for metric in ("containment", "resolution"):
            if figures := measure(name, metric):
                size, *shares = figures
                print(f"{name:8} {metric:11} {size:9}", *(f"{share:9.1%}" for share in shares))
