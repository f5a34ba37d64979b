"""What stands at the top of the page."""

from collections import Counter
from typing import NamedTuple

from uaef.report.overview import DECIDERS, cost_in_words, shown_figures
from uaef.runs import MetricInfo
from uaef.stats import MetricSummary, Summary

_CARDS = 4


class Headline(NamedTuple):
    cards: list[MetricSummary]
    figures: list[MetricSummary]
    charted: MetricInfo | None
    """The figure that is broken down: that of the first card of which anything is known."""
    deciders: list[tuple[str, int]]
    """Who decided, with the number of scores."""
    cost: str


def headline(summary: Summary) -> Headline:
    figures = list(shown_figures(summary).values())
    directed = [m for m in figures if m.info.higher_is_better is not None or m.info.headline]
    deciders: Counter[str] = Counter()
    for metric in summary.metrics.values():
        deciders.update(metric.decided_by)
    judges_first = sorted(deciders.most_common(), key=lambda each: each[0] in ("code", "evidence"))
    if not any(metric.info.headline for metric in directed):
        directed.sort(key=_goodness)  # so that a failing metric is never crowded out
    cards = sorted(directed, key=_prominence)[:_CARDS]
    return Headline(
        cards,
        figures,
        next((metric.info for metric in cards if metric.low is not None), None),
        [(DECIDERS.get(by, by), count) for by, count in judges_first],
        cost_in_words(summary.usage.cost_usd) if summary.usage.requests else "nothing",
    )


def _goodness(metric: MetricSummary) -> float:
    return (metric.estimate or 0) * (-1 if metric.info.higher_is_better is False else 1)


def _prominence(metric: MetricSummary) -> tuple[bool, bool, bool, bool]:
    info = metric.info
    return not metric.applicable, not info.headline, info.kind != "llm", info.kind != "rate"
