"""Transcripts in plain text: "Customer: ...", with a message over one or more lines."""

import re
from collections import Counter

from uaef.adapters.base import Adapter
from uaef.adapters.blocks import Fields
from uaef.adapters.context import ReadContext
from uaef.adapters.conversation import build_trace
from uaef.models import AgentTrace

_TIME = r"\d[\d:/.,TZ+ -]{2,32}(?:[AaPp][Mm])?"
_LABELLED = re.compile(
    rf"""[ \t>*-]{{0,12}}
    (?:[\[(]?(?P<before>{_TIME})[\])]?[ \t-]{{1,4}})?
    [*\[]{{0,2}}(?P<speaker>[^\W\d_][\w.@'’ -]{{0,40}}?(?:\ ?\((?!\d)[^()]{{1,40}}\))?)[*\]]{{0,2}}
    (?:\ ?[\[(](?P<after>{_TIME})[\])])?
    \ ?(?::(?!//|\d\d)|：|(?<=\])\ )(?:\*\*)?(?P<text>.*)""",
    re.VERBOSE,
)
_LONGEST_NAME_WORDS = 3
_LINES_SEARCHED = 60
# Labels that open a line within a message, or in a transcript's heading.
_NOT_SPEAKERS = re.compile(
    r"(?:note|notes|ps|p\.s\.|step|option|tip|warning|important|example|subject|date|time|total"
    r"|summary|status|address|e-?mail|phone|name|price|amount|reason|error|link|url|reference"
    r"|order|item|.* (?:number|id|date|code|address|total|details))(?: \w{1,2})?",
    re.IGNORECASE,
)


class Text(Adapter):
    """Its record is `{"text_transcript": ...}`, which stands for a text file or a string."""

    name = "text"

    def recognises(self, record: Fields) -> bool:
        return "text_transcript" in record

    def read(self, record: Fields, context: ReadContext) -> AgentTrace:
        return build_trace({}, read_transcript(record["text_transcript"], context), context)


def looks_like_transcript(text: str, context: ReadContext) -> bool:
    """Whether a known speaker has a line, or unknown ones take turns."""
    lines = [line for line in text[:50_000].splitlines() if line.strip()][:_LINES_SEARCHED]
    speakers = [label["speaker"] for line in lines if (label := _label(line))]
    in_turns = len(speakers) * 2 > len(lines) and len(speakers) > len(set(speakers)) > 1
    return in_turns or any(map(context.knows, speakers))


def read_transcript(text: str, context: ReadContext) -> list[Fields]:
    lines = re.split(r"\r\n|\r|\n", text)
    labels = [_label(line) for line in lines]
    uses = Counter(label["speaker"] for label in labels if label)
    has_known = any(map(context.knows, uses))
    messages: list[Fields] = []
    for line, label in zip(lines, labels, strict=True):
        speaker = label["speaker"] if label else ""
        in_heading = has_known and not messages and uses[speaker] == 1
        if label and (context.knows(speaker) or (not in_heading and _could_speak(label))):
            time = label["before"] or label["after"]
            messages.append({"role": speaker, "lines": [label["text"]], "timestamp": time})
        elif messages:
            messages[-1]["lines"].append(line)
        elif line.strip():
            context.note("A line above a transcript's first speaker was left out.")
    if not messages:
        raise ValueError('no line starts with a speaker, as in "Customer: Hello"')
    for message in messages:
        message["content"] = "\n".join(message.pop("lines")).strip()
    return messages


def _label(line: str) -> re.Match[str] | None:
    label = _LABELLED.match(line)
    named = label and len(label["speaker"].partition("(")[0].split()) <= _LONGEST_NAME_WORDS
    return label if named else None


def _could_speak(label: re.Match[str]) -> bool:
    """Whether an unknown label may be a speaker, so that the user must be asked."""
    name = label["speaker"]
    is_name = "@" in name or "_" in name or not any(word[0].islower() for word in name.split())
    in_list = label.string.startswith((" ", "\t", "- ", "* "))
    return (
        is_name
        and not in_list
        and bool(label["text"].strip())
        and not _NOT_SPEAKERS.fullmatch(name)
    )
