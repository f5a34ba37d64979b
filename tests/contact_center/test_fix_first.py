"""The ranking of what to fix, on runs whose verdicts the test chooses."""

import random
from pathlib import Path

from tests.support.cli import uaef
from uaef.runs import Check, Run, record_run
from uaef.stats import calibrate, draw_sample, wilson
from uaef_contact_center import ContainmentMetric, ResolutionMetric
from uaef_contact_center.rules.assessment import Sign
from uaef_contact_center.topics import fix_first

REFUSAL = "Sorry, I cannot refund order {}."


class Contained(ContainmentMetric):
    def settle(self, context):
        return self.scored(1, "Scripted.")


class Resolved(ResolutionMetric):
    def settle(self, context):
        given = context.trace.metadata["resolved"]
        if given in list(Sign):
            return self.scored(0, f"Not resolved. {given}")
        if isinstance(given, str):
            return self.scored(0, "Scripted.", cause=given, went_wrong_at=2)
        if given is None:
            return self.errored("The judge is down.")
        if given in (0, 1):
            return self.scored(given, "Scripted.")
        return self.undecided("Not sure.", given, plausible=[given - 0.2, given + 0.2])


def run_of(verdicts, out="run.uaef", replies=(), *, with_cases=False):
    """From intents to their verdicts: 0 or 1, a cause, a probability, or None for an error."""
    chats = [
        {
            "id": f"{intent}-{number}",
            "case_id": f"{intent}-{number}" if with_cases else None,
            "intent": intent,
            "resolved": verdict,
            "messages": [
                {"role": "user", "content": "I need this mended."},
                {"role": "assistant", "content": [*replies, REFUSAL][min(number, len(replies))]},
                {"role": "assistant", "content": "Is there anything else I can do?"},
            ],
        }
        for intent, its in verdicts.items()
        for number, verdict in enumerate(its)
    ]
    return record_run(chats, out, metrics=[Contained(), Resolved()], overwrite=True)


def ranked(run):
    return [(fix.topic, fix.cause, fix.customers) for fix in fix_first(run)]


def test_cases_that_do_not_repeat_leave_the_ranges_as_they_are():
    verdicts = {"refund": ["policy_refusal"] * 12 + [1] * 30}
    with run_of(verdicts) as plain, run_of(verdicts, "cases.uaef", with_cases=True) as cased:
        assert [(f.low, f.high) for f in fix_first(cased)] == [
            (f.low, f.high) for f in fix_first(plain)
        ]


def test_the_most_customers_come_first_with_a_typical_reply_and_three_to_open():
    verdicts = {
        "refund": ["policy_refusal"] * 12 + ["tool_failure"] * 6 + [1] * 82,
        "login": [0.25] * 12,
        "rare": ["tool_failure"] * 3,
        "fine": [1] * 50,
    }
    with run_of(verdicts, replies=["Something quite unlike the others."]) as run:
        assert ranked(run) == [
            ("refund", "policy_refusal", 12),
            ("login", None, 9),
            ("refund", "tool_failure", 6),
            ("rare", "tool_failure", 3),
        ]
        first, *_, last = fix_first(run)
    assert first.reply == REFUSAL and len(first.examples) == 3 and "refund-0" not in first.examples
    assert [first.low, first.high] == [round(100 * end, 2) for end in wilson(0.12, 100)]
    assert last.small and not first.small
    screen = uaef("show", "run.uaef").stdout
    assert "1. refund: policy refusal, 12 customers (7 to 20)" in screen
    assert "3. refund" in screen and "rare" not in screen and screen.count("\n") <= 24
    assert "rare: tool failure" in uaef("show", "run.uaef", "--details").stdout
    uaef("report", "run.uaef", "--out", "page.html")
    assert "(policy refusal) first" in Path("page.html").read_text("utf-8")


def test_the_undecided_and_errors_widen_the_range():
    rest = [1] * 60
    verdicts = {"sure": [0] * 20 + [1] * 20, "unsure": [0.5] * 40, "lost": [0] * 20 + [None] * 20}
    with run_of({intent: its + rest for intent, its in verdicts.items()}) as run:
        fixes = {fix.topic: fix for fix in fix_first(run)}
    assert {fix.customers for fix in fixes.values()} == {20}
    assert fixes["unsure"].low < fixes["sure"].low == fixes["lost"].low
    assert fixes["sure"].high < fixes["unsure"].high < fixes["lost"].high


