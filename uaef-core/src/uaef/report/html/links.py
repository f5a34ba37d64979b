"""Ties sections to conversations: a bar or a row to a filter, and an id to its page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from uaef.report.html.survey import Filter, Survey
from uaef.report.sections import Bars, Links, Section, Subset, Table, Tone

MOST_ROWS = 50


class LinkedBlock(NamedTuple):
    block: Bars | Table | str
    filters: Sequence[Filter | None] = ()
    """One for each bar or row that is drawn."""
    positions: dict[str, int] = {}  # noqa: RUF012
    """Of the conversations that a table names: in links, or as its whole first column."""


class LinkedSection(NamedTuple):
    title: str
    leading: bool
    blocks: list[LinkedBlock]


def link_sections(sections: Sequence[Section], survey: Survey) -> list[LinkedSection]:
    records = survey.records.values()
    by_id, mentioned = defaultdict(list), {*_mentioned_ids(sections)}
    for record in records:
        if record.id in mentioned:
            by_id[record.id].append(record.position)
    grouped = cache(survey.grouped)

    def having(field: str, value: str) -> set[int]:
        # A plugin may name a list or a flag by `str`, which is not how groups are named.
        as_printed = (r for r in records if field in r.metadata and str(r.metadata[field]) == value)
        return set(grouped(field).get(value.strip()) or (r.position for r in as_printed))

    def filter_of(title: str, label: str, subset: Subset) -> Filter | None:
        sets = [having(*pair) for pair in subset.where.items()]
        if subset.ids:
            sets.append({position for id_ in subset.ids for position in by_id.get(id_, ())})
        members = set.intersection(*sets) if sets else None
        return survey.add_filter(title, label, members) if members else None

    def linked(title: str, block: Bars | Table | str) -> LinkedBlock:
        if isinstance(block, str):
            return LinkedBlock(block)
        title = block.title or title
        if isinstance(block, Bars):
            bars = block.bars[:MOST_ROWS]
            return LinkedBlock(block, [filter_of(title, bar.label, bar) for bar in bars])
        rows = block.full_rows()[:MOST_ROWS]
        heads = [str(row.cells[0]) if row.cells else "" for row in rows]
        named = [*_linked_ids(block), *(heads if all(map(by_id.__contains__, heads)) else ())]
        filters = [filter_of(title, head, row) for head, row in zip(heads, rows, strict=True)]
        return LinkedBlock(block, filters, {id_: by_id[id_][0] for id_ in named if id_ in by_id})

    return [
        LinkedSection(each.title, each.leading, [linked(each.title, b) for b in each.blocks])
        for each in sections
        if each.blocks
    ]


def _mentioned_ids(sections: Sequence[Section]) -> Iterator[str]:
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Bars):
            yield from (id_ for bar in block.bars[:MOST_ROWS] for id_ in bar.ids)
        elif isinstance(block, Table):
            yield from _linked_ids(block)
            for row in block.full_rows()[:MOST_ROWS]:
                yield from (*row.ids, str(row.cells[0]) if row.cells else "")


def _linked_ids(table: Table) -> Iterator[str]:
    for row in table.full_rows()[:MOST_ROWS]:
        yield from (id_ for cell in row.cells if isinstance(cell, Links) for id_ in cell.ids)


def label_tones(sections: Sequence[Section]) -> dict[tuple[str, str], Tone]:
    """A label has the tone of the bar that stands for it alone."""
    blocks = (block for section in sections for block in section.blocks)
    bars = (bar for block in blocks if isinstance(block, Bars) for bar in block.bars)
    return {pair: bar.tone for bar in bars if len(bar.where) == 1 for pair in bar.where.items()}
