"""Transcripts in plain text: "Customer: ...", with a message over one or more lines."""

import re
from collections import Counter
from collections.abc import Iterator

from uaef.adapters.base import Adapter
from uaef.adapters.blocks import Fields
from uaef.adapters.context import ReadContext
from uaef.adapters.conversation import build_trace
from uaef.adapters.speakers import USUAL_ROLES, usual_name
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
_DIVIDER = re.compile(
    r"^(?:[-=_*]{3,} *|[-=#* ]{0,40}(?P<heading>conversation|call|chat|transcript)"
    r"(?:(?: id:? *|: *| #| )\w{0,12}-?\d{1,6}|[ _]id: *\S{1,60})[-=#*: ]{0,40})$",
    re.IGNORECASE | re.MULTILINE,
)
_VALUE = re.compile(r"(?=.*\d).{1,60}(?<![.?!])")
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

    def split(self, record: Fields) -> Iterator[str]:
        """A heading such as "Call 2", or a rule above a speaker, starts the next conversation."""
        text = re.sub(r"\r\n?", "\n", record["text_transcript"])
        start = 0
        for divider in _DIVIDER.finditer(text):
            following = text[divider.end() : divider.end() + 200].lstrip().partition("\n")[0]
            divides = divider["heading"] or _is_usual_speaker(following)
            before = text[start : divider.start()] if divides else ""
            if any(map(_is_usual_speaker, before.split("\n"))):
                yield before
                start = divider.start()
        yield text[start:]

    def read(self, text: str, context: ReadContext) -> AgentTrace:
        return build_trace({}, read_transcript(text, context), context)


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

    def speaks(label: re.Match[str]) -> bool:
        name = label["speaker"]
        if name.lower() in context.not_speakers:
            return False
        if context.knows(name):
            return True
        if (
            has_known
            and uses[name] == 1
            and (not messages or _VALUE.fullmatch(label["text"].strip()))
        ):
            return False  # a heading's field, or a line such as "Flight: UA 12"
        return _could_speak(label)

    messages: list[Fields] = []
    for line, label in zip(lines, labels, strict=True):
        if label and speaks(label):
            time = label["before"] or label["after"]
            messages.append({"role": label["speaker"], "lines": [label["text"]], "timestamp": time})
        elif messages:
            messages[-1]["lines"].append(line)
        elif any(map(str.isalnum, line)):
            context.note("A line above a transcript's first speaker was left out.")
    if not messages:
        raise ValueError('no line starts with a speaker, as in "Customer: Hello"')
    try:
        context.roles(message["role"] for message in messages)
    except ValueError as error:
        raise ValueError(f"{error}, or text if the line is part of a message") from None
    for message in messages:
        message["content"] = "\n".join(map(str.rstrip, message.pop("lines"))).strip()
    return messages


def _is_usual_speaker(line: str) -> bool:
    label = _label(line)
    return label is not None and usual_name(label["speaker"]) in USUAL_ROLES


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
