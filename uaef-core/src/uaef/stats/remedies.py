"""The steps that would narrow a range."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Remedy = Literal["rescore", "complete", "mend", "resume", "triage", "judge"]
_WORDS: dict[Remedy, str] = {
    "rescore": "score the conversations again, as the local judge gave no measure of its error",
    "complete": "give the candidate the conversations that it lacks",
    "mend": "mend the unreadable records",
    "resume": "retry the errors with --resume",
    "triage": "settle the undecided with --triage and a remote judge (--judge bedrock)",
    "judge": "have a remote judge score them all (--judge bedrock, without --triage)",
}


class Doubts(NamedTuple):
    """How many conversations are in doubt, by cause."""

    unvouched: int
    undecided: int
    errors: int
    unreadable: int
    missing: int = 0


def remedies(doubts: Doubts, *, judge_too_rough: bool) -> list[Remedy]:
    """Cheapest first. Triage cannot help where the local judge's own verdicts are too rough."""
    if doubts.unvouched:
        return ["rescore"]
    needed: dict[Remedy, int] = {
        "complete": doubts.missing,
        "mend": doubts.unreadable,
        "resume": doubts.errors,
        "triage": doubts.undecided,
    }
    if judge_too_rough:
        needed = {"complete": doubts.missing, "judge": True}
    return [step for step, count in needed.items() if count] or ["judge"]


def in_words(steps: Sequence[Remedy]) -> str:
    return f"To decide it: {'; '.join(_WORDS[step] for step in steps)}."
