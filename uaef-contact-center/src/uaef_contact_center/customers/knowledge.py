"""What a scenario's customer knows, and which of it answers a question."""

import re
from dataclasses import dataclass, field, replace
from itertools import permutations
from math import exp
from typing import NamedTuple

from uaef.models import name_in_words
from uaef_contact_center.customers import kinds
from uaef_contact_center.customers.reading import (
    REACTIONS,
    BotMessage,
    Question,
    alike,
    bot_message,
    customer_acts,
    polarity,
    read,
    read_ahead,
    words,
)
from uaef_contact_center.customers.scenario import Scenario
from uaef_contact_center.customers.weights import FITS, SHARPNESS, Clues, weigh
from uaef_contact_center.judge.lines import Speaker

_LIKELY, _SURE = 0.5, 0.9  # chances that an answer is the right one
_AGREEING = ("same kind", "like code", "kind by its form")
_SAME_QUESTION, _SYNONYMS = 0.8, 0.7
_MOST_PARTS = 4
_CLAUSES = re.compile(r",? and |[,;.] |\n")
_MENU_ITEM = re.compile(
    r"(?<![\w.])\(?(\d)(?:[.):]| -| for) +([^\d\n,;?]+?)(?= or \(?\d|\s*(?:[\d\n,;.?(]|$))"
)
_HALF_A_NAME = re.compile(r"(?<!and )\b(first|given|last|family|sur) ?name")
_ABOUT = {"birth": "date", "when": "time"}  # a kind, and that of a value which may answer it


@dataclass(eq=False)
class Answer:
    question: Question
    text: str
    kinds: frozenset[str]
    place: int | None = None
    """The exchange that it is from. None for a fact, and -1 for the goal."""
    asked_in: BotMessage | None = None
    """None where nobody asked for it."""
    weight: float = 0.0
    given: int = 0
    given_to: Question | None = None
    values: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        self.values = {kind: value for kind, value, _ in reversed([*kinds.values_in(self.text)])}

    @property
    def polarity(self) -> bool | None:
        return None if self.question.is_open or self.question.kinds else polarity(self.text)

    def value_for(self, wanted: frozenset[str]) -> str | None:
        """The part of it that is of a wanted kind."""
        names = {*wanted, *(_ABOUT.get(kind, kind) for kind in wanted)}
        if any(kind in kinds.STRICT - {"email", "birth"} or "code" in kind for kind in wanted):
            names |= {"code"} | (kinds.CODES if "code" in wanted else set())
        found = [value for kind, value in self.values.items() if kind in names]
        return " ".join(sorted(found, key=self.text.index)) or None


class Choice(NamedTuple):
    answer: Answer
    is_sure: bool


