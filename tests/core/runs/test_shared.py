"""What `SharedRun` passes over, masking anew would have left as it is."""

from hypothesis import example, given
from hypothesis import strategies as st

from tests.core.privacy.test_screens import TALKS, TEXT
from tests.support.conversations import chat
from tests.support.scored_runs import make_run, replying
from uaef.privacy import Masker
from uaef.privacy.again import might_hold_more
from uaef.runs import Run, SharedRun


@given(st.sampled_from([*TALKS, ["U Hello."]]), st.one_of(st.just("Done."), TEXT))
@example(["U My pin number is 4921 or it's 7402."], "Done.")
@example(["A Do you have the code?", "U yes the clearance code is 9315831"], "Done.")
@example(["U Write to ada at example dot com."], "Done.")
@example(["U Try +442079460958."], "Done.")
def test_what_a_second_pass_would_change_shows_a_sign(talk, reply):
    stored = Masker(chat(*talk, f"A {reply}"))
    assert might_hold_more(stored.trace_json) or Masker(stored.trace, "all").trace == stored.trace


def test_a_reason_that_two_share_is_masked_where_its_number_is_a_phone(tmp_path):
    replies = replying(["Your order is 2125550188.", "Call me on 2125550188."])
    path = make_run(tmp_path / "run.uaef", [0, 0], messages=replies, reason=["Gave 2125550188"] * 2)
    with Run(path) as run:
        reasons = dict(SharedRun(run).scores_as("quality", lambda score: score.reason))
    assert reasons == {0: "Gave 2125550188", 1: "Gave [PHONE_1]"}
