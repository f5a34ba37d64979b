"""Readers of tracing and observability exports."""

from uaef.adapters.base import Adapter
from uaef.adapters.telemetry.bedrock_agents import BedrockAgents
from uaef.adapters.telemetry.langfuse import Langfuse
from uaef.adapters.telemetry.opentelemetry import OpenTelemetry

ADAPTERS: list[Adapter] = [BedrockAgents(), Langfuse(), OpenTelemetry()]
