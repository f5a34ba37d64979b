"""What a message does and asks, by the local judge's encoder and by its wording."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from uaef_contact_center.customers import kinds
from uaef_contact_center.judge.lines import ACTS, ACTS_BY_SPEAKER, Line, Speaker
from uaef_contact_center.judge.model import load
from uaef_contact_center.judge.sequence import Floats

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\d\.)(?<!\b[DM]r\.)(?<!e\.g\.)\s+|(?<=[。？！])|\n")
_SENTENCES_AT_EACH_END = 3
_LONGEST_SENTENCE = 300
_MARKUP = re.compile(r"[*`]+|</?[a-z][^<>]{0,200}>")
_QUESTION_MARK = re.compile("[?？؟]")
_WH = r"what|which|when|where|who|whom|whose|why|how"
_AUXILIARY = r"is|are|was|were|do|does|did|have|has|shall|should|will|would|can|could|may|want"
_TELL = (
    r"tell|give|provide|enter|type|share|send|state|specify|say|spell|supply|read|describe|key"
    r"|copy|paste|input|write|list|indicate|name|explain|mention"
)
_REQUEST = re.compile(
    rf"(?:^|\? |please |kindly |just |now |briefly |first,? |next,? |you )(?:{_TELL}|choose|pick"
    rf"|select|reply|answer)\b"
    r"(?! (?:me|us) (?:if|a moment|a second)| (?:it|them) (?:up|back))"
    r"|\blet (?:me|us) (?:know|have)\b(?! if)|\b(?:i|we)(?:'ll| will|'d)?(?: also| just| still)? "
    r"(?:need|require) (?:your|the|an?|to know)\b|\b(?:may|can|could) (?:i|we) (?:please |also )?"
    r"(?:have|get|take|ask|know|grab)\b|\bdo you (?:happen to )?(?:have|know|remember) (?:your"
    r"|the)\b"
    r"|\b(?:confirm|verify) (?:your|the) [a-z -]+\W*$|^(?:and )?(?:your|the) [\w -]+, please"
)
_POLAR = re.compile(rf"(?:^|[,:;–—-] |^(?:and|so|ok|okay) )(?:{_AUXILIARY})\b")
_SAY_YES = re.compile(r"\byes(?:/| or )no\b|\by/n\b|\b(?:reply|say|type) ['\"]?yes\b")
_OPEN = re.compile(
    rf"(?:^|[,:;–—-] )(?:(?:and|so|to|from|for|at|on|in|by|under|with) )*(?:{_WH})\b"
)
_GO_AHEAD = re.compile(
    r"\b(?:correct|right|confirm\w*|go ahead|proceed|ok|okay|(?:look|sound)s? (?:good|fine)"
    r"|all good"
    r"|are you sure|happy with|finali[sz]e|correct[oa]|correto|richtig|stimmt|bestätig\w+)\b"
)
_INVITATION = re.compile(
    r"\b(?:(?:any|some)thing (?:else|more|further)|what else|(?:help|assist) you (?:any )?further"
    r"|(?:how|what) (?:else )?(?:can|may) (?:i|we) (?:help|assist|do)|what brings you"
    r"|what (?:do you need|would you like)(?: help with| to do)?(?: today)?\W*$|(?:that"
    r"|this) (?:be )?all\?"
    r"|algo más|autre chose|sonst noch|noch etwas|mais alguma)"
)
_CHECK = re.compile(
    r"\b(?:did|does|has|was) (?:that|this|it|my|the)\b[\w ]{0,20}"
    r"\b(?:help|work(?! for you)|fix|solve|resolve|answer|useful)|\bhow (?:would you rate"
    r"|did (?:i|we))"
)
_JOINT = re.compile(r",? (?:and|as well as|plus|along with|y|und|et|e) |[,;] ")
_AND = re.compile(r" (?:and|as well as|plus|along with|y|und|et|e) ")
_ASIDE = re.compile(r"\(.*?\)|,? (?:so|because|such as|for example|e\.g\.|in order to|if) .*")
_YES = (
    r"yes|yeah|yep|yup|y|sure|ok|okay|correct|right|exactly|absolutely|definitely|please do"
    r"|confirm\w*"
    r"|go ahead|(?:that|it|all|everything)(?:'s| is)? (?:all )?(?:right|correct|fine|good|works)"
    r"|(?:that )?(?:sounds|looks) \w+|perfect|sí|sim|ja|oui|claro|genau"
)
_NO = r"no|nope|nah|n|not (?:now|really|quite|yet|right now)|nein|non|não"
_YES_OR_NO = re.compile(
    rf"\W*(?:(?:um|uh|oh|well|sorry|actually)\W+)*(?:({_YES})|({_NO}))\b(?!['-])", re.I
)
_FEELING = re.compile(
    r"\b(?:thank|thx|cheers|^(?:\w+ )?(?:that\S* )?(?:\w+ )?(?:great|perfect)\W*$|awesome"
    r"|wonderful|brilliant|excellent|appreciate"
    r"|helpful|a (?:big|great) help|useless|ridiculous|terrible|frustrat|annoy|ugh|finally\W*$"
    r"|seriously"
    r"|already (?:told|said|gave)|(?:told|said|gave) (?:you|that|it) already|(?:as"
    r"|like) i (?:just )?said"
    r"|i just (?:told|said)|come on|waste of|gracias|merci|danke|obrigad)",
    re.I,
)
_VOLATILE = re.compile(r"[\w.+-]+@[\w.-]*\w|\+?\(?\d[\d ()-]{6,}\d|\b(?=\w*\d{3})\w{4,}")
_CLAUSE_END = re.compile(r"(?<=[.!?,;:])\s+|\n")
_SAME_SUBSTANCE = 0.8
SETBACKS = frozenset({"confused", "refuse", "cannot", "error", "unavailable"})
REACTIONS = frozenset({"works", "fails", "pushback", "giveup", "person"})


@dataclass(frozen=True)
class Reading:
    acts: frozenset[str]
    vector: Floats


def read(text: str, speaker: Speaker) -> Reading:
    return _encoded(_line(text, speaker))


def read_ahead(by_bot: Iterable[str], by_customer: Iterable[str]) -> None:
    """The encoder is much quicker on one batch than line by line, and remembers what it read."""
    lines = [_line(sentence, Speaker.BOT) for text in by_bot for sentence in _sentences(text)]
    if lines := lines + [_line(text, Speaker.CUSTOMER) for text in by_customer]:
        load().encode(lines)


def _line(text: str, speaker: Speaker) -> Line:
    """Figures are made alike, so that a template is encoded once."""
    text = re.sub(r"\d+", "12", text[:_LONGEST_SENTENCE])
    return Line(speaker, text.encode(errors="replace").decode(), 1)


def _sentences(text: str) -> list[str]:
    """Of a bot's message. From the middle of a long one, only questions are kept."""
    plain = _MARKUP.sub("", text).replace("’", "'")
    sentences = [s.strip() for s in _SENTENCE_END.split(plain) if re.search(r"\w", s)]
    middle = slice(_SENTENCES_AT_EACH_END, -_SENTENCES_AT_EACH_END)
    sentences[middle] = [s for s in sentences[middle] if _QUESTION_MARK.search(s)][:5]
    return sentences


