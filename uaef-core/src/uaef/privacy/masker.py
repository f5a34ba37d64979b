"""Replaces private data with placeholders, numbered within one conversation."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pydantic_core import PydanticSerializationError, to_json

from uaef.models import AgentTrace, MessageRole, MetricScore
from uaef.privacy import signs
from uaef.privacy.finding import Scope, find_private, might_be_private, might_hold_private
from uaef.privacy.patterns import mended, screen

if TYPE_CHECKING:
    from uaef.privacy.placeholders import Placeholders
    from uaef.privacy.rewriting import Rewriter


class Masker:
    """Masks one conversation and all that is said about it. A value keeps its placeholder.

    `Masker().text(...)` serves for text that belongs to no conversation. Maskers that are given
    the same `placeholders` number values alike, and use them for private ids too.
    """

    def __init__(
        self,
        trace: AgentTrace | None = None,
        redact: Scope = "default",
        placeholders: "Placeholders | None" = None,
    ) -> None:
        self._original, self._redact, self._shared = trace, redact, placeholders
        self._masked: AgentTrace | None = None
        self._json = b""
        self._rewriter: Rewriter | None = None

    @property
    def trace(self) -> AgentTrace:
        """The masked conversation; the original itself where that holds nothing private."""
        self._read_conversation()
        if self._masked is None:
            raise ValueError("This masker was given no conversation")
        return self._masked

    @property
    def trace_json(self) -> bytes:
        """`trace`, as compact JSON that `AgentTrace.model_validate_json` reads."""
        _ = self.trace
        return self._json

    def text(self, text: str) -> str:
        self._read_conversation()
        if self._rewriter or might_be_private(text, self._redact):
            return self._rewrite().text(text)
        return mended(text)

    def value(self, value: Any, key: str = "") -> Any:
        """Mask all text within lists and dicts, and what a field's name marks as private."""
        if isinstance(value, dict) and not self._is_suspect({key: value}):
            return value
        self._read_conversation()
        return self._rewrite().value(value, key)

    def id(self, id_: str) -> str:
        """A private id is replaced whole, so that ids stay distinct."""
        self._read_conversation()
        if self._rewriter or might_be_private(id_, self._redact):
            return self._rewrite().id(id_)
        return mended(id_)

    def excerpt(self, text: str, length: int = 80) -> str:
        """Mask, then shorten: cutting first could leave half a card number unrecognised."""
        text = " ".join(self.text(text).split())
        if len(text) <= length:
            return text
        # Contact details may be masked later, for sharing, so they stay whole or go whole.
        split = (f for f in find_private(text[: 2 * length], "all") if f.start < length <= f.end)
        return text[: next((finding.start for finding in split), length - 1)] + "…"

    def score(self, score: MetricScore) -> MetricScore:
        if not self._is_suspect((score.reason, score.metadata)):
            return score
        masked = {"reason": self.text(score.reason), "metadata": self.value(score.metadata)}
        return score.model_copy(update=masked)

    def scores(self, scores: Mapping[str, MetricScore]) -> dict[str, MetricScore]:
        if not self._is_suspect([(each.reason, each.metadata) for each in scores.values()]):
            return dict(scores)
        return {name: self.score(each) for name, each in scores.items()}

    def has_read(self, trace: AgentTrace) -> bool:
        return trace is self._original

    def disclosed(self, place: int) -> set[str]:
        """The kinds of private data in the message at `place`, counted from 0.

        A repeated piece of a number is left out, and so is a plain word, which may be chance.
        """
        if self._original is None:
            return set()
        said = self._original.messages[place].content
        if said == self.trace.messages[place].content:
            return set()
        return self._rewrite().disclosed(mended(said), place)

    def _is_suspect(self, data: Any) -> bool:
        """It does not read the conversation, so that scoring in memory seldom has to."""
        known = self._rewriter.known if self._rewriter else None
        return might_hold_private(data, self._redact, known)

    def _read_conversation(self) -> None:
        """It shows which bare values are secrets. Besides, placeholders must not depend on which
        metric spoke first, or cache keys would."""
        if self._masked is not None or (trace := self._original) is None:
            return
        trace.catch_up()
        with suppress(PydanticSerializationError):  # half an emoji, which rewriting mends
            self._json = trace.compact_json()
        screened = self._without_harmless_prompt(trace)
        has_sign = not screened or might_be_private(screened, self._redact)
        if has_sign or (self._has_hint(screened) and self._rewrite().has_answer(trace)):
            trace, self._json = self._rewrite().conversation(trace, screened)
        self._masked = trace

    def _has_hint(self, json: bytes) -> bool:
        return self._redact != "contacts" and screen(signs.HINT)(json)

    def _without_harmless_prompt(self, trace: AgentTrace) -> bytes:
        """Most conversations share a system prompt, which may well name secrets and hold none."""
        if not trace.messages or trace.messages[0].role is not MessageRole.SYSTEM:
            return self._json
        prompt = _json_if_harmless(trace.messages[0].content, self._redact)
        before, start, after = self._json.partition(b'{"role":"system","content":')
        return before + start + after.removeprefix(prompt)

    def _rewrite(self) -> "Rewriter":
        if self._rewriter is None:
            from uaef.privacy.rewriting import Rewriter

            self._rewriter = Rewriter(self._redact, self._shared, self._json)
        return self._rewriter


@lru_cache(maxsize=16)
def _json_if_harmless(prompt: str, redact: Scope) -> bytes:
    return b"" if find_private(prompt, redact) or prompt != mended(prompt) else to_json(prompt)
