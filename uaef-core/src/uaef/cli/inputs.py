"""The arguments of every command that reads conversations."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def _pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in given:
        name, _equals, value = item.partition("=")
        if not name.strip() or not value.strip():
            raise click.BadParameter(f"{item!r} is not of the form {option.metavar}.")
        if pairs.setdefault(name, value) != value:
            raise click.BadParameter(f"{name!r} is given twice.")
    return pairs


def input_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add PATH... and the reading options, which reach the command as one `reader` argument."""

    @click.argument("paths", nargs=-1, required=True, metavar="PATH...")
    @click.option("--format", metavar="NAME", help="The input's format, if it is not recognised.")
    @click.option(
        "--map",
        "mapping",
        multiple=True,
        metavar="FIELD=SOURCE",
        callback=_pairs,
        help="Take a field (id, role, text, messages, ...) from this column or dotted JSON path.",
    )
    @click.option(
        "--role",
        "roles",
        multiple=True,
        metavar="NAME=ROLE",
        callback=_pairs,
        help="Read a speaker as user, assistant, human_agent, system or tool. NAME may hold *.",
    )
    @click.option("--expected", metavar="FILE", help="Expected answers, joined by id or case_id.")
    @wraps(command)
    def with_reader(*args: Any, paths: tuple[str, ...], **given: Any) -> Any:
        from uaef.adapters import Reader

        options = {name: given.pop(name) for name in ("format", "mapping", "roles", "expected")}
        return command(*args, reader=Reader(paths, **options), **given)

    return with_reader
