"""Recorded figures against budgets. A figure that was not recorded is never estimated."""

from typing import ClassVar

from pydantic import Field, PositiveFloat, PositiveInt

from uaef.metrics import EvaluationContext, Metric, MetricOptions
from uaef.models import MetricScore
from uaef.wording import counted


def _number(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").rstrip(".")


class BudgetMetric(Metric):
    dimension = "Performance"
    figures: ClassVar[tuple[str, ...]]
    """The fields of a trace that add up to what was spent."""
    lacks: ClassVar[str]
    unit: ClassVar[str]
    """How a figure is written, with `{}` for the number."""
    default_per_turn: ClassVar[float]

    def missing_input(self, context: EvaluationContext) -> str | None:
        for figure in self.figures:
            if getattr(context.trace, figure) is None:
                return self.lacks
        return super().missing_input(context)

    def evaluate(self, context: EvaluationContext) -> MetricScore:
        spent = sum(getattr(context.trace, figure) for figure in self.figures)
        budget, against = self.options.budget, "a budget of {}"
        if budget is None:
            turns = max(len(context.turns), 1)
            budget = self.default_per_turn * turns
            against = f"the default budget of {{}} for {counted(turns, 'turn')}"
        used, allowed = (self.unit.format(_number(figure)) for figure in (spent, budget))
        return self.scored(
            1.0 if spent <= budget else budget / spent,
            f"{used}, against {against.format(allowed)}",
            raw=spent,
            budget=budget,
        )


class Latency(BudgetMetric):
    """1 within the budget, else `budget / latency`: 10 s against 2 s scores 0.2."""

    name = "code_latency"
    description = "The agent's recorded time stayed within a budget."
    needs = figures = ("latency",)
    lacks = "A recorded latency is required"
    unit = "{} s"
    default_per_turn = 10

    class Options(MetricOptions):
        budget: PositiveFloat | None = Field(
            None, description="Seconds for a conversation. Unset, 10 for each turn."
        )


class TokenEfficiency(BudgetMetric):
    """1 within the budget, else `budget / tokens`, with input and output tokens added up."""

    name = "code_token_efficiency"
    description = "The agent's recorded tokens stayed within a budget."
    needs = ("token counts",)
    figures = ("input_tokens", "output_tokens")
    lacks = "Recorded input and output tokens are required"
    unit = "{} tokens"
    default_per_turn = 20_000

    class Options(MetricOptions):
        budget: PositiveInt | None = Field(
            None, description="Tokens for a conversation. Unset, 20,000 for each turn."
        )


class CostEfficiency(BudgetMetric):
    """1 within the budget, else `budget / cost`. An unknown cost is skipped, never taken as 0."""

    name = "code_cost_efficiency"
    description = "The agent's recorded cost stayed within a budget."
    needs = figures = ("cost",)
    lacks = "A recorded cost is required"
    unit = "${}"
    default_per_turn = 0.1

    class Options(MetricOptions):
        budget: PositiveFloat | None = Field(
            None, description="US dollars for a conversation. Unset, 0.10 for each turn."
        )


class Throughput(Metric):
    """1 at the target or above, else `rate / target`. The rate is output tokens over the whole
    latency, time in tools included, so it is below the model's own speed."""

    name = "code_throughput"
    description = "The agent's output tokens a second reached a target."
    dimension = "Performance"
    needs = ("output tokens", "latency")

    class Options(MetricOptions):
        target: PositiveFloat = Field(5, description="The tokens a second that score 1.")

    options: Options

    def missing_input(self, context: EvaluationContext) -> str | None:
        if context.trace.output_tokens is None or not context.trace.latency:
            return "Recorded output tokens and a latency above 0 are required"
        return super().missing_input(context)

    def evaluate(self, context: EvaluationContext) -> MetricScore:
        tokens, latency = context.trace.output_tokens, context.trace.latency
        assert tokens is not None and latency
        rate, target = tokens / latency, self.options.target
        reason = f"{rate:,.1f} tokens a second, against a target of {target:g}"
        return self.scored(min(1.0, rate / target), reason, raw=rate)
