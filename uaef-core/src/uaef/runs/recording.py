"""Scores conversations into a run file, or takes up a run that was cut short."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from uaef.adapters import Problem, Reader, to_trace
from uaef.errors import UsageError
from uaef.evaluation import Job, LocalScheduler, Plan, Scheduler, make_plan
from uaef.evaluation.evaluator import Repeats
from uaef.evaluation.scheduling import CannotContinueError
from uaef.models import AgentTrace, EvaluationResult, Usage
from uaef.privacy import Masker
from uaef.runs import database
from uaef.runs.records import ProblemRecord, RunInfo
from uaef.runs.replacing import Replacement
from uaef.runs.resuming import EarlierWork, take_up
from uaef.runs.run import Run
from uaef.runs.settings import describe_run
from uaef.runs.writer import RunWriter

Item = AgentTrace | Problem
Progress = Callable[[], object]
SchedulerFactory = Callable[[Plan, Usage | None], Scheduler]
_PROBLEMS_SHOWN = 10


def record_run(
    source: str | Path | Reader | Iterable[Any],
    out: str | Path,
    plan: Plan | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
    gates: Iterable[str] = (),
    scheduler: SchedulerFactory = LocalScheduler,
    progress: Progress = lambda: None,
    **settings: Any,
) -> Run:
    """Score a file, a folder or conversations in memory, and return the stored run.

    Give a `plan`, or the keywords of `uaef.api.evaluate`. If the judge, the budget, the cluster or
    the disk gives out, the run is returned with `info.stopped` set. With `overwrite`, the old run
    stays until the new one has something to keep; if it never has, `NothingToKeepError` is raised.
    """
    if plan and settings:
        raise TypeError(f"Give {min(settings)}= to make_plan, since a plan is passed.")
    if resume and overwrite:
        raise UsageError("Give --resume or --overwrite, not both.")
    plan, out = plan or make_plan(**settings), Path(out)
    reader, items = _open(source)
    with database.sole_writer(out), ExitStack() as stack:
        if not resume:
            _check_destination(out, overwrite=overwrite)
        info = describe_run(plan, reader)
        earlier = take_up(out, info) if resume else EarlierWork()
        items = _with_a_conversation(items, plan)
        engine = scheduler(plan, earlier.usage)
        draft = None
        if not resume:
            draft = stack.enter_context(database.drafting(out, info.model_dump_json()))
            if not database.is_run(out):
                database.publish(draft, out)
                draft = None
        recording = _Recording(out, draft, plan, info, engine, progress)
        jobs = _jobs(items, plan, earlier, recording.add_problem, progress)
        recording.run(jobs, reader, list(gates))
    run = Run(out)
    run.info.stopped, run.info.usage = info.stopped, engine.usage  # a full disk records neither
    return run


def estimate_run(
    reader: Reader, plan: Plan, progress: Progress = lambda: None, *, resume: Path | None = None
) -> tuple[int, list[ProblemRecord], Usage]:
    """How many conversations there are, what is unreadable, and what a run would ask of judges.

    With `resume`, the usage is that of finishing the run at that path.
    """
    earlier = take_up(resume, describe_run(plan, reader)) if resume else EarlierWork()
    problems: list[ProblemRecord] = []
    conversations = 0

    def count(*_: object) -> None:
        nonlocal conversations
        conversations += 1
        progress()

    paid = tuple(step for step in plan.steps if step.is_paid)
    engine = LocalScheduler(Plan(paid, (), replace(plan.judging, dry_run=True), plan.redact))
    items = _with_a_conversation(iter(reader), plan)
    engine.run(_jobs(items, plan, earlier, problems.append, count), count)
    return conversations, problems, engine.usage


class _Recording:
    def __init__(
        self,
        out: Path,
        draft: Path | None,
        plan: Plan,
        info: RunInfo,
        engine: Scheduler,
        progress: Progress,
    ) -> None:
        """With a `draft`, that is written until it may replace the run at `out`."""
        self._replacement = Replacement(plan, out) if draft else None
        self._out, self._plan, self._info = out, plan, info
        self._engine, self._progress = engine, progress
        self._writer = RunWriter(draft or out, self._current_info, paid=plan.is_paid)
        self._failure: sqlite3.DatabaseError | None = None
        self.add_problem = self._writer.add_problem
        if engine.budget:
            engine.budget.record = self._store_usage

    def run(self, jobs: Iterator[Job], reader: Reader | None, gates: list[str]) -> None:
        try:
            self._writer.begin(gates)
            self._score(jobs, reader)
            self._writer.commit()
            if self._replacement:
                self._replacement.check_at_the_end(self._info.stopped)
                self._replace()
        except sqlite3.DatabaseError as error:
            if self._replacement:
                self._replacement.check_at_the_end(database.unwritable(self._out, error))
            self._info.stopped = f"{database.unwritable(self._out, error)} Then add --resume."
        except BaseException as error:
            interrupted = isinstance(error, KeyboardInterrupt)
            self._info.stopped = "Interrupted." if interrupted else "It ended with an error."
            with suppress(sqlite3.DatabaseError):
                self._writer.commit()
            raise
        finally:
            self._writer.close()

    def _score(self, jobs: Iterator[Job], reader: Reader | None) -> None:
        try:
            self._engine.run(jobs, self._store)
        except CannotContinueError as error:
            self._info.stopped = str(error)
        else:
            self._info.all_read, self._info.stopped = True, self._engine.stopped
        finally:
            if reader:
                masker = Masker(redact=self._plan.redact)
                self._info.formats = dict(reader.formats)
                self._info.speakers = masker.value(dict(reader.speakers))
                self._info.notes = masker.value(reader.notes)

    def _store(self, job: Job, result: EvaluationResult) -> None:
        if self._failure:
            raise self._failure
        masked = job.masker.trace
        if masked is not job.trace:  # a reason may quote a secret that only the whole text marks
            result.scores = {name: job.masker.score(s) for name, s in result.scores.items()}
        self._writer.add(job.position, masked, job.masker.trace_json, result)
        if self._replacement and self._replacement.is_earned_by(
            result, self._engine.usage, self._engine.stopped
        ):
            self._replace()
        self._progress()

    def _replace(self) -> None:
        self._writer.publish(self._out)
        self._replacement = None

    def _store_usage(self) -> bool:
        """So that the budget also holds across a `kill -9`."""
        try:
            self._writer.commit()
        except sqlite3.DatabaseError as error:
            self._failure = error
        return not self._failure

    def _current_info(self) -> RunInfo:
        self._info.usage = self._engine.usage
        return self._info


def _jobs(
    items: Iterator[Item],
    plan: Plan,
    earlier: EarlierWork,
    on_problem: Callable[[ProblemRecord], None],
    on_finished: Progress,
) -> Iterator[Job]:
    position, repeats = 0, Repeats()
    for item in items:
        if isinstance(item, Problem):
            on_problem(_masked(item, plan))
            continue
        repeat = repeats.label(item)
        if position in earlier.finished:
            on_finished()
        else:
            kept = earlier.kept.pop(position, {})
            yield Job(position, item, Masker(item, plan.redact), kept=kept, repeat=repeat)
        position += 1


def _masked(problem: Problem, plan: Plan) -> ProblemRecord:
    mask = Masker(redact=plan.redact).text
    return ProblemRecord(mask(problem.file), problem.line, mask(problem.cause), problem.whole_file)


def _open(source: str | Path | Reader | Iterable[Any]) -> tuple[Reader | None, Iterator[Item]]:
    if isinstance(source, str | Path):
        source = Reader([str(source)])
    if isinstance(source, Reader):
        return source, iter(source)
    return None, map(to_trace, source)


def _check_destination(out: Path, *, overwrite: bool) -> None:
    if not out.exists() or (out.is_file() and not out.stat().st_size):  # as `mktemp` leaves it
        return
    if not database.is_run(out):  # such as the input, named by a slip of the hand
        raise UsageError(f"{out} exists and is not a run file. Choose another --out.")
    if not overwrite:
        raise UsageError(
            f"{out} exists. Choose another --out, or add --resume to finish it or --overwrite to "
            "replace it."
        )


def _with_a_conversation(items: Iterator[Item], plan: Plan) -> Iterator[Item]:
    """The same items, once it is known that at least one is a conversation."""
    problems: list[Problem] = []
    for item in items:
        if isinstance(item, AgentTrace):
            return chain[Item](problems, [item], items)
        problems.append(item)
    shown = "".join(f"\n  {_masked(problem, plan)}" for problem in problems[:_PROBLEMS_SHOWN])
    more = len(problems) - _PROBLEMS_SHOWN
    raise UsageError(f"No conversation could be read.{shown}" + f"\n  and {more} more" * (more > 0))
