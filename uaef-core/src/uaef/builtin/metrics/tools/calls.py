"""Whether tool calls succeeded, and whether they were needed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from pydantic import Field, PositiveInt

from uaef.metrics import AgenticMetric, EvaluationContext, MetricOptions
from uaef.models import AgentTrace, MetricScore, ToolCall, json_key
from uaef.wording import counted, listed


def messages_with(trace: AgentTrace, calls: Iterable[ToolCall]) -> list[int]:
    """The numbers of the messages that made these calls."""
    wanted = set(map(id, calls))
    if not wanted:
        return []
    return [
        number
        for number, message in enumerate(trace.messages, 1)
        if (made := message.tool_calls) and not wanted.isdisjoint(map(id, made))
    ]


def names_of(calls: Iterable[ToolCall]) -> str:
    return listed(list({call.name: None for call in calls}))


class ToolSuccess(AgenticMetric):
    """The share of calls that did not fail. A call fails if any of its results has an error flag or
    a failed status, or opens with "Error". A call with no recorded result is left out."""

    name = "code_tool_success"
    description = "Tool calls ended without an error."
    needs = ("tool results",)

    def evaluate(self, context: EvaluationContext) -> MetricScore:
        calls = context.trace.tool_calls
        known = [call for call in calls if call.has_outcome]
        if not known:
            return self.lacking("Tool results are required")
        failed = [call for call in known if call.failed]
        succeeded = len(known) - len(failed)
        reason = f"{succeeded} of {counted(len(known), 'call')} succeeded"
        if failed:
            reason += f"; failed: {names_of(failed)}"
        if len(known) < len(calls):
            reason += f"; {len(calls) - len(known)} more had no recorded result"
        return self.scored(
            succeeded / len(known),
            reason,
            calls=len(calls),
            failed=len(failed),
            messages=messages_with(context.trace, failed),
        )


class ToolEfficiency(AgenticMetric):
    """The share of calls that were not wasted, times `budget / calls` when over a budget. A call is
    wasted when it repeats an earlier one and gets the same result, or is part of a loop. A retry
    that succeeds, or a second look at something that changed, costs nothing."""

    name = "code_tool_efficiency"
    description = "No call was repeated in vain, and the calls stayed within a budget."

    class Options(MetricOptions):
        budget: PositiveInt | None = Field(None, description="The most calls in a conversation.")
        loop_after: PositiveInt = Field(
            3, description="Identical calls beyond this many are a loop, whatever they return."
        )
        ignore_tools: list[str] = Field([], description="Tools left out, such as one that polls.")

    options: Options

    def evaluate(self, context: EvaluationContext) -> MetricScore:
        ignored, budget = self.options.ignore_tools, self.options.budget
        calls = [call for call in context.trace.tool_calls if call.name not in ignored]
        if not calls:
            return self.skipped("Only ignored tools were called")
        wasted = self._wasted(calls)
        score = 1 - len(wasted) / len(calls)
        reason = f"{len(wasted)} of {counted(len(calls), 'call')} repeated in vain"
        if wasted:
            reason += f": {names_of(wasted)}"
        at_fault = wasted
        if budget and len(calls) > budget:
            score *= budget / len(calls)
            reason += f"; over the budget of {budget}"
            at_fault = wasted + calls[budget:]
        return self.scored(
            score,
            reason,
            calls=len(calls),
            wasted=len(wasted),
            messages=messages_with(context.trace, at_fault),
        )

    def _wasted(self, calls: list[ToolCall]) -> list[ToolCall]:
        if len({call.name for call in calls}) == len(calls):  # their arguments need no keys
            return []
        wasted = []
        earlier: dict[Hashable, list[ToolCall]] = defaultdict(list)
        for call in calls:
            twins = earlier[call.agent, call.name, json_key(call.arguments)]
            if twins and (
                len(twins) >= self.options.loop_after
                or (twins[-1].result, twins[-1].error) == (call.result, call.error)
            ):
                wasted.append(call)
            twins.append(call)
        return wasted
