"""How an agent reached its conclusions."""

from uaef.metrics.reasoning.steps import LogicalConsistency, ReasoningQuality

METRICS = (ReasoningQuality, LogicalConsistency)
