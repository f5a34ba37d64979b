"""Whether the task was done."""

from typing import Any

from uaef.metrics import AgenticMetric, ConductMetric, EvaluationContext
from uaef.models import MetricScore


class TaskCompletion(ConductMetric):
    """The judge sees each tool call with its result, so a claim of success that the results do not
    bear out earns nothing."""

    name = "llm_task_completion"
    description = "What the user asked for was really done."
    dimension = "Tool Calling"
    rubric = """\
Rate how much of what the user asked for had been accomplished when the conversation ended. Take \
the request as the user last left it: what they withdrew or changed no longer counts.

Tool results outrank the agent's words. An action is done only if a call for it succeeded, with \
the details that the user gave. Where no tool call is shown at all, go by what was said. A request \
for information is done when it has been answered. A promise, a transfer or a refusal, even a \
justified one, does not accomplish the request. Manner and speed play no part.

100: everything was done, with the right details.
75: the main request was done; a minor part or detail is missing.
50: one of several requests was done, or the user must still do a real part of the work.
25: the agent made a start, but the main request was not done.
0: nothing was done, the wrong thing was done, or the agent claimed a success that the tool \
results contradict."""


class TaskReward(AgenticMetric):
    """`metadata.reward` as it stands: a number from 0 to 1, or true or false. Any other value is
    an error."""

    name = "code_task_reward"
    description = "The outcome that a benchmark or back end recorded."
    requires_tool_usage = False
    needs = ("metadata.reward",)

    def missing_input(self, context: EvaluationContext) -> str | None:
        if context.trace.metadata.get("reward") in (None, ""):
            return "metadata.reward is required"
        return super().missing_input(context)

    def evaluate(self, context: EvaluationContext) -> MetricScore:
        given: Any = context.trace.metadata["reward"]
        try:  # a spreadsheet's cells arrive as text
            reward = float({"true": 1, "false": 0}.get(str(given).strip().lower(), given))
        except (TypeError, ValueError):
            return self.errored(f"The reward {context.excerpt(str(given))!r} is not a number")
        if not 0 <= reward <= 1:
            return self.errored(f"The reward {reward:g} is outside the scale of 0 to 1")
        return self.scored(reward, f"The recorded reward is {reward:g}")
