"""What a model is asked for: the request, how its reply is read, and how to ask again."""

import json
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel

from uaef.judges.cache import cache_key
from uaef.judges.forms import SYSTEM, form_for, usual_tokens
from uaef.judges.parsing import conform, sole_object, validate, verdict_data
from uaef.judges.prices import BYTES_A_TOKEN, Tokens
from uaef.judges.protocol import (
    LARGEST_VERDICT,
    Embedder,
    EmbeddingReply,
    Judge,
    JudgeError,
    JudgeReply,
    JudgeRequest,
    PromptTooLongError,
    ReplyTooLargeError,
    Stop,
    UnusableReplyError,
)
from uaef.judges.question import Answer, Question, Verdict
from uaef.judges.rendering import render_conversation, render_material
from uaef.privacy import Masker
from uaef.privacy.patterns import mended

if TYPE_CHECKING:
    from uaef.judges.session import Conversation

T = TypeVar("T")
Reply = JudgeReply | EmbeddingReply

ROOM = 2048  # tokens, for a model that thinks before it answers
_FRAMING_TOKENS = 800  # what a service adds to explain a tool or a schema, at most
_SHRINK = 0.6
_LEAST_ROOM = 1000
_FAULTS = {
    Stop.REFUSED: "the judge refused, or a content filter stopped it",
    Stop.TRUNCATED: "the reply was truncated at the token cap",
    Stop.MALFORMED: "the service reports that the reply is malformed",
}


class Call(ABC, Generic[T]):
    service: Judge | Embedder
    masker: Masker
    key: bytes | None = None
    """In the cache, if the result is kept there."""
    schema_text = ""
    raw_reply: str | None = None
    """The latest, to show with an error."""

    @abstractmethod
    def tokens(self) -> tuple[Tokens, Tokens]:
        """What the request uses as a rule, and at worst."""

    @abstractmethod
    async def send(self) -> Reply: ...

    @abstractmethod
    def parse(self, reply: Any) -> Any:
        """What the reply says, masked, and in the form that is cached."""

    @abstractmethod
    def read(self, entry: Any) -> T:
        """The result in what was parsed or cached. Both raise `UnusableReplyError`."""

    def answers_in(self, result: T) -> int:
        return 1

    def amend(self, error: JudgeError) -> bool:
        """Change the request so as to avoid this error, if that can be done."""
        return False


