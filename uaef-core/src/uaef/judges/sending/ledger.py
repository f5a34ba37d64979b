"""Counts what a run has used."""

from collections.abc import Mapping

from uaef.judges.protocol import Embedder, Judge
from uaef.judges.sending.prices import Price, Tariff, Tokens, tariff_for
from uaef.models import Usage


class Ledger:
    def __init__(self, prices: Mapping[str, Price], spent: Usage) -> None:
        self._prices = prices
        self._spent = spent
        self._tariffs: dict[tuple[str | None, str], Tariff | None] = {}
        self.counts = Usage(cost_usd=0.0)

    @property
    def usage(self) -> Usage:
        return self._spent + self.counts

    def tariff(self, service: Judge | Embedder) -> Tariff | None:
        key = getattr(service, "provider", None), service.model
        if key not in self._tariffs:
            self._tariffs[key] = tariff_for(service, self._prices)
        return self._tariffs[key]

    def record(self, service: Judge | Embedder, tokens: Tokens | None) -> float | None:
        """Count one request and return its cost. Without its tokens, the total is unknown too."""
        counts = self.counts
        counts.requests += 1
        cost = None
        if tokens is not None:
            counts.input_tokens += tokens.input
            counts.output_tokens += tokens.output
            if tariff := self.tariff(service):
                cost = tariff(tokens)
        total = counts.cost_usd
        counts.cost_usd = None if cost is None or total is None else total + cost
        return cost
