"""Quick tests of whether masking for others' eyes could change what is masked already."""

from uaef.privacy import signs, wording
from uaef.privacy.finders.shapes import CONTACT_SIGNS
from uaef.privacy.patterns import screen

_SIGN = "|".join([signs.named(wording.PHONE), *CONTACT_SIGNS])


def might_hold_more(masked: str | bytes) -> bool:
    """Whether a text, or its JSON, may hold a contact detail. It never misses."""
    return screen(_SIGN)(masked)


def might_repeat_number(text: str) -> bool:
    return screen(signs.SOME_DIGITS)(text)
