"""What a run file holds, as Python values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Final, Literal, NamedTuple

from pydantic import BaseModel, Field
from pydantic_core import from_json

from uaef.inert import inert
from uaef.models import Status, Usage
from uaef.models.score import bounds_of, is_unvouched

Basis = Literal["code", "judge", "local", "audit", "labels"]
Source = Literal["label", "audit"]
LABEL: Final = "label"
AUDIT: Final = "audit"


class MetricInfo(BaseModel):
    """A metric as it was run, or a rate that a plugin derived from metrics."""

    name: str
    kind: Literal["llm", "embed", "code", "rate"]
    description: str = ""
    dimension: str = ""
    version: str = ""
    options: dict[str, Any] = Field(default_factory=dict)
    threshold: float | None = None
    judge: str | None = None
    named: bool = False
    """The user named it, rather than a suite or the default set."""
    higher_is_better: bool | None = True
    headline: bool = False
    derived_from: list[str] = Field(default_factory=list)


class Appended(BaseModel):
    """The latest append, and what its input held."""

    new: int
    changed: int
    unchanged: int
    unreadable: int = 0
    errors: int = 0
    usage: Usage = Field(default_factory=Usage)
    """Of this input, over every attempt at it. That is what `max_cost` limits."""
    usage_before: Usage
    fingerprint: str


class RunInfo(BaseModel):
    created_at: datetime
    inputs: list[str] = Field(default_factory=list)
    """Those of the latest command, as are `formats`, `speakers` and `notes`."""
    input_fingerprint: str | None = None
    """Of the files that it began with."""
    input_changed: bool = False
    """It was resumed with other files, so a position is no longer a place in the input."""
    batch: int = 0
    """How often it was resumed or appended to. A conversation notes which last scored it."""
    appended: Appended | None = None
    keyed: int | None = None
    """The masking rules under which `content` was last hashed, where an append has seen to it."""
    metrics: list[MetricInfo]
    settings: dict[str, Any] = Field(default_factory=dict)
    """Besides the metrics, all that shapes a score: `redact`, `fuse`, `triage` and `endpoints`."""
    packages: dict[str, str] = Field(default_factory=dict)
    all_read: bool = False
    """False while the run is under way or after it was cut off: more conversations may exist."""
    stopped: str | None = None
    """Why it ended early."""
    usage: Usage = Field(default_factory=Usage)
    formats: dict[str, int] = Field(default_factory=dict)
    speakers: dict[str, str] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)


@dataclass(slots=True)  # a frozen one takes five times as long to make
class ConversationRecord:
    position: int
    """Its number in the run, which it keeps. In a new run, its place in the input, from 0."""
    id: str
    id_generated: bool
    case_id: str | None
    opening: str
    """A hash of the user's first request, to tell whether one id means one request in two runs."""
    started_at: datetime | None
    passed: bool
    metadata_json: str
    labels: dict[str, str]
    content: str | None = field(default=None, compare=False)
    """A hash of the masked conversation without its id. None if it was stored in format 1."""
    batch: int = field(default=0, compare=False)

    @property
    def metadata(self) -> dict[str, Any]:
        """Parsed each time, since as text it takes a fraction of the memory."""
        return from_json(self.metadata_json)  # type: ignore[no-any-return]


class Sampled(NamedTuple):
    """A conversation's place in a random sample that is labelled or audited."""

    source: Source
    stratum: str | None
    """None if it came after the draw."""
    judged: float | None
    """The judge's own score, or else its probability."""
    drawn: bool
    """It is in the part of the sample that has been gone through."""
    checked: bool
    """It has a label or an audit verdict, whether it was drawn or not."""


class Observation(NamedTuple):
    """The part of a score that statistics need."""

    position: int
    case_id: str | None
    status: Status
    score: float | None
    probability: float | None
    passed: bool | None
    decided_by: str | None
    basis: Basis = "code"
    plausible: tuple[float, float] | None = None
    """The local judge's error: the true share of 1s, of conversations judged like this one."""
    alike: int = 1
    """How many conversations it stands for, where they were pooled."""
    sampled: tuple[Sampled, ...] = ()
    """For each kind of sample that can correct the rate, the better first."""

    def times(self, alike: int) -> "Observation":
        """One that stands for so many conversations like it, outside any case."""
        return tuple.__new__(Observation, (-1, None, *self[2:-2], alike, self.sampled))

    @property
    def case(self) -> str | int:
        """A conversation without a `case_id` is a case of its own."""
        return self.position if self.case_id is None else self.case_id

    @property
    def value(self) -> float | None:
        return self.probability if self.score is None else self.score

    @property
    def unvouched(self) -> bool:
        """The local judge gave a verdict, and no measure of its error."""
        return is_unvouched(self.score, self.plausible, local=self.basis == "local")

    @property
    def bounds(self) -> tuple[float, float]:
        """What it counts as in the low end of a rate's range, and in the high end."""
        return bounds_of(self.score, self.plausible, local=self.basis == "local")


Pool = tuple[Observation, Sequence[int]]
"""One observation for all that are alike, and their positions."""


class Check(NamedTuple):
    """A person's label, or a second judge's verdict. It overrides the first judge's score."""

    position: int
    metric: str
    score: float | None
    """None says that the metric does not apply."""
    source: Source = LABEL
    draw: str | None = None
    """The random sample that it belongs to. None if it was not drawn at random."""
    details: dict[str, Any] | None = None
    """Of a second judge's verdict: its `decided_by`, `reason` and `metadata`."""


class ProblemRecord(NamedTuple):
    """Input that could not be read."""

    file: str
    line: int | None
    cause: str
    whole_file: bool
    """An unknown number of conversations was lost, rather than one."""

    def __str__(self) -> str:
        line = "" if self.line is None else f", line {self.line}"
        return inert(f"{self.file}{line}: {self.cause}")


PlacedProblem = tuple[ProblemRecord, list[int]]
"""With the positions of the conversations that were read just before and after it."""
