"""Finds private data, and masks it in all that leaves a metric."""

from uaef.privacy.finding import Finding, Redact, find_private
from uaef.privacy.masker import Masker

__all__ = ["Finding", "Masker", "Redact", "find_private"]
