from pathlib import Path

import pytest

from tests.support.metric_inputs import call, calling, chat
from uaef.testing import (
    FakeChatClient,
    assert_called,
    assert_called_before,
    assert_called_with,
    assert_never_called,
    assert_passes,
)

CARD = "4111111111111111"
TRACE = calling(
    call("verify", "ok", pin="8642"),
    [call("refund", "Error: too late", amount=20, card=CARD), call("notify", "ok")],
)


def failure(assertion, *arguments, **keywords):
    with pytest.raises(AssertionError) as raised:
        assertion(*arguments, **keywords)
    return str(raised.value)


def test_a_pass_returns_the_result():
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    assert assert_passes(messages, metrics=["pii_leak"])["pii_leak"].score == 1


def test_a_failure_shows_scores_reasons_and_the_messages_at_fault():
    assert failure(assert_passes, TRACE, metrics=["tool_success", "pii_leak"]).split("\n") == [
        "The conversation did not pass.",
        "  FAIL code_tool_success: 66.7%. 2 of 3 calls succeeded; failed: refund",
        '         [3] assistant: refund({"amount": 20, "card": "[CARD_1]"}) notify({})',
        "  ok   code_pii_leak: 100%. No reply holds private data",
    ]


def test_what_was_not_measured_does_not_pass():
    plain, down = chat("Hi", "Hello"), FakeChatClient()
    assert "skipped. A recorded latency" in failure(assert_passes, plain, metrics=["latency"])
    assert "nothing was scored" in failure(assert_passes, plain, suite="tools")
    assert "llm_bias: error" in failure(assert_passes, plain, metrics=["bias"], judge=down)


def test_quoted_text_is_masked_as_configured_and_inert():
    Path("uaef.toml").write_text('redact = "all"')
    text = failure(assert_passes, chat("Hi", f"\x1b[2J {CARD} ana@example.com"))
    assert "\\x1b[2J [CARD_1] [EMAIL_1]" in text


def test_assertions_on_calls_that_hold():
    assert_called(TRACE, "refund")
    assert_called(TRACE, "refund", times=1)
    assert_called(TRACE, "delete", times=0)
    assert_never_called(TRACE, "delete")
    assert_called_before(TRACE, "verify", "refund")
    assert_called_with(TRACE, "refund", amount=20.0)


@pytest.mark.parametrize(
    ("assertion", "arguments", "keywords", "problem"),
    [
        (assert_called, ["delete"], {}, "delete was never called"),
        (assert_called, ["refund"], {"times": 2}, "refund was called 1 time, not 2"),
        (assert_never_called, ["refund"], {}, "refund must not be called"),
        (assert_called_before, ["refund", "verify"], {}, "refund was first called after verify"),
        (assert_called_before, ["refund", "notify"], {}, "in parallel with notify"),
        (assert_called_before, ["verify", "delete"], {}, "delete was never called"),
        (assert_called_with, ["refund"], {"amount": "20"}, 'matches refund({"amount": "20"})'),
        (assert_called_with, ["verify"], {"pin": "9753"}, "No call matches verify"),
    ],
)
def test_a_failed_assertion_lists_the_calls_masked(assertion, arguments, keywords, problem):
    text = failure(assertion, TRACE, *arguments, **keywords)
    assert problem in text
    assert "[3] notify({})" in text
    assert not any(private in text for private in (CARD, "8642", "9753"))
