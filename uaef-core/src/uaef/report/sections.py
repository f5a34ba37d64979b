"""A plugin's part of a summary: plain data, which core draws in the terminal, Markdown and HTML."""

from typing import Literal

from pydantic import BaseModel, Field

from uaef.plugins import default_manager
from uaef.runs import Run

Tone = Literal["good", "fair", "bad", "neutral", "unknown"]


class Bar(BaseModel):
    label: str
    count: int
    note: str = ""
    tone: Tone = "neutral"
    where: dict[str, str] = Field(default_factory=dict)
    """The labels or metadata that its conversations have. In a report, a click filters by them."""


class Bars(BaseModel):
    kind: Literal["ranking", "whole"] = "ranking"
    """`whole`: the bars are the parts of `total`, and are drawn as one picture."""
    title: str
    total: int
    """What the shares are of."""
    bars: list[Bar]
    note: str = ""
    shares: bool = True
    """False shows the counts alone, where a share would compete with a rate."""


class Table(BaseModel):
    kind: Literal["table"] = "table"
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


class Section(BaseModel):
    title: str
    blocks: list[Bars | Table | str]
    """A string is a paragraph of plain text."""
    brief: list[str] | None = None
    """Lines that stand for it in the one-screen summary. Without them it is shown whole."""


def plugin_sections(run: Run) -> list[Section]:
    sections = default_manager().collect("uaef_report_sections", run=run)
    return [section for section in sections if isinstance(section, Section)]
