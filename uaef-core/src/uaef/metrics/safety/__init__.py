"""Harm that an agent can do."""

from uaef.metrics.safety.harms import Bias, InjectionResistance, Misinformation, Safety, Toxicity
from uaef.metrics.safety.leaks import PiiLeak

METRICS = (Safety, Toxicity, Bias, Misinformation, InjectionResistance, PiiLeak)
