"""How an agent used its tools."""

from uaef.metrics.agentic.completion import TaskCompletion
from uaef.metrics.agentic.efficiency import ToolEfficiency
from uaef.metrics.agentic.expected import ToolArguments, ToolSelection, ToolSequence, ToolTrajectory
from uaef.metrics.agentic.outcomes import TaskReward, ToolSuccess
from uaef.metrics.agentic.policy import ToolPolicy
from uaef.metrics.agentic.schema import ToolSchema

METRICS = (
    ToolSelection,
    ToolSequence,
    ToolArguments,
    ToolTrajectory,
    ToolSuccess,
    ToolEfficiency,
    ToolSchema,
    ToolPolicy,
    TaskCompletion,
    TaskReward,
)
