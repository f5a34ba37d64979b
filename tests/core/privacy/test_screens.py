"""Screens spare work and imports, and never change what is masked."""

import json
import re
import subprocess
import sys
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.core.privacy.test_as_said import SAID, WORDS
from tests.core.privacy.test_masking import PRIVATE
from tests.support.conversations import chat
from uaef.privacy import (
    Masker,
    finders,
    finding,
    masker,
    might_be_private,
    rewriting,
    signs,
    wording,
)
from uaef.privacy.language.secrets import HINTED, SECRETS

TALKS = [re.sub("[«»]", "", line).split(" | ") for line in SAID]
SECRET = st.sampled_from(
    [form.format(secret) for form, secret in PRIVATE]
    + [said[2:] for talk in TALKS for said in talk]
    + ["ada@example.com", "ada at example dot com", "(415) 555-0142", "DE89370400440532013000"]
)
BESIDE = st.one_of(
    st.text(' \n\t\f\x1b"\\,:é…', max_size=2), st.sampled_from(WORDS).map(" {} ".format)
)
TEXT = st.tuples(BESIDE, SECRET, BESIDE).map("".join)
REDACT = st.sampled_from(["default", "all"])


def unscreened(text, redact):
    """All but dictated cards, whose sign is part of their rule."""
    dictated = (signs.DICTATED_CARD, signs.SPOKEN_CARD)
    with patch.object(finders.shapes, "screen", lambda sign: lambda _: sign not in dictated):
        by_shape = list(finders.shapes.find_shapes(text, redact))
    return [
        *by_shape,
        *finders.credentials.find_credentials(text),
        *finders.named.find_password_fields(text),
        *finders.named.find_stated(text, redact),
    ]


@settings(max_examples=300)
@given(TEXT, REDACT)
@example("\\DE89370400440532013000", "default")
def test_what_a_finder_would_find_passes_the_screens_in_text_and_in_json(text, redact):
    found = finding.find_private(text, redact)
    for each in unscreened(text, redact):
        assert any(other.start <= each.start and each.end <= other.end for other in found)
    assert not found or might_be_private(json.dumps(text, ensure_ascii=False), redact)


@given(st.sampled_from(TALKS), TEXT, TEXT, REDACT)
def test_a_conversation_is_masked_as_if_nothing_were_screened_out(talk, argument, result, redact):
    trace = chat("S Ask for the PIN.", *talk, ("look_up", {"note": argument}, result), "A Done.")
    screened = Masker(trace, redact).trace_json
    with (
        patch.object(masker, "might_be_private", return_value=True),
        patch.object(rewriting, "might_be_private", return_value=True),
        patch.object(rewriting, "might_hold_private", return_value=True),
        patch.object(rewriting, "screen", return_value=bool),
    ):
        assert Masker(trace, redact).trace_json == screened


@given(
    st.sampled_from(["", "user", "new_", "x-"]),
    st.sampled_from(["pass", "Pw", "pw_hash", "secret", "Token", "apiKey", "PIN", "dob", "tel"]),
    st.sampled_from(["", "Hash", "_no", "s"]),
)
def test_a_field_whose_name_marks_its_value_passes_the_screen(before, word, after):
    name, values = before + word + after, ["4921", "1986-03-14", "2125550147", "aB3" * 8]
    if any(finders.named.named_by(name, value) for value in values):
        assert rewriting.might_name_a_secret(name)


def test_the_signs_hold_the_names_of_every_secret():
    assert "|".join(each.names for each in SECRETS) == f"{wording.NAMES}|{wording.PHONE}"
    assert "|".join(each.names for each in HINTED) == wording.HINTS


@pytest.mark.parametrize(
    ("said", "loaded"),
    [
        ("Order 58213374 of 2026-03-14 cost $1,249.99. Is it one or two parcels, to 78750?", set()),
        ("It is 219-09-9999.", {"shapes", "known", "credentials"}),
    ],
)
def test_a_finder_is_imported_only_for_text_that_shows_its_sign(said, loaded):
    program = (
        "import sys; from uaef.models import AgentTrace; from uaef.privacy import Masker\n"
        "messages = [{'role': 'user', 'content': sys.argv[1]}]\n"
        "masker = Masker(AgentTrace(trace_id='a', messages=messages))\n"
        "masker.trace_json, masker.text('3 words'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program, said], text=True)
    assert set(re.findall(r"uaef\.privacy\.finders\.(\w+)", modules)) == loaded
