"""The local judge's arithmetic, apart from its weights."""

from runpy import run_path

from hypothesis import given
from hypothesis import strategies as st

from tests.support.paths import ROOT
from uaef_contact_center.judge.card import Calibration
from uaef_contact_center.judge.pieces import pieces, windows

PACKING = run_path(ROOT / "uaef-contact-center/training/packing.py")
CALIBRATION = Calibration(slope=0.8, intercept=0.4, threshold=0.85, width=1.5)
chances = st.floats(0, 1)
strangenesses = st.floats(0, 8)


@given(chances, strangenesses)
def test_the_range_holds_the_verdict_and_the_probability(raw, strangeness):
    verdict, probability, (low, high) = CALIBRATION.weigh(raw, strangeness)
    assert 0 <= low <= probability <= high <= 1
    assert verdict is None or low <= verdict <= high
    assert high - low > 0.05


@given(chances, strangenesses, strangenesses)
def test_a_stranger_conversation_is_never_judged_more_surely(raw, one, other):
    usual, strange = (CALIBRATION.weigh(raw, each) for each in sorted([one, other]))
    assert abs(strange.probability - 0.5) <= abs(usual.probability - 0.5) + 1e-4
    assert strange.verdict in (usual.verdict, None)


@given(st.lists(st.text("ab .?\né", max_size=400), min_size=1, max_size=30))
def test_packing_for_training_keeps_every_window_whole_and_with_its_line(texts):
    lines = [windows(text) for text in texts]
    unpacked = [[] for _ in lines]
    for batch in PACKING["batches"](lines):
        packed = PACKING["pack"](batch)
        for window in set(packed["windows"].flat) - {-1}:
            ids, places, _, owners = (each[packed["windows"] == window] for each in packed.values())
            assert places.tolist() == list(range(len(ids)))
            (owner,) = set(owners)
            unpacked[owner].append(tuple(ids))
    assert list(map(sorted, unpacked)) == list(map(sorted, lines))


def test_a_long_message_is_read_at_both_ends():
    read = windows("Hello there. " + "This is filler. " * 500 + "Your refund is done.")
    assert len(read) == 4
    assert read[0][1:4] == tuple(pieces("Hello there."))
    assert read[-1][:-1][-len(last := pieces("Your refund is done.")) :] == tuple(last)
