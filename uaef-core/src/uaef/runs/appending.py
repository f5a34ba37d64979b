"""Finds what an input adds to a run. It looks up the input's conversations, and reads no others."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from datetime import datetime
from functools import lru_cache
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

from uaef.errors import UsageError
from uaef.models import AgentTrace, Usage
from uaef.phases import counting
from uaef.privacy import RULES, Masker, Redact
from uaef.runs.content import content_key, opening_hash
from uaef.runs.database import is_run
from uaef.runs.inputs import Input
from uaef.runs.matching import REPEAT
from uaef.runs.records import Appended, ConversationRecord, PlacedProblem, ProblemRecord, RunInfo
from uaef.runs.resuming import EarlierWork, differences
from uaef.runs.run import Run
from uaef.runs.selection import zoned

_IDS_REMEMBERED = 4096
_MOST_REWRITTEN = 5  # beyond so many, and a majority, the ids are taken to be in use again


class _Given(NamedTuple):
    place: int
    id: str
    """Without the `#2` that the reader gives to a repeated one."""
    id_generated: bool
    content: str
    opening: str
    started_at: datetime | None
    said: bytes


def plan_append(path: Path, info: RunInfo, source: Input) -> EarlierWork:
    """Refuses unless `info` scores as the run at `path` did, if any. It then describes that run."""
    with Run(path) if is_run(path) else nullcontext() as run:
        if run:
            _continue(run, info)
        given = _read_ahead(source, info.settings["redact"])
        fingerprint = hashlib.sha256("".join(g.content for g in given).encode()).hexdigest()
        latest = _without_repeats(given)
        work = EarlierWork(repeated={g.place for g in given} - {g.place for g in latest})
        if run:
            _Stored(run, work).match(latest)
            work.retry_errors(run)
            work.problems = _standing_problems(run, set(work.positions.values()), info.inputs)
        new = [each for each in latest if each.place not in work.positions]
        work.ids |= _free_ids(new, run.find if run else lambda _: None, info.batch)
        info.input_changed, info.keyed = True, RULES
        info.appended = Appended(
            new=len(new),
            changed=len(work.changed),
            unchanged=len(given) - len(new) - len(work.changed),
            fingerprint=fingerprint,
            usage_before=run.info.usage if run else Usage(),
        )
        # Repeating a command must not renew its budget.
        if run and (last := run.info.appended) and last.fingerprint == fingerprint:
            info.appended.usage_before, work.usage = last.usage_before, last.usage
        return work


def _continue(run: Run, info: RunInfo) -> None:
    stored = run.info
    info.settings["masking"] = stored.settings.get("masking")  # what is stored stays as it is
    if differing := list(differences(stored, info)):
        metrics = [metric for metric in stored.metrics if metric.kind != "rate"]
        judges = " and ".join(sorted({metric.judge for metric in metrics if metric.judge}))
        advice = "Give the options that it was made with, or choose another --out."
        if any(each.endswith("'s version") for each in differing):
            advice = "No option brings back an earlier version, so choose another --out."
        raise UsageError(
            f"Nothing was appended to {run.path}, because these differ: {', '.join(differing)}. "
            f"It has {', '.join(m.name for m in metrics)}{judges and f', judged by {judges}'}. "
            f"{advice}"
        )
    info.created_at, info.input_fingerprint = stored.created_at, stored.input_fingerprint
    info.batch = stored.batch + 1


def _read_ahead(source: Input, redact: Redact) -> list[_Given]:
    given, ids = list[_Given](), set[str]()
    for place, unmasked in enumerate(counting("Reading conversations", source.preview())):
        masker = Masker(unmasked, redact)
        trace, first = masker.trace, REPEAT.sub("", masker.trace.trace_id)
        ids.add(id_ := first if first in ids else trace.trace_id)
        keys = content_key(masker.trace_json), opening_hash(trace.messages)
        given.append(_Given(place, id_, trace.id_generated, *keys, trace.started_at, _said(trace)))
    return given


def _said(trace: AgentTrace) -> bytes:
    """That of a conversation that has grown starts with what it was."""
    texts = (f"{m.role} {m.content}".encode(errors="replace") for m in trace.messages)
    return b"".join(zlib.crc32(text).to_bytes(4) for text in texts)


def _extends(longer: bytes, shorter: bytes) -> bool:
    return longer != shorter and longer.startswith(shorter)


def _without_repeats(given: Sequence[_Given]) -> list[_Given]:
    """Where the input's files overlap, the last and longest version of a conversation stands."""
    named = (each for each in given if not each.id_generated)
    ordered = sorted(named, key=lambda each: (each.id, str(each.started_at), each.said))
    outdated = {
        first.place
        for first, second in pairwise(ordered)
        if (first.id, first.started_at) == (second.id, second.started_at)
        and second.said.startswith(first.said)
    }
    return [each for each in given if each.place not in outdated]


