"""The data that flows through UAEF. No I/O happens here."""

from uaef.models.people import bot_names, goes_to_person, handed_to, is_person, name_in_words
from uaef.models.result import DimensionResult, EvaluationResult
from uaef.models.score import MetricScore, Status
from uaef.models.trace import (
    AgentTrace,
    Event,
    EventKind,
    GroundTruth,
    Handoff,
    Message,
    MessageRole,
    ToolCall,
    ToolDefinition,
)
from uaef.models.turns import Turn, turns_of
from uaef.models.usage import Usage

__all__ = [
    "AgentTrace",
    "DimensionResult",
    "EvaluationResult",
    "Event",
    "EventKind",
    "GroundTruth",
    "Handoff",
    "Message",
    "MessageRole",
    "MetricScore",
    "Status",
    "ToolCall",
    "ToolDefinition",
    "Turn",
    "Usage",
    "bot_names",
    "goes_to_person",
    "handed_to",
    "is_person",
    "name_in_words",
    "turns_of",
]
