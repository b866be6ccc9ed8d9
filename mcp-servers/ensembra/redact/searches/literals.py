"""Judges a value together with the name that it is given."""

import re

from ensembra.redact import values
from ensembra.redact.found import REACH
from ensembra.redact.names import PARTS, Name, Telling, words_of

STRING = (
    r"(?:(?<!\w)[bruLNR]{1,2}|@)?(?P<quote>\"{3}|'{3}|\\?[\"'`])"
    r"(?P<string>(?:[^\n\\]|\\.){0,4000}?)(?P=quote)"
)
GUTTER = r"(?: {0,9}\d{1,9}\| ?)?[-+]?"  # a line number and a diff's mark
_KEYWORD = (
    r"(?i)(?:str(?:ing)?|text|bytes|bool(?:ean)?|number|integer|object|unknown|undefined|required"
    r"|optional|nullable|true|false|null|none|nil|hashed|encrypted|hidden|include|inherit|omit"
    r"|default|enabled|disabled|environment|varchar|await|value|sometimes|confirmed)(?:\|.*)?"
)
# As a word or in a usual compound, and so not in `monkey`, `keyboard` or `rootpassword`.
_NAMES_A_SECRET = (
    r"(?:(?<![A-Za-z])(?i:api|access|app|client|csrf|xsrf|id|new|old|o|no|private|public|refresh"
    r"|session|user|web|un|re|by)?|(?=[A-Z][a-z]))"
    r"(?i:pass(?:w(?:or)?d|wort|phrase|code)?|pwd|secret|token|key"
    r"|auth(?:enticat\w+|ori[sz]\w+)?){1,2}(?:s|hash|name|file|path|id)?(?![a-z])"
    r"|^[A-Z_]*(?:PASS|PWD|SECRET|TOKEN|KEY|AUTH)[A-Z_]*$"  # a variable, such as PGPASSWORD
)
# A label or a description calls the thing by its name, in any language.
SAYS_PASSWORD = (
    r"(?i)\b(?:pass(?:e|es)?|pwd?|keys?|pin|salt|seed)\b|pass(?:w|ph|ord|code)|_pass|secre?t|token"
    r"|credential|\bauth(?!or\b)|login|contrase|\bclave|senha|kennwort|wachtwoord|sandi\b|laluan"
    r"|has[łl][oae]|hesl[oa]|gesl[oa]|jelsz|lösenord|salasan|adgangskode|paro[lo]"
    r"|şifre|lozink|slaptaž|khẩu"
)
BEYOND_LATIN = r"[^\x00-\u024f]"
# What code, messages and prose put after `password` far more often than anybody chooses it.
USUAL_WORD = (
    r"(?i)cred(?:ential)?s?|hash(?:ing)?|digest|input|args|request|yield|never|missing|invalid|weak"
    r"|incorrect|ignored|reset|policy|validation|recovery|strength|manager|sufficient|requisite"
)
_OF_A_PASSWORD = (
    r"(?:pass(?: ?word|wd| ?phrase)?|pwd?|secret(?: ?key(?: base)?)?)"
    r"(?: (?:\d\d?|prod|production|live|dev|test|staging|local))*$"
)
_OF_A_LABEL = (
    r"\b(?:show|hide|confirm\w*|changed?|edit|(?:re)?enter|forgot\w*|reset|invalid|wrong|err(?:ors?)?"
    r"|labels?|msg|fields?|form|update|require|use)(?:\b|password)"
)
_SHORTEST = 4


def is_secret_string(
    telling: Telling, value: str, name: Name, is_label_likely: bool = False
) -> bool:
    value = value[:REACH]
    if len(value) < _SHORTEST or not _looks_secret(telling, value, name):
        return False
    if re.match(r"[\s),;\]}]|[+.].*[+.(]$", value):
        return False  # what stands between two strings
    if values.is_pattern(value):
        return False
    is_noise = values.is_generated(value, shortest=20) and not re.search(r"\$\{|://|\{\{", value)
    is_chosen = telling is Telling.MUCH and (
        values.only_resembles_an_address(value) or _only_resembles_a_constant(value, name)
    )
    is_exempt = is_chosen or (is_noise and re.search("[!#%^&*]", value))
    if values.is_no_value(value) and not is_exempt:
        return False
    if telling is not Telling.MUCH:
        return True
    return not is_label(value, is_label_likely) or (holds_a_password(name) and _is_chosen(value))


def holds_a_password(name: Name) -> bool:
    """Returns whether a name is for what a person makes up, which may be any word."""
    if name.telling is not Telling.MUCH:
        return False
    words = " ".join(words_of(name.text))
    return re.search(_OF_A_PASSWORD, words) is not None and not re.search(_OF_A_LABEL, words)


def _only_resembles_a_constant(value: str, name: Name) -> bool:
    """Returns False for a variable that holds a password, since its name would say so."""
    is_constant = re.fullmatch(r"[A-Z]+\d*(?:_[A-Z]+\d*)+", value)
    return bool(is_constant) and holds_a_password(name) and not repeats_a_name(value)


def _is_chosen(value: str) -> bool:
    """Returns whether one word is neither a keyword nor a translation of `password`."""
    if not value.isalpha() or re.fullmatch(_KEYWORD, value) or re.search(_NAMES_A_SECRET, value):
        return False
    if re.fullmatch(USUAL_WORD, value):
        return False
    return not re.search(SAYS_PASSWORD, value) and not re.search(BEYOND_LATIN, value)


def _looks_secret(telling: Telling, value: str, name: Name) -> bool:
    """Returns whether a value's looks make up for what its name does not tell."""
    if telling is Telling.LITTLE:
        is_id = name.text.lower() == "key" and re.fullmatch(values.UUID, value)
        return values.is_generated(value, shortest=14) and not is_id
    if telling is Telling.SOME:
        is_like_name = re.fullmatch(r"[A-Za-z_.-]+\d?", value) and repeats_a_name(value)
        return not is_like_name and (values.is_generated(value) or values.is_password_like(value))
    return True


def repeats_a_name(value: str) -> bool:
    return any(part in value.lower() for part in PARTS)


def is_label(value: str, is_likely: bool) -> bool:
    """Recognises words for people or for the program: a message, a field's name, a rule."""
    if re.fullmatch(_KEYWORD, value):
        return True
    if " " in value:
        is_phrase = value.islower() and value.isascii() and not re.search(r"[.:,<%]", value)
        is_mixed = any(map(values.is_strong_password, value.split()))
        is_titled = not is_likely and re.fullmatch(r"(?:[A-Z][a-z]+ ){2,}[A-Z][a-z]+", value)
        return repeats_a_name(value) or not (is_phrase or is_mixed or is_titled)
    if re.search(r"[\d!@#$%^&*]", value[1:]) or values.is_generated(value):
        return False
    if not value.isascii():
        return is_likely or not (value.islower() and "-" in value)
    if is_likely and value.istitle() and value.isalpha():
        return True
    # `new_password` and `X-Api-Key` name a secret, while `my-super-secret` is a poor one.
    is_poor = re.search(r"(?i)super|my|very|top|change|dev|not|this", value)
    return re.search(_NAMES_A_SECRET, value) is not None and not is_poor
