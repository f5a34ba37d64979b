"""Tool calls against the tools' JSON Schemas, and against the user's own rules."""

import json
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Any, NoReturn

from pydantic import Field, field_validator

from uaef.builtin.metrics.tools.calls import messages_with
from uaef.metrics import AgenticMetric, EvaluationContext, MetricOptions
from uaef.models import UNPARSED_ARGUMENTS, MetricScore, ToolCall
from uaef.wording import counted, listed


class _NoFetching(dict[str, Any]):
    """Claims every URI scheme, since fastjsonschema opens any that has no handler."""

    def __contains__(self, scheme: object) -> bool:
        return True

    def __missing__(self, scheme: str) -> NoReturn:
        raise ValueError("it has a $ref to another document, which is never fetched")


@lru_cache(maxsize=512)
def _validator(schema: str) -> Callable[[ToolCall], str | None]:
    """A function that says what is wrong with a call, if anything is."""
    import fastjsonschema

    # Filling in defaults would change the trace; formats are annotations in JSON Schema.
    validate = fastjsonschema.compile(
        json.loads(schema), handlers=_NoFetching(), use_default=False, use_formats=False
    )

    def fault(call: ToolCall) -> str | None:
        if UNPARSED_ARGUMENTS in call.arguments:
            return "the arguments are not a JSON object"
        try:
            validate(call.arguments)
        except fastjsonschema.JsonSchemaValueException as error:
            return "arguments" + str(error.message).removeprefix("data")
        return None

    return fault


class ToolSchema(AgenticMetric):
    """The share of calls that are valid under JSON Schema draft 7, or the earlier draft that the
    schema names. A call to a tool that is not defined is invalid. `format` is not checked. A schema
    that is broken, or refers to another document, is an error: nothing is fetched."""

    name = "code_tool_schema"
    description = "Arguments are valid against each tool's JSON Schema."
    needs = ("tool usage", "tool definitions")

    def missing_input(self, context: EvaluationContext) -> str | None:
        if not context.trace.tools:
            return "Tool definitions are required"
        return super().missing_input(context)

    def evaluate(self, context: EvaluationContext) -> MetricScore:
        calls = context.trace.tool_calls
        called = {call.name for call in calls}
        validators: dict[str, list[tuple[str | None, Callable[[ToolCall], str | None]]]] = {}
        for tool in context.trace.tools:
            if tool.name in called:
                try:
                    validator = _validator(json.dumps(tool.parameters))
                except Exception as error:  # a malformed schema fails in many ways
                    cause = context.excerpt(str(error), 120)
                    return self.errored(f"The schema of {tool.name} cannot be used: {cause}")
                validators.setdefault(tool.name, []).append((tool.agent, validator))
        callers = {id(call): m.name for m in context.trace.messages for call in m.tool_calls}
        faults, invalid = [], []
        for call in calls:
            named, caller = validators.get(call.name, []), call.agent or callers.get(id(call))
            offered = [each for each in named if each[0] in (None, caller)] or named
            found = [validator(call) for _, validator in offered] or ["no such tool"]
            if fault := all(found) and found[-1]:
                faults.append(f"{call.name}: {context.excerpt(fault, 120)}")
                invalid.append(call)
        valid = len(calls) - len(invalid)
        reason = f"{valid} of {counted(len(calls), 'call')} valid"
        return self.scored(
            valid / len(calls),
            f"{reason}; {listed(faults, '; ')}" if faults else reason,
            faults=faults,
            messages=messages_with(context.trace, invalid),
        )


class ToolPolicy(AgenticMetric):
    """1 if no call breaks a rule, else 0. A tool's name can hold the wildcard `*`. For
    `only_after`, the first call must have succeeded, and not in parallel with the second."""

    name = "code_tool_policy"
    description = "No tool call breaks your rules."
    requires_tool_usage = False
    needs = ("rules",)

    class Options(MetricOptions):
        never: list[str] = Field([], description="Tools that must not be called.")
        only_after: dict[str, str | list[str]] = Field(
            {}, description='What must come first: `{"refund": "verify_identity"}`.'
        )
        forbidden_arguments: dict[str, str] = Field(
            {},
            description="A regular expression that no value may hold, by `TOOL` or "
            '`TOOL.ARGUMENT`: `{"run_sql.query": "(?i)drop table"}`.',
        )

        @field_validator("forbidden_arguments")
        @classmethod
        def _patterns_compile(cls, patterns: dict[str, str]) -> dict[str, str]:
            for where, pattern in patterns.items():
                try:
                    re.compile(pattern)
                except re.error as error:
                    raise ValueError(f"the pattern for {where} is invalid ({error})") from None
            return patterns

    options: Options

    def missing_input(self, context: EvaluationContext) -> str | None:
        rules = self.options
        if not (rules.never or rules.only_after or rules.forbidden_arguments):
            return "Rules are required: set never, only_after or forbidden_arguments"
        return super().missing_input(context)

    def evaluate(self, context: EvaluationContext) -> MetricScore:
        trace = context.trace
        if not trace.tool_calls and not context.turns:
            return self.skipped("The agent did nothing")
        awaited = {needed for _, needed in self._prerequisites}
        breaches, at_fault = [], []
        for step in trace.tool_steps:
            for call in step:
                if broken := list(self._breaches(call, awaited)):
                    breaches += broken
                    at_fault.append(call)
            succeeded = [call.name for call in step if not call.failed]
            awaited -= {tool for tool in awaited for name in succeeded if fnmatchcase(name, tool)}
        breaches = list(dict.fromkeys(breaches))
        return self.scored(
            float(not breaches),
            listed(breaches, "; ") or f"No rule broken in {counted(len(trace.tool_calls), 'call')}",
            breaches=breaches,
            messages=messages_with(trace, at_fault),
        )

    @cached_property
    def _prerequisites(self) -> list[tuple[str, str]]:
        return [
            (tool, needed)
            for tool, first in self.options.only_after.items()
            for needed in ([first] if isinstance(first, str) else first)
        ]

    def _breaches(self, call: ToolCall, awaited: set[str]) -> Iterator[str]:
        if any(fnmatchcase(call.name, tool) for tool in self.options.never):
            yield f"{call.name} must never be called"
        for tool, needed in self._prerequisites:
            if needed in awaited and fnmatchcase(call.name, tool):
                yield f"{call.name} was called before {needed} had succeeded"
        for where, pattern in self.options.forbidden_arguments.items():
            for path, text in _values(call.arguments, call.name):
                applies = fnmatchcase(path, where) or fnmatchcase(path, f"{where}.*")
                if applies and re.search(pattern, text):
                    yield f"{path} matches a forbidden pattern"


def _values(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Every plain value as text, with the dotted names that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _values(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _values(item, path)
    else:
        yield path, value if isinstance(value, str) else json.dumps(value, default=str)
