"""Finds the call that a tool's message answers: by id where both have one, else by name."""

from collections import defaultdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uaef.models.trace import Message, ToolCall

_Key = tuple[str, str | None]


class CallIndex:
    def __init__(self) -> None:
        self._calls: list[ToolCall] = []
        self._answered: set[int] = set()
        self._open = defaultdict[_Key, list[int]](list)
        self._latest: dict[_Key, tuple[int, ToolCall]] = {}

    def add(self, calls: "list[ToolCall]") -> None:
        """One message's calls."""
        first = len(self._calls)
        self._calls += reversed(calls)  # so that the highest number is the one to answer next
        for number, call in enumerate(calls, first):
            self._latest.update(dict.fromkeys(_keys(call), (number, call)))
        for number in range(first, len(self._calls)):
            for key in _keys(self._calls[number]):
                self._open[key].append(number)

    def answered_by(self, result: "Message") -> "ToolCall | None":
        """Ids repeat in real logs, so it is the first open call of the latest message with one.

        Where none is open, the latest fitting call gets another result.
        """
        id_, name = result.tool_call_id, result.name
        keys: list[_Key] = [("id", id_), ("no id", name)] if id_ else [("any", name)]
        stacks = [self._open[key] for key in keys]
        for stack in stacks:
            while stack and stack[-1] in self._answered:
                stack.pop()
        if found := [stack[-1] for stack in stacks if stack]:
            self._answered.add(max(found))
            return self._calls[max(found)]
        earlier = dict(self._latest[key] for key in keys if key in self._latest)
        return earlier[max(earlier)] if earlier else None


def _keys(call: "ToolCall") -> list[_Key]:
    own: list[_Key] = [("id", call.id)] if call.id else [("no id", None), ("no id", call.name)]
    return [("any", None), ("any", call.name), *own]
