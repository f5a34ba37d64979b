"""Conditions on a run's rates, for CI."""

import operator
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from uaef.errors import UsageError
from uaef.runs import MetricInfo
from uaef.stats.figures import Figures
from uaef.stats.source import RunSource, opened
from uaef.stats.wording import counted, percent

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_GATE = re.compile(r"\s*([^\s<>=]+)\s*(>=|<=|>|<)\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*")
_DECIMALS = 12  # beyond these, a sum's rounding error could decide a gate

GateStatus = Literal["passed", "failed", "undecided"]


class Gate(NamedTuple):
    metric: str
    comparison: str
    threshold: float

    def __str__(self) -> str:
        figure = f"{self.threshold:.{_DECIMALS}f}".rstrip("0").removesuffix(".")
        return f"{self.metric}{self.comparison}{figure}"

    def holds(self, rate: float) -> bool:
        compare = _COMPARISONS[self.comparison]
        return bool(compare(round(rate, _DECIMALS), round(self.threshold, _DECIMALS)))


class GateResult(BaseModel):
    gate: str
    metric: str
    status: GateStatus
    reason: str


def parse_gate(text: str) -> Gate:
    """Read `containment>=0.7` or `stranded<=10%`."""
    match = _GATE.fullmatch(text)
    if not match:
        raise UsageError(
            f"The gate {text!r} is not understood. Write it as 'NAME>=0.7' or 'NAME<=10%', in "
            "quotes so that the shell leaves it alone."
        )
    name, comparison, figure, in_percent = match.groups()
    threshold = float(figure) / (100 if in_percent else 1)
    if threshold > 1:
        raise UsageError(
            f"The gate {text!r} is off the scale. Give a figure from 0 to 1, such as 0.7, or a "
            "percentage with its sign, such as 70%."
        )
    return Gate(name, comparison, threshold)


def check_gates(gates: Sequence[str | Gate], metrics: Sequence[MetricInfo]) -> list[Gate]:
    """The gates under their metrics' full names. A malformed one or an unknown name is refused."""
    checked = []
    for gate in (parse_gate(each) if isinstance(each, str) else each for each in gates):
        metric = find_metric(gate.metric, metrics)
        if metric is None:
            raise UsageError(
                f"The gate '{gate}' names no one metric of this run, which has: "
                f"{', '.join(metric.name for metric in metrics)}."
            )
        checked.append(gate._replace(metric=metric.name))
    return checked


def find_metric(name: str, metrics: Sequence[MetricInfo]) -> MetricInfo | None:
    """By its name in any letter case, with or without the prefix where that is unambiguous."""
    name = name.casefold()
    found = [metric for metric in metrics if metric.name.casefold() == name] or [
        metric
        for metric in metrics
        if metric.name.casefold() == f"{metric.kind}_{name}"
        or f"{metric.kind}_{metric.name}".casefold() == name
    ]
    return found[0] if len(found) == 1 else None


def kept_gates(source: RunSource) -> list[str]:
    """The gates that were given when the run was made."""
    with opened(source) as run:
        return list(run.document("gates") or [])


def decide(gate: Gate, figures: Figures, unreadable: int, *, complete: bool) -> GateResult:
    """A gate is decided only if no way that the unmeasured could have fallen would change it."""

    def result(status: GateStatus, reason: str) -> GateResult:
        return GateResult(gate=str(gate), metric=gate.metric, status=status, reason=reason)

    if figures.floor is None or figures.ceiling is None:
        return result("undecided", "The metric was skipped everywhere, so nothing was scored.")
    if not complete:
        return result(
            "undecided",
            "An unknown number of conversations is missing. Mend the input, or finish the run "
            "with --resume.",
        )
    floor, ceiling = (_beside(rate, gate.threshold) for rate in (figures.floor, figures.ceiling))
    if not figures.scored:
        return result("undecided", f"Nothing was scored. {_remedy(figures, unreadable)}")
    holds = gate.holds(figures.floor)
    if holds != gate.holds(figures.ceiling):
        reason = f"The rate lies between {floor} and {ceiling}. {_remedy(figures, unreadable)}"
        return result("undecided", reason)
    rate = floor if figures.exact else f"{floor} to {ceiling}, however the unmeasured ones fell"
    return result("passed" if holds else "failed", f"The rate is {rate}.")


def _beside(rate: float, threshold: float) -> str:
    """With as many decimals as it takes to tell the two apart."""
    differing = (d for d in range(1, 7) if percent(rate, d) != percent(threshold, d))
    return percent(rate, next(differing, 1))


def _remedy(figures: Figures, unreadable: int) -> str:
    steps = {
        f"settle the {figures.undecided:,} undecided with --triage and a remote judge "
        "(--judge bedrock)": figures.undecided,
        f"retry the {counted(figures.errors, 'error')} with --resume": figures.errors,
        f"mend the {counted(unreadable, 'unreadable record')}": unreadable,
    }
    return f"To decide it: {'; '.join(step for step, count in steps.items() if count)}."
