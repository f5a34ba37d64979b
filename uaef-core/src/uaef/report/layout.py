"""What the terminal, Markdown and the page agree on when they draw a section."""

import re

from uaef.report.sections import Bars, Table
from uaef.stats import percent

_FIGURE = re.compile(r"(est\. )?[-+$]?\d[\d,.]*%?(( to |–)[-+]?[\d.]+%?)?|–|unknown|skipped|")


def one_line(text: str) -> str:
    """A line break in users' text would let it pass for a line of ours."""
    return " ".join(text.split())


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def figure_columns(table: Table) -> list[bool]:
    """Which columns hold figures, and so are aligned to the right."""
    return [
        column > 0 and all(_FIGURE.fullmatch(row[column]) for row in cells(table)[1:])
        for column in range(len(table.header))
    ]


def cells(table: Table) -> list[list[str]]:
    """The header and the rows, all of the header's length."""
    width = len(table.header)
    return [[*map(one_line, row), *[""] * width][:width] for row in (table.header, *table.rows)]


def bars_as_table(bars: Bars) -> Table:
    noted = any(bar.note for bar in bars.bars)
    return Table(
        title="",
        header=[bars.title, "Count", *["Share"] * bars.shares, *[""] * noted],
        rows=[
            [
                bar.label,
                f"{bar.count:,}",
                *[percent(bar.count / bars.total if bars.total else None)] * bars.shares,
                bar.note,
            ]
            for bar in bars.bars
        ],
        note=bars.note,
    )
