"""The plugin's part of a summary and report: who was helped, who was stranded, and why."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from statistics import median

from uaef.models import MessageRole
from uaef.report import Bar, Bars, Section, Table, Tone
from uaef.runs import ConversationRecord, Run
from uaef_contact_center.outcomes.rates import OUTCOMES, UNDECIDED, diagnosis, halves_of, intent_of
from uaef_contact_center.rules.assessment import Cause

_TONES: dict[str, Tone] = {
    "automated": "good",
    "assisted": "fair",
    "escalated": "neutral",
    "stranded": "bad",
}
_MOST_INTENTS = 5
_MOST_STRANDED = 5
_MOST_SAMPLED = 20
_OPENING_LENGTH = 44
_LINE_LENGTH = 78
_TITLE = "Contact center"
_INVITATION = (
    "If these are support conversations, add --suite contact-center to see how many customers the "
    "bot helped, and who was left stranded and why."
)


Records = Sequence[ConversationRecord]


def outcome_sections(run: Run) -> list[Section]:
    halves = halves_of(run)
    if not halves:
        return [Section(title=_TITLE, blocks=[_INVITATION])] if _could_use_the_suite(run) else []
    containment, resolution = halves
    judged = [record for record in run.records() if "outcome" in record.labels]
    if not judged:
        return []
    stranded = [one for one in judged if one.labels["outcome"] == "stranded"]
    escalated = [one for one in judged if one.labels["outcome"] == "escalated"]
    blocks = [
        _outcomes(judged, is_sampled=any(check.draw for check in run.checks())),
        _causes("Why customers were stranded", stranded),
        _causes("Why conversations were escalated", escalated),
        _intents(judged, stranded),
        _examples(run, stranded, containment, resolution),
        _handoff_wait(run, containment),
    ]
    brief = [_main_causes(group) for group in (stranded, escalated) if any(map(_cause, group))]
    return [Section(title=_TITLE, blocks=[block for block in blocks if block], brief=brief)]


def _could_use_the_suite(run: Run) -> bool:
    """The user chose no metric, and the first conversations hold a customer's words and a reply."""
    if any(m.named or m.kind != "code" for m in run.info.metrics):
        return False
    traces = (run.trace(record.position) for record in islice(run.conversations(), _MOST_SAMPLED))
    speakers = ({message.role for message in trace.messages if message.content} for trace in traces)
    return any(roles >= {MessageRole.USER, MessageRole.ASSISTANT} for roles in speakers)


def _main_causes(group: Records) -> str:
    """The commonest, as many as fit a line."""
    counts = Counter(filter(None, map(_cause, group)))
    causes = [f"{_in_words(cause)} ({count:,})" for cause, count in counts.most_common(3)]
    unknown = len(group) - counts.total()
    rest = f"; unclear ({unknown:,})" if unknown else ""
    outcome = group[0].labels["outcome"]
    lines = (f"Why {outcome}: {', '.join(causes[:most])}{rest}." for most in (3, 2, 1))
    return next(line for line in lines if len(line) <= _LINE_LENGTH)


def _outcomes(judged: Records, *, is_sampled: bool) -> Bars:
    counts = Counter(one.labels["outcome"] for one in judged)
    kinds = [(o.rate.name, o.rate.description, _TONES[o.rate.name]) for o in OUTCOMES]
    if counts[UNDECIDED]:
        kinds.append((UNDECIDED, "containment or resolution is not known", "unknown"))
    bars = [
        Bar(label=name, count=counts[name], note=note, tone=tone, where={"outcome": name})
        for name, note, tone in kinds
    ]
    apart = ["the undecided"] * bool(counts[UNDECIDED]) + ["what the sample shows"] * is_sampled
    note = f"These are counts of verdicts. The rates above also allow for {' and '.join(apart)}."
    note = note if apart else ""
    return Bars(
        kind="whole", title="Outcomes", total=len(judged), bars=bars, note=note, shares=False
    )


def _causes(title: str, group: Records) -> Bars | None:
    if not group:
        return None
    outcome = group[0].labels["outcome"]
    counts = Counter(map(_cause, group)).most_common()
    bars = [
        Bar(
            label=_in_words(cause),
            count=count,
            tone=_TONES[outcome] if cause else "unknown",
            where={"outcome": outcome, "cause": cause or "(none)"},
        )
        for cause, count in sorted(counts, key=lambda counted: counted[0] is None)
    ]
    return Bars(title=title, total=len(group), bars=bars)


def _intents(judged: Records, stranded: Records) -> Bars | None:
    totals = Counter(map(intent_of, judged))
    counts = Counter(filter(None, map(intent_of, stranded)))
    bars = [
        Bar(
            label=value,
            count=count,
            note=f"of its {totals[key, value]:,}",
            tone="bad",
            where={"outcome": "stranded", key: value},
        )
        for (key, value), count in counts.most_common(_MOST_INTENTS)
    ]
    title = "Intents with the most stranded customers"
    return Bars(title=title, total=len(stranded), bars=bars) if bars else None


def _examples(run: Run, stranded: Records, containment: str, resolution: str) -> Table | None:
    if not stranded:
        return None
    rows = []
    for one in sorted(stranded, key=lambda one: _cause(one) is None)[:_MOST_STRANDED]:
        scores = run.scores(one.position)
        message = diagnosis(scores[containment], scores[resolution]).get("went_wrong_at", "")
        rows.append([one.id, _in_words(_cause(one)), str(message), _opening(run, one.position)])
    more = len(stranded) - len(rows)
    return Table(
        title="Who was stranded",
        header=["Conversation", "Cause", "Message", "Opened with"],
        rows=rows,
        note=f"And {more:,} more." if more else "",
    )


def _handoff_wait(run: Run, containment: str) -> str | None:
    turns = run.numbers(containment, "turns_until_handoff")
    if not turns:
        return None
    return (
        f"Customer turns until the hand-off: median {median(turns):g}, longest {max(turns)} "
        f"({len(turns):,} handed off)."
    )


def _cause(record: ConversationRecord) -> str | None:
    return record.labels.get("cause")


def _in_words(cause: str | None) -> str:
    return Cause(cause).in_words if cause else "no cause found"


def _opening(run: Run, position: int) -> str:
    """The customer's first words of any substance."""
    said = [m.content.split() for m in run.trace(position).messages if m.role is MessageRole.USER]
    text = " ".join(next((words for words in said if len(words) > 2), said[0] if said else []))
    return text if len(text) <= _OPENING_LENGTH else text[: _OPENING_LENGTH - 1] + "…"
