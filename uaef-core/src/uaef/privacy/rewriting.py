"""Puts placeholders into texts, data and conversations. What does not change is not copied."""

import re
from collections.abc import Collection, Iterable
from datetime import date
from enum import Enum
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from uaef.models import AgentTrace, Message, name_in_words
from uaef.privacy import finders, signs
from uaef.privacy.finding import (
    UNMISTAKABLE,
    Finding,
    Scope,
    find_private,
    is_covered,
    merged,
    might_be_private,
    might_hold_private,
)
from uaef.privacy.language.phrases import names_other_thing
from uaef.privacy.patterns import mended, screen
from uaef.privacy.placeholders import PLACEHOLDER, Placeholders, is_pseudonym, pseudonym

Model = TypeVar("Model", bound=BaseModel)

_LISTS, _NEVER_PRIVATE = (list, tuple, set, frozenset), (bool, Enum)
_IDS = ("trace_id", "case_id", "session_id")
_AMOUNTS = ("input_tokens", "output_tokens", "latency", "cost")  # one may equal a PIN by chance
_MADE_BY_MACHINE = re.compile(r"(?=.*[a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4}){4}[0-9a-f]{8}")


class Rewriter:
    def __init__(self, redact: Scope, shared: Placeholders | None, json: bytes) -> None:
        """`json` is the conversation's. Placeholders that it holds already are not given again."""
        self._redact, self._shared, self._placeholders = redact, shared, shared or Placeholders()
        was_masked = screen(PLACEHOLDER.pattern)(json)
        self._taken = set(PLACEHOLDER.findall(json.decode())) if was_masked else ()
        self._in_dialogue: dict[int, list[Finding]] = {}
        self._learnt: dict[str, str] | None = None
        """Each text that the first pass has masked, while that lasts."""
        self.known: finders.known.Known | None = None

    def conversation(self, trace: AgentTrace, screened: bytes) -> tuple[AgentTrace, bytes]:
        """With its JSON. In two passes, since a value can appear before the words that mark it."""
        messages = list(trace.messages)
        suspects = self._suspects(messages, screened)
        hints = () if self._redact == "contacts" else (signs.HINT, signs.PIECE)
        if not screened or any(screen(s)(screened) for s in (*hints, signs.NAME[self._redact])):
            for place, found in finders.dialogue.find_in_dialogue(messages, suspects, self._redact):
                if is_covered(found.kind, self._redact):
                    self._in_dialogue.setdefault(place, []).append(found)
        self._learnt = {}
        for place in sorted({*suspects, *self._in_dialogue}):
            done, text = {}, mended(messages[place].content)
            if place in self._in_dialogue:
                done["content"] = self._replaced(text, merged(self._found(text, place)))
            messages[place] = self._model(messages[place], **done)
        trace = self._trace(trace, messages)
        self._learnt = None
        json = trace.compact_json()
        if self.known and self.known.might_be_in(json.decode()):
            trace = self._trace(trace, list(map(self._model, trace.messages)))
            json = trace.compact_json()
        return trace, json

    def has_answer(self, trace: AgentTrace) -> bool:
        """Whether a hint draws a secret, in a conversation that shows no sign of one."""
        return any(finders.dialogue.find_in_dialogue(trace.messages, (), self._redact))

    def text(self, text: str) -> str:
        if self._learnt and text in self._learnt:  # names recur, and a result is a message too
            return self._learnt[text]
        masked = self._replaced(mended(text), find_private(text, self._redact))
        if self._learnt is None:
            return self._replaced(masked, merged(self._repeated(masked)))
        return self._learnt.setdefault(text, masked)

    def id(self, id_: str) -> str:
        if len(id_ := mended(id_)) < UNMISTAKABLE:
            return id_
        found = [*find_private(id_, self._redact), *self._repeated(id_)]
        # "pin-001" is the name of a test.
        if all(each.end - each.start < UNMISTAKABLE for each in found):
            return id_
        if is_pseudonym(id_) or _MADE_BY_MACHINE.fullmatch(id_):
            return id_
        return self._shared.of("private", id_) if self._shared else pseudonym(id_)

    def disclosed(self, text: str, place: int) -> set[str]:
        repeated = [
            each
            for each in self._repeated(text)
            if not each.piece
            and (not each.value.isalpha() or finders.credentials.looks_secret(each.value))
        ]
        return {each.kind for each in merged(self._found(text, place) + repeated)}

    def _found(self, text: str, place: int) -> list[Finding]:
        return find_private(text, self._redact) + self._in_dialogue.get(place, [])

    def _repeated(self, text: str) -> Iterable[Finding]:
        return self.known.find(text) if self.known else ()

    def _replaced(self, text: str, findings: list[Finding]) -> str:
        if not findings:
            return text
        self.known = self.known or finders.known.Known()
        parts, done = [], 0
        for finding in findings:
            said = text[finding.start : finding.end]
            finding = finding if finding.value else finding._replace(value=said)
            self.known.add(finding, said)
            placeholder = self._placeholders.of(finding.kind, finding.value, self._taken)
            parts += [text[done : finding.start], placeholder]
            done = finding.end
        return "".join(parts) + text[done:]

    def _suspects(self, messages: list[Message], screened: bytes) -> Collection[int]:
        """The places of the messages that show a sign, or whose calls' results do."""
        parts = screened.split(b'{"role":"')[1:]
        if len(parts) != len(messages):  # some data has a role too
            return range(len(messages))
        found = [place for place, part in enumerate(parts) if might_be_private(part, self._redact)]
        said = {messages[place].content for place in found}
        return set(found).union(
            place
            for place, message in enumerate(messages)
            for call in message.tool_calls
            if isinstance(call.result, str) and call.result in said
        )

    def _trace(self, trace: AgentTrace, messages: list[Message]) -> AgentTrace:
        """`messages` are masked already, and so are the calls that the trace shares with them."""
        calls = [call for message in messages for call in message.tool_calls]
        calls += map(self._model, trace.tool_calls[len(calls) :])
        ids = {name: self.id(given) for name in _IDS if (given := getattr(trace, name))}
        amounts = {name: getattr(trace, name) for name in _AMOUNTS}
        messages, calls = (
            _unless_same(messages, trace.messages),
            _unless_same(calls, trace.tool_calls),
        )
        return self._model(trace, messages=messages, tool_calls=calls, **ids, **amounts)

    def _model(self, model: Model, **masked: Any) -> Model:
        """`masked` holds the fields that are done already."""
        changes = {}
        for name, old in vars(model).items():
            if old and not isinstance(old, Enum):
                new = masked[name] if name in masked else self.value(old, name)
                if new is not old and (isinstance(new, list) or new != old):
                    changes[name] = new
        return model.model_copy(update=changes) if changes else model

    def value(self, value: Any, key: str = "") -> Any:
        if isinstance(value, str):
            return self._field(key, value) or self.text(value)
        if isinstance(value, dict):
            known = self.known if self._learnt is None else None
            is_suspect = might_hold_private({key: value}, self._redact, known)
            return self._dict(value, key) if is_suspect else value
        if isinstance(value, _LISTS):
            return _unless_same([self.value(item, key) for item in value], value)
        if value is None or isinstance(value, _NEVER_PRIVATE):
            return value
        if isinstance(value, int | float):
            return self._number(value, key)
        if isinstance(value, BaseModel):
            return self._model(value)
        if isinstance(value, date):
            return self._field(key, value.isoformat()) or value
        plain = to_jsonable_python(value, fallback=str, bytes_mode="base64")
        masked = self.value(str(value) if isinstance(value, bytes) else plain, key)
        return value if masked == plain else masked

    def _dict(self, data: dict[Any, Any], key: str) -> Any:
        if data.keys() == {"year", "month", "day"}:
            return self._field(key, "{year}-{month}-{day}".format_map(data)) or data
        # As in {"name": "pin", "value": ...} and {"pin": {"value": ...}}.
        owner = str(data.get("name") or data.get("key") or key)
        return {
            self.value(k): self.value(v, owner if _holds_a_value(k) else str(k))
            for k, v in data.items()
        }

    def _field(self, key: str, text: str) -> str | None:
        found = might_name_a_secret(key) and finders.named.named_by(key, text)
        if not found or not is_covered(found.kind, self._redact):
            return None
        return self._replaced(mended(text), [found])

    def _number(self, number: float, key: str) -> Any:
        text = str(number).removesuffix(".0")
        if placeholder := self._field(key, text):
            return placeholder
        # A small number is more likely a count or a price that equals a code than the code again.
        if (number < 1000 and "code" not in key) or (number < 10**8 and names_other_thing(key)):
            return number
        masked = self.text(text)
        return number if masked == text else masked


def _unless_same(new: list[Any], old: Any) -> Any:
    """Models are slow to compare, and one that was copied is known to differ."""
    for made, given in zip(new, old, strict=False):
        if made is not given and (isinstance(made, BaseModel) or made != given):
            return new
    return old if isinstance(old, list) and len(old) == len(new) else new


@lru_cache(maxsize=4096)
def might_name_a_secret(field: str) -> bool:
    words = mended(f"{name_in_words(field[-60:])}:")
    return screen(signs.CREDENTIAL)(words) or screen(signs.NAME["all"])(words)


def _holds_a_value(key: Any) -> bool:
    return key == "number" or str(key).lower().endswith(("value", "values"))
