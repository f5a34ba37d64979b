"""A run as one HTML page that works offline."""

from uaef.report.html.writing import WrittenReport, write_report

__all__ = ["WrittenReport", "write_report"]
