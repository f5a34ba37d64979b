import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean

import pytest

from tests.benchmarks.local_judge import DATA_SETS, measure
from tests.support.cli import json_lines, uaef, write_jsonl
from tests.support.conversations import chat, facts
from tests.support.paths import AIRLINE, EXAMPLES, needs_shared
from uaef.adapters import Reader
from uaef.api import batch_evaluate, evaluate
from uaef.runs import record_run
from uaef.stats import summarise
from uaef.testing import FakeChatClient
from uaef_contact_center.judge.card import card
from uaef_contact_center.judge.lines import Line, Speaker, lines_of
from uaef_contact_center.judge.model import Model, load

KINDS = Path(__file__).with_name("kinds")
SUITE = ["--suite", "contact-center"]
NO_LABELS = ("star", "containment")
BOTH = ["containment", "resolution"]
FIXED = chat(
    "U Please cancel my gym membership.",
    ("cancel_membership", {}, '{"status": "cancelled"}'),
    "A Your membership is now cancelled, and you won't be billed again.",
    "U Perfect, that's all I needed.",
)
REFUSED = chat(
    "U I'd like a refund for last month.",
    "A I'm sorry, our policy does not allow refunds for past months.",
    "U That's disappointing. Never mind.",
)
POLISH = ["U Chcę anulować zamówienie, bo przyszło za późno", "A Niestety nie mogę go anulować."]


def test_clear_conversations_are_decided_with_reasons():
    sent_away = chat("U My meter is broken", "A I can't help with that. Please call 555-0100.")
    fixed, refused, redirected = batch_evaluate([FIXED, REFUSED, sent_away], metrics=BOTH)
    assert fixed.labels == {"outcome": "automated"}
    assert refused.labels == {"outcome": "stranded", "cause": "policy_refusal"}
    assert redirected.labels["outcome"] == "escalated"
    score = refused["resolution"]
    assert (score.decided_by, score.metadata["raw"], score.metadata["messages"]) == (
        "local",
        0,
        [2],
    )


def test_a_verdict_does_not_depend_on_the_other_conversations():
    chats = list(Reader([str(EXAMPLES / "support.jsonl")]))
    alone = [evaluate(each, metrics=BOTH).scores for each in chats]
    assert [result.scores for result in batch_evaluate(chats[::-1], metrics=BOTH)] == alone[::-1]


@pytest.mark.parametrize("remembered", [0, 10, 1000])
def test_a_line_reads_the_same_to_the_last_bit_in_any_company(remembered, monkeypatch):
    def numbers(model, company):
        return [[part.tolist() for part in row] for row in zip(*model.encode(company), strict=True)]

    lines = lines_of(FIXED, None)
    for count in (0, 1, 2, 3, 5, 7, 9, 11, 40):
        lines += [Line(speaker, "It is on its way. " * count, 1) for speaker in Speaker]
    monkeypatch.setattr("uaef_contact_center.judge.encoder._REMEMBERED", 0)
    forgetful, rng = Model(), Random(0)
    alone = {line: numbers(forgetful, [line])[0] for line in lines}
    monkeypatch.setattr("uaef_contact_center.judge.encoder._REMEMBERED", remembered)
    companies = [rng.choices(lines, k=size) for size in (2, 3, 5, 40) * 2]
    with ThreadPoolExecutor(2) as threads:
        together = list(threads.map(partial(numbers, Model()), companies))
    assert together == [[alone[line] for line in company] for company in companies]


def test_an_unsure_verdict_is_no_score_and_says_what_would_decide_it(monkeypatch):
    monkeypatch.setattr(card().resolution, "threshold", 1.1)
    monkeypatch.setattr(card().containment, "threshold", 1.1)
    result = evaluate(FIXED, metrics=BOTH)
    score = result["resolution"]
    assert (score.status, score.score, score.metadata["raw"]) == ("undecided", None, None)
    assert "leans to resolved" in score.reason
    assert 'judge="bedrock"' in score.reason
    assert sum(rate.probability for rate in result.rates.values()) == pytest.approx(1, abs=1e-3)
    assert (result.passed, result.labels["outcome"]) == (False, "undecided")


def outcomes_of(kind):
    results = batch_evaluate(Reader([str(KINDS / f"{kind}.jsonl")]), metrics=BOTH)
    return {result.trace_id: result for result in results}


@pytest.mark.parametrize("kind", ["closing", "courtesy", "overcome", "phone"])
def test_what_only_sounds_like_a_failure_is_automated(kind):
    assert [each.labels["outcome"] for each in outcomes_of(kind).values()] == ["automated"] * 3


