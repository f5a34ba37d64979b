"""Secrets that only the conversation shows: answers to a question, and numbers given in pieces."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from uaef.models import Message, MessageRole
from uaef.privacy import signs
from uaef.privacy.finders.credentials import passwords_in_answer
from uaef.privacy.finders.named import find_stated
from uaef.privacy.finders.shapes import leading_card
from uaef.privacy.finding import Finding, Scope
from uaef.privacy.language import phrases
from uaef.privacy.language.numbers import Group, is_number_word, joined, numbers
from uaef.privacy.language.phrases import is_lookalike, names_other_thing
from uaef.privacy.language.secrets import CODE_SENT, HINTED, PASSWORD, Mention, Secret, mentions
from uaef.privacy.patterns import caseless, compiled, lowered, mended, screen

_SPEAKERS = (MessageRole.USER, MessageRole.ASSISTANT, MessageRole.HUMAN_AGENT)
_LONGEST_PIECE, _LONGEST_REMARK, _SHORT, _REACH = 200, 60, 30, 150  # characters
_MOST_OTHER_WORDS = 3
_TELLING = 8  # so many digits of a longer number are worth hiding
_SENTENCES = r"(?<=[?!])\s|(?<=\D\.)\s"
_PLEASE = r"\W*(?:please|bitte|por favor|s.il)\b"
_NO_HINT = f"{phrases.ABOUT_IT}|{phrases.NOT_SECRET}|last|[uú]ltimos|letzten|derniers"
Placed = tuple[int, Finding]
"""With the place of its message."""


class _Turn(NamedTuple):
    place: int
    text: str
    by_customer: bool
    is_suspect: bool


class _Request(NamedTuple):
    secret: Secret
    place: int | None = None
    """0 or -1: its place in the answer, where an order number or the like is asked for too."""


def find_in_dialogue(
    messages: Sequence[Message], suspects: Container[int], redact: Scope
) -> Iterator[Placed]:
    """Only messages at the places of `suspects` can name a secret or start a card."""
    turns = [
        _Turn(place, mended(message.content), message.role is MessageRole.USER, place in suspects)
        for place, message in enumerate(messages)
        if message.content and message.role in _SPEAKERS
    ]
    may_start_a_card = screen(signs.PIECE)
    for by_customer in {t.by_customer for t in turns if t.is_suspect and may_start_a_card(t.text)}:
        yield from _split_cards(turns, by_customer=by_customer)
    yield from _answers(turns, redact)


@dataclass
class _Question:
    """A request for secrets, from when it is made until the talk moves on."""

    asked: list[_Request]
    outright: bool = True
    bare_only: bool = False
    """After a hint or an answer, a number within a sentence is about something else."""
    heard: bool = False
    answered: bool = False
    pieces: list[tuple[int, Group]] = field(default_factory=list)
    """Numbers that are too short on their own."""

    def outlasts(self, agent_text: str) -> bool:
        if _still_waits(agent_text):
            return True
        if self.pieces and not self.answered:
            return _is_remark(agent_text)
        return self.outright and not self.heard and "?" not in agent_text

    def hear(self, turn: _Turn, redact: Scope) -> Iterator[Placed]:
        self.heard, bare = True, _is_bare(turn.text)
        if self.bare_only and not bare:
            return
        stated = {finding.kind for finding in find_stated(turn.text, redact)}
        found = [
            (turn.place, value)
            for request in self.asked
            if request.secret.kind not in stated
            for value in _answer(request, turn.text, bare=bare, outright=self.outright)
        ]
        yield from found
        if found or stated:
            self.bare_only = self.answered = True
        elif piece := _piece(turn.text, self.asked[0].secret.kind):
            self.pieces.append((turn.place, piece))

    def close(self) -> Iterator[Placed]:
        """The pieces, if together they are what was asked for."""
        size = sum(len(piece.digits) for _, piece in self.pieces)
        for secret in (request.secret for request in self.asked if request.secret.sizes):
            begun = self.outright and size >= min(secret.sizes[0], _TELLING)
            if begun or size in secret.sizes or (self.answered and secret.is_long):
                yield from _as_one(secret.kind, self.pieces)
                return


def _answers(turns: list[_Turn], redact: Scope) -> Iterator[Placed]:
    question = _Question([])
    names_a_secret, hints = screen(signs.NAME[redact]), screen(signs.HINT)
    for turn in turns:
        names = turn.is_suspect and names_a_secret(turn.text)
        if not (question.asked or names or (not turn.by_customer and hints(turn.text))):
            continue
        following = None
        if turn.by_customer:
            if question.asked:
                yield from question.hear(turn, redact)
            if names and (question.bare_only or not question.asked):
                following = _announced(turn, redact)
        elif names and (asked := _requests(turn.text, redact)):
            following = _Question(asked)
        elif not (question.asked and question.outlasts(turn.text)):
            following = _Question(_hinted_at(turn.text, redact), outright=False, bare_only=True)
        if following:
            yield from question.close()
            question = following
    yield from question.close()


def _announced(turn: _Turn, redact: Scope) -> _Question | None:
    """The customer names a secret unasked, and may begin to give it: "my card number is 4111"."""
    named = mentions(turn.text, redact)
    if not named or not _is_bare(turn.text[named[-1].end :]):
        return None
    secret, _, name_end = named[-1]
    answered, piece = bool(secret.values(turn.text[name_end:])), _piece(turn.text, secret.kind)
    begun = [(turn.place, piece)] if piece and piece.start >= name_end and not answered else []
    asked = [_Request(secret)]
    return _Question(asked, bare_only=True, heard=True, answered=answered, pieces=begun)


def _answer(request: _Request, text: str, *, bare: bool, outright: bool) -> list[Finding]:
    secret = request.secret
    values = secret.values(text)
    if secret is PASSWORD and outright:
        spans = (span for span in passwords_in_answer(text) if not is_lookalike(text, *span))
        return [Finding("credential", *span) for span in spans] or values
    if secret.kind == "dob":  # in a sentence, a date without its year is likely another
        return [date for date in values if bare or date.value.count("/") > 1]
    if request.place is None or not values or " or " in text:
        return values
    return [values[request.place]]


def _is_remark(text: str) -> bool:
    return len(text) <= _LONGEST_REMARK and "?" not in text


def _is_bare(text: str) -> bool:
    return len(text) <= _LONGEST_PIECE and not _says_more_than(_MOST_OTHER_WORDS, text)


def _piece(text: str, kind: str) -> Group | None:
    """The number that a short message is about, or that ends a longer one."""
    start = max(len(text) - _LONGEST_PIECE, 0)
    runs = [joined(run) for run in numbers(text[start:])]
    if not runs:
        return None
    longest = max(reversed(runs), key=lambda run: len(run.digits))
    piece = longest._replace(start=longest.start + start, end=longest.end + start)
    fits = _is_bare(text) or not text[piece.end :].strip(" .,…")
    return piece if fits and not is_lookalike(text, piece.start, piece.end, kind) else None


def _as_one(kind: str, pieces: Sequence[tuple[int, Group]]) -> Iterator[Placed]:
    whole = "".join(piece.digits for _, piece in pieces)
    for place, piece in pieces:
        yield place, Finding(kind, piece.start, piece.end, whole, piece.digits)


def _split_cards(turns: list[_Turn], *, by_customer: bool) -> Iterator[Placed]:
    """Pieces that one side gives in a row, and that make a card."""
    rows: list[list[tuple[int, Group]]] = [[]]
    for turn in turns:
        if turn.by_customer is by_customer and (piece := _piece(turn.text, "card")):
            rows[-1].append((turn.place, piece))
        elif rows[-1] and not (_is_remark(turn.text) or _still_waits(turn.text)):
            rows.append([])
    for row in rows:
        first = 0
        while first < len(row):
            count = len(leading_card([piece for _, piece in row[first : first + _TELLING]]))
            if count > 1:
                yield from _as_one("card", row[first : first + count])
            first += count or 1


def _has(words: str, text: str) -> bool:
    return bool(compiled(rf"\b(?:{words})\b").search(lowered(text)))


def _requests(text: str, redact: Scope) -> list[_Request]:
    asked: dict[Secret, _Request] = {}
    named: list[Secret] = []
    for sentence in caseless(_SENTENCES).split(text):
        found = mentions(sentence, redact)
        for mention in found:
            before = sentence[max(mention.start - _REACH, 0) : mention.start]
            if _has(phrases.ABOUT_IT, before.rpartition(",")[2]):
                continue
            named.append(mention.secret)
            if _asks(sentence, before, mention):
                after = sentence[mention.end : mention.end + _REACH]
                place = -1 if names_other_thing(before) else 0 if names_other_thing(after) else None
                asked[mention.secret] = _Request(mention.secret, place)
        if (
            not found
            and named
            and _has(phrases.GO_ON, sentence)
            and not names_other_thing(sentence)
        ):
            asked = {secret: _Request(secret) for secret in named} | asked
            named.clear()
        elif not found and sentence.endswith("?") and _changes_the_subject(sentence):
            asked.clear()
            named.clear()
    return list(asked.values())


def _hinted_at(text: str, redact: Scope) -> list[_Request]:
    """What a bare number would be, after words that ask for nothing outright."""
    end = text[-2 * _REACH :]
    if named := mentions(end, redact):
        last_sentence = caseless(_SENTENCES).split(end)[-1]
        moves_on = last_sentence.endswith("?") and _changes_the_subject(last_sentence)
        hinted = [] if moves_on else [named[-1].secret]
    else:
        hinted = [] if names_other_thing(end) else [s for s in HINTED if _has(s.names, end)]
    return [] if not hinted or _has(_NO_HINT, end) else [_Request(secret) for secret in hinted]


def _asks(sentence: str, before: str, mention: Mention) -> bool:
    return (
        mention.secret is CODE_SENT
        or sentence.endswith("?")
        or len(sentence) - (mention.end - mention.start) < 12
        or _has(phrases.REQUEST, before)
        or bool(caseless(_PLEASE).match(sentence, mention.end))
    )


def _changes_the_subject(question: str) -> bool:
    return names_other_thing(question) or _has(f"{phrases.ABOUT_IT}|anything else|help", question)


def _says_more_than(most: int, text: str) -> bool:
    """Counts the words that are neither numbers nor fillers."""
    empty = compiled(f"{phrases.FILLER}|{phrases.IS}").fullmatch
    words = compiled(r"[^\W\d_]+").findall(text.lower())
    telling = (word for word in words if not (empty(word) or is_number_word(word)))
    return any(islice(telling, most, None))


def _still_waits(text: str) -> bool:
    """As after "mm-hm", "4111, yes" and "could you repeat that?"."""
    if len(text) > _REACH or names_other_thing(text):
        return False
    spare_words = 1 if len(text) < _SHORT and "?" not in text else 0
    return not _says_more_than(spare_words, text) or _has(phrases.GO_ON, text)
