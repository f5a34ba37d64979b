"""A run: one SQLite file with conversations, their scores and the settings that made them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from uaef.runs.records import (
    Basis,
    ConversationRecord,
    MetricInfo,
    Observation,
    ProblemRecord,
    RunInfo,
)
from uaef.runs.remasking import masked_alike
from uaef.runs.run import Run
from uaef.runs.shared import SharedRun

if TYPE_CHECKING:
    from uaef.runs.recording import estimate_run, record_run

__all__ = [
    "Basis",
    "ConversationRecord",
    "MetricInfo",
    "Observation",
    "ProblemRecord",
    "Run",
    "RunInfo",
    "SharedRun",
    "estimate_run",
    "masked_alike",
    "record_run",
]

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        """Reading a run does not wait for the engine to load."""
        if name in ("estimate_run", "record_run"):
            return getattr(import_module("uaef.runs.recording"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
