"""Cards, IBANs, identity numbers and contact details, which are known by how they are written."""

import re
from collections.abc import Iterable, Iterator, Sequence

from uaef.privacy import signs
from uaef.privacy.finding import Finding, Scope
from uaef.privacy.language.numbers import Group, digits_of, joined, numbers
from uaef.privacy.patterns import caseless, screen
from uaef.privacy.signs import AT, DOMAIN, DOT, SEPARATOR

_RUN = re.compile(rf"(?<!\d)\d(?:{SEPARATOR}?\d){{12,}}")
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
_CODE_AFTER_CARD = (
    r"\W{1,3}(?:exp\w*\W{1,3})?\d\d?[/-](?:20)?\d\d"
    r"\W{1,3}(?:code\W{1,3})?(\d{3,4})(?![\w/-]|[.,]\d)"
)
_USUAL, _LONGEST = 16, 19
_MOST_AFTER = 10  # digits: an expiry date and a security code

_SSN = r"(?!000|666)\d{3}%s(?!00)\d\d%s(?!0000)\d{4}"
# Where a shape has a group `value`, only that is private.
_IDS = (
    ("ssn", r"(?<!\d)(?<![\w]-)" + _SSN % ("-", "-") + r"(?!-?\d)"),
    ("ssn", r"(?<!\d)(?<!\d )" + _SSN % (" ", " ") + r"(?! ?\d)"),
    ("identity", r"(?<![\d.])\d{3}\.\d{3}\.\d{3}-\d\d(?!\d)"),  # Brazil's CPF
    ("bank", r"(?:checking|savings) account (?:is )?(?P<value>\d{6,17})"),
)
# By the sign that each must show: any date shows `signs.CONTACT`, and the shapes are slow to try.
_EMAILS = {
    # An excerpt may end within an address.
    "@|%40": r"(?<![\w.+%-])[\w.+%-]{1,64}(?:@|%40)[\w-]{0,63}(?:(?:\.[\w-]{1,63}){1,6}|\.?…)",
    rf"(?i: {AT} [^ .]+(?: {DOT} |\.){DOMAIN})": (
        rf"(?<![\w.])(?!(?:us|it|me|online|available|website|site|page|account|in|out|look) )"
        rf"[\w.]{{1,40}}(?: (?:{DOT}|underscore|dash) \w{{1,40}}){{0,3}} {AT} [\w-]{{1,40}}"
        rf"(?:(?: {DOT} |\.){DOMAIN}){{1,2}}(?![\w/])"
    ),
}
_PHONES = {
    r"\+\d(?:[ .()/-]{0,2}\d){7}": r"(?<![^\W_])(?<!\+)\+\d(?:[ .()/-]{0,2}\d){7,14}(?!\d)",
    r"\d{3}[ .-]\d{4}": r"(?<![\w.-])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!-?\d)",
    r"0\d{1,4}[ /-]\d{3}": r"(?<![\w.-])0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,4}(?!-?\d)",
    r"0\d[ .]\d\d[ .]": r"(?<![\w.-])0\d([ .])\d\d(?:\1\d\d){3}(?!\d)",  # France
    r"\(\d\d\)": r"\(\d\d\) ?9?\d{4}[ -]?\d{4}(?!\d)",  # Brazil
}
CONTACT_SIGNS = (*_EMAILS, *_PHONES)
_IBAN_COUNTRIES = (
    "NO15 BE16 DK18 FI18 FO18 GL18 NL18 MK19 SI19 AT20 BA20 EE20 KZ20 LT20 LU20 XK20 CH21 HR21 "
    "LI21 LV21 BG22 BH22 CR22 DE22 GB22 GE22 IE22 ME22 RS22 VA22 AE23 GI23 IL23 AD24 CZ24 ES24 "
    "MD24 PK24 RO24 SA24 SE24 SK24 TN24 PT25 IS26 TR26 FR27 GR27 IT27 MC27 SM27 AL28 AZ28 CY28 "
    "DO28 GT28 HU28 LB28 PL28 SV28 BR29 EG29 QA29 UA29 JO30 KW30 MU30 MT31"
)
_IBAN_LENGTHS = {each[:2]: int(each[2:]) for each in _IBAN_COUNTRIES.split()}
_IBAN_START = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]{2})[0-9]{2}")


