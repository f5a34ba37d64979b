"""Core's own metrics, as a plugin like any other."""

from uaef.metrics import agentic
from uaef.metrics.registry import MetricRegistry
from uaef.plugins import hookimpl


@hookimpl
def uaef_register_metrics(registry: MetricRegistry) -> None:
    for metric in agentic.METRICS:
        registry.register(metric)