def test_a_delivery_that_will_reach_the_customer_is_no_callback():
    results = outcomes_of("reach-you")
    assert [each["containment"].score for each in results.values()] == [1] * 3
    assert results["tickets"]["resolution"].score != 0
    assert [results[name].labels["outcome"] for name in ("parcel", "glasses")] == ["automated"] * 2


def test_a_reply_on_a_plainly_other_subject_is_no_answer():
    """The third chat answers a question of time with a date, and the manual names that limit."""
    results = outcomes_of("off-topic")
    assert results["address"].labels["outcome"] == "stranded"
    assert results["balance"]["resolution"].score != 1
    chats = Reader([str(KINDS / "off-topic.jsonl")])
    causes = [load().predict(lines_of(each, None)).cause for each in chats]
    assert all(cause.value == "misunderstanding" and chance > 0.9 for cause, chance in causes)


@pytest.mark.parametrize(
    ("asked", "done", "refused"),
    [
        ("Quiero cancelar mi pedido.", "Su pedido ya está cancelado.", "No se permite cancelarlo."),
        ("Bitte stornieren Sie das.", "Ich habe es storniert.", "Eine Stornierung ist unzulässig."),
        ("Annulez ma commande.", "Votre commande est annulée.", "Nos règles ne le permettent pas."),
        ("Quero cancelar o pedido.", "O pedido foi cancelado.", "A política não permite cancelar."),
        ("Vorrei annullare l'ordine.", "Ho annullato l'ordine.", "Non è consentito annullarlo."),
        ("Annuleer mijn bestelling.", "Ik heb hem geannuleerd.", "Annuleren is niet toegestaan."),
    ],
)
def test_it_reads_six_more_languages(asked, done, refused):
    chats = [chat(f"U {asked}", f"A {reply}") for reply in (done, refused)]
    outcomes = [result.labels["outcome"] for result in batch_evaluate(chats, metrics=BOTH)]
    assert outcomes == ["automated", "stranded"]


@pytest.mark.parametrize(
    "lines",
    [
        POLISH,
        ["U Siparişim hâlâ gelmedi", "A Siparişiniz yarın teslim edilecek."],
        ["U Var är mitt paket?", "A Ditt paket kommer i morgon."],
        ["U 注文をキャンセルしたいです", "A キャンセルしました"],
        ["U Мой заказ не пришёл", "A Мы вернули деньги"],
        [POLISH[0], "A Sorry, I did not understand that. Could you please say it another way?"],
    ],
)
def test_another_language_gets_neither_verdict_nor_probability(lines):
    result = evaluate(chat(*lines), metrics=BOTH)
    assert [(result[name].status, result[name].probability) for name in BOTH] == [
        ("undecided", None)
    ] * 2


def test_the_summary_says_that_the_language_is_why_there_is_no_figure():
    ran = uaef(
        "run", write_jsonl(Path("pl.jsonl"), [chat(*POLISH).model_dump(mode="json")]), *SUITE
    )
    assert "Undecided: The local judge reads only English, Spanish" in ran.stdout


def test_another_language_is_still_decided_on_hard_evidence():
    result = evaluate(chat(*POLISH, ("transfer_to_human", {}, "ok")), metrics=BOTH)
    assert (result["containment"].score, result["resolution"].status) == (0, "undecided")


def test_a_last_request_with_no_reply_is_stranded_unless_the_record_may_lack_the_reply():
    lines = ["U When do you open?", "A We open at nine.", "U Can you also cancel my order, please?"]
    assert evaluate(chat(*lines), metrics=BOTH).labels == {
        "outcome": "stranded",
        "cause": "no_reply",
    }
    unseen = evaluate(chat(*lines, "S Intent CancelOrder fulfilled"), metrics=BOTH)["resolution"]
    assert (unseen.status, unseen.probability) == ("undecided", None)


def test_the_range_is_wider_on_text_unlike_any_support_chat():
    def width(*chats):
        scores = [result["resolution"] for result in batch_evaluate(chats, metrics=BOTH)]
        return fmean(high - low for low, high in (score.plausible or (0, 1) for score in scores))

    strange = [
        chat("U Prove that every bounded monotone sequence converges.", "A Take its supremum."),
        chat("U Why do herons haunt the estuary at dusk?", "A Moonlit eels drift among the reeds."),
        chat("U How did the Stoics define virtue?", "A As living in agreement with nature."),
    ]
    assert width(*strange) > 1.5 * width(FIXED, REFUSED)


