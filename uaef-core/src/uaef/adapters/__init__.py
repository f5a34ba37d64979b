"""Turns files and objects into `AgentTrace`s."""

from uaef.adapters.base import Adapter, GroupingAdapter
from uaef.adapters.cloudwatch import log_entries
from uaef.adapters.context import ReadContext
from uaef.adapters.files.tables import read_table
from uaef.adapters.messages import read_messages
from uaef.adapters.objects import to_trace
from uaef.adapters.problem import Problem
from uaef.adapters.reader import Reader
from uaef.adapters.times import moment, read_time
from uaef.adapters.values import read_documents, read_tools

__all__ = [
    "Adapter",
    "GroupingAdapter",
    "Problem",
    "ReadContext",
    "Reader",
    "log_entries",
    "moment",
    "read_documents",
    "read_messages",
    "read_table",
    "read_time",
    "read_tools",
    "to_trace",
]
