"""What tokens cost: by the user's prices, else by the table that ships in genai-prices."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from uaef.judges.protocol import Embedder, Judge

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


@lru_cache(maxsize=64)
def _listed(provider: str, model: str) -> Tariff | None:
    from genai_prices import Usage, calc_price

    def tariff(tokens: Tokens) -> float:
        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        return float(calc_price(usage, model, provider_id=provider).total_price)

    if "://" in provider:
        # A server that the table does not know is most likely a gateway to OpenAI's models.
        address, provider = provider, "openai"
        with suppress(LookupError):
            provider = calc_price(Usage(), model, provider_api_url=address).provider.id
    try:
        return tariff if tariff(Tokens(1000, 1000)) else None
    except LookupError:
        return None
