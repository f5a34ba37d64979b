"""The words around a number, which tell a secret from an order number, price or date."""

from uaef.privacy.patterns import caseless, compiled, lowered, screen

# These patterns are for text in lower case.
NOT_SECRET = (
    r"gift|loyalty|member(?:ship)?|rewards?|sim|library|promo|discount|coupon|voucher|error"
)
"""Before a name, they make it that of something else."""
OTHER_THING = (
    r"orders?|tickets?|case|ref|reference|invoice|tracking|parcel|package|booking|reservation|claim"
    r"|confirmation|flight|room|item|model|serial|zip|post(?:al|code)|error|promo|amount|price"
    r"|total|balance|fee|cost|charged?|paid|expir\w+|exp|ending|ends|extension|username"
    r"|pedido|factura|reserva|seguimiento|importe|termina\w*|bestell\w+"
    r"|rechnung\w*|sendung\w*|auftrag\w*|betrag|fehler|commande|facture|colis|suivi|montant|erreur"
    r"|encomenda|fatura|rastre\w+|valor|erro"
)
"""They name a number that is no secret."""
UNIT = (
    r"(?:char|digit|letter|bit|byte|sec|min|hour|hrs|day|week|month|year|time|tries|attempt|point"
    r"|mile|dollar|buck|pound|euro|eur|usd|gbp|percent|veces|d[ií]a|peso|mal|tage|fois|jour|vezes"
    r"|reais)(?:s|acters|onds?|utes?|utos|uten)?"
)
IS = (
    r"is|are|was|be|reads?|says?|as|it'?s|that'?s|(?:set|reset|changed?|updated?)(?: it)? to"
    r"|es|son|era|ser[ií]a|ist|sind|war|lautet|est|sont|était|é|são"
)
MY = r"(?:my|your|the|mi|su|el|meine?|ihre?|die|der|mon|ma|votre|le|(?:[oa] )?(?:meu|minha|seu))"
FILLER = (
    r"uh+|um+|er+m?|ah|oh|hm+|mm+|mhm|huh|like|just|now|still|actually|either|probably|maybe|well"
    r"|so|ok(?:ay)?|yes|yeah|yep|sure|right|alright|sorry|no|wait|i|think|mean|meant|believe|it"
    r"|that|s|the|on|and|then|next|last|finally|rest|please|thanks?|you|here|got|try|hold|go|ahead"
    r"|s[ií]|vale|claro|pues|aj[aá]|eh|creo|que|el|y|luego|perd[oó]n|gracias|ja|äh|ähm|also|die|der"
    r"|das|am|und|dann|danke|oui|euh|alors|c|le|et|puis|pardon|merci|sim|acho|o|e|em|depois"
)
"""They say nothing about the number beside them."""
REQUEST = (
    r"(?:can|may|could) i|^and|what|need|enter|provide|type|give|tell|confirm\w*|verify|share|say"
    r"|read|spell|key in|state|send me|go ahead|necesit\w+|ind[ií]\w+|d[ií]ga\w*|ingrese|introduzca"
    r"|brauche|benötige|nennen|geben|saisi\w+|entre[rz]|besoin|donne[rz]|dites|preciso|informe"
    r"|digite"
)
ABOUT_IT = (
    r"never|not|don['\u2019]t|why|error|delivery|when(?! (?:were|was|is|you))"
    r"|how (?:many|much|long)|(?:did|have) you(?! (?:get|receive))|nunca|por qué|niemals|warum"
    r"|jamais|pourquoi|(?:reset\w*|forgot\w*) (?:your|the)(?= $)"
)
"""After these, the agent speaks of a secret and does not ask for it."""
GO_ON = (
    r"again|repeat|once more|go (?:on|ahead)|continue|next|rest|remaining|year|and the account"
    r"|last (?:\w+ )?(?:four|digits)|your time|that (?:right|correct)|ready|listening|match|catch"
    r"|incorrect|wrong|invalid|(?:what is|read|tell me) it|what it is|cu[aá]l es|rep[eé]t\w+"
    r"|répét\w+|repit\w+|de n[uo]e?vo|siga|adelante|contin\w+|wiederhol\w+|noch ?(?:ein)?mal|weiter"
    r"|encore|suite|allez-y|novamente"
)
"""The agent still waits for the same thing."""

_LINKS = rf"(?:[\W_]{{1,5}}(?:number|no|id|code|date|in|with|on|of|el|le|{IS}))*"
_PHONE_LABEL = "phone(?= number|:)"
_BEFORE = r"(?:[\w$€£]|[$€£] |(?<![a-z]{3})\w-|\d[/.:]|\d\) ?|\b(?:%s)%s[^\w.,;?!]{1,5})\Z"
_BEFORE_A_PHONE = _BEFORE % (OTHER_THING, _LINKS)
_BEFORE_A_SECRET = _BEFORE % (f"{OTHER_THING}|{_PHONE_LABEL}", _LINKS)
_AFTER = rf"\w|[-/.:]\d|,\d\d\b|\) ?\d|[ -]?[%€$£]|[ -](?:{UNIT})\b"
_PRICE_OR_DATE = r"\d+[.,]\d\d|\d{1,3},\d{3}(?:\.\d\d)?|\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}"
_YEAR = r"\b(?:in|since|until|of|en|desde|seit|depuis|em) (?:19|20)\d\d\Z"
_ZIP_CODE = r", (?:[a-z]{2},|(?-i:(?!OK)[A-Z]{2})) \d{5}\Z"
_OTHER_THING = rf"(?:^|[\W_])(?:(?:{OTHER_THING})(?:[\W_]|$)|phone(?: number|:))"
_BESIDE = 40


def is_labelled_otherwise(text: str, start: int, end: int, kind: str = "") -> bool:
    """Whether it is part of a longer word or number, or has a unit or another kind's name."""
    if end - start == len(text):
        return False
    before = text[max(start - _BESIDE, 0) : start].removesuffix("\\n")
    return bool(
        caseless(_AFTER).match(text, end)
        or compiled(_BEFORE_A_PHONE if kind == "phone" else _BEFORE_A_SECRET).search(
            lowered(before)
        )
        or caseless(f"{_YEAR}|{_ZIP_CODE}").search(text[max(start - _BESIDE, 0) : end])
    )


def is_lookalike(text: str, start: int, end: int, kind: str = "") -> bool:
    shaped = caseless(_PRICE_OR_DATE).fullmatch(text, start, end)
    return bool(shaped) or is_labelled_otherwise(text, start, end, kind)


def names_other_thing(text: str) -> bool:
    return screen(_OTHER_THING)(lowered(text))
