"""Reads the training conversations. Run it to check them and print their make-up."""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from uaef.models import AgentTrace
from uaef_contact_center.local.lines import ACTS_BY_SPEAKER

FOLDER = Path(__file__).parent / "conversations"
TAGS = dict(zip("UAT", ACTS_BY_SPEAKER.values(), strict=True), H="")
_LINE = re.compile(r"([UATH])(!?) ?([a-z,]*): (.+)")
_HEADER = re.compile(
    r"# industry=([a-z]+) style=(terse|wordy|voice|tools|menu|plain) "
    r"contained=([01-]) resolved=([01-])(?: cause=(asked_for_person|policy_refusal|"
    r"missing_capability|tool_failure|misunderstanding|customer_left|false_success|none))?"
)


@dataclass(frozen=True)
class Line:
    speaker: str
    tags: frozenset[str]
    text: str
    went_wrong: bool


@dataclass(frozen=True)
class Example:
    source: str
    industry: str
    style: str
    contained: int | None
    resolved: int | None
    cause: str | None
    lines: tuple[Line, ...]


def _line(text: str, source: str) -> Line:
    match = _LINE.fullmatch(text)
    if not match:
        raise ValueError(f"{source}: not a message line: {text[:60]}")
    speaker, mark, listed, said = match.groups()
    tags = frozenset(listed.split(",")) - {""}
    if not tags <= set(TAGS[speaker].split()) or (speaker != "H" and not tags):
        raise ValueError(f"{source}: wrong tags: {text[:60]}")
    if speaker == "T" and " => " not in said:
        raise ValueError(f"{source}: a tool line needs ' => ': {text[:60]}")
    return Line(speaker, tags, said.replace("\\n", "\n"), bool(mark))


def _example(block: str, source: str) -> Example:
    first, *rest = (line.strip() for line in block.splitlines())
    header = _HEADER.fullmatch(first)
    if not header:
        raise ValueError(f"{source}: not a header: {first[:100]}")
    industry, style, contained, resolved, cause = header.groups()
    if ("0" in (contained, resolved)) != bool(cause):
        raise ValueError(f"{source}: a cause belongs where a label is 0, and only there")
    labels = {"0": 0, "1": 1, "-": None}
    lines = tuple(_line(line, source) for line in rest)
    return Example(source, industry, style, labels[contained], labels[resolved], cause, lines)


def read(paths: Iterable[Path] = ()) -> list[Example]:
    return [
        _example(block, f"{path.stem}/{number}")
        for path in list(paths) or sorted(FOLDER.glob("*.txt"))
        for number, block in enumerate(re.split(r"\n\s*\n", path.read_text("utf-8").strip()), 1)
    ]


def read_phrases() -> list[Line]:
    return [
        _line(text, path.stem)
        for path in sorted((FOLDER.parent / "phrases").glob("*.txt"))
        for text in filter(None, path.read_text("utf-8").splitlines())
    ]


def to_trace(lines: Iterable[Line]) -> AgentTrace:
    """A message a line, so that a message's number finds its line."""
    roles = {"U": "user", "A": "assistant", "H": "human_agent"}
    messages: list[dict[str, object]] = []
    for line in lines:
        if line.speaker == "T":
            call, _, result = line.text.partition(" => ")
            name, _, arguments = call.partition(" ")
            calls = [{"name": name, "arguments": arguments, "result": result}]
            messages.append({"role": "assistant", "tool_calls": calls})
        else:
            messages.append({"role": roles[line.speaker], "content": line.text})
    return AgentTrace.model_validate({"messages": messages})


if __name__ == "__main__":
    examples = read(map(Path, sys.argv[1:]))
    print(len(examples), "conversations and", len(read_phrases()), "phrases")
    print("contained, resolved:", dict(Counter((e.contained, e.resolved) for e in examples)))
    for field in ("cause", "style", "industry"):
        print(f"{field}:", dict(Counter(getattr(e, field) for e in examples).most_common()))
