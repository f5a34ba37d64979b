"""What secrets and numbers are called, in English, Spanish, German, French and Portuguese.

Names and hints are in lower case, and must suit both regex engines. A space in a name also stands
for a hyphen, an underscore or nothing, as in the name of a field.
"""

SPACE = "[ _-]?"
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
    r"|code (?:from|on) (?:your|my) (?:phone|mobile)|re[cç]u (?:le|un) code"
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
PASSWORDS = PASSWORD.replace(" ", "[ _-]")
KEYS = (
    r"(?:api|access|secret|private)[ _-]?key|(?:access|auth|api|session|refresh|id)[ _-]?token"
    r"|(?:client|api|app|webhook)[ _-]?secret"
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
    r"|contact no|ph|(?:a call|call you)(?: back)? (?:at|on)|please call|meine nummer"
    r"|mi n[uú]mero es|meu n[uú]mero é|mon num[eé]ro est"
    r"|handy(?:nummer)?|(?:telefon|ruf|mobil)nummer|telefone?|t[eé]l[eé]phone|portable|telem[oó]vel"
)
NAMES = (
    f"{CARD}|{CARD_CODE}|{POSTAL_OR_PIN}|{PIN}|{ONE_TIME_CODE}|{THE_CODE}|{CODE_SENT}|{PASSWORD}"
    f"|{SSN_END}|{SSN}|{IDENTITY}|{BANK}|{ACCOUNT}|{BIRTH}"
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
HINTS = f"{CARD_HINT}|{CODE_HINT}|{SSN_HINT}"


def counting(words: str, first: int = 0, step: int = 1) -> dict[str, int]:
    """Each word's value. Those with a slash between them have the same."""
    places = enumerate(words.split())
    return {word: first + step * place for place, forms in places for word in forms.split("/")}


ENGLISH = counting(
    "zero/oh/nought one two three four five six seven eight nine ten eleven twelve thirteen "
    "fourteen fifteen sixteen seventeen eighteen nineteen"
) | counting("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_SPANISH = counting(
    "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince"
) | counting("veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa", 20, 10)
GERMAN = counting(
    "null eins zwei/zwo drei vier fünf/fuenf sechs sieben acht neun zehn elf zwölf dreizehn "
    "vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn"
) | counting("zwanzig dreißig/dreissig vierzig fünfzig sechzig siebzig achtzig neunzig", 20, 10)
_FRENCH = counting(
    "zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize"
) | counting("vingt/vingts trente quarante cinquante soixante septante huitante nonante", 20, 10)
PORTUGUESE = counting(
    "zero um dois três quatro cinco seis/meia sete oito nove dez onze doze treze catorze quinze "
    "dezesseis/dezasseis dezessete/dezassete dezoito dezenove/dezanove"
) | counting("vinte trinta quarenta cinquenta sessenta setenta oitenta noventa", 20, 10)
_HUNDREDS = counting(
    "cien/ciento/cem/cento doscientos/duzentos trescientos/trezentos cuatrocientos/quatrocentos "
    "quinientos/quinhentos seiscientos/seiscentos setecientos/setecentos ochocientos/oitocentos "
    "novecientos/novecentos",
    100,
    100,
)
SIMPLE = ENGLISH | _SPANISH | GERMAN | _FRENCH | PORTUGUESE | _HUNDREDS
REPEATS = counting("double/doble/doppel/duplo triple/treble/triplo quadruple", 2)
