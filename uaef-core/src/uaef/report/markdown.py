"""Draws sections as Markdown for a pull request. Users' text stays text."""

import re
from collections.abc import Iterator, Sequence

from uaef.report.layout import bars_as_table, cells, figure_columns, one_line
from uaef.report.sections import Bars, Section, Table

_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=>#]|(?<=^\d)[.)](?= )")
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;"})
# A zero-width space keeps these from becoming a link, a mention or a reference to an issue.
_LINKS = re.compile(r"(?:@|#(?=\d)|:(?=//)|www(?=\.))", re.IGNORECASE)


def as_markdown(sections: Sequence[Section]) -> str:
    return "\n\n".join(
        part
        for place, section in enumerate(sections)
        for part in _section(section, "###" if place else "##")
    )


def _section(section: Section, heading: str) -> Iterator[str]:
    yield f"{heading} {_escaped(section.title)}"
    for block in section.blocks:
        if isinstance(block, str):
            yield _escaped(block)
            continue
        table = bars_as_table(block) if isinstance(block, Bars) else block
        if table.title:
            yield f"**{_escaped(table.title)}**"
        yield _table(table)
        if table.note:
            yield _escaped(table.note)


def _table(table: Table) -> str:
    header, *rows = ([*map(_escaped, row)] for row in cells(table))
    rule = ["---:" if right else "---" for right in figure_columns(table)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _escaped(text: str) -> str:
    return _LINKS.sub(r"\g<0>&#8203;", _MARKUP.sub(r"\\\g<0>", one_line(text).translate(_HTML)))
