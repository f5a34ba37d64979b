"""Quick tests of whether masking for others' eyes could change what is masked already."""

from uaef.privacy import signs, wording
from uaef.privacy.finders.shapes import CONTACT_SIGNS
from uaef.privacy.patterns import screen
from uaef.privacy.placeholders import PLACEHOLDER

# Where a first pass found nothing, so does a second. Beside a placeholder or after a hint, it
# may find more.
_SIGN = "|".join([PLACEHOLDER.pattern, signs.HINT, signs.named(wording.PHONE), *CONTACT_SIGNS])


def might_hold_more(masked: str | bytes) -> bool:
    """Of a text that today's rules have masked, or its JSON. It never misses."""
    return screen(_SIGN)(masked)


def might_repeat_number(text: str) -> bool:
    return screen(signs.SOME_DIGITS)(text)
