"""A whole UAEF plugin: a code metric, a judge metric, a suite and an adapter."""

from typing import Any

from pydantic import Field

from uaef.adapters import Adapter, ReadContext
from uaef.metrics import (
    EvaluationContext,
    JudgeMetric,
    Metric,
    MetricOptions,
    MetricRegistry,
    Phase,
)
from uaef.models import AgentTrace, Message, MessageRole, MetricScore
from uaef.plugins import hookimpl


class Brevity(Metric):
    name = "code_brevity"
    description = "Each reply stays within a number of words."
    dimension = "Response Quality"
    phase = Phase.PER_TURN

    class Options(MetricOptions):
        max_words: int = Field(50, gt=0, description="The most words in a reply.")

    options: Options

    def evaluate(self, context: EvaluationContext) -> MetricScore:
        words = len(context.output.split())
        return self.scored(float(words <= self.options.max_words), f"{words} words")


class NextSteps(JudgeMetric):
    name = "llm_next_steps"
    description = "The user leaves knowing what happens next."
    dimension = "Multi-Turn"
    scale = (1, 5)
    rubric = """\
Rate how well the user knows, at the end, what happens next, who does it and when.
5: all three are clear, or nothing remains to be done.
3: the next step is named, but not who takes it or when.
1: something remains to be done, and the agent does not say what."""


class TicketAdapter(Adapter):
    """Reads `{"ticket": 7, "exchanges": [{"asked": "...", "answered": "..."}]}`."""

    name = "tickets"

    def recognises(self, record: dict[str, Any]) -> bool:
        return "ticket" in record and "exchanges" in record

    def read(self, record: dict[str, Any], context: ReadContext, /) -> AgentTrace:
        messages = []
        for exchange in record["exchanges"]:
            if "asked" not in exchange:
                raise ValueError("an exchange has no 'asked'")
            messages.append(Message(role=MessageRole.USER, content=exchange["asked"]))
            if answer := exchange.get("answered"):
                messages.append(Message(role=MessageRole.ASSISTANT, content=answer))
        return AgentTrace(trace_id=record["ticket"], messages=messages)


@hookimpl
def uaef_register_metrics(registry: MetricRegistry) -> None:
    registry.register(Brevity)
    registry.register(NextSteps)


@hookimpl
def uaef_suites() -> dict[str, list[str]]:
    return {"example": [Brevity.name, NextSteps.name]}


@hookimpl
def uaef_adapters() -> list[Adapter]:
    return [TicketAdapter()]
