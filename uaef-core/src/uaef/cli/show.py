"""`uaef show`, and the summary that `uaef run` ends with."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from uaef.cli.console import say, say_json
from uaef.errors import UsageError
from uaef.report import as_text, one_screen, plugin_sections, summary_json, summary_sections
from uaef.runs import Run
from uaef.stats import Summary, summarise

Command = TypeVar("Command", bound=Callable[..., Any])

by_option = click.option(
    "--by", metavar="KEY", help="Break the figures down by a metadata field, a label or day."
)
gate_option = click.option(
    "--gate",
    "gates",
    multiple=True,
    metavar="'NAME>=0.7'",
    help="Exit 1 unless this holds, or 3 if that cannot be decided. Repeatable.",
)
shown_gate_option = click.option(
    "--gate",
    "gates",
    multiple=True,
    metavar="'NAME>=0.7'",
    help="Show this gate in place of those given to `uaef run`. Repeatable.",
)
contact_details_option = click.option(
    "--show-contact-details",
    is_flag=True,
    help="Do not mask e-mail addresses and phone numbers.",
)
details_option = click.option(
    "--details", is_flag=True, help="Print every figure, where the summary is cut to one screen."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")


def share(text: str) -> float:
    """An option's value, typed as 0.05 or 5%."""
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"write a figure such as 0.05 or 5%, not {text!r}.") from None


def summary_options(command: Command) -> Command:
    return by_option(gate_option(details_option(json_option(command))))


def present(run: Run, by: str | None, gates: Sequence[str], details: bool, as_json: bool) -> int:
    """Print the summary of a run that was just made, and return the exit status."""
    try:
        summary = summarise(run, by, gates)
    except UsageError as error:  # a mistyped --by must not hide what was paid for
        _print(run, summarise(run, gates=gates), details, as_json)
        raise UsageError(f"{error} The run is stored: try `uaef show {run.path} --by`.") from None
    _print(run, summary, details, as_json)
    return summary.exit_status


def _print(run: Run, summary: Summary, details: bool, as_json: bool) -> None:
    sections = plugin_sections(run)
    if as_json:
        say_json(summary_json(summary, sections))
    elif not details and summary.leading and summary.leading.info.headline:
        say(one_screen(summary, run.info, sections))
    else:
        say(as_text(summary_sections(summary, sections)))


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@summary_options
def show(path: Path, by: str | None, gates: Sequence[str], details: bool, as_json: bool) -> None:
    """Print a stored run's summary."""
    with Run(path) as run:
        summary = summarise(run, by, gates)
        _print(run, summary, details, as_json)
    raise SystemExit(summary.exit_status)
