"""Turns a selection of metrics into a plan, and runs it over conversations."""

from uaef.evaluation.analysis import Analysis, Findings, Rate
from uaef.evaluation.config import Config
from uaef.evaluation.evaluator import Evaluator, Job
from uaef.evaluation.plan import Judging, Plan, make_plan
from uaef.evaluation.scheduling import LocalScheduler, Scheduler

__all__ = [
    "Analysis",
    "Config",
    "Evaluator",
    "Findings",
    "Job",
    "Judging",
    "LocalScheduler",
    "Plan",
    "Rate",
    "Scheduler",
    "make_plan",
]