class Knowledge:
    def __init__(self, scenario: Scenario) -> None:
        self._answers: list[Answer] = []
        self._keeps_order, self._in_order = True, 0
        """Whether the bot has kept to the recording's order, and for how many answers."""
        self._refused: set[tuple[str, str]] = set()
        answered = [(each.bot, each.customer) for each in scenario.recording if each.customer]
        read_ahead((bot for bot, _ in answered), (customer for _, customer in answered))
        for place, exchange in enumerate(scenario.recording):
            if exchange.customer:
                self._add_replies(bot_message(exchange.bot), exchange.customer, place)
        halves = [a for a in self._answers if _HALF_A_NAME.search(a.question.text.lower())][:2]
        if len(halves) == 2:
            whole = Question("What is your full name?")
            self._answers.append(
                Answer(whole, " ".join(a.text for a in halves), whole.kinds, weight=0.3)
            )
        self.overruled: set[int | None] = set()
        """The exchanges whose answers have given way to facts that were written by hand."""
        edited = scenario.edited_facts
        for name, value in scenario.facts.items():
            question = Question(name if "?" in name else f"What is the {name_in_words(name)}?")
            fact = Answer(question, value, question.kinds, weight=0.2 * (name in edited))
            for old in [a for a in self._answers if name in edited and _is_named(a, question)]:
                self._answers[self._answers.index(old)] = replace(old, text=value)
                self.overruled.add(old.place)
            self._answers.append(fact)
        texts = [(-1, scenario.opening), (-1, scenario.goal)]
        for place, text in [*texts, *enumerate(each.customer for each in scenario.recording)]:
            is_asked = any(answer.kinds & kinds.STRICT for answer in self.parts_of(place))
            for kind, value, phrase in kinds.values_in(text or ""):
                if not (is_asked and kind == "code"):
                    volunteered = Answer(Question(phrase), value, frozenset({kind}), place)
                    volunteered.weight = -0.1
                    self._answers.append(volunteered)
        if len(scenario.goal.split()) > 7:  # long enough to say why
            why = Question("What is the problem?")
            self._answers.append(Answer(why, scenario.goal, why.kinds, -1, weight=-0.3))

    def _add_replies(self, message: BotMessage, said: str, place: int) -> None:
        text, questions = message.heard(said), message.questions
        if not (text and questions):
            return
        if len(questions) > 1 and polarity(text) is None:
            questions = [question for question in questions if not question.is_polar] or questions
        parts = [part for question in questions for part in question.parts]
        whole = Answer(parts[0], text, parts[0].kinds, place, message)
        if len(parts) == 1:
            if whole.polarity is None and customer_acts(text) & REACTIONS:
                if value := whole.value_for(whole.kinds):
                    whole = Answer(whole.question, value, whole.kinds, place, message)
                elif "reason" not in whole.kinds:
                    whole.weight = -0.3
            self._answers.append(whole)
            return
        pieces = _pieces(parts, whole)
        self._answers += (
            Answer(q, t, q.kinds, place, message) for q, t in zip(parts, pieces, strict=True)
        )

    def best(self, question: Question, message: BotMessage, upto: int) -> Choice | None:
        """None where it knows no answer, or cannot tell which of several is meant."""
        clues = self.clues(question, message, upto)
        odds = {answer: exp(SHARPNESS * (weigh(each) - FITS)) for answer, each in clues.items()}
        best = max(odds, key=odds.__getitem__, default=None)
        if best is None or odds[best] < 1:
            return None
        agreeing = (odds[other] for other in odds if _agree(best, other))
        chance = sum(agreeing) / (1 + sum(odds.values()))
        is_sure = chance >= _SURE and not any(text == question.text for text, _ in self._refused)
        return Choice(best, is_sure) if chance >= _LIKELY else None

    def clues(self, question: Question, message: BotMessage, upto: int) -> dict[Answer, Clues]:
        """For each answer that may do. Exchanges past `upto` belong to a later request."""
        due = next((a.place for a in self._answers if a.asked_in and not a.given), None)
        left = sum(bool(a.asked_in) and not a.given and a.polarity is None for a in self._answers)
        is_retry = bool(message.acts & {"confused", "unavailable", "error"})
        found = {}
        for answer in self._answers:
            clues = _clues(question, message, answer)
            if clues is None or (question.text, words(answer.text)) in self._refused:
                continue
            clues["as it stands"] = clues.get("as it stands", 0) + answer.weight
            if answer.place is not None and answer.place > upto:
                clues["as it stands"] -= 0.15
            elif answer.asked_in and not answer.given and answer.polarity is None:
                # What one bot needed to know, the next will mostly ask for too.
                clues |= {"not yet given": 1, "one of few left": 1 / left}
                clues["next in order"] = answer.place == due and self._keeps_order
                clues["next after the last"] = answer.place == due and self._in_order > 0
            elif not answer.given:
                clues["as it stands"] += 0.15
            if answer.given_to and not (is_retry or question.kinds & answer.kinds & kinds.STRICT):
                clues["given to another"] = (
                    alike(question.text, answer.given_to.text) < _SAME_QUESTION
                )
            found[answer] = clues
        return found

    def take_back(self, guess: Answer, question: Question) -> None:
        """The bot would not have it, so it is free for another question."""
        self._refused.add((question.text, words(guess.text)))
        for answer in [each for each in self._answers if each.given_to is guess.given_to]:
            answer.given, answer.given_to = 0, None

    def parts_of(self, place: int | None) -> list[Answer]:
        return [answer for answer in self._answers if answer.asked_in and answer.place == place]

    def give(self, answer: Answer, question: Question) -> None:
        """The same value may be known as a reply, as a fact and by its form."""
        earlier = self._answers[: self._answers.index(answer)]
        if answer.asked_in and any(not a.given and a.place != answer.place for a in earlier):
            self._keeps_order = False
        self._in_order = (self._in_order + 1) * self._keeps_order
        for other in self._answers:
            is_twin = other.place is None or answer.place in (None, other.place)
            if other is answer or (is_twin and _overlaps(answer, other)):
                other.given, other.given_to = other.given + 1, question

    def note(self, said: str, place: int | None = None) -> None:
        """Mark what has been said. A correction also retires the values that it replaces."""
        corrected = (
            {kind for kind, _, _ in kinds.values_in(said)} if polarity(said) is False else set()
        )
        for answer in self._answers:
            is_in = answer.polarity is None and f" {words(answer.text)} " in f" {words(said)} "
            if (answer.asked_in and answer.place == place) or (is_in and not answer.asked_in):
                answer.given = answer.given or 1
            if answer.kinds & corrected and answer.given:
                answer.weight += 0.5 if is_in else -0.5


