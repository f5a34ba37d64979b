"""What tokens cost: by the user's prices, else by the table that ships in genai-prices."""

import math
import operator
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from uaef.judges.protocol import Embedder, Judge

BYTES_A_TOKEN = 4
_BAND = 1000  # prices change with a prompt's length at whole thousands of tokens
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Tokens(NamedTuple):
    input: int
    """The cached parts included."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


Tariff = Callable[[Tokens], float]


class Price(BaseModel):
    """US dollars per million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: Dollars
    output: Dollars

    def of(self, tokens: Tokens) -> float:
        return (tokens.input * self.input + tokens.output * self.output) / 1e6


def tariff_for(service: Judge | Embedder, prices: Mapping[str, Price]) -> Tariff | None:
    if price := prices.get(service.model):
        return price.of
    provider = getattr(service, "provider", None)
    return _listed(provider, service.model) if provider else None


def dearest(tariff: Tariff, tokens: Tokens) -> float:
    """Writing a prompt to the provider's cache can cost more than plain input."""
    return max(tariff(tokens), tariff(tokens._replace(cache_write=tokens.input)))


def _listed(provider: str, model: str) -> Tariff | None:
    from genai_prices import Usage, calc_price

    def quote(**tokens: int) -> Decimal:
        return calc_price(Usage(**tokens), model, provider_id=provider).total_price

    # A quote is slow, and within a band the price is linear.
    @cache
    def band(top: int) -> tuple[float, list[float]]:
        base = quote(input_tokens=top)
        rates = [
            base - quote(input_tokens=top - 1),
            quote(input_tokens=top, output_tokens=1) - base,
            quote(input_tokens=top, cache_read_tokens=1) - base,
            quote(input_tokens=top, cache_write_tokens=1) - base,
        ]
        return float(base - top * rates[0]), list(map(float, rates))

    def tariff(tokens: Tokens) -> float:
        fee, rates = band(max(1, math.ceil(tokens.input / _BAND)) * _BAND)
        return fee + sum(map(operator.mul, tokens, rates)) if any(tokens) else 0.0

    if "://" in provider:
        try:
            provider = calc_price(Usage(), model, provider_api_url=provider).provider.id
        except LookupError:
            # OpenAI's closed models can only be reached through it, so this server is a gateway.
            # Its open ones run anywhere, at any price.
            if "gpt-oss" in model.lower():
                return None
            provider = "openai"
    try:
        return tariff if tariff(Tokens(1, 1)) else None
    except LookupError:
        return None
