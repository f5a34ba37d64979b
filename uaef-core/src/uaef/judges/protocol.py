"""What every judge implements, and the ways in which a request can fail."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol, runtime_checkable


@dataclass(frozen=True)
class JudgeRequest:
    system: str
    conversation: str
    """The same for every metric on one conversation, and sent first, so a prompt cache can hit."""
    rubric: str
    schema: dict[str, Any]
    max_tokens: int

    @property
    def prompt(self) -> str:
        return f"{self.system}\n\n{self.conversation}\n\n{self.rubric}"


class Stop(StrEnum):
    FINISHED = "finished"
    TRUNCATED = "truncated"
    REFUSED = "refused"


@dataclass(frozen=True)
class JudgeReply:
    text: str
    stop: Stop = Stop.FINISHED
    input_tokens: int | None = None
    """All of the prompt, the cached parts included."""
    output_tokens: int | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


@runtime_checkable
class Judge(Protocol):
    """Sends one request, once. Core retries, parses, caches and counts.

    A judge may also have an `identity`: text that names all that shapes its answers, such as the
    endpoint and model. Only such a judge's answers are cached.
    """

    @property
    def model(self) -> str:
        """Recorded as a score's `decided_by`."""

    async def complete(self, request: JudgeRequest) -> JudgeReply: ...


class JudgeError(Exception):
    """This question got no verdict. The score becomes an error, and the run goes on."""

    def __init__(self, message: str, raw_reply: str | None = None) -> None:
        super().__init__(message)
        self.raw_reply = raw_reply


class RetryableError(JudgeError):
    """The same request may work later."""

    def __init__(
        self, message: str, *, throttled: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.throttled = throttled
        self.retry_after = retry_after


class PromptTooLongError(JudgeError):
    """A shorter prompt may work."""


class FatalJudgeError(JudgeError):
    """No retry can mend it, so the run stops. The message is one sentence for the user."""