@lru_cache(maxsize=20_000)
def _encoded(line: Line) -> Reading:
    encoded = load().encode([line])
    own = ACTS_BY_SPEAKER[line.speaker].split()
    acts = (act for act in own if encoded.acts[0, ACTS.index(act)] > 0.5)
    return Reading(frozenset(acts), encoded.topics[0])


def customer_acts(text: str) -> frozenset[str]:
    return read(text, Speaker.CUSTOMER).acts


def alike(one: str, other: str) -> float:
    """Of two of a bot's sentences, from about 0 to 1."""
    return float(read(one, Speaker.BOT).vector @ read(other, Speaker.BOT).vector)


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def template(text: str, told: str) -> str:
    """Its words, less the codes and contact details that the customer has not `told` the bot."""
    return words(_VOLATILE.sub(lambda found: found[0] if found[0] in told else "", text))


def polarity(answer: str) -> bool | None:
    """Whether it opens with a yes or with a no, if with either."""
    found = _YES_OR_NO.match(answer.replace("’", "'"))
    return bool(found[1]) if found else None


def without_feelings(answer: str) -> str:
    """Without the thanks and complaints that another bot earned. It may leave nothing."""
    clauses = _CLAUSE_END.split(answer)
    kept = [c for c in clauses if not _FEELING.search(c) or re.search(r"[\d@]", c)]
    if len(kept) == len(clauses):
        return answer
    opening = _YES_OR_NO.match(answer)
    if opening and clauses[0] not in kept and not _FEELING.search(opening[0]):
        kept.insert(0, f"{opening[0]}.")
    return " ".join(kept).rstrip(",;:")


