"""One metric's finding on one conversation."""

from enum import StrEnum
from math import ceil
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, computed_field, model_validator

from uaef.inert import inert
from uaef.models.printable import Printable

Fraction = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]

DEFAULT_THRESHOLD = 0.7
_ROUNDING = 1e-3


class Status(StrEnum):
    SCORED = "scored"
    SKIPPED = "skipped"
    UNDECIDED = "undecided"
    ERROR = "error"


class MetricScore(Printable):
    """Only a `scored` one has a score. It can be built from `score` (0 to 1) or from `percent`.

    Keys of `metadata` that core reads: `messages` (the numbers that the score rests on),
    `probability` (of a 1, when undecided), `plausible` (the local judge's error), `per_turn`,
    `missing_input` and `shortened`.
    """

    model_config = ConfigDict(extra="forbid")

    metric_name: str
    status: Status = Status.SCORED
    score: Fraction | None = None
    passed: bool | None = None
    """None unless scored. Left out, it says whether the score reaches 70%."""
    threshold: float | None = None
    """The lowest score that passes. The run sets it, where there is a score."""
    reason: str = ""
    decided_by: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_percent(cls, given: Any) -> Any:
        if isinstance(given, dict) and "percent" in given:
            given = dict(given)
            percent = given.pop("percent")
            if percent is not None:
                if not (isinstance(percent, int | float) and 0 <= percent <= 100):
                    raise ValueError("percent must be a number from 0 to 100")
                if given.get("score") is None:
                    given["score"] = percent / 100
                elif not abs(given["score"] * 100 - percent) < 1e-6:
                    raise ValueError("score and percent disagree")
        return given

    @model_validator(mode="after")
    def _score_only_when_scored(self) -> Self:
        score, passed = self.score, self.passed
        if (score is None) == (self.status == "scored"):
            raise ValueError("a score is required when the status is 'scored', and only then")
        if passed and score is None:
            raise ValueError("only a score can pass")
        if passed is None and score is not None and "passed" not in self.model_fields_set:
            self.passed = score >= DEFAULT_THRESHOLD
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def percent(self) -> float | None:
        return None if self.score is None else round(self.score * 100, 10)

    @property
    def probability(self) -> float | None:
        """The local judge's calibrated probability of a 1, where it left this undecided."""
        return self.metadata.get("probability") if self.status == "undecided" else None

    @property
    def plausible(self) -> tuple[float, float] | None:
        """How low and how high the true share of 1s may be, of conversations judged like this."""
        value = self.probability if self.score is None else self.score
        return plausible_range(self.metadata, value)

    @property
    def unvouched(self) -> bool:
        """The local judge gave a verdict, and no measure of its error."""
        return is_unvouched(self.score, self.plausible, local=self.decided_by == "local")

    @property
    def bounds(self) -> tuple[float, float]:
        """What it counts as in the low end of a rate's range, and in the high end."""
        return bounds_of(self.score, self.plausible, local=self.decided_by == "local")

    @property
    def figure(self) -> str:
        """The percentage as people are shown it, or the status where there is none."""
        return self.figure_beside(self.threshold)

    def figure_beside(self, threshold: float | None) -> str:
        """Where the threshold is not known, a failing score stays under the next whole percent."""
        from uaef.models import rounding

        if self.score is None:
            return self.status.value
        if threshold is None:
            threshold = ceil(self.score * 100) / 100 if self.passed is False else 0
        return rounding.percent(self.score, marks=[threshold]).replace(".0%", "%")

    def __str__(self) -> str:
        return inert(f"{self.metric_name}: {self.figure}. {self.reason}".rstrip())


def plausible_range(metadata: dict[str, Any], value: float | None) -> tuple[float, float] | None:
    """None unless `plausible` is a range around the score or probability."""
    try:
        low, high = metadata["plausible"]
        if value is not None and 0 <= low <= value + _ROUNDING and value - _ROUNDING <= high <= 1:
            return (low if low < value else value), (high if high > value else value)
    except (KeyError, TypeError, ValueError):
        pass
    return None


def is_unvouched(score: float | None, plausible: tuple[float, float] | None, local: bool) -> bool:
    return local and score is not None and plausible is None


def bounds_of(
    score: float | None, plausible: tuple[float, float] | None, local: bool
) -> tuple[float, float]:
    """The stated range. Without one, a missing score or a local verdict could be anything."""
    return plausible or ((0.0, 1.0) if score is None or local else (score, score))