@dataclass(eq=False)
class Generation(Call[Any]):
    """The general call to a judge. It gives text, or an instance of `reply_type`."""

    service: Judge
    masker: Masker
    request: JudgeRequest
    scope: str
    """What keeps equal prompts apart in the cache."""
    usual_reply: int
    reply_type: type[BaseModel] | None = None
    mask: bool = True
    fixed_cap: bool = False

    def __post_init__(self) -> None:
        judge, request = self.service, self.request
        self.schema_text = json.dumps(request.schema) if request.schema else ""
        self._note, self._stop = "", Stop.FINISHED
        if identity := getattr(judge, "identity", None):
            shaping = request.system, self.scope, request.rubric, self.schema_text
            self.key = cache_key(str(identity), judge.model, *shaping)

    def tokens(self) -> tuple[Tokens, Tokens]:
        size = len((self.request.prompt + self._note + self.schema_text).encode(errors="replace"))
        most = self.request.max_tokens
        usual = Tokens(size // BYTES_A_TOKEN, min(self.usual_reply, most))
        return usual, Tokens(size + _FRAMING_TOKENS, most)  # no token is under a byte

    async def send(self) -> JudgeReply:
        # Text that was not masked can hold half an emoji, which has no UTF-8.
        system, rubric = mended(self.request.system), mended(self.request.rubric + self._note)
        reply = await self.service.complete(replace(self.request, system=system, rubric=rubric))
        if len(reply.text) > LARGEST_VERDICT:  # a plugin's judge may have no limit of its own
            raise ReplyTooLargeError(LARGEST_VERDICT, billed=reply)
        return reply

    def parse(self, reply: JudgeReply) -> Any:
        self._stop, self.raw_reply = reply.stop, reply.text
        if reply.stop in _FAULTS:
            raise UnusableReplyError(_FAULTS[reply.stop])
        return self._extract(reply.text)

    def _extract(self, text: str) -> Any:
        if not text.strip():
            raise UnusableReplyError("the reply is empty")
        entry = verdict_data(text, self.reply_type) if self.reply_type else text
        return self.masker.value(entry) if self.mask else entry

    def read(self, entry: Any) -> Any:
        model = self.reply_type
        return validate(conform(entry, model), model) if model else entry

    def amend(self, error: JudgeError) -> bool:
        if not isinstance(error, UnusableReplyError) or self._stop is Stop.REFUSED:
            return False
        if self._stop is Stop.TRUNCATED:
            self.request = replace(self.request, max_tokens=2 * self.request.max_tokens)
            return not self.fixed_cap
        cause = self.masker.excerpt(str(error), 300)
        self._note = f"\n\nAn earlier attempt failed because {cause}. Avoid that."
        return True


class VerdictCall(Generation):
    """A generation whose prompt is a conversation and one question about it, or several fused.

    It gives the sound answers, of which there is one at least, under their questions' keys.
    """

    def __init__(
        self, conversation: "Conversation", judge: Judge, questions: Mapping[Any, Question[Any]]
    ) -> None:
        masker, self.questions = conversation.masker, questions
        # Sorted, so that the order in which metrics were named does not change the cache key.
        keys = sorted(questions, key=lambda key: questions[key].rubric)
        self._keys = {f"task_{number}": key for number, key in enumerate(keys, 1)}
        tasks = {task: _masked(questions[key], masker) for task, key in self._keys.items()}
        self._form = form = form_for(tasks)
        self._material, self._shortened = render_material(form.material), False
        usual = sum(usual_tokens(question.verdict) for question in questions.values())
        rubric, cap = self._material + form.instruction, max(ROOM, 2 * usual)
        deadline = conversation.session.settings.deadline
        request = JudgeRequest(SYSTEM, conversation.rendered, rubric, form.schema, cap, deadline)
        super().__init__(judge, masker, request, conversation.digest, usual)

    def _extract(self, text: str) -> Any:
        if len(self.questions) == 1:
            (question,) = self.questions.values()
            parts = dict.fromkeys(self._keys, verdict_data(text, question.verdict))
        else:
            data = sole_object(text, self._keys)
            parts = {task: data[task] for task in self._keys if isinstance(data.get(task), dict)}
        return {"parts": self.masker.value(parts), "shortened": self._shortened}

    def read(self, entry: Any) -> dict[Hashable, Answer[Any]]:
        answers, fault = {}, UnusableReplyError("the reply answers no task")
        for task, data in entry["parts"].items():
            key = self._keys[task]
            try:
                verdict = _verdict(self.questions[key], data, len(self.masker.trace.messages))
                answers[key] = Answer(verdict, self.service.model, entry["shortened"])
            except UnusableReplyError as error:
                fault = error
        if not answers:
            raise fault
        return answers

    def answers_in(self, result: Any) -> int:
        return len(result)

    def amend(self, error: JudgeError) -> bool:
        if not isinstance(error, PromptTooLongError):
            return super().amend(error)
        if not self._shorten():
            error.args = (f"Too long for the judge, even shortened: {error}",)
            return False
        return True

    def _shorten(self) -> bool:
        before = len(self.request.conversation) + len(self._material)
        room = int(before * _SHRINK)
        if room < _LEAST_ROOM:
            return False
        for_material = max(room // 2, room - len(self.request.conversation))
        self._material = render_material(self._form.material, for_material)
        conversation = render_conversation(self.masker.trace, room - len(self._material))
        rubric = self._material + self._form.instruction
        self.request = replace(self.request, conversation=conversation, rubric=rubric)
        self._shortened = True
        return len(conversation) + len(self._material) < before


def _masked(question: Question[Any], masker: Masker) -> Question[Any]:
    rubric, material = masker.text(question.rubric), masker.value(dict(question.material))
    return replace(question, rubric=rubric, material=material)


def _verdict(question: Question[Any], data: Any, message_count: int) -> Verdict:
    verdict: Verdict = validate(conform(data, question.verdict), question.verdict)
    _drop_stray_citations(verdict, message_count)
    if question.check:
        try:
            question.check(verdict)
        except ValueError as error:
            raise UnusableReplyError(f"the reply is invalid ({error})") from None
    return verdict


def _drop_stray_citations(value: object, message_count: int) -> None:
    if isinstance(value, Verdict):
        value.messages[:] = [number for number in value.messages if 1 <= number <= message_count]
    if isinstance(value, BaseModel | list):
        for item in vars(value).values() if isinstance(value, BaseModel) else value:
            _drop_stray_citations(item, message_count)
