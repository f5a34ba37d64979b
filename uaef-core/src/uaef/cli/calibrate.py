"""`uaef calibrate`."""

from pathlib import Path

import click

from uaef import stats
from uaef.cli.console import say, say_json
from uaef.cli.show import json_option
from uaef.report import as_text, calibration_sections


@click.command()
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "--labels",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV or Excel file with the columns id, metric and label.",
)
@click.option(
    "--random",
    is_flag=True,
    help="State that these labels are a random sample, though `uaef sample` did not draw it.",
)
@json_option
def calibrate(path: Path, labels: Path, random: bool, as_json: bool) -> None:
    """Check the judge against your own labels, and correct its rates.

    The labels and the corrected rates are kept in the run.
    """
    calibration = stats.calibrate(path, labels, random=random)
    if as_json:
        say_json(calibration.model_dump(mode="json"))
    else:
        say(as_text(calibration_sections(calibration)))
