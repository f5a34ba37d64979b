"""The local judge's accuracy, coverage, speed and memory: python -m tests.benchmarks.local_judge"""

import csv
import json
import os
import subprocess
import sys
from collections import defaultdict
from functools import cache
from statistics import fmean
from typing import NamedTuple

from tests.support.paths import AIRLINE, SHARED
from uaef.adapters import Reader
from uaef.api import batch_evaluate

DATA_SETS = {
    "support": (SHARED / "labelled/support.jsonl", SHARED / "labelled/support.labels.csv"),
    "airline": (AIRLINE, SHARED / "tau-bench/labels.csv"),
    "star": (SHARED / "labelled/star.jsonl", SHARED / "labelled/star.labels.csv"),
}


class Figures(NamedTuple):
    count: int
    right: float
    """Of those decided, in any language."""
    decided: float
    """This and the rest count English conversations. A skip is not a decision."""
    estimate: float
    labelled: float


@cache
def measure(data_set):
    conversations, label_file = data_set
    with label_file.open() as file:
        rows = list(csv.DictReader(file))
    wanted = {row["id"] for row in rows}
    traces = [trace for trace in Reader([str(conversations)]) if trace.trace_id in wanted]
    english = {trace.trace_id for trace in traces if trace.metadata.get("language", "en") == "en"}
    results = {r.trace_id: r for r in batch_evaluate(traces, metrics=["containment", "resolution"])}
    by_metric = defaultdict(list)
    for row in rows:
        score = results[row["id"]][row["metric"]]
        by_metric[row["metric"]].append((score, int(row["label"]), row["id"] in english))
    return {metric: _figures(judged) for metric, judged in by_metric.items()}


def _figures(judged):
    english = [(score, label) for score, label, is_english in judged if is_english]
    values = [score.probability if score.score is None else score.score for score, _ in english]
    return Figures(
        len(english),
        fmean(score.score == label for score, label, _ in judged if score.score is not None),
        fmean(score.score is not None for score, _ in english),
        fmean(value for value in values if value is not None),
        fmean(label for _, label in english),
    )


def _cost():
    """A whole dry run with triage: it judges all 200 locally, and sends and stores nothing."""
    command = [sys.executable, "-m", "uaef", "run", AIRLINE, "--suite", "contact-center"]
    command += ["--judge", "openai:none", "--triage", "--dry-run", "--no-cache", "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    saved = json.load(process.stdout)["usage"]["saved_by_triage"]
    _, _, used = os.wait4(process.pid, 0)
    return 200 / (used.ru_utime + used.ru_stime), used.ru_maxrss / 1024, saved


if __name__ == "__main__":
    rate, megabytes, saved = _cost()
    print(f"airline: {rate:.1f} conversations a CPU-second, {megabytes:.0f} MB")
    print(f"airline: triage saves {saved} of 200 requests")
    for name, data_set in DATA_SETS.items():
        for metric, f in measure(data_set).items():
            print(
                f"{name:8} {metric:12} n={f.count:<4} right {f.right:.1%}  "
                f"decided {f.decided:.1%}  estimate {f.estimate:.1%}  labelled {f.labelled:.1%}"
            )
