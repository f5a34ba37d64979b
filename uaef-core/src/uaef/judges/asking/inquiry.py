"""From a form to its verdicts: the cache, then the judge, asked again or more briefly at need."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from uaef.judges.asking.cache import cache_key
from uaef.judges.prompts.forms import SYSTEM, Form
from uaef.judges.prompts.rendering import render_conversation, render_material
from uaef.judges.protocol import (
    FatalJudgeError,
    Judge,
    JudgeError,
    JudgeReply,
    JudgeRequest,
    PromptTooLongError,
    Stop,
    UnusableReplyError,
)
from uaef.judges.question import Answer
from uaef.judges.sending.dispatch import Errand
from uaef.judges.sending.prices import BYTES_A_TOKEN, Tokens

if TYPE_CHECKING:
    from uaef.judges.asking.consultation import ConversationJudging

Answers = dict[str, Answer[Any]]

ASKS = 4
_FRAMING_TOKENS = 800  # what a service adds to explain a tool or a schema, at most
_SHRINK = 0.6
_LEAST_ROOM = 1000
_LONGEST_RAW_REPLY = 2000


class Inquiry:
    """One form, put to one judge, about one conversation."""

    def __init__(self, judging: "ConversationJudging", judge: Judge, form: Form) -> None:
        self.form = form
        self._session = judging.session
        self._masker = judging.masker
        self._judge = judge
        self._note = ""
        self._shortened = False
        self._material = render_material(form.material)
        self._request = JudgeRequest(
            SYSTEM,
            judging.rendered,
            self._material + form.instruction,
            form.schema,
            form.max_tokens,
            self._session.deadline,
        )
        self.schema_text = json.dumps(form.schema)
        identity = getattr(judge, "identity", None)
        self._cache = self._session.cache if identity else None
        if self._cache:
            shaping = (SYSTEM, judging.digest, self._request.rubric, self.schema_text)
            self._key = cache_key(str(identity), judge.model, *shaping)

    def recall(self) -> Answers | None:
        if not self._cache or not (entry := self._cache.get(self._key)):
            return None
        try:
            answers = self._answers(entry["parts"], entry["shortened"])
        except UnusableReplyError:  # the metric has become stricter since
            return None
        self._session.ledger.counts.cached += len(answers)
        return answers

    async def ask(self, cache_point: bool = False) -> Answers:
        """The sound parts of the first reply that has any."""
        self._request = replace(self._request, cache_point=cache_point)
        faults: list[str] = []
        raw_reply = ""
        for _ in range(ASKS):
            try:
                reply = await self._send_fitting()
            except JudgeError as error:
                if not faults or isinstance(error, FatalJudgeError):
                    raise
                cause = f"No verdict: {faults[0]}. Asking again failed: {error}"
                raise JudgeError(cause, raw_reply) from None
            try:
                return self._accept(reply)
            except UnusableReplyError as error:
                faults.append(self._masker.excerpt(str(error), 300))
                raw_reply = self._masker.text(reply.text)[:_LONGEST_RAW_REPLY]
            if reply.stop is Stop.REFUSED:
                raise UnusableReplyError(f"No verdict: {faults[-1]}", raw_reply)
            if reply.stop is Stop.TRUNCATED:
                self._request = replace(self._request, max_tokens=2 * self._request.max_tokens)
            else:
                self._note = f"\n\nAn earlier attempt failed because {faults[-1]}. Avoid that."
        causes = "; ".join(dict.fromkeys(faults))
        self._session.dispatcher.note_futile(self._judge.model, causes)
        raise UnusableReplyError(f"No verdict in {ASKS} asks: {causes}", raw_reply)

    def _accept(self, reply: JudgeReply) -> Answers:
        if reply.stop is Stop.REFUSED:
            raise UnusableReplyError("the judge refused, or a content filter stopped it")
        if reply.stop is Stop.TRUNCATED:
            raise UnusableReplyError("the reply was truncated at the token cap")
        if reply.stop is Stop.MALFORMED:
            raise UnusableReplyError("the service reports that the reply is malformed")
        parts = self._masker.value(self.form.extract(reply.text))
        answers = self._answers(parts, self._shortened)
        self._session.dispatcher.note_verdict(self._judge.model)
        if self._cache:
            sound = {key: parts[key] for key in answers}
            self._cache.put(self._key, {"parts": sound, "shortened": self._shortened})
        return answers

    def _answers(self, parts: dict[str, Any], shortened: bool) -> Answers:
        verdicts = self.form.read(parts, len(self._masker.trace.messages))
        return {key: Answer(one, self._judge.model, shortened) for key, one in verdicts.items()}

    async def _send_fitting(self) -> JudgeReply:
        while True:
            try:
                return await self._send()
            except PromptTooLongError as error:
                if not self._shorten():
                    raise JudgeError(f"Too long for the judge, even shortened: {error}") from None

    def _shorten(self) -> bool:
        before = len(self._request.conversation) + len(self._material)
        room = int(before * _SHRINK)
        if room < _LEAST_ROOM:
            return False
        for_material = max(room // 2, room - len(self._request.conversation))
        self._material = render_material(self.form.material, for_material)
        conversation = render_conversation(self._masker.trace, room - len(self._material))
        rubric = self._material + self.form.instruction
        self._request = replace(self._request, conversation=conversation, rubric=rubric)
        self._shortened = True
        return len(conversation) + len(self._material) < before

    async def _send(self) -> JudgeReply:
        request = self._request
        if self._note:
            request = replace(request, rubric=request.rubric + self._note)
        size = len(request.prompt.encode(errors="replace")) + len(self.schema_text)
        usual = Tokens(size // BYTES_A_TOKEN, self.form.usual_tokens)
        worst = Tokens(size + _FRAMING_TOKENS, request.max_tokens)  # no token is under a byte
        judge = self._judge
        errand = Errand(judge, lambda: judge.complete(request), usual, worst, self._masker)
        return await self._session.dispatcher.send(errand)
