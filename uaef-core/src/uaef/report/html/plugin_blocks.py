"""Ties the sections of plugins to conversations: a bar to a filter, and an id to its page."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uaef.report.html.breakdowns import grouped
from uaef.report.html.filters import Filter, Filters
from uaef.report.sections import Bar, Bars, Section, Table, Tone
from uaef.runs import ConversationRecord

MOST_ROWS = 50


class LinkedBlock(NamedTuple):
    block: Bars | Table | str
    filters: Sequence[Filter | None] = ()
    """One for each bar that is drawn."""
    positions: Sequence[int] = ()
    """One for each row that is drawn, where the first column holds ids."""


class LinkedSection(NamedTuple):
    title: str
    blocks: list[LinkedBlock]


def link_sections(
    sections: Sequence[Section], records: Sequence[ConversationRecord], filters: Filters
) -> list[LinkedSection]:
    positions = {record.id: record.position for record in reversed(records)}
    groups: dict[str, dict[str, list[int]]] = {}

    def having(field: str, value: str) -> set[int]:
        if field not in groups:
            groups[field] = grouped(records, field)
        return set(groups[field].get(value.strip()) or _as_printed(records, field, value))

    def filter_of(title: str, bar: Bar) -> Filter | None:
        if not bar.where or not bar.count:
            return None
        members = set.intersection(*(having(*pair) for pair in bar.where.items()))
        return filters.add(title, bar.label, members)

    def linked(block: Bars | Table | str) -> LinkedBlock:
        if isinstance(block, Bars):
            return LinkedBlock(block, [filter_of(block.title, b) for b in block.bars[:MOST_ROWS]])
        if isinstance(block, Table) and all(row and row[0] in positions for row in block.rows):
            return LinkedBlock(block, positions=[positions[r[0]] for r in block.rows[:MOST_ROWS]])
        return LinkedBlock(block)

    return [LinkedSection(each.title, [*map(linked, each.blocks)]) for each in sections]


def label_tones(sections: Sequence[Section]) -> Mapping[tuple[str, str], Tone]:
    """A label has the tone of the bar that stands for it alone."""
    return {
        pair: bar.tone
        for section in sections
        for block in section.blocks
        if isinstance(block, Bars)
        for bar in block.bars
        if len(bar.where) == 1
        for pair in bar.where.items()
    }


def _as_printed(records: Sequence[ConversationRecord], field: str, value: str) -> list[int]:
    """A plugin may name a list or a flag by `str`, which is not how groups are named."""
    return [r.position for r in records if field in r.metadata and str(r.metadata[field]) == value]
