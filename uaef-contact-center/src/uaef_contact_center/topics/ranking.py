"""Ranks topic and cause by the customers who would be helped if it were mended."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from pydantic import BaseModel, Field

from uaef.models import AgentTrace, MessageRole, MetricScore, Status
from uaef.runs import ConversationRecord, Observation, Run
from uaef.stats import measure
from uaef_contact_center.outcomes.rates import diagnosis, halves_of, intent_of
from uaef_contact_center.rules.assessment import Cause, Sign
from uaef_contact_center.rules.evidence import bot_part
from uaef_contact_center.topics.catalogue import LABEL, OTHER
from uaef_contact_center.topics.text import WORD, shortened

ENOUGH = 5
"""With fewer customers than this, a place in the order is mostly chance."""
_OPENED = 3
_READ, _READ_CLOSELY, _FIRST = 4, 16, 10
_LONGEST_REPLY = 160
_SPEAKERS = (MessageRole.USER, MessageRole.ASSISTANT)
_RESOLVED = Observation(-1, None, Status.SCORED, 1, None, True, None)
_CLOSING = re.compile(
    r"(?:^|(?<=[.!?] ))[^.!?]{0,50}\b(?:anything else|you(?:'re| are|r) welcome|no problem"
    r"|have a (?:good|great|nice|wonderful)|thank(?:s| you) for|if you have any|goodbye|enjoy your)"
    r"[^.!?]{0,120}(?:[.!?]+|$)",
    re.IGNORECASE,
)


class Fix(BaseModel):
    topic: str | None
    """Or else the data's own intent. None if the conversations have neither."""
    cause: str | None
    customers: float
    """How many were left unresolved. An undecided conversation counts by its probability."""
    low: float
    high: float
    """`low` to `high` allows for chance, for what was not measured and for the judge's error."""
    conversations: int
    """On the topic, whatever their outcome."""
    small: bool
    sign: str | None = None
    """Without a cause: `not_available` or `did_not_work`, if most that were read show it."""
    reply: str = ""
    """The bot's typical words where it went wrong."""
    examples: list[str] = []
    """The ids of up to three conversations. The first has the `reply`."""
    ids: list[str] = Field([], exclude=True)
    """Of all that are more likely unresolved than not, or else of the likeliest."""


Records = Sequence[ConversationRecord]


def resolutions(run: Run) -> dict[int, Observation]:
    """By position, wherever resolution applies."""
    seen = run.observations_at(halves[1]) if (halves := halves_of(run)) else {}
    return {position: each for position, each in seen.items() if each.status is not Status.SKIPPED}


def fix_first(run: Run) -> list[Fix]:
    """The most customers first. Groups of one are listed only where there is little else."""
    return ranked(run, run.records(), resolutions(run))


def ranked(
    run: Run, records: Iterable[ConversationRecord], seen: dict[int, Observation]
) -> list[Fix]:
    if not (halves := halves_of(run)):
        return []
    by_topic = defaultdict(list)
    for record in records:
        if record.position in seen:
            by_topic[record.labels.get(LABEL) or (intent_of(record) or (None, None))[1]].append(
                record
            )
    found = [each for topic, cases in by_topic.items() for each in _fixes(topic, cases, seen)]
    found.sort(key=lambda each: _rank(each[0]))
    listed = [each for place, each in enumerate(found) if place < 3 or each[0].customers >= 1.5]
    for place, (fix, cases) in enumerate(listed):
        _illustrate(fix, cases[: _READ_CLOSELY if place < _FIRST else _READ], run, halves)
    return [fix for fix, _ in listed]


def is_mixed(fix: Fix) -> bool:
    """Unrelated requests are no one thing to mend, unless the bot left them all unanswered."""
    return fix.cause != Cause.NO_REPLY if fix.topic == OTHER else not (fix.topic or fix.cause)


def _rank(fix: Fix) -> tuple[object, ...]:
    return (
        fix.small,
        is_mixed(fix) and not fix.small,
        -fix.customers,
        -fix.low,
        fix.topic or "",
        fix.cause or "",
    )


