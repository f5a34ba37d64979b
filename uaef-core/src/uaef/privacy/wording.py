"""The words around a secret, in English, Spanish, German, French and Portuguese.

Names and hints are in lower case, and must suit both regex engines. A space in a name also stands
for a hyphen, an underscore or nothing, as in the name of a field.
"""

_YOUR = r"(?:(?:the|your|my|la|su|tu|mi|votre|ma|seu|meu|sua|minha) )?"

CARD = (
    rf"card (?:number|num|no|#|details|digits)|cc (?:number|num|#)|number on {_YOUR}(?:card|front)"
    r"|long number|(?:16|sixteen) digit (?:card|number)|the (?:16|sixteen) digits"
    rf"|n[uú]mero (?:de|do) {_YOUR}(?:tarjeta|cart[aã]o)|num[eé]ro de {_YOUR}carte"
    r"|kartennummer|kreditkartennummer"
)
CARD_CODE = (
    r"cv[vcn]2?|cv2|ccv|csc|card verification(?: value)?|security digits"
    r"|(?:digits|numbers?|code) (?:on|from|at) the back"
    r"|(?:3|three) digit (?:code|number)|pr[uü]f(?:nummer|ziffer)|kartenprüf(?:nummer|ziffer)"
    r"|z(?:iffern|ahlen) auf der rückseite|cryptogramme|chiffres au dos"
    r"|d[ií]gitos (?:del reverso|de atr[aá]s|de detr[aá]s|[dn]o verso|atr[aá]s)"
)
PIN = (
    r"pin|puk|sec(?:urity|ret)? code|security number|access code|nip|geheim(?:zahl|nummer)"
    r"|c[oó]digo (?:de seguridad|de seguran[cç]a|secreto|de acc?ess?o)|sicherheitscode"
    r"|code (?:secret|confidentiel|de s[eé]curit[eé]|d.acc[eè]s)|zugangscode"
)
POSTAL_OR_PIN = r"pin code"
ONE_TIME_CODE = (
    r"otp|2fa|mfa|(?:sms|push|m) tan|(?:die|meine) tan|one time (?:pass)?(?:code|word)"
    r"|verification (?:code|number)"
    r"|(?:auth(?:entication)?|login|sms|text|digit|factor|backup|recovery) code"
    r"|code (?:that )?(?:we|i|you)(?:'ve| have)? (?:just )?(?:sent|texted|e?mailed|got|received)"
    r"|code (?:from|in) (?:the|your|my) (?:text|sms|e?mail|app|authenticator)"
    r"|re[cç]u (?:le|un) code"
    r"|(?:got|received) (?:a|the) code|(?:best[aä]tigungs|verifizierungs|einmal)(?:code|passwort)"
    r"|code (?:aus der|per) sms|der code (?:ist|lautet)"
    r"|(?:lleg[oó]|recib[ií]|chegou) (?:el|o) código"
    r"|c[oó]digo (?:de verifica(?:ci[oó]n|[cç][aã]o)|(?:por|del|do) sms|que (?:envi|rec)[a-zéíó]+)"
    r"|code (?:de v[eé]rification|re[cç]u|par sms|[aà] usage unique)"
)
THE_CODE = r"(?:the|my) code is|here(?:.s| is) the code"
CODE_SENT = (
    r"(?:sent|texted|e?mailed|sending|send) (?:you )?(?:a|the|another) (?:new )?code"
    r"|envi(?:ado|amos|ei|é) u[nm] c[oó]digo"
    r"|einen code (?:geschickt|gesendet)|envoy(?:é|er) un code"
)
PASSWORD = (
    r"pass(?:word|wd|code|phrase|wort)|pwd|(?:memorable|secret|security) word|wi-?fi key|kennwort"
    r"|contrase[ñn]a|(?:mi|su|tu) clave|mot de passe|mdp|senha|palavra passe"
)
SSN = r"ssn|soc(?:ial)? sec(?:urity)?|(?:my|your) social(?: security)?|ss #"
SSN_END = rf"last (?:4|four) (?:digits )?of {_YOUR}(?:social(?: security)?|ssn)|ssn last (?:4|four)"
IDENTITY = (
    r"passport|driv(?:er'?s?|ing) licen[cs]e|licen[cs]e number|national (?:id|insurance|identity)"
    r"|id(?:entity)? card|identi(?:ty|fication) number|(?:nhs|ni|dl|sin|medicare) number"
    r"|my sin|nino"
    r"|tax(?:payer)? (?:id|number|file number)|itin|(?:government|state) id|social insurance"
    r"|aadhaar|pasaporte|dni|(?:mi|su|tu|el) nie|nif|curp|c[eé]dula|de identida(?:d|de)"
    r"|segur(?:o|idad|an[cç]a) social|passnummer|reisepass(?:nummer)?|ausweis(?:nummer)?"
    r"|personalausweis(?:nummer)?|steuer (?:id|nummer|identifikationsnummer)"
    r"|(?:sozial|renten)versicherungsnummer|f[uü]hrerschein(?:nummer)?|passeport"
    r"|s[eé]curit[eé] sociale|num[eé]ro (?:de s[eé]cu|fiscal)|d['\u2019]identit[eé]"
    r"|permis de conduire|passaporte|cpf|cnh|(?:meu|seu) rg|cart[aã]o de cidad[aã]o"
)
BANK = (
    r"iban|bank (?:account|details)|(?:checking|savings) account (?:number|no)"
    r"|routing (?:number|no|is|#)|and routing|sort code|aba number"
    r"|bsb|cuenta (?:bancaria|corriente)|clabe"
    r"|kontonummer|bankverbindung|bankleitzahl|blz|compte bancaire|(?:mon|votre|le) rib"
    r"|conta (?:banc[aá]ria|corrente)"
)
ACCOUNT = (
    rf"acc(?:oun)?t (?:number|num|no|#)|n[uú]mero d[ae] {_YOUR}(?:cuenta|conta)"
    r"|num[eé]ro de compte"
)
BIRTH = (
    r"dob|d\.o\.b|date of birth|birth (?:date|day)|b day|born|nacimiento|nac(?:í|ió|ido|ida)"
    r"|geburts(?:datum|tag)|geboren|naissance|née? le|(?:êtes|vous) née?|nascimento"
    r"|nasc(?:i|eu|ido|ida)"
)
PHONE = (
    r"phone|telephone|cellphone|mobile|cell|tel|whatsapp|(?:call|reach|text) me|caller(?: id)?|ani"
    r"|msisdn|(?:my|contact|callback|best|from|to) number|tel[eé]fono|m[oó]vil|celular"
    r"|handy(?:nummer)?|(?:telefon|ruf|mobil)nummer|telefone?|t[eé]l[eé]phone|portable|telem[oó]vel"
)
NAME_ENDING = r"(?:number|num|no|nr|code|hash)"

