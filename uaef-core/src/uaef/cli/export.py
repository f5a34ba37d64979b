"""`uaef export`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from uaef.cli.console import say
from uaef.cli.show import by_option, contact_details_option, shown_gate_option
from uaef.errors import UsageError
from uaef.report import (
    as_markdown,
    csv_lines,
    jsonl_lines,
    junit_lines,
    plugin_sections,
    summary_sections,
)
from uaef.runs import Run, SharedRun
from uaef.stats import kept_gates, summarise


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "--to",
    type=click.Choice(["jsonl", "csv", "junit", "markdown"], case_sensitive=False),
    default="jsonl",
    show_default=True,
    help="The format to write to standard output.",
)
@by_option
@shown_gate_option
@contact_details_option
def export(
    path: Path, to: str, by: str | None, gates: Sequence[str], show_contact_details: bool
) -> None:
    """Write a run's scores as JSON Lines, CSV or JUnit XML, or its summary as Markdown."""
    if by and to != "markdown":
        raise UsageError("--by goes with --to markdown.")
    if gates and to not in ("junit", "markdown"):
        raise UsageError("--gate goes with --to junit or --to markdown.")
    with Run(path) as run:
        for line in _lines(run, to, by, gates, show_contact_details):
            say(line)


def _lines(run: Run, to: str, by: str | None, gates: Sequence[str], show: bool) -> Iterable[str]:
    if to == "jsonl":
        return jsonl_lines(run)
    if to == "csv":
        return csv_lines(run)
    gates = gates or kept_gates(run)
    if to == "junit":
        return junit_lines(run, summarise(run, None, gates), show_contact_details=show)
    shared = SharedRun(run, show_contact_details=show)
    sections = summary_sections(summarise(shared, by, gates), plugin_sections(shared))
    return [as_markdown(sections, show_contact_details=show)]
