"""A run: one SQLite file with conversations, their scores and the settings that made them."""

from uaef.runs.records import ConversationRecord, MetricInfo, Observation, ProblemRecord, RunInfo
from uaef.runs.recording import estimate_run, record_run
from uaef.runs.run import Run

__all__ = [
    "ConversationRecord",
    "MetricInfo",
    "Observation",
    "ProblemRecord",
    "Run",
    "RunInfo",
    "estimate_run",
    "record_run",
]
