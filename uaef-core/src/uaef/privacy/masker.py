"""Replaces private data with placeholders, numbered within one conversation."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from enum import Enum
from functools import cached_property, lru_cache, partial
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

from uaef.models import AgentTrace, Message, MessageRole, MetricScore
from uaef.privacy.credentials import looks_secret
from uaef.privacy.dialogue import find_in_dialogue
from uaef.privacy.fields import named_by, role_of
from uaef.privacy.finding import find_private, merged, might_be_private
from uaef.privacy.kinds import Finding, Redact, is_covered
from uaef.privacy.known import UNMISTAKABLE, Known
from uaef.privacy.lookalikes import names_other_thing
from uaef.privacy.patterns import mended, screen
from uaef.privacy.placeholders import PLACEHOLDER, Placeholders, is_pseudonym, pseudonym

Model = TypeVar("Model", bound=BaseModel)

_LISTS, _NEVER_PRIVATE = (list, tuple, set, frozenset), (bool, Enum)
_IDS = ("trace_id", "case_id", "session_id")
_MADE_BY_MACHINE = re.compile(r"(?=.*[a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4}){4}[0-9a-f]{8}")


class Masker:
    """Masks one conversation and all that is said about it. A value keeps its placeholder.

    `Masker().text(...)` serves for text that belongs to no conversation. Maskers that are given
    the same `placeholders` number values alike, and use them for private ids too.
    """

    def __init__(
        self,
        trace: AgentTrace | None = None,
        redact: Redact = "default",
        placeholders: Placeholders | None = None,
    ) -> None:
        self._original = trace
        self._masked: AgentTrace | None = None
        self._json = b""
        self._redact = redact
        self._shared = placeholders
        self._known: Known | None = None
        self._learnt: dict[str, str] | None = None
        """Each text that the first pass has masked, while that lasts."""
        self._in_dialogue: dict[int, list[Finding]] = {}

    @property
    def trace(self) -> AgentTrace:
        """The masked conversation; the original itself where that holds nothing private."""
        if self._original is None:
            raise ValueError("This masker was given no conversation")
        if self._masked is None:
            self._masked = self._original  # `text` asks for this property while it is being made
            with suppress(PydanticSerializationError):  # half an emoji, which `text` mends
                self._json = self._original.compact_json()
            if not self._json or might_be_private(self._unprompted(self._original), self._redact):
                self._mask_trace(self._original)
        return self._masked

    @property
    def trace_json(self) -> bytes:
        """`trace`, as compact JSON that `AgentTrace.model_validate_json` reads."""
        _ = self.trace
        return self._json

    def text(self, text: str) -> str:
        if self._learnt is not None:  # names and ids recur, and a result is a message too
            if (masked := self._learnt.get(text)) is None:
                masked = self._learnt[text] = self._replaced(text, find_private(text, self._redact))
            return masked
        self._read_conversation_first()
        text = self._replaced(text, find_private(text, self._redact))
        return self._replaced(text, merged(self._known.find(text))) if self._known else text

    def value(self, value: Any, key: str = "") -> Any:
        """Mask all text within lists and dicts, and what a field's name marks as private."""
        if isinstance(value, str):
            return (role_of(key) and self._field(key, value)) or self.text(value)
        if isinstance(value, dict):
            if not self._might_be_private({key: value}):
                return value
            if value.keys() == {"year", "month", "day"}:
                return self._field(key, "{year}-{month}-{day}".format_map(value)) or value
            # As in {"name": "pin", "value": ...} and {"pin": {"value": ...}}.
            owner = str(value.get("name") or value.get("key") or key)
            return {
                self.value(k): self.value(v, owner if _holds_a_value(k) else str(k))
                for k, v in value.items()
            }
        if isinstance(value, _LISTS):
            return [self.value(item, key) for item in value]
        if value is None or isinstance(value, _NEVER_PRIVATE):
            return value
        if isinstance(value, BaseModel):
            return self._model(value)
        if isinstance(value, int | float):
            return self._number(value, key)
        if isinstance(value, date):
            return self._field(key, value.isoformat()) or value
        plain = to_jsonable_python(value, fallback=str, bytes_mode="base64")
        masked = self.value(str(value) if isinstance(value, bytes) else plain, key)
        return value if masked == plain else masked

    def id(self, id_: str) -> str:
        """A private id is replaced whole, so that ids stay distinct."""
        self._read_conversation_first()
        id_ = mended(id_)
        found = [*find_private(id_, self._redact), *(self._known.find(id_) if self._known else ())]
        # "pin-001" is the name of a test.
        if all(each.end - each.start < UNMISTAKABLE for each in found):
            return id_
        if is_pseudonym(id_) or _MADE_BY_MACHINE.fullmatch(id_):
            return id_
        return self._shared.of("private", id_) if self._shared else pseudonym(id_)

    def excerpt(self, text: str, length: int = 80) -> str:
        """Mask, then shorten: cutting first could leave half a card number unrecognised."""
        text = " ".join(self.text(text).split())
        if len(text) <= length:
            return text
        # Contact details may be masked later, for sharing, so they stay whole or go whole.
        split = (f for f in find_private(text[: 2 * length], "all") if f.start < length <= f.end)
        return text[: next((finding.start for finding in split), length - 1)] + "…"

    def score(self, score: MetricScore) -> MetricScore:
        if not self._might_be_private((score.reason, score.metadata)):
            return score
        masked = {"reason": self.text(score.reason), "metadata": self.value(score.metadata)}
        return score.model_copy(update=masked)

    def has_read(self, trace: AgentTrace) -> bool:
        return trace is self._original

    def disclosed(self, place: int) -> set[str]:
        """The kinds of private data in the message at `place`, counted from 0.

        A repeated piece of a number is left out, and so is a plain word, which may be chance.
        """
        if self._original is None or self.trace is self._original:
            return set()
        text = mended(self._original.messages[place].content)
        repeated = [
            each
            for each in (self._known.find(text) if self._known else ())
            if not each.piece and (not each.value.isalpha() or looks_secret(each.value))
        ]
        found = [*find_private(text, self._redact), *self._in_dialogue.get(place, ()), *repeated]
        return {each.kind for each in merged(found)}

    def _read_conversation_first(self) -> None:
        """It shows which bare values are secrets. Besides, placeholders must not depend on which
        metric spoke first, or cache keys would."""
        if self._masked is None and self._original is not None:
            _ = self.trace

    def _might_be_private(self, value: Any) -> bool:
        """It does not read the conversation, so that scoring in memory seldom has to."""
        try:
            encoded = to_json(value, fallback=str)
        except ValueError:  # not encodable, so take the slow way
            return True
        repeats = self._learnt is None and self._known and self._known.might_be_in(encoded.decode())
        return bool(repeats) or might_be_private(encoded, self._redact)

    def _unprompted(self, trace: AgentTrace) -> bytes:
        """Most conversations share a system prompt, which may well name secrets and hold none."""
        if not trace.messages or trace.messages[0].role is not MessageRole.SYSTEM:
            return self._json
        prompt = _json_if_harmless(trace.messages[0].content, self._redact)
        before, _, after = self._json.partition(b'{"role":"system","content":')
        return before + after.removeprefix(prompt)

    def _mask_trace(self, trace: AgentTrace) -> None:
        """In two passes, since a value can appear before the words that mark it."""
        for place, finding in find_in_dialogue(trace.messages, self._redact):
            self._in_dialogue.setdefault(place, []).append(finding)
        self._learnt = {}
        masked = self._trace(trace, map(self._message, range(len(trace.messages)), trace.messages))
        self._learnt = None
        if masked is not trace or not self._json:
            self._json = masked.compact_json()
        if self._known and self._known.might_be_in(self._json.decode()):
            again = self._trace(masked, map(self._model, masked.messages))
            if again is not masked:
                masked, self._json = again, again.compact_json()
        self._masked = masked

    def _trace(self, trace: AgentTrace, masked_messages: Iterable[Message]) -> AgentTrace:
        messages = list(masked_messages)
        calls = [call for message in messages for call in message.tool_calls]
        calls += map(self._model, trace.unplaced_tool_calls)
        ids = {name: self.id(id_) for name in _IDS if (id_ := getattr(trace, name))}
        return self._model(trace, messages=messages, tool_calls=calls, **ids)

    def _message(self, place: int, message: Message) -> Message:
        text = message.content
        if place in self._in_dialogue:
            found = merged([*find_private(text, self._redact), *self._in_dialogue[place]])
            return self._model(message, content=self._replaced(text, found))
        if message.role is MessageRole.SYSTEM and _json_if_harmless(text, self._redact):
            return self._model(message, content=text)
        is_plain = not (message.tool_calls or message.name or message.reasoning)
        if is_plain and not message.tool_call_id and self.text(text) == text:  # most are
            return message
        return self._model(message)

    def _model(self, model: Model, **masked: Any) -> Model:
        """The same object where nothing changes. `masked` holds fields that are already done."""
        changes = {}
        for name, old in vars(model).items():
            if old:
                new = masked[name] if name in masked else self.value(old, name)
                if new is not old and new != old:
                    changes[name] = new
        return model.model_copy(update=changes) if changes else model

    def _field(self, key: str, text: str) -> str | None:
        found = named_by(key, text)
        if not found or not is_covered(found.kind, self._redact):
            return None
        self._read_conversation_first()
        return self._replaced(text, [found])

    def _number(self, number: float, key: str) -> Any:
        text = str(number).removesuffix(".0")
        if placeholder := self._field(key, text):
            return placeholder
        # A small number is more likely a count or a price that equals a code than the code again.
        if (number < 1000 and "code" not in key) or (number < 10**8 and names_other_thing(key)):
            return number
        masked = self.text(text)
        return number if masked == text else masked

    def _replaced(self, text: str, findings: list[Finding]) -> str:
        text = mended(text)
        if not findings:
            return text
        self._known = self._known or Known()
        parts, done = [], 0
        for finding in findings:
            said = text[finding.start : finding.end]
            finding = finding if finding.value else finding._replace(value=said)
            self._known.add(finding, said)
            parts += [text[done : finding.start], self._placeholder(finding.kind, finding.value)]
            done = finding.end
        return "".join(parts) + text[done:]

    @cached_property
    def _placeholder(self) -> Callable[[str, str], str]:
        was_masked = screen(PLACEHOLDER.pattern)(self._json)
        taken = set(PLACEHOLDER.findall(self._json.decode())) if was_masked else ()
        return partial((self._shared or Placeholders()).of, taken=taken)


@lru_cache(maxsize=16)
def _json_if_harmless(prompt: str, redact: Redact) -> bytes:
    return b"" if find_private(prompt, redact) or prompt != mended(prompt) else to_json(prompt)


def _holds_a_value(key: Any) -> bool:
    return key == "number" or str(key).lower().endswith(("value", "values"))
