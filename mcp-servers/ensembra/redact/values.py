"""Judges a value by its looks alone: generated, chosen as a password, or part of the program."""

import re
from functools import lru_cache

UUID = r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
DRAWING = r"(?i:[\dmlhvcsqtaz-]*)"  # the commands and numbers of an SVG path
_STAND_IN = (
    r"(?i)example|sample|dummy|fake|mock|test[_-]|[_-]test|change_?me|placeholder|your[_-]|insecure"
    r"|xxxx|redacted|abcdef|123456|000000"
)
_FILLED_IN_LATER = (
    r"\$\{[\w{ .]{1,80}[-:}\[(|]|\$\([\w. /-]{2}|\{\{[ .$\w-]|#\{[\w@]+[}.\[(]"
    r"|<%[= -]|%\(\w+\)|\\\(\w+[).]"
    r"|\{(?:\d?|[A-Za-z_][a-z_.]*[\w.]?|[A-Z_]+|[a-z]+(?:[A-Z][a-z]+)+)(?:\[[^]]*\]|\(\)|![rs])?\}"
    r"|^\$(?:env:)?(?:[A-Z_][A-Z_\d]*|[a-z_]+(?:[A-Z][a-z]+)*\d?|(?:[A-Z][a-z]+)+|\d)$"
    r"|^%[sdvq]$|^[%@]\w+[%@]$|^<[\w .:/-]*>$|^\[[A-Za-z _-]*\]$|^__\w+__$|^[*xX.•…_-]+$"
    r"|^\$[a-z]{3,}[:.-]\$|^(?:%[sdv]\W?)+$|\.\.\.$|\[\^"
    # A variable that must be set, and its message, of which a search may take only the first word.
    r"|^\$\{(?:[A-Z_][A-Z_\d]*|[a-z_][a-z_\d]*)\?(?:[A-Za-z_]*|[A-Za-z_ .,'-]*\})$"
)
# Where something is, or what it is called.
_REFERENCE = (
    r"[A-Za-z][\w+.-]*://.*|(?:[.~]*/[a-z._-]+/|\.\.?/|[A-Z]:\\).*|/[a-z/_-]*|(?:arn|urn|vault):.*"
    r"|[\w./-]+\.(?:[a-z]{2,4}|p12|html?)|[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}"
    r"|[\^~<>=v]*\d+(?:\.[\dx*]+)+(?:[-+][\w.]+)?|[A-Z]+\d*(?:_[A-Z]+\d*)+|\d{4}-\d\d-\d\d[\dT:.Z+-]*"
    r"|[a-z_]+(?:/[a-z_-]+){2,}|[\w@/.-]+[@:]v?\d+\.\d[\w.-]*|sha\d+[-/:].*"
)
_FILE_ENDING = (
    r"txt|json|ya?ml|toml|ini|conf|cfg|env|xml|csv|pem|key|crt|cer|der|pub|gpg|asc|age|enc|jks|pfx"
    r"|dat|bin|db|log|md|html?|php|py|rb|[jt]sx?|vue|sh|go|java|png|svg|com|org|net|io|dev"
)
_LIKE_AN_ADDRESS = (
    rf"[A-Za-z\d]+(?:[.-][A-Za-z\d]+)*\.(?!(?:{_FILE_ENDING}|p12)$)[a-z]{{2,4}}"
    r"|[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}|\d+(?:\.\d+){3,}|\d\d?\.\d\d?\.(?:19|20)\d\d"
)
_PATTERN = r"\^?\(\?(?:[aimsx]+\)|[:=!]|<[=!])|\^\[\w-\w"
_TERM = (
    r"(?i)(?:sha|md|[hrep]s|aes|rsa|utf|base|u?int|float|bytes|oauth|argon|pbkdf|ipv|http|tls|ssl"
    r"|x|ed|erc|iso|rfc|pkcs|win|latin|python|sqlite|log|secp|curve|chacha|mysql)[-_v]{0,2}\d"
)
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
# For each letter, those that often follow it in English and in the names of programs.
_FOLLOWERS = (
    "a:bcdgiklmnprstuvwxy b:aeijlorsuy c:acehiklorstu d:adeilorsu e:abcdefglmnpqrstvwxy "
    "f:aefilortu g:aeghilnorsu h:aeimortu i:abcdefglmnoprstvxz j:aeosu k:eis l:adefilostuy "
    "m:abeilmopsu n:acdefgiklnostuvy o:abcdfgiklmnoprstuvwx p:aehiloprstu q:lu "
    "r:acdefgiklmnorstuvy s:acehiklopqstuwy t:acehilmoprstuy u:abcdefgilmnprst v:aeio "
    "w:aehinors x:eipt y:elmnps z:aeio"
)
_COMMON_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[2:])
_SHORTEST_WORD = 3
_LONG_WORD = 6  # from here on, a word may have one rare pair of letters
_MOST_IN_WORDS = 0.5  # of a generated value's letters and digits
_MOST_PER_PIECE = 3.4  # characters between two changes of case or kind, on average
_FEWEST_DISTINCT = 7
_JUDGED = 120  # characters; the rest would tell nothing more
_SHORTEST_GENERATED = 10
_SHORTEST_HEX = 16
_SHORTEST_PASSWORD = 6


