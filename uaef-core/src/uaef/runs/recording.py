"""Scores conversations into a run file, or takes up a run that was cut short."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from uaef.adapters import Problem, Reader, to_trace
from uaef.errors import UsageError
from uaef.evaluation import Job, LocalScheduler, Plan, Scheduler, make_plan
from uaef.models import AgentTrace, EvaluationResult, MetricScore, Status, Usage
from uaef.privacy import Masker
from uaef.runs import database
from uaef.runs.records import ProblemRecord, RunInfo
from uaef.runs.run import Run
from uaef.runs.settings import check_resumable, describe_run
from uaef.runs.writer import RunWriter

Item = AgentTrace | Problem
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
    progress: Callable[[], object] = lambda: None,
    **settings: Any,
) -> Run:
    """Score a file, a folder or conversations in memory, and return the stored run.

    Give a `plan`, or the keywords of `uaef.api.evaluate`. If the judge, the budget or the disk
    gives out, the run is returned with `info.stopped` set.
    """
    plan, out = plan or make_plan(**settings), Path(out)
    reader, items = _open(source)
    with database.sole_writer(out):
        _check_destination(out, resume=resume, overwrite=overwrite)
        info = describe_run(plan, reader)
        finished: set[int] = set()
        kept: dict[int, dict[str, MetricScore]] = {}
        if resume:
            with Run(out) as earlier:
                check_resumable(out, earlier.info, info)
                info.created_at, info.usage = earlier.info.created_at, earlier.info.usage
                finished, kept = _earlier_work(earlier)
        items = _with_a_conversation(items)
        engine = scheduler(plan, info.usage if resume else None)
        if not resume:
            database.create(out, info.model_dump_json())
        recording = _Recording(out, plan, info, engine, progress)
        recording.keep_gates(list(gates))
        recording.run(recording.jobs(items, reader, finished, kept))
    run = Run(out)
    run.info.stopped = info.stopped  # a full disk cannot record that it is full
    return run


def estimate_run(
    reader: Reader, plan: Plan, progress: Callable[[], object] = lambda: None
) -> tuple[int, list[Problem], Usage]:
    """How many conversations there are, what is unreadable, and what a run would ask of judges."""
    problems: list[Problem] = []
    count = 0

    def jobs() -> Iterator[Job]:
        nonlocal count
        for item in _with_a_conversation(iter(reader)):
            if isinstance(item, Problem):
                problems.append(item)
            else:
                count += 1
                yield Job(count, item, Masker(item, plan.redact))

    paid = tuple(step for step in plan.steps if step.is_paid)
    engine = LocalScheduler(Plan(paid, (), replace(plan.judging, dry_run=True), plan.redact))

    def tick(job: Job, result: EvaluationResult) -> None:
        progress()

    engine.run(jobs(), tick)
    return count, problems, engine.usage


class _Recording:
    def __init__(
        self,
        out: Path,
        plan: Plan,
        info: RunInfo,
        engine: Scheduler,
        progress: Callable[[], object],
    ) -> None:
        self._plan, self._info, self._engine, self._progress = plan, info, engine, progress
        self._writer = RunWriter(out, self._current_info, paid=plan.is_paid)

    def keep_gates(self, gates: list[str]) -> None:
        if gates:
            self._writer.keep("gates", gates)

    def jobs(
        self,
        items: Iterator[Item],
        reader: Reader | None,
        finished: set[int],
        kept: dict[int, dict[str, MetricScore]],
    ) -> Iterator[Job]:
        position = 0
        for item in items:
            if isinstance(item, Problem):
                record = ProblemRecord(str(item.file), item.line, item.cause, item.whole_file)
                self._writer.add_problem(record)
                continue
            if position in finished:
                self._progress()
            else:
                masker = Masker(item, self._plan.redact)
                yield Job(position, item, masker, kept=kept.pop(position, {}))
            position += 1
        if reader:
            self._info.formats = dict(reader.formats)
            self._info.speakers = Masker(redact=self._plan.redact).value(dict(reader.speakers))
            self._info.notes = list(reader.notes)

    def run(self, jobs: Iterator[Job]) -> None:
        try:
            self._writer.commit()
            self._engine.run(jobs, self._store)
            self._info.all_read, self._info.stopped = True, self._engine.stopped
            self._writer.commit()
        except sqlite3.OperationalError as error:
            self._info.stopped = f"The run file could not be written: {error}."
        except KeyboardInterrupt:
            self._info.stopped = "Interrupted."
            self._writer.commit()
            raise
        finally:
            self._writer.close()

    def _store(self, job: Job, result: EvaluationResult) -> None:
        self._writer.add(job.position, job.masker.trace, job.masker.trace_json, result)
        self._progress()

    def _current_info(self) -> RunInfo:
        self._info.usage = self._engine.usage
        return self._info


def _open(source: str | Path | Reader | Iterable[Any]) -> tuple[Reader | None, Iterator[Item]]:
    if isinstance(source, str | Path):
        source = Reader([str(source)])
    if isinstance(source, Reader):
        return source, iter(source)
    return None, map(to_trace, source)


def _check_destination(out: Path, *, resume: bool, overwrite: bool) -> None:
    if resume or not out.exists():
        return
    if not overwrite:
        raise UsageError(
            f"{out} exists. Choose another --out, or add --resume to finish it or --overwrite to "
            "replace it."
        )
    Run(out).close()  # only a run is ever replaced, never the input by a slip of the hand


def _with_a_conversation(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, once it is known that at least one is a conversation."""
    problems: list[Item] = []
    for item in items:
        if isinstance(item, AgentTrace):
            return chain(problems, [item], items)
        problems.append(item)
    shown = "".join(f"\n  {problem}" for problem in problems[:_PROBLEMS_SHOWN])
    more = len(problems) - _PROBLEMS_SHOWN
    raise UsageError(f"No conversation could be read.{shown}" + f"\n  and {more} more" * (more > 0))


def _earlier_work(run: Run) -> tuple[set[int], dict[int, dict[str, MetricScore]]]:
    """The positions that are done, and the good scores of those that have an error."""
    failed = {
        observation.position
        for metric in run.info.metrics
        for observation in run.observations(metric.name)
        if observation.status is Status.ERROR
    }
    kept = {
        position: {n: s for n, s in run.scores(position).items() if s.status is not Status.ERROR}
        for position in failed
    }
    return {record.position for record in run.conversations()} - failed, kept
