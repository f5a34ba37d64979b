"""Short ways to write the conversations that metrics are tested on."""

from uaef.api import evaluate
from uaef.metrics import get_metric
from uaef.models import AgentTrace, ToolCall


def call(name, result=None, **arguments):
    return ToolCall(name=name, arguments=arguments, result=result)


def chat(*texts, **fields):
    """The user and the agent speak in turn."""
    roles = ("user", "assistant")
    messages = [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]
    return AgentTrace(messages=messages, **fields)


def calling(*steps, expected=None, **fields):
    """A step is a call or a list of parallel calls. The first step is message 2."""
    messages = [
        {"role": "user", "content": "Please see to it."},
        *({"role": "assistant", "tool_calls": s if isinstance(s, list) else [s]} for s in steps),
        {"role": "assistant", "content": "Done."},
    ]
    return AgentTrace(messages=messages, ground_truth={"expected_tool_calls": expected}, **fields)


def measure(name, trace, **options):
    return evaluate(trace, metrics=[get_metric(name, **options)])[name]
