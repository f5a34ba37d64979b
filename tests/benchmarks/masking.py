"""What masking costs, against an earlier commit, and how much of the shared data it masks.

python -m tests.benchmarks.masking time COMMIT
python -m tests.benchmarks.masking found
"""

import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from random import Random

from tests.support.conversations import chat
from tests.support.paths import AIRLINE, SHARED
from uaef.adapters import Reader
from uaef.errors import UsageError
from uaef.models import AgentTrace
from uaef.privacy import Masker
from uaef.privacy.placeholders import PLACEHOLDER

PACKAGE = "uaef-core/src/uaef/"
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
HUGE = [
    "Where is my order? ",
    "4 ",
    "four ",
    "my PIN is 4921. ",
    "pin ",
    "born 14 March ",
    "a@b.co ",
]


def earlier_classes(commit, folder):
    def git(*arguments):
        return subprocess.run(["git", *arguments], capture_output=True, check=True).stdout

    parts = [f"{PACKAGE}{part}" for part in ("privacy", "models")]
    for path in git("ls-tree", "-r", "--name-only", commit, *parts).decode().split():
        copy = Path(folder, "earlier", path.removeprefix(PACKAGE))
        copy.parent.mkdir(parents=True, exist_ok=True)
        source = git("show", f"{commit}:{path}")
        copy.write_bytes(re.sub(rb"from uaef(?=\.privacy|\.models)", b"from earlier", source))
    sys.path.insert(0, folder)
    return import_module("earlier.privacy").Masker, import_module("earlier.models").AgentTrace


def made_up(exchanges, line):
    random = Random(0)
    reply = "A Thank you. I have looked that up, and it should be with you soon."
    return [
        chat(*(said for _ in range(exchanges) for said in (f"U {line(random)}", reply)))
        for _ in range(600 // exchanges)
    ]


def read(path):
    return [item for item in Reader([str(path)]) if isinstance(item, AgentTrace)]


def workloads():
    def plain(_):
        return "My parcel has not arrived, and I would like to know where it is."

    def digits(random):
        number = random.randrange
        return f"Order {number(10**8)} of 2026-03-1{number(9)}: ${number(999)}.99, {number(10**4)}"

    def tracking(random):
        return f"Tracking number 9400 1118 9922 {random.randrange(1000, 9999)} 4284 90"

    def spoken(random):
        return f"The order is {' '.join(random.choices(DIGITS, k=6))}."

    def secrets(random):
        return f"Use 4111 1111 1111 1111, and my PIN is {random.randrange(1000, 9999)}."

    for line in (plain, digits, tracking, spoken, secrets):
        yield f"{line.__name__}, 4 messages", made_up(2, line)
        yield f"{line.__name__}, 200 messages", made_up(100, line)
    mixed = []
    for path in sorted(SHARED.glob("train/*.gz")):
        yield path.name, (traces := read(path))[:200]
        mixed += traces
    # Varied text is what overflows a screen's automaton.
    yield "all of those, shuffled", Random(0).sample(mixed, len(mixed))
    yield AIRLINE.name, read(AIRLINE)


def seconds(masker, traces):
    start = time.process_time()
    for trace in traces:
        _ = masker(trace).trace_json
    return time.process_time() - start


def compare_time(old_masker, old_trace):
    for name, traces in workloads():
        copies = [old_trace.model_validate_json(trace.compact_json()) for trace in traces]
        rounds = [(seconds(old_masker, copies), seconds(Masker, traces)) for _ in range(5)]
        before, now = (1e6 * min(times) / len(traces) for times in zip(*rounds, strict=True))
        print(f"{name:28} {before:8.0f} µs {now:8.0f} µs {now / before:6.2f}")
    for text in HUGE:
        small, large = (
            seconds(Masker, [chat("A Your PIN?", "U " + text * (size // len(text)))])
            for size in (10_000, 100_000)
        )
        print(f"{text!r:28} 100 KB take {large:.2f} s, {large / small:.0f} times as long as 10 KB")


def count_found():
    for path in sorted(SHARED.glob("*/*")):
        if not (path.is_dir() or {".json", ".jsonl"} & set(path.suffixes)):
            continue
        with suppress(UsageError):  # it holds no conversation
            traces = read(path)
            found = [set(PLACEHOLDER.findall(Masker(t).trace_json.decode())) for t in traces]
            kinds = Counter(kind for each in found for kind in {p.split("_")[0][1:] for p in each})
            print(
                f"{path.relative_to(SHARED)}: {sum(map(bool, found))} of {len(traces)}", dict(kinds)
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1] == "time":
            compare_time(*earlier_classes(sys.argv[2], folder))
        else:
            count_found()
