"""What a metric asks a judge, and what it gets back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import BaseModel, Field


class Verdict(BaseModel):
    """The base of a judge's reply. Subclasses add the fields of the verdict itself."""

    explanation: str = Field("", description="One or two sentences on why.")
    messages: list[int] = Field(
        default_factory=list, description="The numbers of the messages that the verdict rests on."
    )


VerdictT = TypeVar("VerdictT", bound=Verdict)


@dataclass(frozen=True)
class Question(Generic[VerdictT]):
    """Equal questions about one conversation share one request."""

    rubric: str
    verdict: type[VerdictT]
    material: Mapping[str, str] = field(default_factory=dict)
    """Further data by title, such as a reference answer. It is delimited like the conversation."""
    check: Callable[[VerdictT], None] | None = field(default=None, compare=False)
    """Raises ValueError for a verdict that is valid in form only; the judge is then asked again."""


@dataclass(frozen=True)
class Answer(Generic[VerdictT]):
    verdict: VerdictT
    model: str
    shortened: bool = False
