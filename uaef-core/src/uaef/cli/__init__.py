"""The `uaef` command. A subcommand's module is imported only when it runs, so start-up is quick."""

import io
import sys
import traceback
from importlib import import_module
from typing import Any

import click

from uaef import __version__
from uaef.cli.console import show_warnings, warn
from uaef.errors import UsageError

WRONG_USAGE = 2
STOPPED_EARLY = 3

COMMANDS = {
    "run": "Score conversations, store the run and print its summary.",
    "show": "Print a stored run's summary.",
    "report": "Write a run as one self-contained HTML page.",
    "compare": "Tell whether a candidate run is worse than a baseline.",
    "export": "Write a run's scores as JSON Lines, CSV, JUnit XML or Markdown.",
    "sample": "Draw a random sample of a run as a sheet to label.",
    "calibrate": "Check the judge against your own labels.",
    "convert": "Print what was read from files, a conversation a line.",
    "metrics": "List the installed metrics and suites.",
    "plugins": "List, enable, disable or create plugins.",
    "cache": "Inspect or clear the cache of judges' verdicts.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"uaef.cli.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has left
        except click.ClickException as error:
            error.show(shown := io.StringIO())  # it can quote a file's name
            _fail(shown.getvalue().rstrip(), error.exit_code)
        except KeyboardInterrupt:
            _fail("Interrupted.", STOPPED_EARLY)
        except (UsageError, OSError) as error:
            _fail(f"Error: {error}", WRONG_USAGE)
        except BaseException as error:
            if _is_our_exit(error):
                raise
            # Whatever a plugin got past its guard must read as neither a passed nor a failed gate.
            _fail("".join(traceback.format_exception(error)).rstrip(), STOPPED_EARLY)


def _is_our_exit(error: BaseException) -> bool:
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    module = str(frame.f_globals.get("__name__"))
    if isinstance(error, SystemExit):
        return module.startswith("uaef.cli")
    return isinstance(error, click.exceptions.Exit) and module.startswith("click.")  # --help


def _fail(message: str, status: int) -> None:
    from uaef.privacy import Masker

    warn(Masker().text(message))
    raise SystemExit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="uaef")
def main() -> None:
    """Evaluate AI agents from their recorded conversations."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    show_warnings()
