"""Metric base classes, the registry and scales."""

from typing import Any

from uaef.metrics import use_case_specific
from uaef.metrics.base import AgenticMetric, Metric, MetricOptions, Phase, RAGMetric
from uaef.metrics.context import EvaluationContext
from uaef.metrics.judged import JudgeMetric
from uaef.metrics.registry import (
    MetricRegistry,
    default_registry,
    get_metric,
    list_metrics,
    list_metrics_by_dimension,
    register_metric,
    register_use_case_specific_metrics,
)
from uaef.metrics.rubric import RubricMetric
from uaef.metrics.scales import ScoreNormalizer

__all__ = [
    "AgenticMetric",
    "EvaluationContext",
    "JudgeMetric",
    "Metric",
    "MetricOptions",
    "MetricRegistry",
    "Phase",
    "RAGMetric",
    "RubricMetric",
    "ScoreNormalizer",
    "default_registry",
    "get_metric",
    "list_metrics",
    "list_metrics_by_dimension",
    "register_metric",
    "register_use_case_specific_metrics",
]


def __getattr__(name: str) -> Any:
    return getattr(use_case_specific, name)
