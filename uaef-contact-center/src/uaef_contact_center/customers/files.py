"""Scenarios as YAML. Every value is read as text, so `no`, `007` and `12:30` stay as typed."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from uaef.errors import UsageError
from uaef.report import replacing
from uaef_contact_center.customers.scenario import Exchange, Expectations, Scenario

_HEADER = (
    "# Test cases for `uaef simulate`. Edit them freely.\n"
    "# Secrets, e-mail addresses and phone numbers are stand-ins. Names and addresses are real.\n"
)
_DEEPEST = 8
_CUT_BY_COMMENT = re.compile(r" +#[^\s#]")
_QUOTE = "Put text in quotes if it has a colon or a #, or starts with a sign such as [ or *."
_SHAPES = {
    "string_type": "must be text, not a list or a mapping. " + _QUOTE,
    "string_too_short": "has no value",
    "list_type": "must be a list, with `- ` before each item",
    "dict_type": "must be a mapping, with `name: value` on each line",
    "model_type": "must be a mapping, with `name: value` on each line",
    "missing": "is missing",
}
_KEYS = {"expect": Expectations.model_fields, "recording": Exchange.model_fields}


class _MistakeError(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        self.line, self.problem = node.start_mark.line + 1, problem


def read_scenarios(path: str | Path) -> list[Scenario]:
    """Raises `UsageError` for the first mistake, with its line."""
    try:
        data = Path(path).read_bytes()
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        scenarios = _scenarios(text)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not a YAML file that was saved as UTF-8.") from None
    except _MistakeError as error:
        line, problem = error.line, error.problem
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed far from where it opens.
        unclosed = re.search("quoted|flow|simple key", error.context or "")
        mark = error.context_mark if unclosed else error.problem_mark
        line = mark.line + 1 if mark else 1
        problem = f"{error.problem}. Indent with spaces, and alike. {_QUOTE}"
    except yaml.reader.ReaderError as error:
        line, problem = text.count("\n", 0, error.position) + 1, "it has a control character"
    else:
        if scenarios:
            return scenarios
        line, problem = 1, "there is no scenario. Each needs `- id:` and `goal:`"
    raise UsageError(f"{path}, line {line}: {problem}{'' if problem[-1] in '.?' else '.'}")


def write_scenarios(scenarios: Sequence[Scenario], path: Path) -> None:
    documents = (
        yaml.dump([_written(each)], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
        for each in scenarios
    )
    try:
        with replacing(path) as file:
            file.write(_HEADER.encode())
            file.writelines(f"\n{document}".encode() for document in documents)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from None


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = '"' if re.search("[\x85\u2028\u2029]", data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def _written(scenario: Scenario) -> dict[str, Any]:
    fields = scenario.model_dump(exclude_defaults=True)
    if (tools := scenario.expect.tools) and not any(tools.values()):
        fields["expect"]["tools"] = list(tools)
    return fields


def _scenarios(text: str) -> list[Scenario]:
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    nodes: list[yaml.Node] = []
    for root in yaml.compose_all(text, loader):
        nodes += root.value if isinstance(root, yaml.SequenceNode) else [root] * bool(root.value)
    lines = re.split("\r\n|[\r\n\x85\u2028\u2029]", f"{text}\n")
    scenarios: dict[str, Scenario] = {}
    for node in nodes:
        try:
            scenario = Scenario.model_validate(_plain(node, lines, {}))
        except ValidationError as error:
            raise _explained(node, error) from None
        if scenarios.setdefault(scenario.id, scenario) is not scenario:
            raise _MistakeError(node, f"an earlier scenario has the id {scenario.id!r} too")
    return list(scenarios.values())


def _plain(node: yaml.Node, lines: list[str], made: dict[int, Any], depth: int = 0) -> Any:
    """`made` keeps a node that is referred to many times from being built as often."""
    if isinstance(node, yaml.ScalarNode):
        if not node.style and _CUT_BY_COMMENT.match(
            lines[node.end_mark.line], node.end_mark.column
        ):
            raise _MistakeError(node, "# starts a comment. Put the text in quotes to keep the rest")
        return node.value
    if depth > _DEEPEST:
        raise _MistakeError(node, "this is nested too deeply")
    if id(node) not in made:
        if isinstance(node, yaml.SequenceNode):
            made[id(node)] = [_plain(item, lines, made, depth + 1) for item in node.value]
        else:
            fields = {}
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise _MistakeError(key, f"a name must be text. {_QUOTE}")
                if key.value in fields:
                    raise _MistakeError(key, f"{key.value!r} is given twice")
                fields[key.value] = _plain(value, lines, made, depth + 1)
            made[id(node)] = fields
    return made[id(node)]


def _explained(node: yaml.Node, error: ValidationError) -> _MistakeError:
    # A misspelt key is also a missing one, and says more.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place = node
    for step in fault["loc"]:
        if isinstance(node, yaml.MappingNode):
            place, node = next(
                (pair for pair in node.value if pair[0].value == step), (place, node)
            )
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            place = node = node.value[step]
    names = [step for step in fault["loc"] if isinstance(step, str)]
    if fault["type"] != "extra_forbidden":
        problem = _SHAPES.get(fault["type"]) or fault["msg"].replace("Input should", "must")
        return _MistakeError(place, f"{'.'.join(names) or 'a scenario'} {problem}")
    keys = list(_KEYS[names[0]] if len(names) > 1 else Scenario.model_fields)
    near = get_close_matches(names[-1].lower(), keys, 1)
    advice = f"Did you mean {near[0]!r}?" if near else f"Use one of: {', '.join(keys)}"
    return _MistakeError(place, f"{names[-1]!r} is no key here. {advice}")
