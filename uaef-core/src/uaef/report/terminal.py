"""Draws sections as plain text, within 100 columns."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from uaef.report.layout import bars_as_table, cells, figure_columns, one_line
from uaef.report.sections import Bars, Section, Table

WIDTH = 100
_INDENT = "  "
_GAP = "  "
_NARROWEST = 8


def as_text(sections: Sequence[Section]) -> str:
    return "\n\n".join("\n".join(_section(section)) for section in sections)


def _section(section: Section) -> Iterator[str]:
    yield from _paragraph(section.title, "")
    previous: object = None
    for block in section.blocks:
        if previous is not None and not (isinstance(block, str) and isinstance(previous, str)):
            yield ""
        if isinstance(block, str):
            yield from _paragraph(block, _INDENT, hanging=_INDENT)
        else:
            table = bars_as_table(block) if isinstance(block, Bars) else block
            yield from _paragraph(table.title, _INDENT)
            yield from _table(table)
            yield from _paragraph(table.note, _INDENT)
        previous = block


def _paragraph(text: str, indent: str, hanging: str = "") -> Iterator[str]:
    for number, line in enumerate(_wrap(one_line(text), WIDTH - len(indent + hanging))):
        yield indent + (hanging if number else "") + line


def _table(table: Table) -> Iterator[str]:
    rows, right = cells(table), figure_columns(table)
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    room = WIDTH - len(_INDENT) - len(_GAP) * (len(widths) - 1)
    while sum(widths) > room and max(widths) > _NARROWEST:
        widths[widths.index(max(widths))] -= 1
    for row in rows:
        wrapped = [_wrap(cell, width) for cell, width in zip(row, widths, strict=True)]
        for line in zip_longest(*wrapped, fillvalue=""):
            yield (_INDENT + _GAP.join(map(_pad, line, widths, right))).rstrip()


def _wrap(text: str, width: int) -> list[str]:
    """textwrap counts characters, so text with wide ones gets a shorter measure."""
    if _width(text) <= width:
        return [text] if text else []
    measure = width if _width(text) <= len(text) else max(width // 2, 1)
    return textwrap.wrap(text, measure, break_on_hyphens=False)


def _pad(text: str, width: int, right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if right else text + padding


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if not unicodedata.combining(character)
    )
