"""What stands at the top of the page."""

from typing import NamedTuple

from uaef.report.overview import answer, cautions, cost_in_words, deciders
from uaef.report.tables import grounds, shown_figures
from uaef.stats import MetricSummary, Summary

_CARDS = 4


class Headline(NamedTuple):
    cautions: list[str]
    answer: str
    grounds: str
    cards: list[MetricSummary]
    figures: list[MetricSummary]
    charted: MetricSummary | None
    """The figure that is broken down: that of the first card of which anything is known."""
    deciders: list[tuple[str, int]]
    cost: str


def headline(summary: Summary) -> Headline:
    figures = shown_figures(summary)
    directed = [m for m in figures if m.info.higher_is_better is not None or m.info.headline]
    if not any(metric.info.headline for metric in directed):
        directed.sort(key=_goodness)  # so that a failing metric is never crowded out
    cards = sorted(directed, key=_prominence)[:_CARDS]
    return Headline(
        list(cautions(summary)),
        "".join(answer(summary)),
        " ".join(grounds(cards)),
        cards,
        figures,
        next((metric for metric in cards if metric.low is not None), None),
        deciders(summary),
        cost_in_words(summary.usage.cost_usd) if summary.usage.requests else "nothing",
    )


def _goodness(metric: MetricSummary) -> float:
    return (metric.estimate or 0) * (-1 if metric.info.higher_is_better is False else 1)


def _prominence(metric: MetricSummary) -> tuple[bool, bool, bool, bool]:
    info = metric.info
    return not metric.applicable, not info.headline, info.kind != "llm", info.kind != "rate"
