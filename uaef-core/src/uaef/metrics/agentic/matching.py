"""Compares tool calls as JSON: 1 equals 1.0, and equals neither "1" nor true."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from uaef.metrics.agentic.pairing import best_pairing
from uaef.models import ToolCall
from uaef.models.trace import UNPARSED_ARGUMENTS

Strictness = Literal["exact", "partial", "ignore"]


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
    if isinstance(value, dict):
        return frozenset((key, json_key(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(json_key, value))
    return (isinstance(value, bool), value) if isinstance(value, Hashable) else repr(value)


def _without(value: Any, keys: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(item, keys) for key, item in value.items() if key not in keys}
    return [_without(item, keys) for item in value] if isinstance(value, list) else value


@dataclass(frozen=True, slots=True)
class Matcher:
    """With `partial`, only the arguments that the expected call names are compared."""

    strictness: Strictness = "exact"
    ignore_keys: Collection[str] = ()

    def agreement(self, expected: Mapping[str, Any], made: Mapping[str, Any]) -> dict[str, bool]:
        """For each argument that counts, whether it is right."""
        if self.strictness == "ignore":
            return {}
        if self.ignore_keys:
            expected, made = _without(expected, self.ignore_keys), _without(made, self.ignore_keys)
        every_key = self.strictness == "exact" or UNPARSED_ARGUMENTS in made
        return {
            key: key in expected and key in made and same_json(expected[key], made[key])
            for key in ({**expected, **made} if every_key else expected)
        }

    def likeness(self, expected: ToolCall, made: ToolCall) -> float:
        """The share of arguments that are right."""
        agreement = self.agreement(expected.arguments, made.arguments)
        return sum(agreement.values()) / len(agreement) if agreement else 1.0

    def closest(
        self, expected: Sequence[ToolCall], made: Sequence[ToolCall], *, whole: bool = False
    ) -> list[tuple[int, int]]:
        """The best pairing of calls to the same tool, as places in the two lists.

        With `whole`, only calls that agree in every argument are paired.
        """
        pairs = []
        for name in dict.fromkeys(call.name for call in expected):
            rows = [place for place, call in enumerate(expected) if call.name == name]
            columns = [place for place, call in enumerate(made) if call.name == name]
            worth = [[self.likeness(expected[r], made[c]) for c in columns] for r in rows]
            if whole:
                worth = [[float(share == 1) for share in row] for row in worth]
            pairs += [
                (rows[r], columns[c]) for r, c in best_pairing(worth) if worth[r][c] or not whole
            ]
        return sorted(pairs)

    def unmatched(
        self, expected: Sequence[ToolCall], made: Sequence[ToolCall]
    ) -> tuple[list[ToolCall], list[ToolCall]]:
        """The expected calls that were not made, and the calls made that were not expected."""
        if self.strictness == "exact" and not self.ignore_keys:
            return _unequal(expected, made)
        pairs = dict(self.closest(expected, made, whole=True))
        used = set(pairs.values())
        return (
            [call for place, call in enumerate(expected) if place not in pairs],
            [call for place, call in enumerate(made) if place not in used],
        )


def _unequal(
    expected: Sequence[ToolCall], made: Sequence[ToolCall]
) -> tuple[list[ToolCall], list[ToolCall]]:
    # Equal calls are interchangeable, so here the first fit is the best pairing.
    missing, extra = [], list(made)
    for wanted in expected:
        name, arguments = wanted.name, wanted.arguments
        for place, call in enumerate(extra):
            given = call.arguments
            if given == arguments and call.name == name and _flags_agree(arguments, given):
                del extra[place]
                break
        else:
            missing.append(wanted)
    return missing, extra
