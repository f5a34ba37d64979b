"""Releases that are worse, or may be, where the local judge sees little."""

from pathlib import Path

import pytest

from tests.support.cli import json_lines, write_jsonl
from uaef.runs import record_run
from uaef.stats import compare

RELEASES = Path(__file__).with_name("releases")


@pytest.mark.parametrize("paired", [True, False], ids=["paired", "unpaired"])
@pytest.mark.parametrize(
    "names",
    [
        ("undecided-before", "undecided-after"),
        ("spanish-before", "spanish-after"),
        ("hundred", "five-of-hundred"),
    ],
    ids=lambda names: names[1],
)
def test_it_never_passes_but_the_same_release_does(names, paired):
    def scored(name):
        chats = json_lines((RELEASES / f"{name}.jsonl").read_text("utf-8"))
        source = write_jsonl(
            Path(f"{name}.jsonl"), [c if paired else c | {"id": None} for c in chats]
        )
        record_run(source, f"{name}.uaef", suite="contact-center").close()
        return f"{name}.uaef"

    before, after = map(scored, names)
    comparison = compare(before, after)
    assert comparison.paired == paired
    assert comparison.exit_status in (1, 3)
    assert compare(before, before).exit_status == 0
