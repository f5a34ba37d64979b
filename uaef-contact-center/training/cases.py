"""The training conversations as the second stage gets them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from dataset import Sample, Tagged
from folds import Readings, fold_of

from uaef_contact_center.judge.lines import Speaker
from uaef_contact_center.judge.sequence import Encoded, Floats

# The tidy invented chats are many, and less like people's than the fully marked ones.
TIDY_WEIGHT = 0.4
_FINISHED = {"done", "answer", "steps", "mention", "works", "thanks", "close"}
_SMOOTH = _FINISHED | {"greet", "request", "ask", "info", "wait", "read", "write"}
# Labellers give these causes to some hand-offs that show neither.
_SHOWN_BY = {"missing_capability": "cannot", "policy_refusal": "refuse"}


@dataclass(frozen=True)
class Step:
    """A labelled line, and what the encoder made of it."""

    label: Tagged
    acts: Floats
    topic: Floats

    @property
    def tags(self) -> frozenset[str]:
        return self.label.acts

    @property
    def speaker(self) -> Speaker:
        return self.label.line.speaker


@dataclass(frozen=True)
class Case:
    sample: Sample
    steps: list[Step]
    contained: int | None
    resolved: int | None
    cause: str | None

    @property
    def source(self) -> str:
        return self.sample.example.source

    @property
    def asked(self) -> bool:
        return self.sample.example.asked

    @property
    def weight(self) -> float:
        if self.sample.example.fully_marked:
            return 1
        # Some were written to fail in ways that leave the acts of a success, such as an issue
        # dropped without a word. They would cast doubt on every plain success.
        tags = [one.acts for one in self.sample.lines]
        looks_fine = all(each <= _SMOOTH for each in tags) and tags[-1] <= _FINISHED
        return 0 if looks_fine and self.sample.example.resolved == 0 else TIDY_WEIGHT

    @property
    def encoded(self) -> Encoded:
        return Encoded(
            np.array([step.speaker for step in self.steps]),
            np.array([step.label.line.failed for step in self.steps], np.float32),
            np.array([step.acts for step in self.steps]),
            np.array([step.topic for step in self.steps]),
        )


def cases_of(samples: Sequence[Sample], held_out: Sequence[Readings]) -> list[Case]:
    """Each is read by an encoder that never saw its source, so its acts err as a user's will."""
    return [_case(sample, held_out[fold_of(sample.example)]) for sample in samples]


def _case(sample: Sample, readings: Readings) -> Case:
    steps = []
    for one in sample.lines:
        acts, topic = readings[one.line.speaker, one.line.text]
        steps.append(Step(one, acts.numpy(), topic.numpy()))
    cause = sample.example.cause
    if cause in _SHOWN_BY and not any(_SHOWN_BY[cause] in step.tags for step in steps):
        cause = "none"
    return Case(sample, steps, sample.example.contained, sample.example.resolved, cause)
