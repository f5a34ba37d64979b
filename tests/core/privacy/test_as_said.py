import re
from itertools import pairwise
from pathlib import Path
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.conversations import chat
from uaef.privacy import Masker, without_numbering
from uaef.privacy.language.numbers import joined, numbers
from uaef.privacy.language.secrets import CODE_SENT, SECRETS

LINES = Path(__file__).with_name("said.txt").read_text("utf-8").splitlines()
SAID = [line for line in LINES if line and not line.startswith("#")]
DIGITS = [
    "zero one two three four five six seven eight nine",
    "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "null eins zwei drei vier fünf sechs sieben acht neun",
    "zéro un deux trois quatre cinq six sept huit neuf",
    "zero um dois três quatro cinco meia sete oito nove",
    "0 1 2 3 4 5 6 7 8 9",
]
IN_NAMES = f"{ascii_lowercase}0123456789 #.'-áéíóúãçèêàüäñ"
WORDS = sorted({word for line in SAID for word in re.sub("[«»|]", "", line).split()})


def shown(trace, redact="default"):
    return [without_numbering(m.content) for m in Masker(trace, redact).trace.messages]


def check(line, redact):
    trace = chat(*re.sub("[«»]", "", line).split(" | "))
    expected = [re.sub("«.*?»", "[]", said[2:]) for said in line.split(" | ")]
    assert shown(trace, redact) == expected


@pytest.mark.parametrize("line", SAID)
def test_secrets_are_masked_as_people_say_them_and_nothing_else_is(line):
    check(line, "default")


@pytest.mark.parametrize(
    "line",
    [
        "U «ada.quill@example.com», «212-555-0147»: order 5821337 is late",
        "U it's «ada dot quill at example dot com»",
        "U https://example.com/?to=«ada%40example.com»",
        "A What's your best number? | U «two one two, five five five, oh one four seven»",
        "A Your phone number? | U «212» | A yes | U «555 0147»",
        "U call me on «2125550147» | A I will ring «212 555 0147».",
        "U My phone number is «2125550147».",
        "A Your phone number and order? | U Phone: «2125550147», order 58213374",
        "U my phone number is «212» | A go on | U «555 0147»",
        "U call me on «5550147» | A Noted. Phone number: «5550147»",
        "U give me a call at «2125550147», or please call «2125550188»",
        "A What number can we call you on? | U «2125550147»",
        "U mi número es «612345678», y mi número de cliente es 7730214",
        "U mi teléfono es «612 345 678»",
        "U «06 12 34 56 78» ou «(11) 91234-5678» oder «0151/2345678»",
        "A Find us at example dot com, and quote 2125550147.",
    ],
)
def test_contact_details_are_masked_on_request(line):
    check(line, "all")


@pytest.mark.parametrize("secret", [each for each in SECRETS if each is not CODE_SENT])
@given(st.data(), st.sampled_from(["my {} is {}", "{}: {}", "{} number is {}", "{} {}"]))
def test_no_name_of_a_secret_is_taken_for_that_of_something_else(secret, data, sentence):
    name = data.draw(st.from_regex(secret.names, fullmatch=True, alphabet=IN_NAMES))
    value = "7392846150273948"[: secret.sizes[0]] if secret.sizes else "14/03/1986"
    assert value not in Masker(redact="all").text(sentence.format(name, value))


@pytest.mark.parametrize(
    ("said", "digits"),
    [
        ("forty-two eleven", "4211"),
        ("double oh seven", "007"),
        ("four thousand nine hundred and twenty-one", "4921"),
        ("forty-one hundred", "4100"),
        ("four, um, two", "42"),
        ("quatro um dois", "412"),
        ("mil novecientos ochenta y seis", "1986"),
        ("neunzehnhundertsechsundachtzig", "1986"),
        ("soixante-dix-sept quatre-vingt-onze", "7791"),
    ],
)
def test_numbers_in_words(said, digits):
    assert [joined(run).digits for run in numbers(said)] == [digits]


@given(
    st.text("0123456789", min_size=4, max_size=6),
    st.sampled_from(DIGITS),
    st.sampled_from([" ", ", ", "-"]),
)
def test_any_pin_in_any_language_is_masked_and_known_again(pin, names, separator):
    said = separator.join(names.split()[int(digit)] for digit in pin)
    masked = Masker(chat("A Your PIN?", f"U {said}", ("check", {"entry": pin}, "ok"))).trace
    assert masked.messages[1].content == masked.tool_calls[0].arguments["entry"] == "[CREDENTIAL_1]"


@given(st.sets(st.integers(2, 14), min_size=1, max_size=4), st.sampled_from(["U", "A mm-hm | U"]))
def test_a_card_is_masked_wherever_it_is_split(cuts, between):
    edges = [0, *sorted(cuts), 16]
    pieces = ["4012888888881881"[start:end] for start, end in pairwise(edges)]
    trace = chat(*("A Your card number? | U " + f" | {between} ".join(pieces)).split(" | "))
    assert not re.search(r"\d", " ".join(shown(trace)))


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), max_size=5))
def test_any_talk_can_be_masked_and_keeps_its_messages(texts):
    trace = chat(*(f"{'AU'[place % 2]} {text}" for place, text in enumerate(texts)))
    assert len(shown(trace, "all")) == len(texts)
