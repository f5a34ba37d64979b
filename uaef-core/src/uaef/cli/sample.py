"""`uaef sample`."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from uaef.cli.console import say, warn
from uaef.cli.show import share
from uaef.errors import UsageError
from uaef.report import sheet_lines
from uaef.runs import Run
from uaef.stats import Sample, counted, draw_sample, labels_needed
from uaef.stats.sampling import DEFAULT_SIZE

_USUAL_PRECISIONS = (0.1, 0.05)


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "-n",
    "--size",
    type=click.IntRange(min=1),
    help=f"How many conversations to draw.  [default: {DEFAULT_SIZE}, or what --precision needs]",
)
@click.option(
    "--precision",
    type=share,
    metavar="SHARE",
    help="The precision wanted of the corrected rate: 0.05 or 5% for ±5 points.",
)
@click.option(
    "-m", "--metrics", multiple=True, metavar="A,B", help="What to label.  [default: the judged]"
)
@click.option("--seed", type=int, help="Draw another sample, rather than extend the recorded one.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the sheet to this new file, ready for Excel, instead of standard output.",
)
def sample(
    path: Path,
    size: int | None,
    precision: float | None,
    metrics: Sequence[str],
    seed: int | None,
    out: Path | None,
) -> None:
    """Draw a random sample of a run as a CSV sheet to label, and record it in the run."""
    if out and out.exists():
        raise UsageError(f"{out} exists, and may hold labels. Choose another --out.")
    if out and not out.parent.is_dir():
        raise UsageError(f"There is no folder {out.parent}.")
    needs = {p: labels_needed(p) for p in (_USUAL_PRECISIONS if precision is None else [precision])}
    size = size or (needs[precision] if precision else DEFAULT_SIZE)
    names = [name.strip() for listed in metrics for name in listed.split(",") if name.strip()]
    with Run(path) as run:
        drawn = draw_sample(run, size, names, seed)
        if out:
            _write(out, sheet_lines(run, drawn))
        else:
            for line in sheet_lines(run, drawn):
                say(line)
    _advise(drawn, needs)
    warn(f"Then run: uaef calibrate {path} --labels {out or 'FILE'}")


def _write(out: Path, lines: Iterable[str]) -> None:
    descriptor = os.open(out, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    # Excel reads UTF-8 only after a byte-order mark.
    with os.fdopen(descriptor, "w", encoding="utf-8-sig") as sheet:
        sheet.writelines(f"{line}\n" for line in lines)


def _advise(drawn: Sample, needs: dict[float, int]) -> None:
    warn(f"Drew {len(drawn.ids):,} of {counted(drawn.conversations, 'conversation')} at random.")
    for precision, needed in needs.items():
        caveat = "more than this run has" if needed > drawn.conversations else "or fewer"
        warn(f"A rate to ±{precision * 100:g} points needs {needed:,} labelled, {caveat}.")
    warn("The better the judge, the fewer it takes. Put 1 or 0 in the label column, from the top.")
