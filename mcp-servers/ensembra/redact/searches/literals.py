"""Judges a value together with the name that it is given."""

import re

from ensembra.redact import values
from ensembra.redact.found import REACH
from ensembra.redact.names import PARTS, Name, Telling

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
_SHORTEST = 4


def is_secret_string(
    telling: Telling, value: str, name: Name, is_label_likely: bool = False
) -> bool:
    value = value[:REACH]
    if len(value) < _SHORTEST or re.match(r"[\s),;\]}]|[+.].*[+.(]$", value):
        return False  # what stands between two strings
    is_noise = values.is_generated(value, shortest=20) and not re.search(r"\$\{|://|\{\{", value)
    if values.is_no_value(value) and not (is_noise and re.search("[!#%^&*]", value)):
        return False
    if telling is Telling.LITTLE:
        is_id = re.fullmatch(values.UUID, value) and name.text.lower() == "key"
        return values.is_generated(value, shortest=14) and not is_id
    if telling is Telling.SOME:
        is_like_name = re.fullmatch(r"[A-Za-z_.-]+\d?", value) and repeats_a_name(value)
        return not is_like_name and (values.is_generated(value) or values.is_password_like(value))
    return not _is_label(value, is_label_likely)


def repeats_a_name(value: str) -> bool:
    return any(part in value.lower() for part in PARTS)


def _is_label(value: str, is_likely: bool) -> bool:
    """Recognises words for people or for the program: a message, a field's name, a rule."""
    if re.fullmatch(_KEYWORD, value):
        return True
    if " " in value:
        is_phrase = value.islower() and value.isascii() and not re.search(r"[.:,<%]", value)
        is_mixed = any(map(values.is_strong_password, value.split()))
        return repeats_a_name(value) or not (is_phrase or is_mixed)
    if re.search(r"[\d!@#$%^&*]", value[1:]) or values.is_generated(value):
        return False
    if not value.isascii() or (is_likely and value.istitle() and value.isalpha()):
        return True
    # `new_password` and `X-Api-Key` name a secret, while `my-super-secret` is a poor one.
    is_poor = re.search(r"(?i)super|my|very|top|change|dev|not|this", value)
    return re.search(r"(?i)pass|pwd|secret|token|key|auth", value) is not None and not is_poor
