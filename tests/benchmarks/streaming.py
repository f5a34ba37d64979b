"""Shows that ten times the input takes ten times the time, and about the same memory.

python tests/benchmarks/streaming.py [CONVERSATIONS]

Each file is read in a process of its own. Peak memory needs Linux or macOS.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

TURNS = 8
MOST_TIME_RATIO = 13
MOST_MEMORY_RATIO = 1.3

READ = """
import resource, sys, time
from uaef.adapters import Problem, Reader
reader = Reader(sys.argv[1])
start = time.process_time()
count = sum(not isinstance(item, Problem) for item in reader)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(count, time.process_time() - start, peak / (1e6 if sys.platform == "darwin" else 1e3))
"""


def message(conversation, turn):
    text = f"Message {turn} about order {conversation}, which has still not arrived. " * 2
    return {"role": ("user", "assistant")[turn % 2], "content": text}


def records(count):
    for number in range(count):
        yield json.dumps({"id": number, "messages": [message(number, t) for t in range(TURNS)]})


def write_lines(file, count):
    file.writelines(record + "\n" for record in records(count))


def write_array(file, count):
    file.writelines("[,"[bool(n)] + record for n, record in enumerate(records(count)))
    file.write("]")


def write_scattered_rows(file, count):
    """The worst order: every conversation stays open until the file's last stretch."""
    writer = csv.writer(file)
    writer.writerow(["conversation_id", "role", "text"])
    writer.writerows([n, *message(n, t).values()] for t in range(TURNS) for n in range(count))


def measure(write, count, folder):
    path = Path(folder, "input")
    with path.open("w", newline="", encoding="utf-8") as file:
        write(file, count)
    output = subprocess.check_output([sys.executable, "-c", READ, path], text=True)
    read, seconds, megabytes = map(float, output.split())
    if read != count:
        sys.exit(f"Only {read:.0f} of {count} conversations were read.")
    return seconds, megabytes


def main(large=100_000):
    print(f"CPU time and peak memory for {large // 10:,} and {large:,} conversations")
    level = True
    writers = {"JSON Lines": write_lines, "JSON array": write_array, "CSV": write_scattered_rows}
    for name, write in writers.items():
        with tempfile.TemporaryDirectory() as folder:
            (time, memory), (time_10, memory_10) = (
                measure(write, count, folder) for count in (large // 10, large)
            )
        print(
            f"{name:<11}{time:6.2f} s {time_10:6.2f} s ({time_10 / time:4.1f}x)"
            f"{memory:6.0f} MB {memory_10:4.0f} MB ({memory_10 / memory:.2f}x)"
        )
        level &= time_10 / time <= MOST_TIME_RATIO and memory_10 / memory <= MOST_MEMORY_RATIO
    return 0 if level else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
