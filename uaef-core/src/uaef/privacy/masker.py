"""Replaces private data with placeholders, numbered within one conversation."""

import re
from collections import Counter
from contextlib import suppress
from datetime import date
from enum import Enum
from itertools import pairwise
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from uaef.models import AgentTrace, MessageRole, MetricScore
from uaef.privacy.cards import digits_of
from uaef.privacy.credentials import is_word_secret, looks_secret
from uaef.privacy.fields import kind_named_by
from uaef.privacy.finding import Redact, find_answer, find_private, is_covered, might_be_private

_KEPT_FIELDS = {"trace_id", "case_id", "session_id"}
_SHORTEST_RECOGNISED = 4
_SHORTEST_WORD = 6


class Masker:
    """Masks one conversation and all that is said about it. A value keeps its placeholder.

    `Masker().text(...)` serves for text that belongs to no conversation.
    """

    def __init__(self, trace: AgentTrace | None = None, redact: Redact = "default") -> None:
        self._original = trace
        self._masked: AgentTrace | None = None
        self._json = b""
        self._redact = redact
        self._placeholders: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()
        self._seen: dict[str, str] = {}
        self._seen_pattern: re.Pattern[str] | None = None
        self._learning = False

    @property
    def trace(self) -> AgentTrace:
        """The masked conversation; the original itself where that holds nothing private."""
        if self._original is None:
            raise ValueError("This masker was given no conversation")
        if self._masked is None:
            self._masked = self._original  # `text` asks for this property while it is being made
            with suppress(PydanticSerializationError):  # half an emoji, which `text` mends
                self._json = self._original.compact_json()
            if not self._json or might_be_private(self._json, self._redact):
                self._masked = self._mask_trace(self._original)
                self._json = self._masked.compact_json()
        return self._masked

    @property
    def trace_json(self) -> bytes:
        """`trace`, as compact JSON that `AgentTrace.model_validate_json` reads."""
        _ = self.trace
        return self._json

    def text(self, text: str) -> str:
        self._read_conversation_first()
        if not text.isascii():
            text = text.encode(errors="replace").decode()
        findings = find_private(text, self._redact)
        if findings:
            parts, done = [], 0
            for kind, start, end in findings:
                parts += [text[done:start], self._placeholder(kind, text[start:end])]
                done = end
            text = "".join(parts) + text[done:]
        if self._seen and not self._learning:
            return self._pattern_of_seen().sub(lambda match: self._seen[match[0]], text)
        return text

    def value(self, value: Any, key: str = "") -> Any:
        """Mask all text within lists and dicts, and what a field's name marks as private."""
        if isinstance(value, dict):
            if not self._seen and not self._might_be_private((key, value)):
                return value
            # As in {"name": "pin", "value": ...} and {"pin": {"value": ...}}.
            owner = str(value.get("name") or value.get("key") or key)
            return {
                self.value(k): self.value(v, owner if _holds_a_value(k) else str(k))
                for k, v in value.items()
            }
        if isinstance(value, list | tuple | set | frozenset):
            return [self.value(item, key) for item in value]
        if value is None or isinstance(value, bool | Enum | date):
            return value
        text = str(value)
        if key and (kind := kind_named_by(key, text)) and is_covered(kind, self._redact):
            self._read_conversation_first()
            return self._placeholder(kind, text)
        # A small number is more likely a count that equals a PIN than the PIN again.
        if isinstance(value, int | float) and value < 10**8:
            return value
        masked = self.text(text)
        return value if masked == text else masked

    def excerpt(self, text: str, length: int = 80) -> str:
        """Mask, then shorten: cutting first could leave half a card number unrecognised."""
        text = " ".join(self.text(text).split())
        return text if len(text) <= length else text[: length - 1] + "…"

    def score(self, score: MetricScore) -> MetricScore:
        if not self._seen and not self._might_be_private((score.reason, score.metadata)):
            return score
        masked = {"reason": self.text(score.reason), "metadata": self.value(score.metadata)}
        return score.model_copy(update=masked)

    def repeated_secrets(self, text: str) -> list[str]:
        """The kinds of secrets that the conversation names elsewhere and `text` repeats bare.

        Plain words and short PINs are left out, since they also occur by chance.
        """
        self._read_conversation_first()
        if not self._seen:
            return []
        return [
            self._seen[value].strip("[]").partition("_")[0].lower()
            for value in self._pattern_of_seen().findall(text)
            if len(value) >= _SHORTEST_WORD and looks_secret(value)
        ]

    def _might_be_private(self, value: Any) -> bool:
        try:
            return might_be_private(to_json(value, fallback=str), self._redact)
        except ValueError:  # not encodable, so take the slow way
            return True

    def _read_conversation_first(self) -> None:
        """It shows which bare values are secrets. Besides, placeholders must not depend on which
        metric spoke first, or cache keys would."""
        if self._original is not None:
            _ = self.trace

    def _mask_trace(self, trace: AgentTrace) -> AgentTrace:
        fields = trace.model_dump(exclude=_KEPT_FIELDS)
        for asked, reply in pairwise(fields["messages"]):
            said = reply["content"]
            if reply["role"] is MessageRole.USER and (found := find_answer(asked["content"], said)):
                placeholder = self._placeholder(found.kind, said[found.start : found.end])
                reply["content"] = said[: found.start] + placeholder + said[found.end :]
        self._learning = True  # a value can appear before the words that mark it
        self.value(fields)
        self._learning = False
        if self._json and not self._seen:
            return trace
        kept = {name: getattr(trace, name) for name in _KEPT_FIELDS}
        return AgentTrace.model_validate(self.value(fields) | kept)

    def _placeholder(self, kind: str, value: str) -> str:
        identity = (kind, digits_of(value) if kind in ("card", "ssn", "phone") else value)
        if identity not in self._placeholders:
            self._counts[kind] += 1
            self._placeholders[identity] = f"[{kind.upper()}_{self._counts[kind]}]"
        if value not in self._seen:
            self._seen[value], self._seen_pattern = self._placeholders[identity], None
        return self._placeholders[identity]

    def _pattern_of_seen(self) -> re.Pattern[str]:
        if self._seen_pattern is None:
            values = sorted(filter(_is_distinctive, self._seen), key=len, reverse=True)
            any_value = "|".join(map(re.escape, values)) or "(?!)"
            # A PIN's digits within a date, an amount or an order's id are not the PIN.
            self._seen_pattern = re.compile(
                rf"(?<![\w$])(?<!\w-(?=\d))(?<!\d[/.])(?:{any_value})(?!\w|(?<=\d)[-/.]\d)"
            )
        return self._seen_pattern


def _holds_a_value(key: Any) -> bool:
    return str(key).lower().endswith(("value", "values"))


def _is_distinctive(value: str) -> bool:
    """Whether the same characters elsewhere are likely to be the same secret."""
    if value.isalpha() and value.islower():
        return len(value) >= _SHORTEST_WORD and value != "password" and is_word_secret(value)
    return len(value) >= _SHORTEST_RECOGNISED and is_word_secret(value)
