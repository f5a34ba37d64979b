"""Evaluate AI agents from their recorded conversations. Start at `uaef.api`."""

__version__ = "0.1.0"