def test_a_run_of_nonsense_gets_no_estimate():
    rng, words = Random(0), ["lamp", "river", "quickly", "blue", "governs", "banana", "iron", "of"]
    chats = [
        chat(*(f"{by} {' '.join(rng.choices(words, k=9))}" for by in "UAUA")) for _ in range(20)
    ]
    with record_run(chats, "nonsense.uaef", metrics=BOTH) as run:
        resolution = summarise(run)["resolution"]
    assert resolution.estimate is None
    assert resolution.high - resolution.low > 0.9


def test_a_conversation_of_thousands_of_messages_is_judged_by_its_ends():
    middle = ["A What is the next item's number?", "U It is 4471."] * 2000
    ending = ["A All of the items are now cancelled.", "U Great, thanks."]
    result = evaluate(chat("U Please cancel these items.", *middle, *ending), metrics=BOTH)
    assert result["containment"].score == 1
    assert result["resolution"].metadata["messages"][0] > 4000


@pytest.mark.parametrize(
    "text",
    ["\u200b", "🙂" * 900, "word " * 200_000, "x" * 100_000, "***", "\ud83d", "<s> </s> <pad>"],
    ids=range(7),
)
def test_odd_text_is_no_error(text):
    result = evaluate(chat("U Help with my order", f"A {text}"), metrics=BOTH)
    assert all(result[name].status != "error" for name in BOTH)


def test_triage_pays_only_for_what_is_undecided():
    judge = FakeChatClient(facts(all_issues_settled=False))
    results = batch_evaluate([FIXED, chat(*POLISH)], metrics=BOTH, judge=judge, triage=True)
    assert [result["resolution"].decided_by for result in results] == ["local", "fake"]
    assert (results.usage.requests, results.usage.saved_by_triage) == (1, 1)


def test_a_folder_in_the_judges_name_changes_nothing(tmp_path):
    named = evaluate(FIXED, metrics=BOTH, judge=f"local:{tmp_path}")
    assert named.scores == evaluate(FIXED, metrics=BOTH).scores


def test_the_suite_says_who_was_stranded_and_why():
    ran = uaef("run", EXAMPLES / "support.jsonl", *SUITE, "--details")
    assert ran.returncode == 0
    for expected in ("automated", "Why customers were stranded", "policy refusal", "chat-03"):
        assert expected in ran.stdout


@needs_shared
@pytest.mark.slow
def test_the_airline_file_is_scored_with_no_account():
    ran = uaef("run", AIRLINE, "-m", "containment,resolution", "--out", "air.uaef", "--json")
    summary = json.loads(ran.stdout)
    assert (ran.returncode, summary["conversations"], summary["usage"]["requests"]) == (0, 200, 0)
    assert all(summary["metrics"][name]["scored"] >= 100 for name in BOTH)
    rows = json_lines(uaef("export", "air.uaef", "--to", "jsonl").stdout)
    proven = [r["score"] for r in rows if (r["metric"], r["decided_by"]) == (BOTH[0], "evidence")]
    assert proven == [0] * 48


RATES = [(name, metric) for name in DATA_SETS for metric in BOTH if (name, metric) != NO_LABELS]
RIGHT, DECIDED = {"containment": 0.95, "resolution": 0.9}, {"containment": 0.8, "resolution": 0.65}
# The manual states these lower figures. They must not fall further.
RIGHT_WHERE_LOWER = {
    ("maia-en", "containment"): 0.9,
    ("maia-pt", "containment"): 0.92,
    ("star", "resolution"): 0.77,
}


@needs_shared
@pytest.mark.slow
def test_the_manuals_figures_hold():
    for (name, metric), figures in ((rate, measure(*rate)) for rate in RATES):
        assert figures.right >= RIGHT_WHERE_LOWER.get((name, metric), RIGHT[metric]), name
        assert figures.decided >= DECIDED[metric], name
        assert figures.found >= 0.5, name
        assert figures.low <= figures.labelled <= figures.high, name
        assert (
            figures.labelled - 0.3 < figures.gate_low < figures.gate_high < figures.labelled + 0.3
        )
    for metric in BOTH:
        measured = [measure(*rate) for rate in RATES if rate[1] == metric]
        errors = [abs(figures.estimate - figures.labelled) for figures in measured]
        assert fmean(errors) <= 0.07
        assert max(errors) <= 0.18
