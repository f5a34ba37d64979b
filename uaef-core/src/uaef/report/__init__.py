"""Shows a run to people: as text, as exports, and as a page."""

from uaef.report.sections import Bar, Bars, Section, Table, plugin_sections

__all__ = ["Bar", "Bars", "Section", "Table", "plugin_sections"]
