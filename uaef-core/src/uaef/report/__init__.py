"""Shows a run to people: as text, as exports, and as a page."""

from uaef.report.calibration import calibration_sections
from uaef.report.comparison import comparison_sections
from uaef.report.html import write_report
from uaef.report.junit import junit_lines
from uaef.report.markdown import as_markdown
from uaef.report.overview import summary_json, summary_sections
from uaef.report.rows import csv_lines, jsonl_lines, score_rows
from uaef.report.screen import one_screen
from uaef.report.sections import Bar, Bars, Section, Table, Tone, plugin_sections
from uaef.report.sheet import sheet_lines
from uaef.report.terminal import as_text

__all__ = [
    "Bar",
    "Bars",
    "Section",
    "Table",
    "Tone",
    "as_markdown",
    "as_text",
    "calibration_sections",
    "comparison_sections",
    "csv_lines",
    "jsonl_lines",
    "junit_lines",
    "one_screen",
    "plugin_sections",
    "score_rows",
    "sheet_lines",
    "summary_json",
    "summary_sections",
    "write_report",
]
