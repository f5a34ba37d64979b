"""Simulated judges whose errors are known, to try samples and corrected rates on."""

from random import Random
from typing import NamedTuple

from uaef.models import Status
from uaef.runs import Check, Observation
from uaef.runs.draws import Draw, best_progress
from uaef.runs.strata import ordered, stratum_of
from uaef.stats.figures import measure


class Kind(NamedTuple):
    """Conversations that the judge sees alike."""

    share: float
    value: float
    """Its verdict, or else its probability."""
    plausible: tuple[float, float]
    truth: float
    """The true share of 1s."""


SEEN = [
    (0.45, 1, (0.88, 1)),
    (0.2, 0, (0, 0.12)),
    (0.12, 1, (0.65, 1)),
    (0.1, 0, (0, 0.35)),
    (0.07, 0.65, (0.3, 0.9)),
    (0.06, 0.35, (0.1, 0.7)),
]


def judge(*truths):
    return [Kind(*seen, truth) for seen, truth in zip(SEEN, truths, strict=True)]


JUDGES = {
    "good": judge(0.99, 0.01, 0.94, 0.06, 0.65, 0.35),
    "biased": judge(0.8, 0.01, 0.6, 0.02, 0.4, 0.1),
    "useless": judge(*[0.5] * 6),
    "useless, true rate 98%": judge(*[0.98] * 6),
    "useless, true rate 2%": judge(*[0.02] * 6),
    "errs only where it is surest": judge(0.97, 0, 1, 0, 1, 0),
}


def true_rate(kinds):
    return sum(kind.share * kind.truth for kind in kinds)


def simulated(kinds, size, random):
    """A run's own observations, and the truth about each conversation."""
    drawn = random.choices(kinds, [kind.share for kind in kinds], k=size)
    own = [
        Observation(place, None, *_verdict(kind.value), None, "local", "local", kind.plausible)
        for place, kind in enumerate(drawn)
    ]
    return own, [float(random.random() < kind.truth) for kind in drawn]


def _verdict(value):
    return (Status.SCORED, value, None) if value in (0, 1) else (Status.UNDECIDED, None, value)


def labelled(own, truth, count, seed):
    """The figures after the first `count` of the queue, by the steps that a stored run takes."""
    strata = "".join(map(stratum_of, own))
    draw = Draw(name="sample", strata=strata, queue=ordered(strata, Random(f"draw {seed}"))[:count])
    checks = [Check(position, "m", truth[position], draw=draw.name) for position in draw.queue]
    now = list(own)
    for p in draw.queue:
        now[p] = Observation(p, None, Status.SCORED, truth[p], None, None, "label")
    pools = [(each, [each.position]) for each in own]
    return measure(best_progress([draw], pools, checks, ["m"]).marking(now))


def coverage(kinds, size, count, trials, seed=0):
    """How often the range holds the true rate, and `plausible` the run's; the mean half width."""
    random, ranges, within, width = Random(seed), 0, 0, 0
    for trial in range(trials):
        own, truth = simulated(kinds, size, random)
        found = labelled(own, truth, count, trial)
        ranges += found.low <= true_rate(kinds) <= found.high
        within += found.plausible.low - 1e-9 <= sum(truth) / size <= found.plausible.high + 1e-9
        width += (found.high - found.low) / 2
    return ranges / trials, within / trials, width / trials
