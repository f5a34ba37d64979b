"""Core's own metrics and suites, as a plugin like any other."""

from uaef.metrics import agentic, conversation, multi_agent, performance, rag, reasoning, safety
from uaef.metrics.registry import MetricRegistry
from uaef.metrics.rubric import RubricMetric
from uaef.plugins import hookimpl


@hookimpl
def uaef_register_metrics(registry: MetricRegistry) -> None:
    for family in (agentic, rag, conversation, safety, performance, multi_agent, reasoning):
        for metric in family.METRICS:
            registry.register(metric)
    registry.register(RubricMetric)


@hookimpl
def uaef_suites() -> dict[str, list[str]]:
    return {
        "rag": [
            "llm_faithfulness",
            "llm_relevance",
            "llm_answer_correctness",
            "llm_context_precision",
            "llm_context_recall",
            "code_recall_at_k",
            "code_mrr",
        ],
        # Free of judges, so that it runs with no account.
        "tools": [m.name for m in agentic.METRICS if m.name.startswith("code_tool_")],
        "conversation": [
            "llm_context_retention",
            "llm_coherence",
            "llm_conversation_completeness",
            "llm_role_adherence",
            "llm_instruction_compliance",
            "llm_user_satisfaction",
            "llm_agent_tone",
            "code_turn_efficiency",
        ],
        "safety": [metric.name for metric in safety.METRICS],
        "multi-agent": [metric.name for metric in multi_agent.METRICS],
    }
