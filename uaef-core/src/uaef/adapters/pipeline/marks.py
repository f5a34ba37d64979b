"""Finds the adapters to offer a record to, at a cost that does not grow with their number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from uaef.adapters.protocol import Adapter, LazyAdapter
from uaef.adapters.values.columns import squeezed

_spelt = lru_cache(maxsize=4096)(squeezed)

Offer = Adapter | LazyAdapter


@dataclass(slots=True)
class _Node:
    ranks: list[int] = field(default_factory=list)
    """The adapters whose mark ends at this key."""
    within: dict[str, "_Node"] = field(default_factory=dict)


class MarkIndex:
    """A tree of every adapter's marks, which a record's own keys are looked up in."""

    def __init__(self, offers: Sequence[Offer]) -> None:
        self._offers = offers
        self._root = _tree(tuple([tuple(offer.marks) for offer in offers]))
        self._unmarked = [rank for rank, offer in enumerate(offers) if not offer.marks]
        self._usual = [offers[rank] for rank in self._unmarked]

    def marked(self, record: Any) -> list[Offer]:
        """Those with a mark that the record has, in their given order."""
        return [self._offers[rank] for rank in sorted(set(_ranks(self._root, record)))]

    def candidates(self, record: Any) -> list[Offer]:
        """The same, among those that have no marks."""
        if ranks := set(_ranks(self._root, record)):
            return [self._offers[rank] for rank in sorted(ranks.union(self._unmarked))]
        return self._usual


@lru_cache(maxsize=8)  # each call of `evaluate` needs one
def _tree(marks_by_rank: tuple[tuple[str, ...], ...]) -> _Node:
    root = _Node()
    for rank, marks in enumerate(marks_by_rank):
        for mark in marks:
            node = root
            for key in map(_spelt, mark.split(".")):
                node = node.within.setdefault(key, _Node())
            node.ranks.append(rank)
    return root


def _ranks(node: _Node, value: Any) -> Iterator[int]:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        for key, inner in value.items():
            if found := node.within.get(_spelt(key)):
                yield from found.ranks
                if found.within:
                    yield from _ranks(found, inner)
