"""A run's topics with their figures: what `uaef topics` prints."""

from collections import Counter, defaultdict
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from uaef.errors import UsageError
from uaef.models import MessageRole, Status
from uaef.runs import ConversationRecord, Observation, Run
from uaef.stats import measure
from uaef_contact_center.outcomes.rates import halves_of
from uaef_contact_center.topics.catalogue import (
    LABEL,
    OTHER,
    read_topics,
    stored_topics,
    write_topics,
)
from uaef_contact_center.topics.ranking import Fix, ranked, resolutions
from uaef_contact_center.topics.text import shortened, without_introduction

_LONGEST_EXAMPLE = 110


class Example(BaseModel):
    id: str
    text: str


class TopicFigures(BaseModel):
    name: str
    conversations: int
    share: float
    new: bool
    """It is not among the saved topics or, without those, arose in the latest addition."""
    resolved: float | None = None
    low: float | None = None
    high: float | None = None
    corrected: bool = False
    """Labels or an audit correct `resolved`."""
    examples: list[Example]


class Unresolved(BaseModel):
    by_verdicts: int
    corrected: int


class TopicList(BaseModel):
    run: str
    selection: str | None = None
    conversations: int
    topics: list[TopicFigures]
    """The largest first, and "Other" last."""
    fix_first: list[Fix]
    unresolved: Unresolved | None = None
    """Where a sample corrects the rate of resolution, which it cannot do for `fix_first`."""


def topics(
    run: Run | str | Path,
    *,
    save: str | Path | None = None,
    use: str | Path | None = None,
    refresh: bool = False,
    **selection: Any,
) -> TopicList:
    """A run's topics. Those that it lacks are found, for free, and stored in it.

    `use` names a file of saved topics to sort the run into, and `refresh` finds them all again.
    `where`, `since` and `until` narrow what is listed, as in `Run.select`.
    """
    with nullcontext(run) if isinstance(run, Run) else Run(run) as opened:
        if save and Path(save).exists():
            _check_replaceable(Path(save))
        saved = read_topics(Path(use)) if use else None
        if use or refresh or any(LABEL not in each.labels for each in opened.records()):
            from uaef.runs import keep_findings
            from uaef_contact_center.topics.finding import find_topics

            keep_findings(opened, find_topics(opened, saved, afresh=refresh))
        if save:
            write_topics(stored_topics(opened), Path(save))
        return survey(opened.select(**selection))


def _check_replaceable(path: Path) -> None:
    try:
        if path.stat().st_size:
            read_topics(path)
    except UsageError:
        raise UsageError(f"{path} exists and is no file of topics. Choose another.") from None


def survey(run: Run) -> TopicList:
    """From what the run holds."""
    records, seen = run.records(), resolutions(run)
    return TopicList(
        run=str(run.path),
        selection=run.selection,
        conversations=len(run),
        topics=_figures(run, {r.position: r for r in records if LABEL in r.labels}, seen),
        fix_first=ranked(run, records, seen),
        unresolved=_unresolved(run),
    )


def _unresolved(run: Run) -> Unresolved | None:
    pooled = run.observations(halves[1], pooled=True) if (halves := halves_of(run)) else []
    seen = [each for each in pooled if each.status is not Status.SKIPPED]
    if not any(each.sampled for each in seen) or (rate := measure(seen).estimate) is None:
        return None
    values = [(each.value, each.alike) for each in seen if each.value is not None]
    by_verdicts = round(sum((1 - value) * alike for value, alike in values))
    corrected = round((1 - rate) * sum(alike for _, alike in values))
    if by_verdicts == corrected:
        return None
    return Unresolved(by_verdicts=by_verdicts, corrected=corrected)


def _figures(
    run: Run, records: dict[int, ConversationRecord], seen: dict[int, Observation]
) -> list[TopicFigures]:
    sizes, observed = Counter(r.labels[LABEL] for r in records.values()), defaultdict(list)
    for position, each in seen.items():
        if position in records:
            observed[records[position].labels[LABEL]].append(each)
    stored, examples = stored_topics(run), defaultdict[str, list[Example]](list)
    for topic in stored:  # several may have one name
        examples[topic.name] += _examples(run, records, topic.name, topic.examples)
    listed = []
    for name in sorted(sizes, key=lambda name: (name == OTHER, -sizes[name], name)):
        figures = measure(observed[name])
        listed.append(
            TopicFigures(
                name=name,
                conversations=sizes[name],
                share=sizes[name] / len(records),
                new=any(topic.new for topic in stored if topic.name == name),
                resolved=figures.estimate,
                low=figures.low,
                high=figures.high,
                corrected=figures.corrected is not None,
                examples=examples[name][:3],
            )
        )
    return listed


def _examples(
    run: Run, records: dict[int, ConversationRecord], name: str, places: list[tuple[int, int]]
) -> list[Example]:
    """Without those that are not selected, or have changed since."""
    return [
        Example(
            id=records[position].id,
            text=shortened(without_introduction(message.content[:2000]), _LONGEST_EXAMPLE),
        )
        for position, number in places
        if position in records and records[position].labels[LABEL] == name
        for message in run.trace(position).messages[number - 1 : number]
        if message.role is MessageRole.USER
    ]
