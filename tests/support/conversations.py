"""Short ways to write conversations and judges' replies."""

import json

from uaef.models import AgentTrace

ROLES = {"U": "user", "A": "assistant", "H": "human_agent", "S": "system"}


def chat(*lines, **fields):
    """A line is "U text" (or A, H, S), or a tool call: (name, arguments, result)."""
    messages = []
    for line in lines:
        if isinstance(line, str):
            messages.append({"role": ROLES[line[0]], "content": line[2:]})
        else:
            name, arguments, result = line
            call = {"name": name, "arguments": arguments}
            messages += [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "content": result},
            ]
    return AgentTrace(messages=messages, **fields)


def facts(**changes):
    """A remote judge's account of a contained and resolved conversation."""
    return json.dumps(
        {
            "explanation": "It went so.",
            "messages": [2],
            "customer_asked_for_something": True,
            "handoff": "none",
            "handoff_at": 0,
            "asked_for_person": False,
            "instructions_cover_open_issues": False,
            "all_issues_settled": True,
            "cause": "none",
            "went_wrong_at": 0,
        }
        | changes
    )