def _is_named(answer: Answer, fact: Question) -> bool:
    """Whether a recorded answer is to the question that a fact's name stands for."""
    if not answer.asked_in or (answer.polarity is not None and not fact.is_polar):
        return False
    terms = kinds.terms(fact.text)
    is_worded_alike = bool(terms) and terms <= kinds.terms(answer.question.text)
    return is_worded_alike or bool(fact.kinds & answer.kinds & kinds.STRICT)


def _overlaps(one: Answer, other: Answer) -> bool:
    return one.polarity is None and not (one.asked_in and other.asked_in) and _agree(one, other)


def _pieces(parts: list[Question], whole: Answer) -> list[str]:
    """The piece of one reply that answers each of several questions."""
    clauses = [clause.strip(" .") for clause in _CLAUSES.split(whole.text) if clause.strip(" .")]
    if len(clauses) == len(parts) <= _MOST_PARTS:

        def suits(part: Question, clause: str) -> float:
            has_value = Answer(part, clause, part.kinds).value_for(part.kinds)
            is_named = _overlap(part.text, clause) or part.kinds & kinds.asked_for(clause.lower())
            is_its_side = kinds.side(part.text) and kinds.side(part.text) == kinds.side(clause)
            return bool(has_value) + bool(is_named) + bool(is_its_side)

        return list(max(permutations(clauses), key=lambda order: sum(map(suits, parts, order))))
    values = [whole.value_for(part.kinds) for part in parts]
    values = [value if values.count(value) == 1 else None for value in values]
    rest = ", ".join(c for c in clauses if not any(value and value in c for value in values))
    return [value or rest or whole.text for value in values]


def wording(answer: Answer, question: Question, message: BotMessage) -> str:
    """Half a name is cut from the whole. A choice follows its item to another place in a menu."""
    half, then = (_HALF_A_NAME.findall(q.text.lower()) for q in (question, answer.question))
    if (
        len(half) == 1
        and not then
        and (name := re.findall(r"\b[A-ZÀ-Þ][\w-]+\b(?!['’])", answer.text))
    ):
        return str(name[-2:][0] if half[0] in ("first", "given") else name[-1])
    old = dict(_MENU_ITEM.findall(answer.asked_in.text)) if answer.asked_in else {}
    if not (item := old.get(answer.text.strip(" ."))):
        return answer.text
    new = dict(_MENU_ITEM.findall(message.text))
    return str(max(new, key=lambda number: alike(new[number], item)) if new else item.strip())


