"""Measures how the vectors of requests for one thing differ, and writes what damps that.

Run it whenever the encoder has changed. It takes half a minute.
"""

import gzip
import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from public import FOLDER

from uaef.models import AgentTrace
from uaef_contact_center.judge.sequence import Floats
from uaef_contact_center.topics.requests import WORDING, undamped_requests

INTENTS: dict[str, Callable[[Any], object]] = {
    "abcd": lambda record: record["metadata"]["subflow"],
    "flodial": lambda record: record["metadata"]["flowchart"],
    "sgd": lambda record: [act for act in record["messages"][0]["acts"] if "INTENT" in act],
    "star": lambda record: record["metadata"]["tasks"][:1],
}
HALVED_AT = 0.002  # the variance at which a direction's square is halved


def scatter(source: str) -> Floats:
    """The covariance of a source's requests about the mean of their intent."""
    by_intent = defaultdict(list)
    with gzip.open(FOLDER / f"{source}.jsonl.gz") as file:
        for record in map(json.loads, file):
            said = [m for m in record["messages"] if m["role"] == "user"]
            trace = AgentTrace(messages=[{"role": "user", "content": m["content"]} for m in said])
            if request := undamped_requests([trace])[0]:
                by_intent[str(INTENTS[source](record))].append(request.vector)
    residuals = np.vstack([each - np.mean(each, 0) for each in by_intent.values()])
    return np.asarray(residuals.T @ residuals / len(residuals))


if __name__ == "__main__":
    variances, directions = np.linalg.eigh(np.mean([scatter(source) for source in INTENTS], 0))
    damping = directions * np.sqrt(HALVED_AT / (HALVED_AT + variances)) @ directions.T
    np.save(WORDING, damping.astype(np.float16), allow_pickle=False)
