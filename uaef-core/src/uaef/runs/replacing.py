"""When a new run has earned the place of an old one."""

from pathlib import Path

from uaef.errors import NothingToKeepError
from uaef.evaluation import Plan
from uaef.models import EvaluationResult, Status, Usage


class Replacement:
    """Where judges are paid, only their verdicts count: free scores can be had again at once."""

    def __init__(self, plan: Plan, old: Path) -> None:
        self._old, self._paid = old, plan.is_paid
        self._judges = {
            step.metric.reported_name: step.judge.model
            if step.judge and step.has_remote_judge
            else None
            for step in plan.steps
            if step.is_paid or not self._paid
        }
        self._measured = False
        self._error: str | None = None

    def is_earned_by(self, result: EvaluationResult, usage: Usage, stopped: str | None) -> bool:
        answered = not self._paid or usage.input_tokens > 0
        for name, judge in self._judges.items():
            score = result.scores[name]
            if score.status is Status.ERROR:
                self._error = self._error or f"{name} failed: {score.reason.rstrip('.')}."
            elif score.status is not Status.SKIPPED:
                self._measured |= answered or (judge is not None and score.decided_by == judge)
        # Some servers count no tokens, and cached verdicts do not show that the credentials work.
        return self._measured and (answered or (usage.requests > 0 and not stopped))

    def check_at_the_end(self, stopped: str | None) -> None:
        """Raises unless the finished run is to be kept."""
        if cause := stopped or (None if self._measured else self._error):
            raise NothingToKeepError(
                f"{cause} There is nothing to keep or resume, so {self._old} was left as it was."
            )
