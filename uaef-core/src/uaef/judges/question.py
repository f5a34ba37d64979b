"""What a metric asks a judge, and what it gets back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import AliasChoices, BaseModel, Field, field_validator


class Verdict(BaseModel):
    """The base of a judge's reply. Subclasses add the fields of the verdict itself."""

    explanation: str = Field(
        default="",
        description="One or two sentences on why.",
        validation_alias=AliasChoices("explanation", "reason", "reasoning"),
    )
    messages: list[int] = Field(
        default_factory=list, description="The numbers of the messages that the verdict rests on."
    )

    # A sound verdict is not worth paying for again because of a slip in these two fields.
    @field_validator("explanation", mode="before")
    @classmethod
    def _text_or_nothing(cls, given: Any) -> str:
        return given if isinstance(given, str) else ""

    @field_validator("messages", mode="before")
    @classmethod
    def _numbers_only(cls, given: Any) -> list[int]:
        cited = map(str, given if isinstance(given, list | tuple) else [given])
        return list(dict.fromkeys(int(number) for number in cited if number.isdecimal()))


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
