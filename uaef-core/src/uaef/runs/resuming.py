"""What is left to do in a run that was cut short, or whose input has grown."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from uaef.errors import UsageError
from uaef.evaluation import Job, Repeats
from uaef.judges import LocalJudge
from uaef.models import MetricScore, Status, Usage
from uaef.privacy import RULES, Masker, Redact
from uaef.runs.inputs import Input, Item
from uaef.runs.matching import Key, ids_in_the_run, match
from uaef.runs.records import PlacedProblem, ProblemRecord, RunInfo
from uaef.runs.run import Run
from uaef.runs.settings import THEN
from uaef.wording import counted, listed


@dataclass
class EarlierWork:
    """Nothing, for a new run."""

    positions: dict[int, int] = field(default_factory=dict)
    """Of the stored conversations, by their place in the input."""
    ids: dict[int, str] = field(default_factory=dict)
    """By place, the ids to use instead of the input's."""
    changed: set[int] = field(default_factory=set)
    kept: dict[int, dict[str, MetricScore]] = field(default_factory=dict)
    """For each stored conversation that is due again, the scores that still stand."""
    usage: Usage | None = None
    """What already counts against the budget."""
    repeated: set[int] = field(default_factory=set)
    """The places to pass over, as another place holds the same conversation."""
    first_free: int = 0
    problems: list[PlacedProblem] = field(default_factory=list)
    """Those of earlier inputs, which this one does not meet again."""
    contents: dict[int, str] = field(default_factory=dict)
    """By position, the hashes to store in place of outdated ones."""

    def retry_errors(self, run: Run) -> None:
        """Make the input's conversations due again where they have changed or are in error."""
        for position in run.positions_with(Status.ERROR, own=True).intersection(
            self.positions.values()
        ):
            scores = run.scores(position, own=True).items()
            self.kept[position] = {n: s for n, s in scores if s.status is not Status.ERROR}
        self.kept |= {position: {} for position in self.changed}

    def jobs(
        self,
        items: Iterable[Item],
        redact: Redact,
        on_problem: Callable[[ProblemRecord, list[int]], None],
        on_finished: Callable[[], object],
    ) -> Iterator[Job]:
        taken, repeats = set(self.positions.values()), Repeats()
        places, free = count(), (n for n in count(self.first_free) if n not in taken)
        problems, before = list[ProblemRecord](), list[int]()
        for item in items:
            if isinstance(item, ProblemRecord):
                problems.append(item)
                continue
            place, repeat = next(places), repeats.label(item)
            if place in self.repeated:
                on_finished()
                continue
            position = self.positions[place] if place in self.positions else next(free)
            for problem in problems:
                on_problem(problem, [*before, position])
            problems, before = [], [position]
            if position in taken and position not in self.kept:
                on_finished()
                continue
            if self.ids.get(place, item.trace_id) != item.trace_id:
                item = item.model_copy(update={"trace_id": self.ids[place]})
            kept = self.kept.pop(position, {})
            yield Job(position, item, Masker(item, redact), kept=kept, repeat=repeat)
        for problem in problems:
            on_problem(problem, before)


def take_up(path: Path, info: RunInfo, source: Input) -> EarlierWork:
    """Refuses unless `info` and `source` continue the stored run. `info` then describes it."""
    with Run(path) as run:
        stored = run.info
        # What is already stored stays as it was masked.
        info.settings["masking"] = stored.settings.get("masking")
        differing = [*differences(stored, info)] + [
            f"{package}'s version (it was {version})"
            for package, version in stored.packages.items()
            if info.packages.get(package, version) != version
        ]
        same_files = stored.input_fingerprint and stored.input_fingerprint == info.input_fingerprint
        info.input_changed = stored.input_changed or not same_files
        if info.input_changed:
            work, faults = _matched(run, source)
            differing += faults
        else:
            work = EarlierWork({each.position: each.position for each in run.conversations()})
        if differing:
            raise UsageError(
                f"{path} cannot be resumed, because these differ: {', '.join(differing)}. "
                "Repeat the first command with --resume added, or choose another --out. "
                "To add other conversations to it, use --append."
            )
        info.created_at, info.input_fingerprint = stored.created_at, stored.input_fingerprint
        info.batch, work.usage = stored.batch + 1, stored.usage
        work.retry_errors(run)
        return work


def _matched(run: Run, source: Input) -> tuple[EarlierWork, list[str]]:
    """With the signs of a wrong input, which would spoil the run and be paid for."""
    redact, is_masked_less = run.info.settings["redact"], run.info.settings.get("masking") != RULES
    given = dict(enumerate(Key.of(Masker(trace, redact)) for trace in source.preview()))
    stored = {
        each.position: Key.of(Masker(run.trace(each.position), redact))
        if each.content is None or is_masked_less
        else Key(each.id, each.id_generated, each.content)
        for each in run.conversations()
    }
    found = match(stored, given)
    changed = {p for place, p in found.items() if stored[p].content != given[place].content}
    faults = []
    if lost := [stored[position].id for position in sorted(stored.keys() - found.values())]:
        faults.append(f"the input (it lacks {counted(len(lost), 'conversation')}: {listed(lost)})")
    elif len(changed) == len(stored) > 1:
        faults.append("the input (every conversation is another)")
    return EarlierWork(found, ids_in_the_run(stored, given, found), changed), faults


def differences(stored: RunInfo, wanted: RunInfo) -> Iterator[str]:
    """All that would make their scores unlike."""
    yield from (name for name, now in wanted.settings.items() if stored.settings.get(name) != now)
    before, now = ({metric.name: metric for metric in info.metrics} for info in (stored, wanted))
    if before.keys() != now.keys():
        yield "the choice of metrics"
    for name in (name for name in now if name in before and now[name].kind != "rate"):
        old, new = dict(before[name]), dict(now[name])
        if stored.packages != wanted.packages:  # a new release may know a further option
            old["options"] = new["options"] | old["options"]
        for part in ("version", "options", "threshold", "judge", "named"):
            if old[part] == new[part]:
                continue
            is_upgrade = part == "judge" and _is_other_version(old[part], new[part])
            yield f"{name}'s {part}" + "'s version" * is_upgrade


def _is_other_version(*judges: str | None) -> bool:
    """Whether both start with the local judge, whose name is followed by its version."""
    first, second = ((judge or "").partition(THEN)[0].split() for judge in judges)
    return first != second and first[:1] == second[:1] == [LocalJudge.model]