@dataclass(frozen=True)
class Question:
    text: str
    hint: str = ""
    """The sentences around it, which may name what it asks for."""
    is_listed: bool = False
    """It is one of several things that an open question asks for."""

    @cached_property
    def _lower(self) -> str:
        return self.text.lower()

    @cached_property
    def is_polar(self) -> bool:
        """Whether a yes or a no answers it."""
        text = self._lower
        if _SAY_YES.search(text):
            return True
        if _REQUEST.search(text) or _OPEN.search(text) or re.search(r" or (?!not)", text):
            return False
        return bool(_POLAR.search(text) or _GO_AHEAD.search(text))

    @cached_property
    def is_open(self) -> bool:
        """Whether a yes or a no surely does not. In other languages than English, neither holds."""
        is_request = self.is_listed or _REQUEST.search(self._lower) or _OPEN.search(self._lower)
        return not self.is_polar and bool(is_request)

    @cached_property
    def is_go_ahead(self) -> bool:
        return not self.is_open and bool(_GO_AHEAD.search(self._lower))

    @cached_property
    def kinds(self) -> frozenset[str]:
        if self.is_polar:
            return frozenset()
        return kinds.asked_for(self._lower) or kinds.asked_for(self.hint.lower()) & kinds.STRICT

    @cached_property
    def parts(self) -> "list[Question]":
        """ "What are your name and postcode?" asks two things."""
        text = _ASIDE.sub("", self.text)
        if self.is_polar or not _AND.search(text) or " or " in text:
            return [self]
        request = _REQUEST.search(text.lower()) or _OPEN.search(text.lower())
        pieces = _JOINT.split(text[request.start() if request else 0 :])
        parts = [
            Question(f"{p.strip(' ,.?')}?", is_listed=bool(request))
            for p in pieces
            if kinds.terms(p) or _OPEN.search(p.lower())
        ]
        return parts if len(parts) > 1 else [self]


class BotMessage:
    """A bot's turn, sorted into what it states and what it asks."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.acts: set[str] = set()
        self.statements: list[str] = []
        self.invites = False
        """It asks what the customer wants, or whether there is anything else."""
        self.checks = False
        """It asks whether it has helped."""
        asking = []
        for sentence in _sentences(text):
            acts, lower = read(sentence, Speaker.BOT).acts, sentence.lower()
            self.acts |= acts
            is_marked = bool(_QUESTION_MARK.search(sentence) or _SAY_YES.search(lower))
            is_bare = not (kinds.asked_for(lower) or "ask" in acts)
            if _INVITATION.search(lower) or (is_marked and "close" in acts and is_bare):
                self.invites = self.invites or is_marked or not re.search(r"\bif\b", lower)
            elif _CHECK.search(lower):
                self.checks = True
            elif is_marked or "ask" in acts or (_REQUEST.search(lower) and not acts & _TELLING):
                asking.append(sentence)
            else:
                self.statements.append(sentence)
        if any(map(_QUESTION_MARK.search, asking)):  # the rest explain the question
            explaining = [
                s for s in asking if not (_QUESTION_MARK.search(s) or _REQUEST.search(s.lower()))
            ]
            self.statements += explaining
            asking = [s for s in asking if s not in explaining]
        # "Where can we text you? Give a mobile number." is one question.
        commands = [s for s in asking[1:] if not _QUESTION_MARK.search(s)]
        if len(asking) == 2 and commands and not re.search(r"\b(?:also|too|and)\b", commands[0]):
            asking = [" ".join(asking)]
        hint = " ".join(self.statements) if len(asking) == 1 else ""
        self.questions = [Question(sentence, hint) for sentence in asking]

    def states_the_same(self, other: "BotMessage") -> bool:
        has_statements = self.statements and other.statements
        return bool(has_statements and self.gist @ other.gist >= _SAME_SUBSTANCE)

    def paraphrases(self, other: "BotMessage") -> bool:
        """Never of a read-back, which turns on its details, or of a short question."""
        if (self.acts ^ other.acts) & SETBACKS or not self.states_the_same(other):
            return False
        if not (self.questions and other.questions):
            return not (self.questions or other.questions or other.invites)
        own, its = self.questions[-1], other.questions[-1]
        is_long = min(len(self.statements), len(other.statements)) > 1
        return is_long and not own.is_go_ahead and alike(own.text, its.text) >= _SAME_SUBSTANCE

    def heard(self, reply: str) -> str:
        """What a reply tells the bot. To a yes-or-no question, "Perfect, thanks" is a yes."""
        is_yes = any(q.is_polar for q in self.questions) and not customer_acts(
            reply
        ) & REACTIONS - {"works"}
        return without_feelings(reply) or "Yes" * is_yes

    @cached_property
    def gist(self) -> Floats:
        """What its statements are about, or else its questions."""
        sentences = self.statements or [question.text for question in self.questions] or [self.text]
        weighted = [len(sentence) * read(sentence, Speaker.BOT).vector for sentence in sentences]
        total: Floats = np.sum(weighted, 0)
        return total / np.linalg.norm(total)


_TELLING = frozenset({"steps", "done", "redirect", "mention", "close", "wait"})
bot_message = lru_cache(maxsize=5_000)(BotMessage)
