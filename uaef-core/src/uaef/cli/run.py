"""`uaef run`."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import click

from uaef.adapters import Reader
from uaef.cli import STOPPED_EARLY
from uaef.cli.console import say, say_json, warn
from uaef.cli.inputs import input_options
from uaef.cli.show import check_gates, present, summary_options
from uaef.errors import UsageError
from uaef.evaluation import Config, LocalScheduler, Plan, make_plan
from uaef.runs import estimate_run, record_run
from uaef.runs.recording import SchedulerFactory
from uaef.runs.settings import describe_metrics

_SECONDS_BEFORE_PROGRESS = 2
_SECONDS_BETWEEN_LOGGED_PROGRESS = 10


@click.command()
@input_options
@click.option("-m", "--metrics", multiple=True, metavar="A,B", help="Metrics to run.")
@click.option("--suite", multiple=True, metavar="NAME", help="A named set of metrics.")
@click.option(
    "--judge", metavar="SPEC", help="local (the default), bedrock, bedrock:MODEL or openai:MODEL."
)
@click.option("--set", "sets", multiple=True, metavar="METRIC.OPTION=VALUE", help="Set an option.")
@click.option("--config", type=click.Path(path_type=Path), help="In place of ./uaef.toml.")
@click.option(
    "--redact",
    type=click.Choice(["default", "all"]),
    help="`all` also masks e-mail addresses and phone numbers.",
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="The run file.")
@click.option("--overwrite", is_flag=True, help="Replace the run at --out.")
@click.option("--resume", is_flag=True, help="Finish the run at --out, and retry its errors.")
@click.option("--concurrency", type=int, metavar="N", help="Most requests at once (default 8).")
@click.option("--no-cache", is_flag=True, help="Neither use nor keep cached verdicts.")
@click.option("--dry-run", is_flag=True, help="Estimate requests and cost; send nothing.")
@click.option("--max-cost", type=float, metavar="USD", help="Stop before spending more.")
@click.option("--fuse", is_flag=True, help="Ask all of a conversation's rubrics in one request.")
@click.option("--triage", is_flag=True, help="Pay only for what the local judge leaves undecided.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@summary_options
def run(
    reader: Reader,
    metrics: tuple[str, ...],
    suite: tuple[str, ...],
    sets: tuple[str, ...],
    config: Path | None,
    out: Path | None,
    overwrite: bool,
    resume: bool,
    no_cache: bool,
    dry_run: bool,
    scheduler: str | None,
    by: Any,
    gates: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Score the conversations in PATH, store the run and print its summary.

    With neither -m nor --suite, the free built-in metrics run.
    """
    if resume and overwrite:
        raise UsageError("Give --resume or --overwrite, not both.")
    plan = make_plan(
        _names(metrics) if metrics else None,
        _names(suite),
        assignments=_assignments(sets),
        config=Config.load(config),
        cache=not no_cache,
        **settings,
    )
    check_gates(gates, describe_metrics(plan))
    if dry_run:
        raise SystemExit(_present_estimate(reader, plan, as_json))
    out = out or _default_out(reader.paths, reuse=resume or overwrite)
    try:
        with _progress() as progress:
            stored = record_run(
                reader,
                out,
                plan,
                resume=resume,
                overwrite=overwrite,
                gates=gates,
                scheduler=_scheduler(scheduler),
                progress=progress,
            )
    except KeyboardInterrupt:
        warn(f"Interrupted. What was scored is in {out}; add --resume to go on.")
        raise SystemExit(STOPPED_EARLY) from None
    with stored:
        raise SystemExit(present(stored, by, gates, as_json))


def _names(given: tuple[str, ...]) -> list[str]:
    return [name.strip() for names in given for name in names.split(",") if name.strip()]


def _assignments(sets: tuple[str, ...]) -> dict[str, dict[str, str]]:
    assignments: dict[str, dict[str, str]] = {}
    for text in sets:
        match = re.fullmatch(r"([^.=]+)\.([^=]+)=(.*)", text, re.DOTALL)
        if not match:
            raise UsageError(f"--set takes METRIC.OPTION=VALUE, not {text!r}.")
        assignments.setdefault(match[1].strip(), {})[match[2].strip()] = match[3]
    return assignments


def _default_out(paths: list[str], *, reuse: bool) -> Path:
    """Named after the input, and numbered so as to replace nothing."""
    name = re.sub(r"[^\w-]", "", Path(paths[0]).name.split(".")[0]).strip("-") or "run"
    names = (Path(f"{name}.uaef" if n == 1 else f"{name}-{n}.uaef") for n in count(1))
    if reuse:
        return [Path(f"{name}.uaef"), *takewhile(Path.exists, names)][-1]
    return next(path for path in names if not path.exists())


def _scheduler(address: str | None) -> SchedulerFactory:
    if address is None:
        return LocalScheduler
    from uaef.evaluation.cluster import ClusterScheduler

    return partial(ClusterScheduler, address)


@contextmanager
def _progress() -> Iterator[Callable[[], object]]:
    from tqdm import tqdm

    live = sys.stderr.isatty()
    with tqdm(
        bar_format="{n:,} conversations in {elapsed}" + ("" if live else "\n"),
        delay=_SECONDS_BEFORE_PROGRESS,
        mininterval=0.2 if live else _SECONDS_BETWEEN_LOGGED_PROGRESS,
        miniters=1,
        leave=False,
    ) as bar:
        yield bar.update


def _present_estimate(reader: Reader, plan: Plan, as_json: bool) -> int:
    with _progress() as progress:
        conversations, problems, usage = estimate_run(reader, plan, progress)
    for problem in problems:
        warn(f"Unreadable: {problem}")
    if as_json:
        counts = {"conversations": conversations, "unreadable": len(problems)}
        say_json({"dry_run": True, **counts, "usage": usage.model_dump()})
    else:
        say(f"Dry run of {conversations:,} conversations: nothing was sent or stored.")
        spared = [
            f"{number:,} {how}"
            for number, how in (
                (usage.cached, "cached"),
                (usage.saved_by_triage, "saved by triage"),
            )
            if number
        ]
        say(f"Requests  {usage.requests:,}" + (f" (besides {', '.join(spared)})" if spared else ""))
        if usage.requests:
            say(f"Tokens    about {usage.input_tokens:,} in and {usage.output_tokens:,} out")
            unknown = "cost unknown: give the model's price under [prices] in uaef.toml"
            say(
                f"Cost      {unknown if usage.cost_usd is None else f'about ${usage.cost_usd:,.2f}'}"
            )
    return STOPPED_EARLY if problems else 0
