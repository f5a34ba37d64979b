"""Helpers for testing agents and metrics. They are plain functions, for any test runner."""

from uaef.testing.assertions import (
    assert_called,
    assert_called_before,
    assert_called_with,
    assert_never_called,
    assert_passes,
)
from uaef.testing.contract import check_metric
from uaef.testing.fake import FakeChatClient

__all__ = [
    "FakeChatClient",
    "assert_called",
    "assert_called_before",
    "assert_called_with",
    "assert_never_called",
    "assert_passes",
    "check_metric",
]