# Hints are too common to be names. They count only in a question that a bare number answers.
CARD_HINT = r"card|tarjeta|karte|kreditkarte|carte|cart[aã]o"
CODE_HINT = (
    r"(?:the|a|your|that|this|what|which|le|un|ce|quel|den|der|einen|welchen) code|a text"
    r"|(?:el|un|o|um|su|seu|qué|que) c[oó]digo|signature strip|authenticator|the reverse"
    r"|sms|tan|(?:three|four|six|[346])[ -](?:digits|numbers|digit number)"
    r"|(?:tres|três|seis) (?:díg|núm)[a-z]+"
    r"|(?:trois|six) chiffres|(?:drei|vier|sechs)(?:stellig[a-z]*| ziffern| zahlen)"
)
SSN_HINT = r"social"

# The rest is for `re` alone.
NOT_SECRET = (
    r"gift|loyalty|member(?:ship)?|rewards?|sim|library|promo|discount|coupon|voucher|error"
)
"""Before a name, they make it that of something else."""
OTHER_THING = (
    r"orders?|tickets?|case|ref|reference|invoice|tracking|parcel|package|booking|reservation|claim"
    r"|confirmation|flight|room|item|model|serial|zip|post(?:al|code)|error|promo|amount|price"
    r"|total|balance|fee|cost|charged?|paid|expir\w+|exp|ending|ends|extension|username"
    r"|phone(?= number|:)|pedido|factura|reserva|seguimiento|importe|termina\w*|bestell\w+"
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
