"""What a run asked of remote judges."""

from pydantic import BaseModel


class Usage(BaseModel):
    requests: int = 0
    """Every request sent, retries and repeated asks included."""
    cached: int = 0
    """Answers served by the verdict cache."""
    saved_by_triage: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    """None where nothing was sent, or a model's price is unknown."""
    unconfirmed_usd: float = 0.0
    """Under a budget, the most that requests whose reply never arrived may have cost besides."""

    def __add__(self, other: "Usage") -> "Usage":
        counts = {name: value + getattr(other, name) for name, value in self if name != "cost_usd"}
        costs = [usage.cost_usd for usage in (self, other) if usage.requests]
        known = [cost for cost in costs if cost is not None]
        return Usage(**counts, cost_usd=sum(known) if known and known == costs else None)
