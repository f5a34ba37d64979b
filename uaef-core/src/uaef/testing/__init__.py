"""Helpers for testing agents and metrics."""

from uaef.testing.fake import FakeChatClient

__all__ = ["FakeChatClient"]
