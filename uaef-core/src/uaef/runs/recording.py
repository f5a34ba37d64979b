"""Scores conversations into a run file: a new one, or one that is resumed or appended to."""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from heapq import heappush, heappushpop
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from uaef.adapters import Adapter, Reader
from uaef.api import Truth
from uaef.bursts import in_bursts
from uaef.errors import UsageError
from uaef.evaluation import Job, LocalScheduler, Plan, Scheduler, make_plan
from uaef.evaluation.scheduling import CannotContinueError
from uaef.evaluation.tasks import run_to_end
from uaef.grouping import Grouped
from uaef.models import EvaluationResult, MetricScore, Status, Usage
from uaef.phases import phase
from uaef.privacy import Masker
from uaef.runs import auditing, database, draws
from uaef.runs.analysis import RunAnalysis, configure_analyses, due_analyses, run_analysis
from uaef.runs.appending import plan_append
from uaef.runs.inputs import Input, Item, Source
from uaef.runs.records import ProblemRecord, RunInfo
from uaef.runs.replacing import Replacement
from uaef.runs.resuming import EarlierWork, take_up
from uaef.runs.run import Run
from uaef.runs.settings import describe_run
from uaef.runs.strata import with_draw
from uaef.runs.writer import RunWriter
from uaef.wording import counted

if TYPE_CHECKING:
    from uaef.judges import JudgeSession

Progress = Callable[[], object]
SchedulerFactory = Callable[[Plan, Usage | None], Scheduler]


def record_run(
    source: Source,
    out: str | Path,
    plan: Plan | None = None,
    *,
    resume: bool = False,
    append: bool = False,
    overwrite: bool = False,
    audit: int = 0,
    gates: str | Iterable[str] = (),
    adapter: str | Adapter | None = None,
    context: str | Sequence[str] | None = None,
    ground_truths: Iterable[Truth] | None = None,
    analyses: Sequence[RunAnalysis] | None = None,
    scheduler: SchedulerFactory = LocalScheduler,
    progress: Progress = lambda: None,
    **settings: Any,
) -> Run:
    """Score a file, a folder or conversations in memory, and return the stored run.

    It takes the keywords of `batch_evaluate`, or a `plan`. If the judge, the budget, the cluster or
    the disk gives out, the run is returned with `info.stopped` set. With `overwrite`, the old run
    stays until the new one has something to keep; if it never has, `NothingToKeepError` is raised.
    With `append`, only what the run lacks or what has changed is scored, within a `max_cost` of its
    own, and the run is created if there is none. Under `triage`, a random `audit` of so many
    conversations that the local judge decided goes to the remote one too, and corrects the rates.
    """
    if plan and settings:
        raise TypeError(f"Give {min(settings)}= to make_plan, since a plan is passed.")
    if (resume or append) and overwrite:
        raise UsageError(f"Give --{'append' if append else 'resume'} or --overwrite, not both.")
    plugins = registry.plugins if (registry := settings.get("registry")) else None
    if analyses is None:
        analyses, settings["assignments"] = configure_analyses(
            settings.get("assignments") or {}, plugins
        )
    plan, out = plan or make_plan(**settings), Path(out)
    if plan.judging.dry_run:
        raise UsageError("A dry run stores nothing: use estimate_run.")
    auditing.check_audit(audit, plan)
    analyses = due_analyses(analyses, plan)
    given = Input(source, plan.redact, adapter, context, ground_truths, plugins)
    with database.sole_writer(out), ExitStack() as stack:
        is_new = not database.is_run(out) if append else not resume
        if is_new:
            _check_destination(out, overwrite=overwrite)
        info = describe_run(plan, given)
        earlier = _earlier_work(out, info, given, append) if resume or append else EarlierWork()
        items = given.items()
        engine = scheduler(plan, earlier.usage)
        draft = None
        if is_new:
            draft = stack.enter_context(database.drafting(out, info))
            if not database.is_run(out):
                database.publish(draft, out)
                draft = None
        recording = Recording(out, draft, plan, info, engine, progress)
        with recording.writing():
            recording.score(given, items, earlier, [gates] if isinstance(gates, str) else [*gates])
            if audit and not info.stopped:
                recording.audit(auditing.second_judge(plan), audit, scheduler)
            recording.analyse(analyses)
    run = Run(out)  # a full disk records neither of these:
    run.info.stopped, run.info.usage = info.stopped, recording.current_info().usage
    return run


