"""How each metric's scores are spread."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from uaef.models import Status
from uaef.report.html.filters import Filter, Filters
from uaef.report.sections import Tone
from uaef.runs import MetricInfo, Observation

_BINS = 10
_UNSCORED = (Status.UNDECIDED, Status.ERROR, Status.SKIPPED)


class Slice(NamedTuple):
    filter: Filter
    tone: Tone


class Distribution(NamedTuple):
    metric: MetricInfo
    total: int
    bins: list[Slice]
    """Tenths of the scale. Empty where every score is 0 or 1."""
    rows: list[Slice]


def distribution(
    metric: MetricInfo, observations: Sequence[Observation], filters: Filters
) -> Distribution:
    def slice_of(label: str, members: Sequence[Observation]) -> Slice:
        chosen = filters.add(metric.name, label, (each.position for each in members))
        return Slice(chosen, _tone(members))

    graded = any(each.score not in (None, 0, 1) for each in observations)
    binned: defaultdict[int, list[Observation]] = defaultdict(list)
    unscored: defaultdict[Status, list[Observation]] = defaultdict(list)
    for each in observations:
        if each.score is None:
            unscored[each.status].append(each)
        else:
            binned[min(int(round(each.score * _BINS, 9)), _BINS - 1)].append(each)
    bins, rows = [], []
    if graded:
        bins = [slice_of(_range(number), binned[number]) for number in range(_BINS)]
    else:
        for label, passed in (("passed", True), ("failed", False)):
            if members := [e for e in observations if e.score is not None and e.passed is passed]:
                rows.append(slice_of(label, members))
    rows += [slice_of(status.value, unscored[status]) for status in _UNSCORED if unscored[status]]
    return Distribution(metric, len(observations), bins, rows)


def _range(number: int) -> str:
    low, high = number * 100 // _BINS, (number + 1) * 100 // _BINS
    return f"{low}% to {'' if high == 100 else 'under '}{high}%"


def _tone(members: Sequence[Observation]) -> Tone:
    passes = {each.passed for each in members}
    if len(passes) != 1 or members[0].status is Status.SKIPPED:
        return "neutral"
    return "good" if True in passes else "bad" if False in passes else "unknown"
