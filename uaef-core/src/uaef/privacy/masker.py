"""Replaces private data with placeholders, numbered within one conversation."""

import re
from contextlib import suppress
from enum import Enum
from itertools import pairwise
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from uaef.models import AgentTrace, MessageRole, MetricScore
from uaef.privacy.cards import digits_of
from uaef.privacy.finding import Redact, find_answer, find_private, kind_named_by, might_be_private

_KEPT_FIELDS = {"trace_id", "case_id", "session_id"}
_SHORTEST_RECOGNISED = 4


class Masker:
    """Masks one conversation and all that is said about it. A value keeps its placeholder.

    `Masker().text(...)` serves for text that belongs to no conversation.
    """

    def __init__(self, trace: AgentTrace | None = None, redact: Redact = "default") -> None:
        self._original = trace
        self._masked: AgentTrace | None = None
        self._json = ""
        self._redact = redact
        self._placeholders: dict[tuple[str, str], str] = {}
        self._counts: dict[str, int] = {}
        self._seen: dict[str, str] = {}
        self._seen_pattern: re.Pattern[str] | None = None

    @property
    def trace(self) -> AgentTrace:
        """The masked conversation; the original itself where that holds nothing private."""
        if self._original is None:
            raise ValueError("This masker was given no conversation")
        if self._masked is None:
            self._masked = self._original  # `text` asks for this property while it is being made
            with suppress(PydanticSerializationError):  # half an emoji, which `text` mends
                self._json = _compact_json(self._original)
            if not self._json or might_be_private(self._json, self._redact):
                self._masked = self._mask_trace(self._original)
                self._json = _compact_json(self._masked)
        return self._masked

    @property
    def trace_json(self) -> str:
        """`trace`, as compact JSON that `AgentTrace.model_validate_json` reads."""
        _ = self.trace
        return self._json

    def text(self, text: str) -> str:
        if not text.isascii():
            text = text.encode(errors="replace").decode()
        findings = find_private(text, self._redact)
        if findings:
            self._number_conversation_first()
            parts, done = [], 0
            for kind, start, end in findings:
                parts += [text[done:start], self._placeholder(kind, text[start:end])]
                done = end
            text = "".join(parts) + text[done:]
        return self._mask_seen(text) if self._seen else text

    def value(self, value: Any, key: str = "") -> Any:
        """Mask all text within lists and dicts, and what a field's name marks as private."""
        if isinstance(value, dict):
            if not self._seen and not self._might_be_private(value):
                return value
            return {self.value(k): self.value(v, str(k)) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item, key) for item in value]
        if isinstance(value, bool | Enum) or not isinstance(value, str | int):
            return value
        text = str(value)
        if key and (kind := kind_named_by(key, text, self._redact)):
            self._number_conversation_first()
            return self._placeholder(kind, text)
        masked = self.text(text)
        # A small number is more likely a count that equals a PIN than the PIN again.
        return value if masked == text or (isinstance(value, int) and value < 10**8) else masked

    def excerpt(self, text: str, length: int = 80) -> str:
        """Mask, then shorten: cutting first could leave half a card number unrecognised."""
        self._number_conversation_first()
        text = " ".join(self.text(text).split())
        return text if len(text) <= length else text[: length - 1] + "…"

    def score(self, score: MetricScore) -> MetricScore:
        if not self._seen and not self._might_be_private((score.reason, score.metadata)):
            return score
        masked = {"reason": self.text(score.reason), "metadata": self.value(score.metadata)}
        return score.model_copy(update=masked)

    def _might_be_private(self, value: Any) -> bool:
        try:
            return might_be_private(to_json(value, fallback=str).decode(), self._redact)
        except ValueError:  # not encodable, so take the slow way
            return True

    def _number_conversation_first(self) -> None:
        """Placeholders must not depend on which metric spoke first, or cache keys would."""
        if self._original is not None:
            _ = self.trace

    def _mask_trace(self, trace: AgentTrace) -> AgentTrace:
        fields = trace.model_dump(exclude=_KEPT_FIELDS)
        for asked, reply in pairwise(fields["messages"]):
            said = reply["content"]
            if reply["role"] is MessageRole.USER and (found := find_answer(asked["content"], said)):
                placeholder = self._placeholder(found.kind, said[found.start : found.end])
                reply["content"] = said[: found.start] + placeholder + said[found.end :]
        self.value(fields)  # learn every value first: one can appear before the words that mark it
        if self._json and not self._seen:
            return trace
        kept = {name: getattr(trace, name) for name in _KEPT_FIELDS}
        return AgentTrace.model_validate(self.value(fields) | kept)

    def _placeholder(self, kind: str, value: str) -> str:
        identity = (kind, digits_of(value) if kind in ("card", "ssn", "phone") else value)
        if identity not in self._placeholders:
            self._counts[kind] = self._counts.get(kind, 0) + 1
            self._placeholders[identity] = f"[{kind.upper()}_{self._counts[kind]}]"
        if value not in self._seen:
            self._seen[value], self._seen_pattern = self._placeholders[identity], None
        return self._placeholders[identity]

    def _mask_seen(self, text: str) -> str:
        if self._seen_pattern is None:
            values = sorted(filter(_is_distinctive, self._seen), key=len, reverse=True)
            self._seen_pattern = re.compile(
                rf"(?<!\w)(?:{'|'.join(map(re.escape, values)) or '(?!)'})(?!\w)"
            )
        return self._seen_pattern.sub(lambda match: self._seen[match[0]], text)


def _is_distinctive(value: str) -> bool:
    """Whether the same characters elsewhere are likely to be the same secret."""
    return len(value) >= _SHORTEST_RECOGNISED and not (value.isalpha() and value.islower())


def _compact_json(trace: AgentTrace) -> str:
    # Validation rebuilds the list of calls from the messages.
    rebuilt = None if trace.unplaced_tool_calls else {"tool_calls"}
    return trace.model_dump_json(exclude_defaults=True, exclude=rebuilt, fallback=str)
