"""How an agent used its tools."""

from uaef.metrics.agentic.expected import ToolArguments, ToolSelection, ToolSequence, ToolTrajectory
from uaef.metrics.agentic.outcomes import TaskReward, ToolSuccess

METRICS = (ToolSelection, ToolSequence, ToolArguments, ToolTrajectory, ToolSuccess, TaskReward)
