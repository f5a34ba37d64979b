"""How large the report of a large run is: python -m tests.benchmarks.report_size

Each run is made up, and is reported against a baseline in which many conversations flipped.
"""

import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from tests.core.report.html.pages import chat, data_of
from tests.support.scored_runs import Scripted
from uaef.report import write_report
from uaef.runs import record_run

LIMIT = 20_000_000
SENTENCE = "Où est <ma> commande? It was due on Monday. "
SHAPES = {
    # name: conversations, messages in each, sentences in a message
    "many": (100_000, 6, 2),
    "long": (300, 400, 10),
    "huge messages": (60, 4, 10_000),
}


def conversations(count, messages, sentences, seed):
    random = Random(seed)
    for number in range(count):
        yield {
            "id": f"c{number}",
            "messages": chat(*[SENTENCE * sentences] * messages),
            "timestamp": (datetime(2026, 1, 1) + timedelta(minutes=number)).isoformat(),
            "script": random.choice([0, 0.4, 0.8, 1, 1, [0.5]]),
            "intent": f"intent {number % 20}",
            "customer": f"customer {number}",
        }


def main():
    print(f"{'Shape':<14}{'Conversations':>14}{'Held':>8}{'MB':>7}{'Seconds':>9}")
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            old, new, out = (Path(folder, file) for file in ("old.uaef", "new.uaef", "page.html"))
            for seed, path in enumerate((old, new)):
                record_run(conversations(*shape, seed), path, metrics=[Scripted()]).close()
            started = time.process_time()
            write_report(new, out, baseline=old, by="customer")
            seconds, size = time.process_time() - started, out.stat().st_size
            held = len(data_of(out.read_text("utf-8"))["conversations"])
        print(f"{name:<14}{shape[0]:>14,}{held:>8,}{size / 1e6:>7.1f}{seconds:>9.1f}", flush=True)
        if size >= LIMIT:
            raise SystemExit("The page is too large.")


if __name__ == "__main__":
    main()