def estimate_run(
    reader: Reader,
    plan: Plan,
    progress: Progress = lambda: None,
    *,
    resume: Path | None = None,
    append: bool = False,
    audit: int = 0,
) -> tuple[int, list[ProblemRecord], Usage]:
    """How many conversations there are, what is unreadable, and what a run would ask of judges.

    With `resume`, the usage is that of finishing the run at that path, or appending to it.
    """
    auditing.check_audit(audit, plan)
    given = Input(reader, plan.redact)
    earlier = (
        _earlier_work(resume, describe_run(plan, given), given, append) if resume else EarlierWork()
    )
    problems: list[ProblemRecord] = []
    conversations = 0

    def count(*_: object) -> None:
        nonlocal conversations
        conversations += 1
        progress()

    def note(job: Job, result: EvaluationResult) -> None:
        count()
        if audit and any(score.decided_by == "local" for score in result.scores.values()):
            entry = random(), job.position, replace(job, kept=auditing.standing(result.scores))
            (heappush if len(drawn) < audit else heappushpop)(drawn, entry)

    drawn, random = list[tuple[float, int, Job]](), Random(0).random
    paid = tuple(step for step in plan.steps if step.is_paid)
    dry = Plan(paid, (), replace(plan.judging, dry_run=True), plan.redact)
    engine = LocalScheduler(dry)
    jobs = earlier.jobs(given.items(), plan.redact, lambda each, _: problems.append(each), count)
    engine.run(jobs, note)
    if audit:
        second, audited = auditing.second_judge(dry), [job for *_, job in drawn]
        if resume and database.is_run(resume):
            with Run(resume) as run:
                _, due = auditing.draw_audit(run, second, audit)
                audited = [*audited, *auditing.jobs(run, second, due)][:audit]
        engine = LocalScheduler(second, auditing.less_saved(engine.usage, len(audited)))
        engine.run(audited, lambda *_: None)
    return conversations, problems, engine.usage


@phase("Finding what is left to score")
def _earlier_work(path: Path, info: RunInfo, given: Input, append: bool) -> EarlierWork:
    return (plan_append if append else take_up)(path, info, given)


