"""What reaches the judge, the run file and all that is made from it."""

import gzip
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.core.report.html.pages import data_of, page_of
from tests.support.cli import write_jsonl
from tests.support.conversations import chat
from tests.support.judge_server import JudgeServer, valid_verdict
from tests.support.scored_runs import Scripted, conversation
from uaef.cli import main
from uaef.evaluation import make_plan
from uaef.report import as_markdown, comparison_sections, junit_lines
from uaef.runs import Run, record_run
from uaef.stats import compare, summarise
from uaef.stats.labels import read_labels
from uaef.stats.pairing import pair

HERE = Path(__file__).parent
CARD = "4111111111111111"
SECRETS = [CARD, "5555 4444", "737", "GB82", "14 March", "X4821937", "Tulip!Garden77", "4-9-2-1"]
CONTACTS = ["ada.quill@", "bo@example", "555 0147", "555-0147", "2125550188"]


def uaef(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False).output


def among(values, text):
    return [value for value in values if re.search(rf"(?<![\w.]){re.escape(value)}(?!\d)", text)]


def test_no_secret_reaches_the_judge_or_any_file(monkeypatch):
    trace = chat(
        "U Refund order 58213 to GB82 WEST 1234 5698 7654 32. My date of birth is 14 March 1986, "
        "my passport number is X4821937.",
        *("A What is the card number?", "U 5555 5555", "U 5555 4444"),
        *("A And the three digits on the back of the card?", "U They are 737"),
        *("A What is your password?", "U I always use Tulip!Garden77 for this site"),
        *("A What is your PIN?", "U I think it is 4921 but I am not sure", "A It is unlocked."),
        trace_id=CARD,
    )
    source = write_jsonl(Path("in.jsonl"), [trace.model_dump(mode="json")])
    reason = {"explanation": "It gave 4-9-2-1 and X4821937."}
    with JudgeServer(default=lambda request: valid_verdict(request) | reason) as server:
        server.use(monkeypatch)
        record_run(source, "run.uaef", metrics=["llm_coherence"], judge="openai:gpt-4o").close()
    with closing(sqlite3.connect("run.uaef")) as database:
        stored = "\n".join(database.iterdump())
    page = json.dumps(data_of(page_of(Path("run.uaef"))))
    assert "It gave [CREDENTIAL_" in stored
    for output in (server.requests[0].prompt, stored, page, uaef("convert", source)):
        assert among(SECRETS, output) == [] and "order 58213" in output
    assert CARD not in uaef("export", "run.uaef", "--to", "junit")


@pytest.fixture
def released():
    """A run of `private-ids.jsonl` that 0.1.0 stored, with its ids and a date of birth unmasked."""
    shutil.copy(HERE / "private-ids.jsonl", ".")
    Path("old.uaef").write_bytes(
        gzip.decompress((HERE / "private-ids-0.1.0.sqlite.gz").read_bytes())
    )
    return Path("old.uaef")


def scored(out, **settings):
    return record_run("private-ids.jsonl", out, metrics=["pii_leak"], **settings)


@pytest.mark.parametrize("redact", ["default", "all"])
def test_private_ids_stay_distinct_and_pair_with_those_of_any_run(released, redact):
    with Run(released) as old, scored("a", redact=redact) as new, scored("b") as again:
        assert len({record.id for record in new.conversations()}) == 5
        assert CARD.encode() not in Path("a").read_bytes()
        for baseline in (old, again):
            pairing = pair(baseline, new)
            assert len(pairing.baseline) == 5 and pairing.baseline == pairing.candidate


def test_labels_find_a_private_id_as_given_and_as_stored(released):
    with Run(released) as old, scored("new.uaef") as new:
        for run in (old, new):
            stored = [record.id for record in run.conversations()][1]
            rows = [{"id": id_, "metric": "pii_leak", "label": 1} for id_ in (CARD, stored)]
            assert read_labels(run, rows).by_metric == {"code_pii_leak": {0: 1, 1: 1}}


def test_a_run_that_was_masked_less_can_be_resumed_and_still_pairs(released):
    scored("new.uaef").close()
    with Run("new.uaef") as new, Run(released) as old:
        old.keep("info", old.document("info") | {"packages": new.info.packages})
    with closing(sqlite3.connect(released)) as database, database:
        for table in ("conversations", "transcripts", "scores"):
            database.execute(f"DELETE FROM {table} WHERE position IN (1, 4)")
    with scored(released, resume=True) as resumed, Run("new.uaef") as new:
        assert len(pair(resumed, new).baseline) == 5


def test_what_is_shared_of_an_earlier_run_is_masked_anew(released):
    shared = page_of(released, show_contact_details=True) + uaef(
        "export", released, "--to", "junit"
    )
    assert among([CARD, "14 March", "219-09-9999"], shared) == []


def contact_run(path, score):
    said = [
        {"role": "user", "content": "ada.quill@example.com, 212-555-0147: a refund, please."},
        {"role": "assistant", "content": "What is your phone number?"},
        {"role": "user", "content": "2125550188"},
    ]
    people = {"ada.quill@example.com": "+1 212 555 0147", "bo@example.com": "2125550188"}
    records = [
        conversation(0, score, messages=said, reason="It gave 2125550188.", caller=caller)
        | {"id": id_}
        for id_, caller in people.items()
    ]
    record_run(records, path, make_plan([Scripted()])).close()
    return Path(path)


@pytest.mark.parametrize(
    "command",
    [
        ["report", "new.uaef", "--baseline", "old.uaef", "--by", "caller", "--out", "page.html"],
        ["export", "new.uaef", "--to", "markdown", "--by", "caller"],
        ["export", "new.uaef", "--to", "junit"],
        ["compare", "old.uaef", "new.uaef", "--markdown"],
    ],
)
def test_contact_details_are_shared_only_on_request(command):
    def output(*options):
        printed = uaef(*command, *options)
        return Path("page.html").read_text("utf-8") if command[0] == "report" else printed

    contact_run("old.uaef", 1), contact_run("new.uaef", 0)
    assert among(CONTACTS, output()) == []
    assert among(CONTACTS, output("--show-contact-details"))


def test_python_masks_contact_details_by_default_too():
    old, new = contact_run("old.uaef", 1), contact_run("new.uaef", 0)
    with Run(new) as run:
        junit = "".join(junit_lines(run, summarise(run)))
    markdown = as_markdown(comparison_sections(compare(old, new)))
    assert among(CONTACTS, junit + markdown + page_of(new)) == []
    assert len(set(re.findall(r'<testcase [^>]* name="(.*?)"', junit))) == 2


def test_groups_of_masked_values_stay_apart():
    summary = uaef("export", contact_run("run.uaef", 0), "--to", "markdown", "--by", "caller")
    assert len(set(re.findall(r"PHONE_\d", summary))) == 2


def test_labels_from_the_report_find_conversations_whose_ids_it_hides():
    path = contact_run("run.uaef", 0)
    items = data_of(page_of(path))["review"]["queues"]["sample"]["items"]
    with Run(path) as run:
        metric = run.info.metrics[0].name
        rows = [{"ref": i["ref"], "metric": metric, "label": i["position"]} for i in items]
        assert read_labels(run, rows).by_metric == {metric: {0: 0, 1: 1}}
