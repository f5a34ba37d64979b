"""Turns the conversations of a run into scenarios."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any

from uaef.errors import UsageError
from uaef.models import AgentTrace, MessageRole, name_in_words
from uaef.privacy import Masker
from uaef.runs import ConversationRecord, Run
from uaef_contact_center.customers import kinds
from uaef_contact_center.customers.files import write_scenarios
from uaef_contact_center.customers.reading import bot_message, customer_acts, words
from uaef_contact_center.customers.scenario import Exchange, Expectations, Manner, Scenario
from uaef_contact_center.customers.stand_ins import StandIns
from uaef_contact_center.judge.model import load
from uaef_contact_center.judge.threads import in_threads
from uaef_contact_center.rules.phrases import is_blank, is_pleasantry

_SPEAKERS = (MessageRole.USER, MessageRole.ASSISTANT, MessageRole.HUMAN_AGENT)
_LONGEST_FACT = 80
_TERSE = 3  # words
_FIRST_MESSAGES = 3


def scenarios(
    run: str | Path | Run,
    out: str | Path | None = None,
    *,
    expect: bool = False,
    overwrite: bool = False,
    **selection: Any,
) -> list[Scenario]:
    """A scenario for each conversation in which the customer asked for something.

    It takes `where`, `since` and `until` as `Run.select` does. With `out`, they are written there.
    """
    if not isinstance(run, Run):
        with Run(run) as opened:
            return scenarios(opened, out, expect=expect, overwrite=overwrite, **selection)
    if out is not None:
        _check_destination(Path(out), overwrite)
    part = run.select(**selection)
    load()  # or each thread would load a model of its own
    stored = ((record, part.trace(record.position)) for record in part.conversations())
    found = list(filter(None, in_threads(lambda each: _scenario(*each, expect), stored)))
    if not found:
        raise UsageError(f"{run.path}: no customer asked for anything, so there is no scenario.")
    if out is not None:
        write_scenarios(found, Path(out))
    return found


def _check_destination(out: Path, overwrite: bool) -> None:
    if not out.exists() or (out.is_file() and not out.stat().st_size):
        return
    if out.suffix.lower() not in (".yaml", ".yml"):  # such as the run, by a slip of the hand
        raise UsageError(f"{out} exists and is not a YAML file. Choose another --out.")
    if not overwrite:
        raise UsageError(
            f"{out} exists, and may have been edited. Choose another --out, or add --overwrite."
        )


def _scenario(record: ConversationRecord, stored: AgentTrace, expect: bool) -> Scenario | None:
    trace = Masker(stored, "all").trace
    stand_ins = StandIns(trace.trace_id)
    turns = [(is_customer, stand_ins.fill(text)) for is_customer, text in _turns(trace)]
    said = [text for is_customer, text in turns if is_customer]
    substance = [text for text in said if not is_pleasantry(text)]
    if not substance:
        return None
    requests = (t for t in substance[:_FIRST_MESSAGES] if customer_acts(t) & {"request", "person"})
    goal = next(requests, substance[0])
    if not turns[0][0]:
        # A live bot waits for the customer, so its greeting comes as a reply or not at all.
        has_question = goal != said[0] and bot_message(turns[0][1]).questions
        turns = [(True, "Hello"), *turns] if has_question else turns[1:]
    opening, *texts = (text for _, text in turns)
    replies = [*texts[1::2], None]
    recording = [Exchange(bot=b, customer=c) for b, c in zip(texts[::2], replies, strict=False)]
    plain = {k: v for k, v in trace.metadata.items() if isinstance(v, str | int) and k.strip()}
    return Scenario(
        id=trace.trace_id.strip() or str(record.position),
        goal=goal,
        opening=None if opening == goal else opening,
        manner=_manner(said),
        facts=_facts(trace, said, stand_ins),
        recording=recording,
        expect=_expectations(record, trace) if expect else Expectations(),
        metadata={k: stand_ins.fill(str(v)) for k, v in plain.items() if str(v).strip()},
    )


def _turns(trace: AgentTrace) -> Iterator[tuple[bool, str]]:
    """Whether each is the customer's, and its text. A bot may ask what a person asked later."""
    spoken = (m for m in trace.messages if m.role in _SPEAKERS and not is_blank(m.content))
    for is_customer, messages in groupby(spoken, lambda message: message.role is MessageRole.USER):
        yield is_customer, "\n".join(message.content.strip() for message in messages)


def _manner(said: list[str]) -> Manner:
    if any(customer_acts(text) & {"pushback", "giveup"} for text in said[-2:]):
        return "impatient"
    return "terse" if median(len(text.split()) for text in said[:2]) <= _TERSE else "plain"


def _facts(trace: AgentTrace, said: list[str], stand_ins: StandIns) -> dict[str, str]:
    """The values that the customer gave, under the names that tools, or else their forms, give."""
    told = f" {words(' '.join(said))} "
    named = [
        (name_in_words(name), stand_ins.fill(str(value)).strip(' "'))
        for call in trace.tool_calls
        for name, value in call.arguments.items()
        if type(value) in (str, int, float)
    ]
    formed = [(kind, value) for text in said for kind, value, _ in kinds.values_in(text)]
    facts: dict[str, str] = {}
    for name, value in named + [each for each in formed if each[0] in kinds.STRICT - {"code"}]:
        is_new = words(value) not in map(words, facts.values())
        if name and is_new and len(value) <= _LONGEST_FACT and f" {words(value)} " in told:
            facts.setdefault(name, value)
    return facts


def _expectations(record: ConversationRecord, trace: AgentTrace) -> Expectations:
    """What went well must go as well again, and a stranded customer must not be stranded again."""
    if record.labels.get("outcome") == "stranded":
        return Expectations(outcome=["automated", "assisted", "escalated"])
    if record.labels.get("outcome") != "automated":
        return Expectations()
    calls = (call for call in trace.tool_calls if not call.failed and call.name.strip())
    return Expectations(outcome=["automated"], tools={call.name: {} for call in calls})
