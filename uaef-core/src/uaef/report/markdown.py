"""Draws sections as Markdown for a pull request. Users' text stays text."""

import re
from collections.abc import Callable, Iterator, Sequence

from uaef.privacy import Masker, Placeholders, Redact
from uaef.report.layout import bars_as_table, cells, figure_columns, one_line
from uaef.report.sections import Bars, Section, Table

_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=>#]|(?<=^\d)[.)](?= )")
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;"})
# A zero-width space keeps these from becoming a link, a mention or a reference to an issue.
_LINKS = re.compile(r"(?:@|#(?=\d)|:(?=//)|www(?=\.))", re.IGNORECASE)


def as_markdown(sections: Sequence[Section], *, show_contact_details: bool = False) -> str:
    redact: Redact = "default" if show_contact_details else "all"
    placeholders = Placeholders()

    def shown(text: str) -> str:
        return _escaped(Masker(None, redact, placeholders).text(text))

    return "\n\n".join(
        part
        for place, section in enumerate(sections)
        for part in _section(section, "###" if place else "##", shown)
    )


def _section(section: Section, heading: str, shown: Callable[[str], str]) -> Iterator[str]:
    yield f"{heading} {shown(section.title)}"
    for block in section.blocks:
        if isinstance(block, str):
            yield shown(block)
            continue
        table = bars_as_table(block) if isinstance(block, Bars) else block
        if table.title:
            yield f"**{shown(table.title)}**"
        yield _table(table, shown)
        if table.note:
            yield shown(table.note)


def _table(table: Table, shown: Callable[[str], str]) -> str:
    header, *rows = ([*map(shown, row)] for row in cells(table))
    rule = ["---:" if right else "---" for right in figure_columns(table)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _escaped(text: str) -> str:
    return _LINKS.sub(r"\g<0>&#8203;", _MARKUP.sub(r"\\\g<0>", one_line(text).translate(_HTML)))