def find_shapes(text: str, redact: Scope) -> Iterator[Finding]:
    if redact != "contacts":
        yield from _secrets(text)
    if redact != "default" and screen(signs.CONTACT)(text):
        for kind, shapes in (("email", _EMAILS), ("phone", _PHONES)):
            shown = [(kind, shape) for sign, shape in shapes.items() if screen(sign)(text)]
            yield from _shaped(text, shown)


def _secrets(text: str) -> Iterator[Finding]:
    if screen(signs.TYPED_CARD)(text):
        yield from _typed_cards(text)
    if screen(signs.DICTATED_CARD)(text) or screen(signs.SPOKEN_CARD)(text):
        yield from _dictated_cards(text)
    if screen(signs.IBAN)(text):
        yield from _ibans(text)
    if screen(signs.ID)(text):
        yield from _shaped(text, _IDS)


def _is_card(digits: str) -> bool:
    """Issuer prefix, length and Luhn must all fit, so that other long numbers survive."""
    if not _ISSUED.fullmatch(digits):
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _typed_cards(text: str) -> Iterator[Finding]:
    for run in _RUN.finditer(text):
        groups = [Group(digits_of(g[0]), *g.span()) for g in _GROUP.finditer(text, *run.span())]
        first = 1 if _NOT_A_CARD_BEFORE.search(text[max(run.start() - 2, 0) : run.start()]) else 0
        while first < len(groups):
            card = leading_card(groups[first : first + _LONGEST])
            # Within a longer run, only a card's usual grouping or an even one counts.
            sizes = {len(group.digits) for group in card[:-1]}
            if card and (len(sizes) <= 1 or min(sizes) >= 4 or len(card) == len(groups)):
                yield from _with_code(text, joined(card))
                first += len(card)
            else:
                first += 1


def _dictated_cards(text: str) -> Iterator[Finding]:
    """A list of numbers has commas too, so a typed card must be nearly all of its run."""
    for run in numbers(text):
        if any(text[group.start].isalpha() for group in run):
            first = 0
            while first < len(run):
                if card := leading_card(run[first : first + _LONGEST]):
                    yield from _with_code(text, joined(card))
                first += len(card) or 1
        elif len(joined(run).digits) <= _USUAL + _MOST_AFTER and len(card := leading_card(run)) > 2:
            yield from _with_code(text, joined(card))


def _with_code(text: str, card: Group) -> Iterator[Finding]:
    yield Finding("card", card.start, card.end, card.digits)
    if code := caseless(_CODE_AFTER_CARD).match(text, card.end):
        yield Finding("credential", *code.span(1))


def leading_card(groups: Sequence[Group]) -> Sequence[Group]:
    """The first groups, if they make a card. Of several readings, that of the usual length wins."""
    digits, count = "", 0
    for taken, group in enumerate(groups, 1):
        digits += group.digits
        if len(digits) > _LONGEST or (count and len(digits) > _USUAL):
            break
        if len(digits) >= 13 and _is_card(digits):
            count = taken
    return groups[:count]


def _ibans(text: str) -> Iterator[Finding]:
    """Country, length and check digits must all fit, so that parcel numbers survive."""
    for start in _IBAN_START.finditer(text):
        if length := _IBAN_LENGTHS.get(start[1].upper()):
            shape = caseless(rf"(?a)(?:[ -]?[a-z0-9]){{{length}}}(?![a-z0-9])")
            if found := shape.match(text, start.start()):
                iban = re.sub("[ -]", "", found[0]).upper()
                if int("".join(str(int(each, 36)) for each in iban[4:] + iban[:4])) % 97 == 1:
                    yield Finding("bank", *found.span(), iban)


def _shaped(text: str, shapes: Iterable[tuple[str, str]]) -> Iterator[Finding]:
    for kind, shape in shapes:
        for found in caseless(shape).finditer(text):
            span = found.span("value" if "value" in found.re.groupindex else 0)
            yield Finding(kind, *span, "" if kind == "email" else digits_of(found[0]))
