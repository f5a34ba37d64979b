"""The steps that would narrow a range."""

from collections.abc import Sequence
from typing import Literal

from uaef.stats.figures import Figures
from uaef.stats.sides import Side

Remedy = Literal[
    "rescore", "complete", "mend", "resume", "triage", "audit", "judge", "sample", "label"
]
_WORDS: dict[Remedy, str] = {
    "rescore": "score the conversations again, as the local judge gave no measure of its error",
    "complete": "give the candidate the conversations that it lacks",
    "mend": "mend the unreadable records",
    "resume": "mend the errors (--resume scores them again, but replays nothing a bot dropped)",
    "triage": "settle the undecided with --triage and a remote judge (--judge bedrock)",
    "audit": "have a remote judge audit a sample, or a larger one (--triage --audit N)",
    "judge": "or have it score them all (--judge bedrock, without --triage)",
    "sample": "or label a sample yourself (`uaef sample`)",
    "label": "label more of a random sample (`uaef sample`)",
}


def remedies(
    runs: Sequence[Figures | Side], unreadable: int, missing: int = 0, *, judge_too_rough: bool
) -> list[Remedy]:
    """Cheapest first. Triage cannot help where the local judge's own verdicts are too rough."""
    if any(run.unvouched for run in runs):
        return ["rescore"]
    needed: dict[Remedy, int] = {
        "complete": missing,
        "mend": unreadable,
        "resume": sum(run.errors for run in runs),
        "triage": sum(run.undecided for run in runs),
    }
    bases = {run.basis for run in runs}
    better: list[Remedy] = ["label"] if "labels" in bases else ["audit", "judge", "sample"]
    if bases & {"audit", "labels"}:
        mending: list[Remedy] = ["complete", "mend"]
        return [step for step in mending if needed[step]] + better
    if judge_too_rough:
        return ["complete", *better] if missing else better
    return [step for step, count in needed.items() if count] or better


def in_words(steps: Sequence[Remedy]) -> str:
    return f"To decide it: {'; '.join(_WORDS[step] for step in steps)}."
