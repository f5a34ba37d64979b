"""The four outcomes, from containment and resolution."""

from collections.abc import Mapping
from typing import NamedTuple

from uaef.evaluation import Analysis, Findings, Rate
from uaef.models import MetricScore, Status


class Outcome(NamedTuple):
    contained: bool
    resolved: bool
    rate: Rate


OUTCOMES = (
    Outcome(True, True, Rate("automated", "resolved by the bot alone", headline=True)),
    Outcome(False, True, Rate("assisted", "resolved, but a person was involved", None)),
    Outcome(False, False, Rate("escalated", "unresolved, and passed to people", None)),
    Outcome(True, False, Rate("stranded", "unresolved, and reached no person", False)),
)
UNDECIDED = "undecided"


class Outcomes(Analysis):
    """A conversation with an unmeasured half has no outcome, but its other half rules two out."""

    needs = ("containment", "resolution")
    rates = tuple(outcome.rate for outcome in OUTCOMES)

    def analyse(self, scores: Mapping[str, MetricScore]) -> Findings:
        halves = scores["containment"], scores["resolution"]
        rates = {outcome.rate.name: _share(outcome, *halves) for outcome in OUTCOMES}
        if any(half.status is Status.SKIPPED for half in halves):
            return Findings(rates=rates)
        name = next((name for name, share in rates.items() if share.score == 1), UNDECIDED)
        labels = {"outcome": name}
        if name != "automated" and (cause := diagnosis(*halves).get("cause")):
            labels["cause"] = str(cause)
        return Findings(labels, rates)


def diagnosis(containment: MetricScore, resolution: MetricScore) -> Mapping[str, object]:
    """The metadata that holds the conversation's cause and its turn, if either has one."""
    return resolution.metadata if "cause" in resolution.metadata else containment.metadata


def _share(outcome: Outcome, containment: MetricScore, resolution: MetricScore) -> MetricScore:
    name = outcome.rate.name

    def like(half: MetricScore, **metadata: float) -> MetricScore:
        return MetricScore(
            metric_name=name, status=half.status, reason=half.reason, metadata=metadata
        )

    for half in (containment, resolution):
        if half.status is Status.SKIPPED:
            return like(half)
    for verdict, half in ((outcome.contained, containment), (outcome.resolved, resolution)):
        if half.score is not None and half.score != verdict:
            return MetricScore(metric_name=name, score=0, passed=None, decided_by=half.decided_by)
    unmeasured = [half for half in (containment, resolution) if half.score is None]
    if not unmeasured:
        return MetricScore(metric_name=name, score=1, passed=None, decided_by=resolution.decided_by)
    probability = _probability(outcome, containment, resolution)
    worst = next((half for half in unmeasured if half.status is Status.ERROR), unmeasured[0])
    return like(worst) if probability is None else like(worst, probability=probability)


def _probability(
    outcome: Outcome, containment: MetricScore, resolution: MetricScore
) -> float | None:
    contained, resolved = (
        half.probability if half.score is None else half.score for half in (containment, resolution)
    )
    if contained is None or resolved is None:
        return None
    both = contained * resolved
    if containment.score is None and resolution.score is None:
        both = resolution.metadata.get("automated_probability", both)
    cells = {
        (True, True): both,
        (True, False): contained - both,
        (False, True): resolved - both,
        (False, False): 1 - contained - resolved + both,
    }
    return max(cells[outcome.contained, outcome.resolved], 0.0)  # rounding can dip below zero