class _Stored:
    """Notes in `work` which stored conversation each given one is. Each is claimed only once."""

    def __init__(self, run: Run, work: EarlierWork) -> None:
        self._run, self._work, self._claimed = run, work, set[int]()
        self._namesakes = lru_cache(_IDS_REMEMBERED)(run.namesakes)
        self._twins: dict[str, list[ConversationRecord]] = {}
        """By content, those that are left for conversations with a generated id."""
        self._rekeyed = defaultdict[str, list[ConversationRecord]](list)
        work.first_free = run.next_position()
        if RULES not in (run.info.keyed, run.info.settings.get("masking")) or run.with_content(
            None
        ):
            self._key_anew()

    def match(self, given: Sequence[_Given]) -> None:
        """A generated id tells only where a conversation stood, so content alone finds it."""
        for each in given:
            if twins := self._twins_of(each):
                self._claim(each, twins.pop())
        named = [each for each in given if not each.id_generated]
        others = [each for each in named if each.place not in self._work.positions]
        edited = [each for each in others if self._namesakes(each.id)]
        known = len(named) - len(others) + len(edited)
        rewritten = sum(self._is_rewritten(g, self._namesakes(g.id)[-1]) for g in edited)
        all_return = rewritten > max(_MOST_REWRITTEN, known / 2)
        for each in edited:
            namesakes = self._namesakes(each.id)
            returns = all_return or len(namesakes) > 1
            free = self._free(namesakes)
            if record := next((r for r in free if self._is_version(each, r, returns)), None):
                self._claim(each, record)
                if not _extends(self._said(record), each.said):  # or it is an older copy
                    self._work.changed.add(record.position)

    def _is_version(self, given: _Given, stored: ConversationRecord, id_returns: bool) -> bool:
        """Some exports number each day's conversations from 1, which must overwrite nothing."""
        if given.started_at and stored.started_at:
            is_same_time = zoned(given.started_at) == zoned(stored.started_at)
            return is_same_time or (not id_returns and self._has_grown(given, stored))
        return not id_returns or (
            given.opening == stored.opening and self._has_grown(given, stored)
        )

    def _is_rewritten(self, given: _Given, stored: ConversationRecord) -> bool:
        return given.opening != stored.opening and not self._has_grown(given, stored)

    def _has_grown(self, given: _Given, stored: ConversationRecord) -> bool:
        """Either from the other."""
        said = self._said(stored)
        return _extends(given.said, said) or _extends(said, given.said)

    def _said(self, stored: ConversationRecord) -> bytes:
        return _said(self._run.trace(stored.position))

    def _twins_of(self, given: _Given) -> list[ConversationRecord]:
        content, anew = given.content, self._work.contents
        if not given.id_generated:
            namesakes = self._namesakes(given.id)
            return self._free(r for r in namesakes if anew.get(r.position, r.content) == content)
        if content not in self._twins:
            found = self._rekeyed[content] if anew else self._run.with_content(content)
            self._twins[content] = self._free(found)
        return self._twins[content]

    def _free(self, records: Iterable[ConversationRecord]) -> list[ConversationRecord]:
        """The first comes last."""
        return [record for record in records if record.position not in self._claimed][::-1]

    def _claim(self, given: _Given, record: ConversationRecord) -> None:
        self._claimed.add(record.position)
        self._work.positions[given.place], self._work.ids[given.place] = record.position, record.id

    def _key_anew(self) -> None:
        """Once, for a run that an earlier release stored or masked."""
        for record in self._run.conversations():
            masker = Masker(self._run.trace(record.position), self._run.info.settings["redact"])
            self._work.contents[record.position] = content = content_key(masker.trace_json)
            self._rekeyed[content].append(record)


def _free_ids(new: Iterable[_Given], find: Callable[[str], object], batch: int) -> dict[int, str]:
    """An id that is taken gets the number of the append, if that is free."""
    ids, used = {}, set[str]()
    numbers = defaultdict[str, Iterator[int]](lambda: count(max(batch + 1, 2)))
    for each in new:
        id_ = each.id
        while id_ in used or find(id_):
            id_ = f"{each.id}#{next(numbers[each.id])}"
        used.add(id_)
        ids[each.place] = id_
    return ids


def _standing_problems(run: Run, met: set[int], paths: Sequence[str]) -> list[PlacedProblem]:
    """The earlier ones, but for those whose place is read again: if need be, they are met again."""
    problems, end = run.placed_problems(), run.next_position()
    if not run.info.all_read:
        last = run.scored_since(run.info.batch - 1)[-1:]
        names = ", ".join(run.info.inputs)
        cause = "it was cut off. Append the same input again"
        file = f"The run of {names or 'conversations in memory'}" if last else names
        problems = [each for each in problems if all(position < end for position in each[1])]
        problems += [(ProblemRecord(file, None, cause, True), last)] if file else []
    return [
        (problem, beside)
        for problem, beside in problems
        if not (beside and met.issuperset(beside))
        and not ((problem.whole_file or not beside) and _is_among(problem.file, paths))
    ]


def _is_among(file: str, paths: Sequence[str]) -> bool:
    return file == ", ".join(paths) or any(Path(file).is_relative_to(path) for path in paths)
