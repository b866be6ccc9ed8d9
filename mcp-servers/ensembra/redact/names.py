"""Judges a name: how surely is the value that it is given a secret?"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ensembra.redact.found import Lowered, compiled


class Telling(IntEnum):
    NOTHING = 0
    LITTLE = 1  # only a generated value is a secret, as for `key` or `token_type`
    SOME = 2  # so is one that is spelt like a password, as for `token` or `credentials`
    MUCH = 3  # so is any word, as for `password` or `api_key`


class Name(NamedTuple):
    start: int
    end: int
    text: str
    telling: Telling


_PARTS = (
    "pass pw psw secret token key cred auth salt pepper psk mnemonic seed sig cookie bearer login "
    "session webhook licen dsn hmac contrase senha kennwort"
)
PARTS = tuple(_PARTS.split())
_PASSWORD = (
    r"\w*(?:passw(?:or)?d|passwort|passphrase|passcode|secret|apikey|authtoken)s?"
    r"|(?:db|admin|root|user|require|store|key|ssh|smtp|mail|ftp|sql|wifi)(?:pass|pwd?)"
    r"|pwd|pswd|psk|pepper|mnemonic|contrasena|senha|kennwort|(?:master|require)auth"
    r"|(?:secret|access|private|account|app|auth)key|(?:access|api|bot)token"
)
_KINDS_OF_KEY = (
    "api access secret private priv signing sign encryption encrypt decryption master license "
    "licence auth jwt app client account shared preshared subscription admin service hmac aes "
    "crypto cipher consumer deploy write ingest server webhook validation"
)
_KINDS_OF_TOKEN = "api access auth bot refresh bearer secret private personal deploy admin oauth"
_NO_SECRET = (
    "public pub publishable primary foreign cache sort partition idempotency translation row "
    "cancellation page next continuation site"
)
# Words that say which secret it is, and leave it one.
_ENDING = (
    r"\d+|v|prod|production|live|dev|test|staging|local|old|new|value|base|b|hex|str|string|data"
    r"|raw|plain|default|phrase|confirmation"
)
_NO_VALUE = "id ids uuid name file path url uri type sha checksum fingerprint arn address version"
_ALONE = {
    Telling.SOME: ("token", "credential", "credentials", "creds", "auth", "salt"),
    Telling.LITTLE: (
        *("key", "keys", "tokens", "seed", "sig", "signature", "cookie", "bearer", "login"),
        *("session", "sessionid", "webhook", "license", "dsn", "hmac", "authorization"),
    ),
}
_LONGEST = 80
_REST_OF_A_NAME = rf"[a-z0-9_]{{0,{_LONGEST}}}(?:[.-][a-z0-9_]{{1,40}}){{0,6}}"
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"


def names_in(text: str, lower: Lowered) -> Iterator[Name]:
    """Yields each name that tells anything. A dotted or hyphenated name counts as one."""
    covered = 0
    for at, _ in lower.places_of(PARTS):
        if at >= covered and (match := compiled(_REST_OF_A_NAME).match(lower.text, at)):
            reach = max(covered, at - _LONGEST)
            start = reach + len(lower.text[reach:at].rstrip(_NAME_CHARACTERS))
            covered = match.end()
            name = text[start:covered]
            if telling := telling_of(name):
                yield Name(start, covered, name, telling)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


@lru_cache(maxsize=4096)
def telling_of(name: str) -> Telling:
    words = words_of(name)
    while len(words) > 1 and re.fullmatch(_ENDING, words[-1]):
        words.pop()
    if not words or words[-1] in _NO_VALUE.split():
        return Telling.NOTHING
    if re.match(r"test[_A-Z]|Test[A-Z_]|existing|reset|forgot", name):  # no holder of a value
        return Telling.LITTLE
    *before, last = words
    if re.fullmatch(_PASSWORD, last) or words[-2:] in (["pass", "word"], ["pass", "phrase"]):
        return Telling.MUCH
    if set(before) & set(_NO_SECRET.split()) and last in ("key", "keys", "token"):
        return Telling.NOTHING
    if _is_kind_of_secret(before[-1] if before else "", last, name):
        return Telling.MUCH
    for telling, alone in _ALONE.items():
        if last in alone:
            return telling
    if any(map(compiled(_PASSWORD).fullmatch, before)):
        return Telling.SOME
    is_hinted = last.endswith(("key", "token")) or {"token", "key"} & set(before)
    return Telling.LITTLE if is_hinted else Telling.NOTHING


def _is_kind_of_secret(kind: str, last: str, name: str) -> bool:
    if last == "key":
        return kind in _KINDS_OF_KEY.split()
    if last == "token":
        return kind in _KINDS_OF_TOKEN.split()
    if last in ("pass", "pw"):
        return name.isupper() or kind not in ("first", "second", "render", "one", "by", "to")
    return last == "seed" and "phrase" in name.lower()
