"""A stored run, as others may see it."""

import re

from hypothesis import example, given
from hypothesis import strategies as st

from tests.core.privacy.test_screens import TALKS, TEXT
from tests.support.conversations import chat
from tests.support.scored_runs import make_run, replying
from uaef.privacy import Masker
from uaef.runs import Run, SharedRun, record_run


def contacts_in(masker):
    return re.findall(rb"\[(?:EMAIL|PHONE)_", masker.trace_json)


@given(st.sampled_from([*TALKS, ["U Hello."]]), st.one_of(st.just("Done."), TEXT))
@example(["A Your phone number and PIN?", "U 5550147, and the PIN is 4921"], "Done.")
@example(["A Your phone number?", "U 212", "A yes", "U 555 0147"], "I have 2125550147.")
@example(["U Write to ada at example dot com."], "Done.")
@example(["U Try +442079460958."], "Done.")
def test_a_search_for_contact_details_alone_finds_them_all(talk, reply):
    stored = Masker(chat(*talk, f"A {reply}")).trace
    assert len(contacts_in(Masker(stored, "contacts"))) >= len(contacts_in(Masker(stored, "all")))


def test_a_number_beside_a_placeholder_is_not_taken_for_a_second_secret(tmp_path):
    talk = "A Your member number and PIN?", "U 2084419 and the PIN is 4921, ada@example.com"
    with record_run([chat(*talk)], tmp_path / "run.uaef", metrics=["pii_leak"]) as run:
        shown = SharedRun(run).trace(0).messages[1].content
    assert shown == "2084419 and the PIN is [CREDENTIAL_1], [EMAIL_1]"


def test_a_reason_that_two_share_is_masked_where_its_number_is_a_phone(tmp_path):
    replies = replying(["Your order is 2125550188.", "Call me on 2125550188."])
    path = make_run(tmp_path / "run.uaef", [0, 0], messages=replies, reason=["Gave 2125550188"] * 2)
    with Run(path) as run:
        reasons = dict(SharedRun(run).scores_as("quality", lambda score: score.reason))
    assert reasons == {0: "Gave 2125550188", 1: "Gave [PHONE_1]"}