def _fixes(
    topic: str | None, cases: Records, seen: dict[int, Observation]
) -> list[tuple[Fix, Records]]:
    # What the judge took for resolved has no cause, so its error widens the range of that group.
    by_cause = defaultdict(list)
    for case in cases:
        by_cause[None if seen[case.position].score == 1 else case.labels.get("cause")].append(case)

    def unresolved(case: ConversationRecord) -> float:
        return 0 if (value := seen[case.position].value) is None else 1 - value

    fixes: list[tuple[Fix, Records]] = []
    for cause, group in by_cause.items():
        open_ = [case for case in group if seen[case.position].score != 1]
        customers = round(sum(map(unresolved, open_)), 2)
        if customers < 0.5:
            continue
        figures = measure(_resolved_but_for({c.position: seen[c.position] for c in group}, cases))
        failed = [case for case in open_ if unresolved(case) >= 0.5] or [max(open_, key=unresolved)]
        failed.sort(key=lambda case: (-unresolved(case), case.content or "", case.id))
        fix = Fix(
            topic=topic,
            cause=cause,
            customers=customers,
            low=round(min((1 - (figures.high or 0)) * len(cases), customers), 2),
            high=round(max((1 - (figures.low or 0)) * len(cases), customers), 2),
            conversations=len(cases),
            small=round(customers) < ENOUGH,
            ids=[case.id for case in failed],
        )
        fixes.append((fix, failed))
    return fixes


def _resolved_but_for(group: dict[int, Observation], cases: Records) -> list[Observation]:
    """The topic's resolution, had all but this group been resolved.

    A sample of labels is left out, as it cannot correct a group that the verdicts define.
    """
    if any(case.case_id for case in cases):  # trials of one case are not independent
        own = ((case, group.get(case.position, _RESOLVED)) for case in cases)
        return [o._replace(position=c.position, case_id=c.case_id, sampled=()) for c, o in own]
    kinds = Counter(each.times(1) for each in group.values())
    pooled = [kind.times(alike)._replace(sampled=()) for kind, alike in kinds.items()]
    rest = len(cases) - len(group)
    return [*pooled, *([_RESOLVED.times(rest)] if rest else [])]


def _illustrate(fix: Fix, cases: Records, run: Run, halves: tuple[str, str]) -> None:
    """The typical reply is the one that shares the most words with the others."""
    scores = {c.id: run.scores(c.position) for c in cases}
    if not fix.cause:
        fix.sign = _sign([each[halves[1]].reason for each in scores.values()])
    replies = {
        c.id: _failing_reply(run.trace(c.position), *(scores[c.id][name] for name in halves))
        for c in cases
    }
    words = {id_: set(WORD.findall(reply.casefold())) for id_, reply in replies.items()}
    counts = Counter(word for each in words.values() for word in each)

    def typicality(id_: str) -> float:
        size = len(words[id_])  # whole numbers are summed, so that a set's order decides no tie
        return (sum(counts[word] for word in words[id_]) - 0.9 * size) / (size + 8)

    fix.examples = sorted(replies, key=lambda id_: -typicality(id_))[:_OPENED]
    fix.reply = (
        "" if fix.cause == Cause.NO_REPLY else shortened(replies[fix.examples[0]], _LONGEST_REPLY)
    )


def _sign(reasons: list[str]) -> str | None:
    least = max(len(reasons) // 2 + 1, _OPENED)
    common = (sign for sign in Sign if sum(sign in reason for reason in reasons) >= least)
    return next((sign.name.lower() for sign in common), None)


def _failing_reply(trace: AgentTrace, containment: MetricScore, resolution: MetricScore) -> str:
    messages = trace.messages[: bot_part(trace)]
    shown = resolution.metadata.get("messages") or [len(messages)]
    at: Any = diagnosis(containment, resolution).get("went_wrong_at") or shown[0]
    # A reply may come in several messages. Of those, the ones before `at` are left out.
    numbered = [(n, m) for n, m in enumerate(messages, 1) if m.role in _SPEAKERS]
    reply = ""
    for role, turn in groupby(numbered, key=lambda each: each[1].role):
        said = {n: text for n, m in turn if (text := _CLOSING.sub("", m.content[:2000]).strip())}
        if role is MessageRole.ASSISTANT and said:
            if later := [text for number, text in said.items() if number >= at]:
                return " ".join(later)
            reply = " ".join(said.values())
    return reply