def _clues(question: Question, message: BotMessage, answer: Answer) -> Clues | None:
    known = answer.question
    if question.is_polar or answer.polarity is not None:
        fit = _polar_fit(question, message, answer)
        return {"as it stands": fit} if fit else None
    agreement = _agreement(question.kinds, answer)
    if not answer.asked_in and answer.place is not None and agreement not in _AGREEING:
        return None  # a value that nobody asked for is known by its kind alone
    said = read(answer.text, Speaker.CUSTOMER).vector
    clues: Clues = {
        agreement: 1,
        "like question": alike(question.text, known.text),
        "same words": _overlap(question.text, known.text),
        "question suits answer": float(read(question.text, Speaker.BOT).vector @ said),
        "has such a value": bool(answer.value_for(question.kinds)),
    }
    if " or " in question.text or ":" in message.text:  # it may list the choices
        listed = kinds.terms(message.text) - kinds.terms(known.text)
        clues["listed"] = bool(kinds.terms(answer.text) & listed)
    sides = {kinds.side(question.text), kinds.side(known.text)}
    if None not in sides:
        clues["same side" if len(sides) == 1 else "other side"] = 1
    return clues


def _agreement(wanted: frozenset[str], answer: Answer) -> str:
    """How the kind of value that is asked for stands to the kind that the answer has."""
    has = answer.kinds
    if wanted & has or wanted | has == {"date", "when", "time"}:
        return "same kind"
    if all(any(k in kinds.CODES or k.endswith(" code") for k in each) for each in (wanted, has)):
        if "code" in wanted | has:
            return "like code" if wanted <= kinds.CODES else "not the strict kind"
        names = (min(each).removesuffix(" code") for each in (wanted, has))
        if alike(*names) > _SYNONYMS:  # a staff number is an employee id
            return "like code"
        return "not the strict kind" if wanted | has <= kinds.NAMED else "other code"
    if wanted == {"code"} and answer.values.keys() & {"code", "phone"}:  # just "the number"
        return "other code"
    if not (has and wanted) and answer.value_for(wanted):
        return "kind by its form"
    if any(kind in kinds.STRICT or " " in kind for kind in wanted):
        return "not the strict kind"
    if any(kind in kinds.STRICT or " " in kind for kind in has):
        return "strict, and other kind" if wanted else "strict, and no kind"
    if wanted and has:
        return "other kind"
    if (wanted | has) <= kinds.LOOSE:
        return "no kinds"
    return "kind unknown" if wanted else "kind not named"


def _agree(one: Answer, other: Answer) -> bool:
    """Whether it would come to the same to give either."""
    if one.polarity is not None or other.polarity is not None:
        return one.polarity == other.polarity
    first, second = f" {words(one.text)} ", f" {words(other.text)} "
    return first in second or second in first


def _polar_fit(question: Question, message: BotMessage, answer: Answer) -> float:
    """A yes or a no means nothing without its question, so the two must be close."""
    known = answer.question
    if question.is_open or question.kinds or (answer.place is not None and not answer.asked_in):
        return 0.0
    topics = (kinds.topic(each.text) or each.text for each in (question, known))
    likeness = alike(*topics) + 0.4 * _overlap(question.text, known.text)
    if answer.polarity is None and not known.is_polar:
        return likeness - 0.25
    if answer.asked_in and (question.is_go_ahead or known.is_go_ahead):
        if question.is_go_ahead and known.is_go_ahead:
            likeness += 0.4
        if message.statements and answer.asked_in.statements:
            likeness = max(likeness, float(message.gist @ answer.asked_in.gist))
    return likeness


def _overlap(one: str, other: str) -> float:
    first, second = kinds.terms(one), kinds.terms(other)
    return len(first & second) / max(min(len(first), len(second)), 1)
