"""From runs to a taught judge's file."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from pydantic import BaseModel

from uaef.errors import UsageError
from uaef.report import replacing
from uaef.runs import Run
from uaef_contact_center.judge.card import card
from uaef_contact_center.judge.taught.examples import HALVES, Example, gather, metrics_of
from uaef_contact_center.judge.taught.features import digest
from uaef_contact_center.judge.taught.judge import taught_data
from uaef_contact_center.judge.taught.learning import Finding, learn
from uaef_contact_center.judge.taught.lessons import FORMAT, KIND, Taught
from uaef_contact_center.rules.assessment import Half

RunChoice = Run | str | Path


class Teaching(BaseModel):
    file: Path
    digest: str
    """Runs record it, so that a judge that was taught again is not taken for the same one."""
    metrics: dict[Half, Finding]


def teach(runs: RunChoice | Iterable[RunChoice], out: str | Path) -> Teaching:
    """Fit the local judge to the labels and remote verdicts in some runs. Nothing is sent.

    `out` may replace an earlier taught judge, and no other file.
    """
    out = Path(out)
    if out.exists() and out.stat().st_size and (out.is_dir() or taught_data(out) is None):
        raise UsageError(f"{out} exists, and is no taught judge. Choose another --out.")
    if not out.parent.is_dir():
        raise UsageError(f"The folder {out.parent} does not exist.")
    with ExitStack() as stack:
        given = [runs] if isinstance(runs, RunChoice) else runs
        opened = [run if isinstance(run, Run) else stack.enter_context(Run(run)) for run in given]
        for run in opened:
            if not metrics_of(run):
                raise UsageError(
                    f"{run.path} has neither containment nor resolution, the metrics that can be "
                    "taught. Make it with --suite contact-center."
                )
        halves = [half for half in HALVES if any(half in metrics_of(run) for run in opened)]
        examples, unused = gather(opened)
    if not (examples or unused):
        raise UsageError(
            "There is no label and no remote verdict to learn from. Draw conversations with "
            "`uaef sample`, label them, and take the labels in with `uaef calibrate`."
        )

    taught, findings = fit(examples, halves)
    for half, finding in findings.items():
        finding.unused = unused[half]
    with replacing(out) as file:
        file.write(f"{taught.model_dump_json()}\n".encode())
    return Teaching(file=out, digest=taught.digest, metrics=findings)


def fit(examples: Sequence[Example], halves: Sequence[Half]) -> tuple[Taught, dict[Half, Finding]]:
    folds = {key: each.fold for each in examples for key in each.seen.keys}
    salt = digest("".join(folds))  # from the data, so that the same runs give the same file
    learnt = {half: learn(half, examples, salt) for half in halves}
    lessons = {half: lesson for half, (_, lesson) in learnt.items() if lesson}
    taught = Taught(
        kind=KIND,
        format=FORMAT,
        stock_version=card().version,
        salt=salt,
        folds=dict(sorted((digest(key, salt), fold) for key, fold in folds.items() if lessons)),
        lessons=lessons,
    )
    return taught, {half: finding for half, (finding, _) in learnt.items()}
