"""Shows a run to people: as text, as exports, and as a page."""

from uaef.report.overview import summary_json, summary_sections
from uaef.report.sections import Bar, Bars, Section, Table, plugin_sections
from uaef.report.terminal import as_text

__all__ = [
    "Bar",
    "Bars",
    "Section",
    "Table",
    "as_text",
    "plugin_sections",
    "summary_json",
    "summary_sections",
]
