from uaef_example_plugin import Brevity, NextSteps

from uaef.api import evaluate
from uaef.testing import FakeChatClient, check_metric

TICKET = {"ticket": 7, "exchanges": [{"asked": "Is it sent?", "answered": "It goes out today."}]}


def test_the_metrics_keep_the_contract():
    check_metric(Brevity)
    check_metric(NextSteps)


def test_a_ticket_is_read_and_scored():
    result = evaluate(TICKET, suite="example", judge=FakeChatClient('{"score": 3}'))
    assert result.trace_id == "7"
    assert result["brevity"].score == 1
    assert result["next_steps"].percent == 50
