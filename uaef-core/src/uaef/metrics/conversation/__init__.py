"""A conversation as a whole."""

from uaef.metrics.conversation.experience import AgentTone, Naturalness, Sentiment, UserSatisfaction
from uaef.metrics.conversation.flow import (
    Coherence,
    ContextRetention,
    ConversationCompleteness,
    TurnEfficiency,
)
from uaef.metrics.conversation.instructions import InstructionCompliance, RoleAdherence

METRICS = (
    ContextRetention,
    Coherence,
    ConversationCompleteness,
    RoleAdherence,
    InstructionCompliance,
    UserSatisfaction,
    Sentiment,
    AgentTone,
    Naturalness,
    TurnEfficiency,
)
