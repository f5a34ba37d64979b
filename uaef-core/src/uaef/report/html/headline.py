"""What stands at the top of the page."""

from collections import Counter
from typing import NamedTuple

from uaef.report.overview import DECIDERS, cost_in_words, shown_figures
from uaef.stats import MetricSummary, Summary

_CARDS = 4


class Headline(NamedTuple):
    cards: list[MetricSummary]
    figures: list[MetricSummary]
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
    return Headline(
        sorted(directed, key=_prominence)[:_CARDS],
        figures,
        [(DECIDERS.get(by, by), count) for by, count in judges_first],
        cost_in_words(summary.usage.cost_usd) if summary.usage.requests else "nothing",
    )


def _prominence(metric: MetricSummary) -> tuple[bool, bool, bool, bool]:
    info = metric.info
    return not metric.applicable, not info.headline, info.kind != "llm", info.kind != "rate"
