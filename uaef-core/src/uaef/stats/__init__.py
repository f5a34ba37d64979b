"""Statistics of stored runs: summaries, gates, comparisons and the judge's calibration."""

from uaef.stats.correction import CorrectedRate
from uaef.stats.figures import Figures
from uaef.stats.gates import Gate, GateResult, check_gates, kept_gates, parse_gate
from uaef.stats.groups import Group
from uaef.stats.intervals import Interval, wilson
from uaef.stats.summary import MetricSummary, Summary, summarise
from uaef.stats.wording import counted, percent, points, span

__all__ = [
    "CorrectedRate",
    "Figures",
    "Gate",
    "GateResult",
    "Group",
    "Interval",
    "MetricSummary",
    "Summary",
    "check_gates",
    "counted",
    "kept_gates",
    "parse_gate",
    "percent",
    "points",
    "span",
    "summarise",
    "wilson",
]
