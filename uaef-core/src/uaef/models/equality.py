"""Equality as in JSON: 1 equals 1.0, and equals neither "1" nor true."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from uaef.models.trace import ToolCall

_FEW, _LISTS = 8, (list, tuple)


def same_json(left: Any, right: Any) -> bool:
    return bool(left == right) and _flags_agree(left, right)


def _flags_agree(left: Any, right: Any) -> bool:
    """Python's equality is JSON's, but for taking True for 1 and False for 0."""
    if isinstance(left, dict):
        for key, value in left.items():
            if type(value) is not str and not _flags_agree(value, right[key]):
                return False
        return True
    if isinstance(left, list):
        return all(map(_flags_agree, left, right))
    return isinstance(left, bool) is isinstance(right, bool)


def json_key(value: Any) -> Hashable:
    """A key that is equal for values that are the same JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return frozenset(zip(value, map(json_key, value.values()), strict=True))
    if isinstance(value, _LISTS):
        return tuple(map(json_key, value))
    return (isinstance(value, bool), value if isinstance(value, Hashable) else repr(value))


def equal_pairs(left: Sequence["ToolCall"], right: Sequence["ToolCall"]) -> dict[int, int]:
    """Pairs each call on the left with the first free equal one on the right, by their places."""
    many = min(len(left), len(right)) > _FEW  # a few are compared sooner than their keys are made
    free = defaultdict[Hashable, deque[int]](deque)
    for place, call in enumerate(right):
        free[(call.name, json_key(call.arguments)) if many else call.name].append(place)
    pairs = {}
    for place, call in enumerate(left):
        alike = free[(call.name, json_key(call.arguments)) if many else call.name]
        for other in alike:
            if many or same_json(call.arguments, right[other].arguments):
                pairs[place] = other
                alike.remove(other)
                break
    return pairs
