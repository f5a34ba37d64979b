"""Which agent did each piece of work in a conversation with hand-offs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from uaef.metrics.base import Metric
from uaef.metrics.context import EvaluationContext
from uaef.models import AgentTrace, MessageRole

_HANDS_OFF = re.compile(r"(?i)(?:transfer(?:_back)?|hand_?off|delegate)_to_")


class HandoffMetric(Metric):
    dimension = "Multi-Agent"
    needs = ("hand-offs",)

    def missing_input(self, context: EvaluationContext) -> str | None:
        return None if context.trace.handoffs else "Hand-offs between agents are required"


class Work(NamedTuple):
    """A reply or a tool call. The call that makes a hand-off is not work."""

    agent: str | None
    message: int | None


def work_of(trace: AgentTrace) -> Iterator[Work]:
    """Work belongs to the agent that it names, else to the one last handed the conversation."""
    for number, message in enumerate(trace.messages, 1):
        if message.role is MessageRole.ASSISTANT:
            agent = message.name or _holder(trace, number)
            if message.content.strip():
                yield Work(agent, number)
            for call in message.tool_calls:
                if not _HANDS_OFF.match(call.name):
                    yield Work(call.agent or agent, number)
    for call in trace.unplaced_tool_calls:
        if not _HANDS_OFF.match(call.name):
            yield Work(call.agent, None)


def _holder(trace: AgentTrace, message: int) -> str | None:
    holder = trace.handoffs[0].from_agent
    for handoff in trace.handoffs:
        if handoff.after_message is None:
            return None
        if handoff.after_message < message:
            holder = handoff.to_agent
    return holder
