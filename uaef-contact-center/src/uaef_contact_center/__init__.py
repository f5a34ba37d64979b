"""Containment and resolution for support bots: a UAEF plugin."""

from uaef_contact_center.metrics import ContainmentMetric, ResolutionMetric
from uaef_contact_center.signals import BotLoopMetric, CustomerEffortMetric

__all__ = ["BotLoopMetric", "ContainmentMetric", "CustomerEffortMetric", "ResolutionMetric"]
