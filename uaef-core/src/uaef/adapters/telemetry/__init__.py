"""Readers of tracing and observability exports."""

from uaef.adapters.base import Adapter

ADAPTERS: list[Adapter] = []
