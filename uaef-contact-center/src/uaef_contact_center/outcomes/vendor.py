"""The vendor's own "resolved", which teams are billed by, beside our verdicts."""

import textwrap
from collections import defaultdict
from typing import NamedTuple

from uaef.models import Status
from uaef.report import Links, Row, Section, Table
from uaef.runs import ConversationRecord, Observation, Run
from uaef.stats import measure, percent
from uaef.wording import counted
from uaef_contact_center.outcomes.rates import UNDECIDED

_RATE = "automated"
_SAYS = {"true": True, "false": False}
_MOST_LISTED = 50
_LINE_LENGTH = 78


class _Claim(NamedTuple):
    id: str
    resolved: bool
    word: str
    outcome: str


def vendor_sections(run: Run) -> list[Section]:
    if not any(metric.name == _RATE for metric in run.info.metrics):
        return []
    vendors = defaultdict[str, dict[int, _Claim]](dict)
    for record in run.records():
        if "vendor_resolved" in record.metadata_json and (claim := _claim(record)):
            vendors[str(record.metadata.get("vendor") or "the vendor")][record.position] = claim
    observations = run.observations(_RATE) if vendors else []
    sections = []
    for vendor, claims in sorted(vendors.items(), key=lambda each: -len(each[1])):
        seen = [each for each in observations if each.position in claims]
        if any(each.status is not Status.SKIPPED for each in seen):
            sections.append(_section(vendor, claims, seen))
    for section in sections[1:]:  # the screen has room for one
        section.brief = []
    return sections


def _claim(record: ConversationRecord) -> _Claim | None:
    resolved = _SAYS.get(str(record.metadata.get("vendor_resolved")).lower())
    if resolved is None:
        return None
    word = str(record.metadata.get("vendor_verdict") or "")
    return _Claim(record.id, resolved, word, record.labels.get("outcome", UNDECIDED))


def _section(vendor: str, claims: dict[int, _Claim], seen: list[Observation]) -> Section:
    pairs = [(claims[o.position], o.score) for o in seen if o.status is not Status.SKIPPED]
    theirs, ours = percent(sum(claim.resolved for claim, _ in pairs) / len(pairs)), measure(seen)
    # An undecided conversation has no score, and is no disagreement.
    differing = [claim for claim, score in pairs if score is not None and score != claim.resolved]
    differing.sort(key=lambda claim: not claim.resolved)
    left = len(pairs) - ours.scored
    rates = Table(
        title=f"On the same {counted(len(pairs), 'conversation')}",
        header=["Who says", "Resolved by the bot", "95% range"],
        rows=[[vendor, theirs, "–"], ["UAEF", ours.result, ours.range()]],
        note=f"We differ on {len(differing):,}. "
        f"Undecided or in error, so neither agreed nor disputed: {left:,}.",
    )
    ids = ", ".join(claim.id for claim in differing[:_MOST_LISTED])
    undecided = f" ({left:,} undecided)" if left else ""
    listed = f"We differ on {len(differing):,} of {len(pairs):,}{undecided}{': ' * bool(ids)}{ids}."
    return Section(
        title=f"Resolved, according to {vendor}",
        blocks=[rates, _differences(differing)] if differing else [rates],
        brief=[
            f"Resolved: {vendor} says {theirs}, and we say {ours.figure} ({ours.range()}).",
            textwrap.shorten(listed, _LINE_LENGTH, placeholder=" …", break_on_hyphens=False),
        ],
    )


def _differences(differing: list[_Claim]) -> Table:
    rows = []
    for id_, resolved, word, outcome in differing[:_MOST_LISTED]:
        verdict = "resolved" if resolved else "not resolved"
        verdict += f" ({word})" if word not in ("", "resolved", *_SAYS) else ""
        # One half can rule the rate out while the other is undecided.
        ours = f"not {_RATE}" if outcome == UNDECIDED else outcome
        rows.append(Row(cells=[Links(ids=[id_]), verdict, ours]))
    if rest := [claim.id for claim in differing[_MOST_LISTED:]]:
        rows.append(Row(cells=[f"And {len(rest):,} more"], ids=rest))
    header = ["Conversation", "Their verdict", "Our outcome"]
    return Table(title="Where we differ", header=header, rows=rows)
