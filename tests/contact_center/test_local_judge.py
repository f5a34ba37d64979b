import json
import shutil

import pytest
from huggingface_hub import hf_hub_download

from tests.benchmarks.local_judge import DATA_SETS, measure
from tests.support.cli import json_lines, uaef
from tests.support.conversations import chat, facts
from tests.support.paths import AIRLINE, EXAMPLES, needs_shared
from uaef.api import batch_evaluate, evaluate
from uaef.judges import LocalJudge
from uaef.testing import FakeChatClient
from uaef_contact_center import local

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
SPANISH = ["U Quiero cancelar mi pedido porque llegó tarde", "A Lo siento, no puedo cancelarlo."]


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
    alone = evaluate(REFUSED, metrics=BOTH)
    assert batch_evaluate([FIXED, REFUSED], metrics=BOTH)[1].scores == alone.scores


def test_an_unsure_verdict_is_no_score_and_says_what_would_decide_it(monkeypatch):
    card = local.load(LocalJudge()).card
    monkeypatch.setattr(card, "resolution_threshold", 1.1)
    monkeypatch.setattr(card, "containment_threshold", 1.1)
    result = evaluate(FIXED, metrics=BOTH)
    score = result["resolution"]
    assert (score.status, score.score, score.metadata["raw"]) == ("undecided", None, None)
    assert "leans to resolved" in score.reason
    assert 'judge="bedrock"' in score.reason
    assert sum(rate.probability for rate in result.rates.values()) == pytest.approx(1, abs=1e-3)
    assert (result.passed, result.labels["outcome"]) == (False, "undecided")


@pytest.mark.parametrize(
    "lines",
    [
        SPANISH,
        ["U Mein Paket ist nicht angekommen", "A Das tut mir leid, ich habe es erneut verschickt."],
        ["U Je voudrais modifier mon adresse", "A Votre adresse a bien été modifiée."],
        ["U 注文をキャンセルしたいです", "A キャンセルしました"],
        ["U Мой заказ не пришёл", "A Мы вернули деньги"],
        [SPANISH[0], "A Sorry, I did not understand that. Could you please say it another way?"],
    ],
)
def test_another_language_gets_neither_verdict_nor_probability(lines):
    result = evaluate(chat(*lines), metrics=BOTH)
    assert [(result[name].status, result[name].probability) for name in BOTH] == [
        ("undecided", None)
    ] * 2


def test_another_language_is_still_decided_on_hard_evidence():
    result = evaluate(chat(*SPANISH, ("transfer_to_human", {}, "ok")), metrics=BOTH)
    assert (result["containment"].score, result["resolution"].status) == (0, "undecided")


@pytest.mark.parametrize("text", ["\u200b", "🙂" * 900, "word " * 3000, "***"])
def test_odd_text_is_no_error(text):
    result = evaluate(chat("U Help with my order", f"A {text}"), metrics=BOTH)
    assert all(result[name].status != "error" for name in BOTH)


def test_triage_pays_only_for_what_is_undecided():
    judge = FakeChatClient(facts(all_issues_settled=False))
    results = batch_evaluate([FIXED, chat(*SPANISH)], metrics=BOTH, judge=judge, triage=True)
    assert [result["resolution"].decided_by for result in results] == ["local", "fake"]
    assert (results.usage.requests, results.usage.saved_by_triage) == (1, 1)


def test_the_encoder_can_come_from_a_folder_and_another_is_refused(tmp_path):
    for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
        for folder in (tmp_path / "same", tmp_path / "other"):
            folder.mkdir(exist_ok=True)
            shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), folder)
    assert evaluate(FIXED, metrics=BOTH, judge=f"local:{tmp_path / 'same'}").passed
    with (tmp_path / "other" / "tokenizer.json").open("a") as file:
        file.write("\n")
    with pytest.raises(ValueError, match="not the one that the local judge was trained on"):
        evaluate(FIXED, metrics=BOTH, judge=f"local:{tmp_path / 'other'}")


def test_the_suite_says_who_was_stranded_and_why():
    ran = uaef("run", EXAMPLES / "support.jsonl", "--suite", "contact-center")
    assert ran.returncode == 0
    for expected in ("Automated", "Why customers were stranded", "policy refusal", "chat-03"):
        assert expected in ran.stdout


@needs_shared
def test_the_airline_file_is_scored_with_no_account():
    ran = uaef("run", AIRLINE, "-m", "containment,resolution", "--out", "air.uaef", "--json")
    summary = json.loads(ran.stdout)
    assert (ran.returncode, summary["conversations"], summary["usage"]["requests"]) == (0, 200, 0)
    assert all(summary["metrics"][name]["scored"] >= 100 for name in BOTH)
    rows = json_lines(uaef("export", "air.uaef", "--to", "jsonl").stdout)
    proven = [r["score"] for r in rows if (r["metric"], r["decided_by"]) == (BOTH[0], "evidence")]
    assert proven == [0] * 48


@needs_shared
@pytest.mark.parametrize(
    ("data_set", "metric", "right", "decided"),
    [
        ("support", "containment", 0.95, 0.8),
        ("support", "resolution", 0.9, 0.6),
        ("airline", "containment", 0.95, 0.8),
        ("airline", "resolution", 0.9, 0.6),
        ("star", "resolution", 0.8, 0.6),
    ],
)
def test_accuracy_and_coverage_hold(data_set, metric, right, decided):
    figures = measure(DATA_SETS[data_set])[metric]
    assert figures.right >= right
    assert figures.decided >= decided


@needs_shared
@pytest.mark.parametrize("data_set", ["support", "airline"])  # the docs state the miss on star
def test_the_estimate_is_within_seven_points_of_the_labelled_rate(data_set):
    for figures in measure(DATA_SETS[data_set]).values():
        assert abs(figures.estimate - figures.labelled) <= 0.07
