"""Topics, and what to fix first, in a summary and report."""

import re
from collections.abc import Sequence
from math import ceil, floor

from uaef.report import Links, Quote, Row, Section, Table
from uaef.runs import Run
from uaef.stats import measure, percent, span
from uaef.wording import counted
from uaef_contact_center.rules.assessment import Cause
from uaef_contact_center.topics.catalogue import LABEL, OTHER
from uaef_contact_center.topics.listing import TopicList, Unresolved, survey
from uaef_contact_center.topics.ranking import ENOUGH, Fix, is_mixed
from uaef_contact_center.topics.text import shortened

_ON_THE_SCREEN, _LEADING = 3, 5
_LINE_LENGTH, _SHORTEST_QUOTE = 78, 18
_APOLOGY = re.compile(
    r"^(?:(?:(?:i'm|i am|we're|we are) )?(?:(?:very|so|really) )?(?:sorry|afraid)|unfortunately"
    r"|i apologi[sz]e)(?:[,.!]| but)(?: but)? ",
    re.IGNORECASE,
)
_SIGNS = {
    "not_available": "often not available",
    "did_not_work": "the help often did not work",
}
_HEADER = ["Topic and cause", "Customers", "The bot typically says", "Open"]
_METHOD = (
    "Customers are those left unresolved, whom a fix would help. The range allows for chance, "
    "for undecided conversations and for the local judge's error."
)
_NO_SAMPLE = "† Too little of the sample is in it to correct the judge's rate."


def run_sections(run: Run) -> list[Section]:
    found = survey(run)
    sections = fix_sections(found)
    if sections:
        sections[0].conclusion = _conclusion(run, found.fix_first[0], found.unresolved)
    return [*sections, *topic_sections(found)]


def fix_sections(found: TopicList) -> list[Section]:
    if not (fixes := found.fix_first):
        return []
    first, rest = fixes[:_LEADING], fixes[_LEADING:]
    caution = f" Under {ENOUGH} customers, the order may be chance." if first[-1].small else ""
    caution += _uncorrected(found.unresolved)
    leading = Section(
        title="Fix first",
        blocks=[Table(header=_HEADER, rows=[*map(_row, first)], note=_METHOD + caution)],
        brief=_brief(fixes[:_ON_THE_SCREEN], found.unresolved),
        leading=True,
    )
    more = Table(header=_HEADER, rows=[*map(_row, rest)])
    return [leading, *([Section(title="Fix next", blocks=[more], brief=[])] if rest else [])]


def topic_sections(found: TopicList) -> list[Section]:
    topics = found.topics
    if all(topic.name == OTHER for topic in topics):
        return []
    is_judged = any(topic.low is not None for topic in topics)
    is_corrected = found.unresolved is not None or any(topic.corrected for topic in topics)
    uncorrected = {topic.name for topic in topics if is_corrected and not topic.corrected}
    rows = [
        Row(
            cells=[
                topic.name + " (new)" * topic.new + " †" * (topic.name in uncorrected),
                f"{topic.conversations:,}",
                *([percent(topic.resolved), span(topic.low, topic.high)] if is_judged else []),
                Quote(text=topic.examples[0].text if topic.examples else ""),
            ],
            where={LABEL: topic.name},
        )
        for topic in topics
    ]
    header = ["Topic", "Conversations", *(["Resolved", "95% range"] * is_judged), "For example"]
    new = [f"{topic.name} ({topic.conversations:,})" for topic in topics if topic.new]
    news = [f"{counted(len(new), 'new topic')}: {', '.join(new)}."] if new else []
    return [
        Section(
            title="What customers came for",
            blocks=[*news, Table(header=header, rows=rows, note=_NO_SAMPLE if uncorrected else "")],
            brief=[shortened(line, _LINE_LENGTH) for line in news],
        )
    ]


def _uncorrected(unresolved: Unresolved | None) -> str:
    if unresolved is None:
        return ""
    return (
        f" These counts are not corrected: the verdicts find {unresolved.by_verdicts:,} unresolved "
        f"in all, and the corrected rate about {unresolved.corrected:,}."
    )


def _conclusion(run: Run, fix: Fix, unresolved: Unresolved | None) -> str:
    """Empty where the rate is not known, which the page then says in its own words."""
    automated = measure(run.observations("automated", pooled=True), len(run.problems()))
    if automated.estimate is None or automated.unvouched:
        return ""
    share = f"{'' if automated.exact else 'an estimated '}{automated.figure}"
    rate = f"The bot resolved {share} of conversations by itself ({automated.range()})."
    if not _stands_out(fix):
        return f"{rate} Too few failures are alike to say what to fix first."
    why = f" ({_cause(fix)})" if fix.cause or fix.sign else ""
    helped = f"about {round(fix.customers):,} customers ({_range(fix)})"
    said = f" The bot typically says: “{fix.reply}”" if fix.reply and not fix.cause else ""
    advice = f"Fix “{_topic(fix)}”{why} first: it left {helped} without a solution."
    return f"{rate} {advice}{_uncorrected(unresolved)}{said}"


def _stands_out(fix: Fix) -> bool:
    return not fix.small and not (fix.topic == OTHER and is_mixed(fix))


def _brief(fixes: Sequence[Fix], unresolved: Unresolved | None) -> list[str]:
    few = f"Too few failures {'' if fixes[0].small else 'are alike '}to rank. The commonest"
    title = "Fix first" if _stands_out(fixes[0]) else few
    if unresolved:
        title += (
            f", of {unresolved.by_verdicts:,} found unresolved "
            f"(corrected, there are about {unresolved.corrected:,})"
        )
    return [f"{title}:", *(f"{place}. {_line(fix)}" for place, fix in enumerate(fixes, 1))]


def _line(fix: Fix) -> str:
    """Where no cause is known, the bot's own words tell more than "cause unclear"."""
    figures = f", {counted(round(fix.customers), 'customer')} ({_range(fix)})"
    start = f"{_topic(fix)}{figures}. Bot: "
    room = _LINE_LENGTH - len(f"1. {start}“”")
    if fix.reply and not (fix.cause or fix.sign) and room >= _SHORTEST_QUOTE:
        return f"{start}“{shortened(_APOLOGY.sub('', fix.reply), room)}”"
    room = _LINE_LENGTH - len(f"1. : {_cause(fix)}{figures}")
    return f"{shortened(_topic(fix), room)}: {_cause(fix)}{figures}"


def _row(fix: Fix) -> Row:
    customers = f"{round(fix.customers):,} of {fix.conversations:,} ({_range(fix)})"
    reply = Quote(text=fix.reply) if fix.reply else "Nothing"
    cells = [f"{_topic(fix)}: {_cause(fix)}", customers, reply, Links(ids=fix.examples)]
    return Row(cells=cells, ids=fix.ids)


def _topic(fix: Fix) -> str:
    return {None: "Any topic", OTHER: "Other topics"}.get(fix.topic, fix.topic or "")


def _cause(fix: Fix) -> str:
    return Cause(fix.cause).in_words if fix.cause else _SIGNS.get(fix.sign or "", "cause unclear")


def _range(fix: Fix) -> str:
    return f"{floor(fix.low):,} to {ceil(fix.high):,}"
