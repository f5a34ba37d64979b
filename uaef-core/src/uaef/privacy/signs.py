"""What a text shows if it may hold private data. A finder reads only text that shows its sign.

Signs are patterns for `screen`. They also match JSON that holds the text.
"""

from uaef.privacy import wording
from uaef.privacy.patterns import WORD_START, any_word

_GERMAN_PAIR = "(?:ein|zwei|drei|vier|fünf|sechs|sieben|acht|neun)und[a-zßü]+"
_COMPOUNDS = ["hundred", "veinti[a-zéó]+", "dieci[a-zé]+", _GERMAN_PAIR]
_SAID = any_word("|".join([*wording.SIMPLE, *wording.REPEATS, *_COMPOUNDS]), starting=False)
_AND_SAID = rf"[ ,.-]+(?:(?:y|e|et|and|uh|er|then|dash|[0-9]+)[ ,.-]+)*{_SAID}"
SAID_NUMBER = _SAID + _AND_SAID
SOME_DIGITS = rf"(?:[0-9](?:[ ,.()/-]*[0-9]){{2}}|{SAID_NUMBER})"

SEPARATOR = r"(?:[ \t\r\n\u00a0\u2009\u202f]{1,2}|[-\u2010-\u2013]| - )"
_PAUSE = r" ?[,.;/_*…]+ ?"
TYPED_CARD = rf"\d(?:(?:{SEPARATOR}|\\+[trn]){{0,2}}\d){{12}}"
DICTATED_CARD = (
    rf"[2-6][0-9]{{3}}(?:[ -][0-9]{{4}})?{_PAUSE}[0-9]{{4}}(?:(?:{_PAUSE}|[ -])[0-9]{{4}})"
    rf"|3[0-9]{{3}}{_PAUSE}[0-9]{{6}}{_PAUSE}[0-9]{{5}}"
    r"|[0-9] ?[,.] ?[0-9](?:(?: ?[,.] ?| |-)[0-9]){8}|[2-6][0-9](?:(?:[,.] ?| )[0-9]{2}){7}"
)
SPOKEN_CARD = (
    rf"{WORD_START}{_SAID}(?:{_AND_SAID}){{7}}"
    r"|[0-9]{4},? (?:and then|then|dash|u[hm]),? [0-9]{4}"
)
_IBAN = "(?i:[a-z]{2}[0-9]{2}[ -]?(?:[a-z]{4}|[a-z0-9][0-9]{3}))(?:[ -]?[0-9]){6}"
IBAN = rf"(?:{WORD_START}|\\){_IBAN}"
LONG_NUMBER = (
    r"[0-9](?:(?:[\t\r\n ,.;/_*\u0080-\uffff-]|\\+[trn])*[0-9]){12}"
    r"|[0-9]{2}[ -]?[A-Za-z]{4}(?:[ -]?[0-9]){8}"
    r"|[\uff10-\uff19\u0660-\u0669\u06f0-\u06f9\u0966-\u096f]"  # wide, Arabic and Indian digits
)
"""Looser than the signs of cards and IBANs, and with a far smaller automaton."""
ID = r"[0-9]{3}(?:[ -][0-9]{2}[ -][0-9]{4}|\.[0-9]{3}\.[0-9]{3}-)|gs? account (?:is )?[0-9]{6}"

AT, DOT = r"(?:at|arroba|arobase|ät)", r"(?:dot|punto|ponto|punkt|point)"
DOMAIN = r"(?:com|org|net|edu|gov|io|co|uk|de|es|fr|pt|br|mx)"
CONTACT = (
    rf"@|%40|[0-9](?:[ .()/-]{{0,2}}[0-9]){{6}}|(?i: {DOT} {DOMAIN}| {AT} [a-z0-9-]+\.{DOMAIN})"
)

TOKEN = (
    r"(?:AKIA|ASIA)[A-Z0-9]{16}|(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/=]{30,}|AIza[A-Za-z0-9_-]{35}"
    r"|(?:sk-|gh[pousr]_|github_pat_|glpat-)[A-Za-z0-9_-]{20,}|xox[abprs]-[A-Za-z0-9-]{10,}"
    r"|[sr]k_(?:live|test)_[A-Za-z0-9]{10,}|(?:hf|npm|whsec)_[A-Za-z0-9]{30,}"
    r"|(?:eyJ|SG\.)[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}(?:\.[A-Za-z0-9_-]*)?"
)
CREDENTIAL = (
    rf"(?i:{wording.PASSWORDS}|{wording.KEYS}|bearer |secret|authorization)"
    r"|(?i:token)(?:[^a-z]|$)|(?i:pass\\*[\"':=>])|PRIVATE KEY|://[^ :/@]*:[^ /@]+@"
    rf"|{any_word('pw')}(?i:hash)?(?:[^A-Za-z]|$)|{TOKEN}"
)

# A message that may be the start of a card, though nobody asked for one.
_START, _END = '(?:^|"content":")', '[ .,…]*(?:"|$)'
TYPED_PIECE = f"(?:[2-6][0-9]{{3}}(?:[ -][0-9]{{4}}){{1,2}}|{_START}[2-6][0-9]{{3}}){_END}"
SPOKEN_PIECE = f"{_START}{_SAID}(?:{_AND_SAID}){{3}}{_END}"
PIECE = f"{TYPED_PIECE}|{SPOKEN_PIECE}"
HINT = any_word(wording.HINTS) + "(?:[^A-Za-z]|$)"


def named(names: str) -> str:
    words = any_word(names.replace(" ", wording.SPACE))
    return rf"{words}(?i:{wording.NAME_ENDING})?(?:[^A-Za-z]|$)"


NAME = {"default": named(wording.NAMES), "all": named(f"{wording.NAMES}|{wording.PHONE}")}
NAME["contacts"] = named(wording.PHONE)
