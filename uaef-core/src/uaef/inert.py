"""Keeps users' text from steering a terminal or a CI job that shows it."""

import re

# Controls but for tab and line feed; line separators; marks of direction; halves of a character.
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
    "\ud800-\udfff]"
)
_COMMAND_ANYWHERE = re.compile(r"##\w*\[")  # GitHub Actions, Azure Pipelines and TeamCity
_COMMAND_OPENING_A_LINE = re.compile(r"^[^\S\n]*:(?=:)", re.MULTILINE)  # GitHub Actions


def inert(text: str) -> str:
    """Spells the characters at fault as `\\u001b`, which leaves the value of JSON as it was."""
    text = text if text.replace("\n", "").isprintable() else _CONTROL.sub(_last_spelt, text)
    text = _COMMAND_ANYWHERE.sub(_last_spelt, text) if "#" in text else text
    return _COMMAND_OPENING_A_LINE.sub(_last_spelt, text) if "::" in text else text


def _last_spelt(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}"