def is_stand_in(value: str) -> bool:
    """Returns whether a value says of itself that it is made up."""
    return re.search(_STAND_IN, value) is not None


def is_no_value(value: str) -> bool:
    """Returns whether the text is a template, or only says where or what something is."""
    value = value[:_JUDGED]
    if re.fullmatch(_REFERENCE, value):
        return "/" in value or value.startswith("sha") or not is_generated(value, shortest=24)
    return re.search(_FILLED_IN_LATER, value) is not None


def only_resembles_an_address(value: str) -> bool:
    """Returns whether a password may well be spelt so, like `summer.time` or `P@ssw0rd.io`."""
    return re.fullmatch(_LIKE_AN_ADDRESS, value) is not None


def is_pattern(value: str) -> bool:
    """Returns whether a value begins as only a regular expression does."""
    return re.match(_PATTERN, value) is not None


def is_spelt_out(capitals: str) -> bool:
    """Returns whether a run of capitals reads as words that are written together."""
    return capitals.isalpha() and _is_word(capitals)


def is_hex(value: str) -> bool:
    digits = value.removeprefix("0x")
    return (
        len(digits) >= _SHORTEST_HEX
        and re.fullmatch(rf"[0-9a-f]+|[0-9A-F]+|{UUID}", digits) is not None
        and len(set(digits)) >= _FEWEST_DISTINCT
        and not digits.isdigit()
    )


@lru_cache(maxsize=4096)
def is_generated(value: str, shortest: int = _SHORTEST_GENERATED) -> bool:
    """Returns whether a value looks drawn by chance, and has at least `shortest` characters."""
    value = value[:_JUDGED]
    if len(value) < shortest or " " in value or not value.isascii():
        return False
    if is_hex(value):
        return True
    pieces = re.findall(_PIECE, value)
    size = sum(map(len, pieces))
    if len(set("".join(pieces))) < _FEWEST_DISTINCT or value.isdigit():
        return False
    if sum(len(piece) for piece in pieces if _is_word(piece)) > size * _MOST_IN_WORDS:
        return False
    parts = re.split(r"[-_./:]+", value)
    if len(parts) > 1 and len(pieces) <= len(parts) * 1.5:  # abbreviations, as in AES_128_GCM
        return False
    has_one_case = value in (value.lower(), value.upper())
    if has_one_case:
        return len(pieces) > _SHORTEST_WORD or len(value) >= _SHORTEST_HEX
    return size <= len(pieces) * _MOST_PER_PIECE


def has_words(value: str) -> bool:
    """Returns whether so much of a value can be read that it may be a name after all."""
    words = [piece for piece in re.findall(_PIECE, value) if len(piece) > _SHORTEST_WORD]
    return sum(map(len, filter(_is_word, words))) > len(value) / _SHORTEST_WORD


@lru_cache(maxsize=4096)
def _is_word(piece: str) -> bool:
    if len(piece) < _SHORTEST_WORD or piece.isdigit():
        return False
    word = piece.lower()
    rare = sum(word[at : at + 2] not in _COMMON_PAIRS for at in range(len(word) - 1))
    return rare <= len(word) // _LONG_WORD


def is_password_like(value: str) -> bool:
    """Returns whether a value is spelt as people spell passwords, and as they spell no names."""
    if len(value) < _SHORTEST_PASSWORD or not re.search(r"[\d!@#$%^&*]", value):
        return False
    if re.search(r"[\s\\]", value) or not re.search("[A-Za-z]", value) or is_no_value(value):
        return False
    has_digit = re.search(r"\d", value) is not None
    if re.search(r"[A-Za-z\d][!@#$%^&*]", value) and not re.search(r"[][(){}<>|/=]", value):
        return has_digit or re.fullmatch(r"[A-Za-z][a-z_.]+!|[a-z_.*@#%&]+", value) is None
    if not has_digit or re.search(_TERM, value) or not re.fullmatch(r"[\w.+!#@$-]+", value):
        return False
    return re.search(r"[a-z][-_.]?\d{2,}$|[A-Za-z][013457]+[a-z]|^[a-z]{6,}\d$", value) is not None


def is_strong_password(value: str) -> bool:
    """Returns whether a value has every kind of character that rules for passwords ask for."""
    kinds = ("[a-z]", "[A-Z]", r"\d", "[!@#$%^&*]")
    return (
        all(re.search(kind, value) for kind in kinds)
        and not re.search(r"%[\dA-F]{2}|%[\d.]*[A-Za-z]\W|&#?\w+;|[.:]\w*[#@$]|^[#$@%^&*]", value)
        and is_password_like(value)
    )
