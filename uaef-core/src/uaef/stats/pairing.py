"""Finds the conversations of two runs that are about the same thing."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from uaef.runs import ConversationRecord, Run, masked_alike

PairedBy = Literal["case_id", "id"]
_ENOUGH_TRAFFIC = 100


class Key(NamedTuple):
    name: str
    opening: str | None
    """None for a case. An id counts only together with its opening request."""


class Pairing(NamedTuple):
    by: PairedBy
    baseline: dict[int, Key]
    """The key of each position that has a partner."""
    candidate: dict[int, Key]


def _by_id(record: ConversationRecord) -> Key | None:
    return None if record.id_generated else Key(record.id, record.opening)


def _by_case(record: ConversationRecord) -> Key | None:
    return _by_id(record) if record.case_id is None else Key(record.case_id, None)


def pair(baseline: Run, candidate: Run) -> Pairing | None:
    """None where under half of each run has a partner, since pairing would waste the rest."""
    sides = masked_alike(baseline, candidate)
    for key_of in (_by_case, _by_id):
        keys = [_keys(records, key_of) for records in sides]
        shared = set(keys[0].values()) & set(keys[1].values())
        old, new = ({p: key for p, key in side.items() if key in shared} for side in keys)
        if shared and (2 * len(old) >= len(baseline) or 2 * len(new) >= len(candidate)):
            return Pairing(_named(list(shared)), old, new)
    return None


def missing(baseline: Run, candidate: Run, pairing: Pairing | None) -> int:
    """How many of the baseline's conversations the candidate lacks.

    Cases may have fewer trials, down to half. With no pairs, the sizes tell: of a candidate that
    repeats the baseline's requests, or that has under half as many and is too small to pass for
    other traffic.
    """
    if pairing:
        few_trials = 2 * len(pairing.candidate) < len(pairing.baseline)
        return len(baseline) - len(pairing.candidate if few_trials else pairing.baseline)
    fewer = len(baseline) - len(candidate)
    if fewer <= 0:
        return 0
    old, new = ({record.opening for record in side} for side in masked_alike(baseline, candidate))
    repeats = 2 * len(old & new) > len(new)
    return fewer if repeats or len(candidate) < min(fewer, _ENOUGH_TRAFFIC) else 0


def _keys(
    records: Sequence[ConversationRecord], key_of: Callable[[ConversationRecord], Key | None]
) -> dict[int, Key]:
    return {record.position: key for record in records if (key := key_of(record))}


def _named(keys: Sequence[Key]) -> PairedBy:
    return "case_id" if any(key.opening is None for key in keys) else "id"
