"""ShareGPT: turns of `from` and `value`, in which a tool call is a JSON string with no id."""

from typing import Any

from uaef.adapters.blocks import Fields
from uaef.adapters.context import ReadContext
from uaef.adapters.formats.plain import Plain, system_prompt
from uaef.adapters.messages import is_message
from uaef.adapters.values import unpacked


class ShareGPT(Plain):
    name = "sharegpt"

    def recognises(self, record: Fields) -> bool:
        turns = record.get("conversations")
        return isinstance(turns, list) and bool(turns) and is_message(turns[0])

    def take_messages(self, rest: Fields, context: ReadContext) -> list[Any]:
        return system_prompt(rest.pop("system", None)) + list(map(_turn, rest.pop("conversations")))


def _turn(turn: Fields) -> Fields:
    if turn.get("from") != "function_call":
        return turn
    calls = unpacked(turn["value"])
    if isinstance(calls, str):
        raise ValueError("a function_call's value is not valid JSON")
    return {"role": "assistant", "tool_calls": calls}
