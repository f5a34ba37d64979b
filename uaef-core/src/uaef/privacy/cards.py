"""Card numbers: issuer prefix, length and Luhn must all fit, so that other long numbers survive."""

import re
from collections.abc import Iterator

_SEPARATOR = r"(?:[ \t\r\n\u00a0\u2009\u202f]{1,2}|[-\u2010-\u2013]| - )"
# It is also tried on JSON, in which a tab or line break is spelt with a backslash.
CANDIDATE = rf"\d(?:(?:{_SEPARATOR}|\\+[trn]){{0,2}}\d){{12}}|\d{{4}}(?:[./_]\d{{4}}){{3}}"
_RUN = re.compile(rf"(?<!\d)(?:\d{{4}}(?:[./_]\d{{4}}){{3}}(?!\d)|\d(?:{_SEPARATOR}?\d){{12,}})")
_GROUP = re.compile(r"\d+")
_NOT_A_CARD_BEFORE = re.compile(r"(?:(?<!\w)\+|\d\.)\Z")  # a phone number, or a fraction's digits
_ISSUED = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|220[0-4])\d{12}"  # Mastercard, Mir
    r"|3[47]\d{13}"  # American Express
    r"|3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?"  # Diners Club
    r"|35(?:2[89]|[3-8]\d)\d{12,15}"  # JCB
    r"|6(?:011|4[4-9]\d|[25]\d\d)\d{12,15}"  # Discover, UnionPay
    r"|(?:5018|5020|5038|5893|6304|6759|676[1-3])\d{9,15}"  # Maestro
)
_LONGEST = 19


def digits_of(text: str) -> str:
    return "".join(str(int(character)) for character in text if character.isdecimal())


def _is_card(digits: str) -> bool:
    if not _ISSUED.fullmatch(digits):
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def find_cards(text: str) -> Iterator[tuple[int, int]]:
    for run in _RUN.finditer(text):
        groups = list(_GROUP.finditer(text, *run.span()))
        first = 1 if _NOT_A_CARD_BEFORE.search(text[max(run.start() - 2, 0) : run.start()]) else 0
        while first < len(groups):
            last = _card_ending(groups, first)
            if last is not None:
                yield groups[first].start(), groups[last].end()
            first = (first if last is None else last) + 1


def _card_ending(groups: list[re.Match[str]], first: int) -> int | None:
    """The last group of a card that starts at `first`; an expiry date may follow it."""
    digits, sizes = "", list[int]()
    for last in range(first, len(groups)):
        digits += digits_of(groups[last][0][: _LONGEST + 1])
        if len(digits) > _LONGEST:
            break
        # Within a longer run, only a card's usual grouping or an even one counts.
        plausible = all(size >= 4 for size in sizes) or len(set(sizes)) == 1
        if (plausible or (first, last) == (0, len(groups) - 1)) and _is_card(digits):
            return last
        sizes.append(len(groups[last][0]))
    return None
