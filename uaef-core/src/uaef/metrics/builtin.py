"""Core's own metrics, as a plugin like any other."""

from uaef.metrics.registry import MetricRegistry
from uaef.plugins import hookimpl


@hookimpl
def uaef_register_metrics(registry: MetricRegistry) -> None:
    pass
