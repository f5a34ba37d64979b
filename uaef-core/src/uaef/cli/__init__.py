"""The `uaef` command, and the names from which a plugin builds a command of its own."""

import io
import sys
import traceback
from importlib import import_module
from typing import Any

import click

from uaef import __version__
from uaef.cli.console import STOPPED_EARLY, WRONG_USAGE, leave, say, say_json, show_warnings, warn
from uaef.cli.options import json_option, selection_options
from uaef.cli.progress import progress_line
from uaef.cli.recording import RunOptions, run_options
from uaef.errors import UsageError
from uaef.phases import phase
from uaef.plugins import default_manager

__all__ = [
    "RunOptions",
    "json_option",
    "main",
    "phase",
    "run_options",
    "say",
    "say_json",
    "selection_options",
    "warn",
]

# Each is in the module of its name.
COMMANDS = (
    *("run", "show", "report", "compare", "alerts", "export", "sample", "calibrate"),
    *("convert", "metrics", "plugins", "cache"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *_of_plugins()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return _of_plugins().get(cmd_name)
        command: click.Command = getattr(import_module(f"uaef.cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except click.UsageError as error:
            hint = default_manager().unavailable_hint()
            raise click.UsageError(f"{error.format_message()} {hint}".strip(), ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with progress_line:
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
            if _is_deliberate_exit(error, self.get_command(ctx, ctx.invoked_subcommand or "")):
                raise
            # Whatever a plugin got past its guard must read as neither a passed nor a failed gate.
            _fail("".join(traceback.format_exception(error)).rstrip(), STOPPED_EARLY)


def _of_plugins() -> dict[str, click.Command]:
    commands: dict[str, click.Command] = {}
    for plugin, offered in default_manager().answers("uaef_commands", list):
        for command in offered:
            if not (isinstance(command, click.Command) and command.name):
                plugin.report("uaef_commands must return click commands")
            elif command.name in COMMANDS or command.name in commands:
                plugin.report(f"uaef_commands gives {command.name!r}, a name that is taken")
            else:
                commands[command.name] = command
    return commands


def _is_deliberate_exit(error: BaseException, command: click.Command | None) -> bool:
    """Only click, the command line and a plugin's own command may choose the exit status."""
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    module = f"{frame.f_globals.get('__name__')}."
    if isinstance(error, SystemExit):
        own = f"{command.callback.__module__}." if command and command.callback else "uaef.cli."
        return module.startswith(("uaef.cli.", own))
    return isinstance(error, click.exceptions.Exit) and module.startswith("click.")


def _fail(message: str, status: int) -> None:
    from uaef.privacy import Masker

    leave(Masker().text(message), status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="uaef")
def main() -> None:
    """Evaluate AI agents from their recorded conversations."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    show_warnings()
