"""Values that are private because of their field's name, in data and in data written as text."""

import re
from collections.abc import Iterator
from functools import lru_cache

from uaef.privacy import credentials
from uaef.privacy.cards import digits_of

SSN_WORDS = r"ssn|social[ _-]?security"
_ROLES = {
    "flag": r"^(?:has|is|requires|needs|forgot) .*",
    "password": rf"(?:{credentials.PASSWORDS}|{credentials.KEYS}|\bpw|^secret)(?: hash)?|^pass",
    "everyday": credentials.EVERYDAY,
    "postal or code": r"\bpin ?code",
    "code": rf"\b(?:{credentials.CODES})(?: number| code)?",
    "ssn": rf"\b(?:{SSN_WORDS})(?: ?number)?",
    "phone": r"(?:phone|mobile).*",
}
# As in JSON, at any depth of escaping, in XML and in a query string.
_NAME = (
    r"""(?<![\w-])(?P<name>[A-Za-z][\w-]{1,59}+)"""
    r"""(?:\\{0,7}["']\s{0,9}:\s{0,20}|=|(?P<tag>>))"""
)
_VALUE = (
    r"""(?P<quote>\\{0,7}["'])(?P<quoted>.{0,2000}?)(?<!\\)(?P=quote)"""
    r"""|(?P<bare>(?![{\[])[^\s"'\\,;&<}]{0,2000}[^\s"'\\,;&<}.)\]])"""
)


@lru_cache(maxsize=4096)
def _role_of(name: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().lower()
    return next((role for role, end in _ROLES.items() if re.search(f"(?:{end})$", words)), None)


def kind_named_by(name: str, value: str) -> str | None:
    """The kind of private data that a field's name says its value is."""
    match _role_of(name[-60:]):
        case "password" if credentials.is_value(value):
            return "credential"
        case "everyday" if credentials.is_opaque(value.rpartition(" ")[2]):
            return "credential"
        case "code" if len(digits_of(value)) >= 3:
            return "credential"
        case "postal or code" if len(digits_of(value)) in (4, 5, 8):
            return "credential"
        case "ssn" if len(digits_of(value)) >= 9:
            return "ssn"
        case "phone" if len(digits_of(value)) >= 7:
            return "phone"
    return None


def find_fields(text: str) -> Iterator[tuple[str, int, int]]:
    for field in re.finditer(_NAME, text):
        if _role_of(field["name"]) and (found := re.compile(_VALUE).match(text, field.end())):
            group = "bare" if found["bare"] else "quoted"
            if field["tag"] and not text.startswith("</", found.end()):
                continue
            if kind := kind_named_by(field["name"], found[group]):
                yield kind, *found.span(group)
