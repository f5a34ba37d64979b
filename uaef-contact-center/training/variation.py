"""Varies a training conversation, in ways whose effect on its labels is known."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from cases import Case, Step
from dataset import COURTESY

from uaef_contact_center.judge.lines import Speaker

SHARE_CUT = 0.25
SHARE_STRAY = 0.25
SHARE_PREFACED = 0.08
SHARE_LENGTHENED = 0.2
SHARE_NEW_ENDING = 0.35
SHARE_MERGED = 0.3
_HANDOFFS = {"transfer", "ticket", "redirect", "human", "accept"}
_ANSWERS = {"answer", "steps"}


class Variations:
    def __init__(self, cases: Sequence[Case], rng: random.Random) -> None:
        self._rng = rng
        steps = [step for case in cases for step in case.steps]
        automated = [case for case in cases if case.contained and case.resolved]
        self._settled = [_body(case.steps) for case in automated if len(case.steps) < 20]
        self._endings = [case.steps[len(_body(case.steps)) :] for case in cases if case.resolved]
        self._fillers = [step for step in steps if step.tags <= {"ack", "wait", "note"}]
        self._answers = [step for step in steps if step.tags <= _ANSWERS]
        self._exchanges = [
            case.steps[n : n + 2]
            for case in cases
            for n in range(len(case.steps) - 1)
            if case.steps[n].tags == {"ask"} and case.steps[n + 1].tags == {"info"}
        ]

    def __call__(self, case: Case) -> Case:
        for share, vary in (
            (SHARE_CUT, self._cut),
            (SHARE_STRAY, self._stray),
            (SHARE_LENGTHENED, self._lengthened),
            (SHARE_PREFACED, self._prefaced),
            (SHARE_NEW_ENDING, self._new_ending),
            (SHARE_MERGED, _merged),
        ):
            if case.asked and self._rng.random() < share:
                case = vary(case)
        return case

    def _cut(self, case: Case) -> Case:
        """The conversation breaks off. Its marks say how it stood at that point."""
        steps = case.steps[: self._rng.randint(1, len(case.steps))]
        settled = steps[-1].label.settled
        if len(steps) == len(case.steps) or settled is None or not _has(steps[:-1], {"request"}):
            return case
        contained = 1 if not _has(steps, _HANDOFFS) else None
        if case.contained == 0 and not _has(case.steps[len(steps) :], _HANDOFFS):
            contained = 0
        cause = case.cause if any(step.label.went_wrong for step in steps) else None
        if not (cause or settled) and "ask" in steps[-1].tags:
            cause = "customer_left"
            steps[-1] = replace(steps[-1], label=replace(steps[-1].label, went_wrong=True))
        return replace(case, steps=steps, contained=contained, resolved=int(settled), cause=cause)

    def _stray(self, case: Case) -> Case:
        """The one answer is swapped for another conversation's."""
        body = _body(case.steps)
        if not (case.resolved and 1 < len(body) < 6 and _has(body[-2:-1], {"request"})):
            return case
        if not body[-1].tags & _ANSWERS or _has(body[:-1], {"works", "done"}):
            return case
        other = self._rng.choice(self._answers)
        label = replace(other.label, acts=frozenset({"stray"}), settled=False, went_wrong=True)
        ending = _unmarked([s for s in case.steps[len(body) :] if "works" not in s.tags])
        steps = [*body[:-1], replace(other, label=label), *ending]
        return replace(case, steps=steps, resolved=0, cause="misunderstanding")

    def _lengthened(self, case: Case) -> Case:
        steps = list(case.steps)
        places = [n + 1 for n, step in enumerate(steps[:-1]) if step.tags == {"request"}]
        for _ in range(self._rng.randint(1, 4) if places else 0):
            added = self._rng.choice(self._exchanges) + self._rng.sample(self._fillers, 1)
            steps[places[0] : places[0]] = _unmarked(added[self._rng.choice([0, 0, 2]) :])
        return replace(case, steps=steps)

    def _prefaced(self, case: Case) -> Case:
        """Another issue is settled first."""
        first = self._rng.choice(self._settled)
        return case if _has(first, {"person"}) else replace(case, steps=first + case.steps)

    def _new_ending(self, case: Case) -> Case:
        """People are as courteous after a failure, and as abrupt after a success."""
        body = _body(case.steps)
        if body[-1].speaker is not Speaker.BOT or "ask" in body[-1].tags:
            return case
        ending = [step for step in self._rng.choice(self._endings) if "works" not in step.tags]
        return replace(case, steps=body + _unmarked(ending))


def _merged(case: Case) -> Case:
    """Some exports join a speaker's run of messages."""
    steps: list[Step] = []
    for speaker, run in groupby(case.steps, lambda step: step.speaker):
        parts = list(run)
        steps += parts if speaker is Speaker.TOOL or len(parts) == 1 else [_joined(parts)]
    return replace(case, steps=steps)


def _joined(steps: list[Step]) -> Step:
    label = replace(
        steps[-1].label,
        acts=frozenset().union(*(step.tags for step in steps)),
        went_wrong=any(step.label.went_wrong for step in steps),
    )
    topic = np.sum([step.topic * len(step.label.line.text) for step in steps], 0)
    return Step(label, np.max([step.acts for step in steps], 0), topic / np.linalg.norm(topic))


def _body(steps: list[Step]) -> list[Step]:
    """Without the closing courtesies."""
    end = len(steps)
    while end > 1 and steps[end - 1].tags <= COURTESY:
        end -= 1
    return steps[:end]


def _unmarked(steps: list[Step]) -> list[Step]:
    return [replace(s, label=replace(s.label, settled=None, went_wrong=False)) for s in steps]


def _has(steps: Sequence[Step], tags: set[str]) -> bool:
    return any(step.tags & tags for step in steps)