def test_labels_and_selections_change_the_ranking():
    with run_of({"a": [0] * 8, "b": [0] * 7}) as run:
        assert ranked(run.select({"intent": "b"})) == [("b", None, 7)]
        run.add_checks(Check(position, "resolution", 1) for position in range(2))
    with Run("run.uaef") as run:
        assert ranked(run) == [("b", None, 7), ("a", None, 6)]


def test_counts_that_a_corrected_rate_contradicts_say_so():
    run_of({"a": [0.95] * 100}).close()
    ids = draw_sample("run.uaef", 20).ids
    assert "corrected" not in uaef("show", "run.uaef").stdout
    calibrate("run.uaef", [{"id": id_, "metric": "resolution", "label": 0} for id_ in ids])
    screen = uaef("show", "run.uaef").stdout
    assert "Fix first, of 24 found unresolved (corrected, there are about 100):" in screen
    details = " ".join(uaef("show", "run.uaef", "--details").stdout.split())
    assert "find 24 unresolved in all, and the corrected rate about 100" in details
    assert "and what the sample shows" in details


def test_a_tiny_group_never_tops_the_list_by_chance():
    """One large intent is the worst. Some of the tiny ones fail every time, by chance alone."""
    chance, covered = random.Random(0), 0
    for _ in range(20):
        rates = {"large": (60, 0.35)} | {f"tiny{n}": (1 + n % 4, 0.3) for n in range(24)}
        verdicts = {k: [int(chance.random() > p) for _ in range(n)] for k, (n, p) in rates.items()}
        assert not all(map(any, verdicts.values()))  # which would top a ranking by rate
        with run_of(verdicts) as run:
            first, *rest = fix_first(run)
        assert first.topic == "large" and all(fix.small for fix in rest)
        covered += first.low <= 60 * 0.35 <= first.high
    assert covered >= 18


def test_tiny_groups_alone_are_not_called_a_ranking():
    run_of({"a": [0, 0, 1], "b": [0, 1]}).close()
    screen = uaef("show", "run.uaef").stdout
    assert "Too few failures to rank" in screen and "Fix first" not in screen


def test_other_topics_are_no_one_thing_to_mend_unless_unanswered():
    other = ["tool_failure"] * 9 + [0] * 8 + ["no_reply"] * 7
    with run_of({"Other": other, "refund": [0] * 5}) as run:
        assert [customers for *_, customers in ranked(run)] == [7, 5, 9, 8]
    run_of({"Other": other[:17], "refund": [0] * 2}).close()
    screen = uaef("show", "run.uaef").stdout
    assert "Too few failures are alike to rank" in screen and "Fix first" not in screen


def test_without_a_cause_the_bots_words_are_shown():
    run_of({"room": [0] * 6}, replies=["I'm very sorry, but no room is free."] * 6).close()
    assert "6 customers (3 to 6). Bot: “no room is free.”" in uaef("show", "run.uaef").stdout
    uaef("report", "run.uaef", "--out", "page.html")
    assert "without a solution. The bot typically says" in Path("page.html").read_text("utf-8")


def test_without_a_cause_what_most_of_them_show_is_named():
    verdicts = {
        "room": [Sign.NOT_AVAILABLE] * 5 + [0] * 3,
        "ride": [Sign.DID_NOT_WORK] * 3 + [0] * 3,
    }
    with run_of(verdicts) as run:
        assert [fix.sign for fix in fix_first(run)] == ["not_available", None]
    assert "1. room: often not available, 8 customers" in uaef("show", "run.uaef").stdout


def test_the_commonest_of_few_failures_come_first():
    with run_of({"Other": [0] * 3, "refund": [0] * 2}) as run:
        assert [customers for *_, customers in ranked(run)] == [3, 2]


def test_the_next_step_keeps_the_selection():
    run_of({"a b": [0, 1], "c": [1]}).close()
    screen = uaef("show", "run.uaef", "--where", "intent=a b").stdout
    assert screen.endswith("uaef report run.uaef --where 'intent=a b'\n")