class Recording:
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
        self._progress = progress
        self._use(engine)
        if plan.is_paid:
            saves_each = not isinstance(engine, LocalScheduler)  # which saves in groups
        else:
            saves_each = getattr(engine, "saves_each", False)
        self.writer = RunWriter(draft or out, self.current_info, saves_each=saves_each)
        self._failure: sqlite3.DatabaseError | None = None

    def _use(self, engine: Scheduler) -> None:
        self._engine = engine
        self._spender: Scheduler | JudgeSession = engine
        if engine.budget:
            engine.budget.record = self._store_usage
        if isinstance(engine, LocalScheduler):
            engine.share_skips()
            if self._plan.is_paid:
                engine.save = Grouped(lambda: self.writer.commit())

    @property
    def usage(self) -> Usage:
        return self._spender.usage

    @contextmanager
    def writing(self) -> Iterator[None]:
        """However the block ends, the file says why, and holds what was finished."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if self._replacement:
                self._replacement.check_at_the_end(database.unwritable(self._out, error))
            self._info.stopped = f"{database.unwritable(self._out, error)} Then add --resume."
        except BaseException as error:
            interrupted = isinstance(error, KeyboardInterrupt)
            self._info.stopped = "Interrupted." if interrupted else "It ended with an error."
            with suppress(sqlite3.DatabaseError):
                self.writer.commit()
            raise
        finally:
            self.writer.close()

    def score(
        self, given: Input, items: Iterator[Item], earlier: EarlierWork, gates: list[str]
    ) -> None:
        self.writer.begin(gates, earlier)
        jobs = earlier.jobs(items, self._plan.redact, self._store_problem, self._progress)
        jobs = map(_with_masker_ready, jobs)
        try:
            self._engine.run(in_bursts(jobs) if given.paths else jobs, self._store)
        except CannotContinueError as error:
            self._info.stopped = str(error)
        else:
            self._info.all_read, self._info.stopped = True, self._engine.stopped
        finally:
            given.describe(self._info)
        if earlier.repeated:  # the reader's note would say that each of them is counted
            self._info.notes = [n for n in self._info.notes if "with a repeated id" not in n]
        self.writer.commit()
        if self._replacement:
            self._replacement.check_at_the_end(self._info.stopped)
            self._replace()

    def audit(
        self,
        plan: Plan,
        size: int,
        scheduler: SchedulerFactory,
        on_verdict: Callable[[], None] = lambda: None,
    ) -> int:
        """`plan` has the remote judge alone."""
        with Run(self._out) as run:
            draw, due = auditing.draw_audit(run, plan, size)
            self.writer.keep(draws.DOCUMENT, with_draw(run, draw))
        self.writer.commit()
        self._use(scheduler(plan, auditing.less_saved(self.usage, len(due))))

        def store(position: int, scores: dict[str, MetricScore]) -> None:
            on_verdict()
            self.writer.add_checks(auditing.as_checks(position, scores), Masker(redact=plan.redact))

        return self.ask(plan, due, store)

    def ask(
        self, plan: Plan, due: Sequence[int], store: Callable[[int, dict[str, MetricScore]], None]
    ) -> int:
        """Have stored conversations judged again, and say for how many an answer came."""
        answered, faults = 0, list[str]()

        def deliver(job: Job, result: EvaluationResult) -> None:
            nonlocal answered
            if self._failure:
                raise self._failure
            scores = auditing.answers(job, result)
            if failed := [s for s in scores.values() if s.status in auditing.UNSETTLED]:
                faults.append(failed[0].reason)
            else:
                store(job.position, scores)
                answered += 1
            self._progress()

        with Run(self._out) as run:
            try:
                self._engine.run(auditing.jobs(run, plan, due), deliver)
                self._info.stopped = self._engine.stopped
            except CannotContinueError as error:
                self._info.stopped = str(error)
        if faults and not self._info.stopped:
            said = f"No verdict came for {counted(len(faults), 'conversation')}: {faults[0]}"
            if len(faults) * 10 > len(due):
                self._info.stopped = said
            else:
                logging.getLogger("uaef").warning("%s", said)
        self.writer.commit()
        return answered

    def analyse(self, analyses: Sequence[RunAnalysis]) -> None:
        """Not in a run that stopped early, since resuming it would have them do it all again."""
        judge = next((step.judge for step in self._plan.steps if step.has_remote_judge), None)
        generate = partial(self._generate, judge) if judge else None
        for analysis in () if self._info.stopped else analyses:
            with phase(f"Analysing the run ({analysis.name})"), Run(self._out) as run:
                self._info.notes += run_analysis(analysis, run, self._plan, self.writer, generate)
            self.writer.commit()

    def _generate(self, judge: Any, prompt: str, **options: Any) -> Any:
        replies = []

        async def ask() -> None:
            with self._plan.open_session(self.usage) as session:
                self._spender = session
                if session.budget:
                    session.budget.record = self._store_usage
                consultation = session.consult(judge, Masker(redact=self._plan.redact))
                replies.append(await consultation.generate(prompt, **options))

        run_to_end(ask())
        return replies[0]

    def _store(self, job: Job, result: EvaluationResult) -> None:
        if self._failure:
            raise self._failure
        # Another scheduler may have scored it with another masker, or with none.
        if job.masker.trace is not job.trace and not isinstance(self._engine, LocalScheduler):
            result.scores = job.masker.scores(result.scores)
        self.writer.add(job.position, job.masker, result)
        if self._info.appended:
            self._info.appended.errors += any(
                s.status is Status.ERROR for s in result.scores.values()
            )
        if self._replacement and self._replacement.is_earned_by(
            result, self._engine.usage, self._engine.stopped
        ):
            self._replace()
        self._progress()

    def _store_problem(self, problem: ProblemRecord, beside: list[int]) -> None:
        self.writer.add_problem(problem, beside)
        if self._info.appended:
            self._info.appended.unreadable += 1

    def _replace(self) -> None:
        self.writer.publish(self._out)
        self._replacement = None

    def _store_usage(self) -> bool:
        """So that the budget also holds across a `kill -9`."""
        try:
            self.writer.commit()
        except sqlite3.DatabaseError as error:
            self._failure = error
        return not self._failure

    def current_info(self) -> RunInfo:
        self._info.usage = self.usage
        if appended := self._info.appended:
            appended.usage, self._info.usage = self.usage, appended.usage_before + self.usage
        return self._info


def _with_masker_ready(job: Job) -> Job:
    """A reason may quote a secret that only the whole text marks."""
    _ = job.masker.trace
    return job


def _check_destination(out: Path, *, overwrite: bool) -> None:
    if not out.exists() or (out.is_file() and not out.stat().st_size):  # as `mktemp` leaves it
        return
    if not database.is_run(out):  # such as the input, named by a slip of the hand
        raise UsageError(f"{out} exists and is not a run file. Choose another --out.")
    if not overwrite:
        raise UsageError(
            f"{out} exists. Choose another --out, or add --resume to finish it, --append to add to "
            "it or --overwrite to replace it."
        )
