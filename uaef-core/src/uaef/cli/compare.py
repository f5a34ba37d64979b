"""`uaef compare`."""

from pathlib import Path
from typing import Any

import click

from uaef.cli.console import say, say_json
from uaef.cli.options import PATH, contact_details_option, json_option, selection_options, share
from uaef.phases import phase


@click.command()
@click.argument("baseline", type=PATH)
@click.argument("candidate", type=PATH)
@click.option(
    "--margin",
    type=share,
    default="0",
    metavar="SHARE",
    help="Tolerate a drop of up to this much: 0.02 or 2% for two points.",
)
@selection_options
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown for a pull request.")
@contact_details_option
@phase("Comparing the runs")
def compare(
    baseline: Path,
    candidate: Path,
    margin: float,
    selection: dict[str, Any],
    as_json: bool,
    markdown: bool,
    **masking: bool,
) -> None:
    """Tell whether a candidate run is worse than a baseline.

    Exits 1 on a real drop, and 3 if the runs cannot be compared.
    """
    from uaef import report, stats
    from uaef.runs import Run

    with Run(baseline) as old, Run(candidate) as new:
        comparison = stats.compare(old.select(**selection), new.select(**selection), margin)
    if as_json:
        say_json(comparison.model_dump(mode="json"))
    elif markdown:
        say(report.as_markdown(report.comparison_sections(comparison), **masking))
    else:
        say(report.as_text(report.comparison_sections(comparison)))
    raise SystemExit(comparison.exit_status)
