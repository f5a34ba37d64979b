import json
from collections import Counter

import pytest

from tests.support.paths import AIRLINE, SHARED, needs_shared
from tests.support.reading import traces

pytestmark = needs_shared
FORMATS = SHARED / "formats"
FOLDERS = ("openai-", "anthropic", "bedrock-converse", "langchain", "tau2", "share", "csv", "plain")
SAMPLES = json.loads((FORMATS / "expected.json").read_text()) if FORMATS.is_dir() else []


@pytest.mark.parametrize(
    "sample", [s for s in SAMPLES if s["file"].startswith(FOLDERS)], ids=lambda s: s["file"]
)
def test_counts(sample):
    mapping = {"id": "myid", "role": "rolehere"} if "--map" in sample.get("note", "") else {}
    found = traces(FORMATS / sample["file"], mapping=mapping)
    spoke = Counter(m.role for trace in found for m in trace.messages if m.content.strip())
    assert len(found) == sample["conversations"]
    assert spoke["user"] == sample["user"]
    assert spoke["assistant"] + spoke["human_agent"] == sample["assistant"]
    assert Counter(call.name for t in found for call in t.tool_calls) == sample["tool_calls"]


def test_the_airline_file():
    found = traces(AIRLINE)
    calls = [call for trace in found for call in trace.tool_calls]
    assert (len(found), len({trace.case_id for trace in found})) == (200, 50)
    assert sum(m.role == "user" for trace in found for m in trace.messages) == 1490 - 29
    assert (len(calls), sum(call.failed for call in calls)) == (1164, 73)
    assert sum(trace.ground_truth.expected_tool_calls == [] for trace in found) == 28
