"""CPU-seconds for one conversation with many calls: `python -m tests.benchmarks.tool_calls`."""

import time
from random import Random

from uaef.adapters import to_trace
from uaef.api import evaluate
from uaef.metrics import get_metric

SIZES = (1_000, 10_000)
METRICS = {
    "arguments": get_metric("tool_arguments"),
    "sequence": get_metric("tool_sequence"),
    "trajectory": get_metric("tool_trajectory", mode="exact"),
    "partial": get_metric("tool_trajectory", arguments="partial"),
}


def call(number, tools=1):
    arguments = {"n": number, "user": "ada", "kind": number % 3}
    return {"name": f"get{number % tools}", "arguments": arguments}


def cases(size):
    """By name, the expected calls and the calls made."""
    random, numbers = Random(1), range(size)
    calls, mixed = [call(n) for n in numbers], [call(n, 10) for n in numbers]
    return {
        "equal": (calls, calls),
        "all the same": ([call(0)] * size, [call(0)] * size),
        "shuffled": (calls, random.sample(calls, size)),
        "shuffled, ten tools": (mixed, random.sample(mixed, size)),
        "all different": (calls, [call(size + n) for n in numbers]),
        "a tenth wrong": (calls, [call(-n if n % 10 == 5 else n) for n in numbers]),
        "half missing": (calls, random.sample(calls, size // 2)),
    }


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


if __name__ == "__main__":
    print(f"{'':28}{'reading':>11}", *(f"{name:>11}" for name in METRICS))
    for size in SIZES:
        for name, (expected, made) in cases(size).items():
            messages = [{"role": "assistant", "tool_calls": [each]} for each in made]
            trace, reading = timed(
                to_trace, {"messages": messages, "expected_tool_calls": expected}
            )
            cells = [f"{reading:11.2f}"]
            for metric in METRICS.values():
                result, seconds = timed(evaluate, trace, metrics=[metric])
                refused = result[metric.name].score is None
                cells.append(f"{'refused ' * refused}{seconds:.2f}".rjust(11))
            print(f"{size:6,} {name:21}" + " ".join(cells))
