"""Finds secrets by where they stand: in an address, a command, a header or a call."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ensembra.redact import values
from ensembra.redact.found import HIDDEN, REACH, SURE, UNSURE, Found, Lowered, compiled, line_after
from ensembra.redact.searches.literals import STRING


class _Position(NamedTuple):
    kind: str
    starts: tuple[str, ...]  # in lower case
    rest: str  # a pattern, whose last group is the secret
    can_be_sure: bool = True


_ARGUMENT = r"(?:'([^'\n]{3,200})'|\"([^\"\n]{3,200})\"|([^\s\"'`-][^\s\"'`]{2,200}))"
_WORDS = r"(?=[ \"'])(?:[^\n|;&]|(?<=\\)\n){0,200}?"  # the rest of one command
_IN_URL = "password in a URL"
_IN_COMMAND = "password in a command"
_POSITIONS = (
    _Position(_IN_URL, ("://",), r"[^\s:/\"']{0,100}:([^\s/\"']{1,200})@"),
    _Position(_IN_URL, ("://",), r"[^\s:/\"']{1,100}:(?!\d{1,5}/)([a-z\d+/]{20,200}=*)@"),
    _Position(_IN_COMMAND, ("openssl",), rf"{_WORDS} -k {_ARGUMENT}"),
    _Position(_IN_URL, ("jdbc:oracle:",), r"\w{1,9}:\w{1,40}/([^\s\"']{1,100})@"),
    _Position(_IN_COMMAND, ("mysql", "mariadb", "7z"), rf"\w{{0,9}}{_WORDS}\s-p{_ARGUMENT}"),
    _Position(
        _IN_COMMAND,
        ("sshpass", " login", "mongo", "mongodump", "mongosh", "sqlcmd", "mosquitto_pub", "zip"),
        rf"{_WORDS}(?<=\s)-p ?(?![\d:]+\s){_ARGUMENT}",
    ),
    _Position(_IN_COMMAND, ("redis-cli",), rf"{_WORDS}(?<=\s)-a {_ARGUMENT}"),
    _Position(_IN_COMMAND, ("ldapsearch", "ldapadd", "ldapmodify"), rf"{_WORDS}-w {_ARGUMENT}"),
    _Position(_IN_COMMAND, ("htpasswd",), rf" -\w*b\w* \S{{1,99}} \S{{1,99}} {_ARGUMENT}"),
    _Position(
        _IN_COMMAND,
        ("curl", "wget", "http "),
        rf"{_WORDS}(?<=\s)(?:-u|--user|-a|--auth)[ =]?[\"']?[^\s:]{{0,99}}:([^\s\"']{{3,200}})",
    ),
    _Position(
        _IN_COMMAND, ("echo ",), r"[\"']?\w{1,40}:([^\s\"']{3,99})[\"']? ?\|[ a-z]{0,9}chpasswd"
    ),
    _Position(
        _IN_COMMAND,
        ("echo ",),
        rf"{_ARGUMENT} ?\|[^\n]{{0,99}}(?:password-stdin|sudo -s|passwd --)",
    ),
    _Position(_IN_COMMAND, ("convertto-securestring ",), rf"(?:-string )?{_ARGUMENT}"),
    _Position(
        _IN_COMMAND,
        ("net use ",),
        rf"[^\n]{{0,200}}?/user:\S{{1,99}} (?![/*>&|]){_ARGUMENT}",
        can_be_sure=False,
    ),
    _Position(
        "password typed into a form",
        ("password", "passwd"),
        r"[^\n(]{0,20}(?:\)\.(?:type|fill|send_?keys|setvalue)\(|[\"'], with: )"
        r"[\"']([^\s\"']{4,200})[\"']",
        can_be_sure=False,
    ),
    _Position(
        "password in SQL",
        ("identified ",),
        r"(?:with \w{1,40} )?by (?:'([^'\n]{1,200})'|\"([^\"\n]{1,200})\"|(\w{3,99});)",
    ),
    _Position(
        "password", ("machine ",), r"\S{1,99}\s{1,9}login \S{1,99}\s{1,9}password (\S{3,200})"
    ),
    _Position(
        "password",
        ("auth=", "auth = ", "auth: "),
        r"[(\[][^\n,]{1,99}, ?[\"']([^\s\"']{3,200})[\"']",
    ),
)
_STARTS = tuple({start: None for position in _POSITIONS for start in position.starts})
_SCHEMES = ("bearer ", "basic ", "token ", "apikey ", "bot ")
# A function that takes a user and a password, or a key.
_SIGNING_IN = (
    "login",
    "auth",
    "credential",
    "connect",
    "sign_in",
    "signin",
    ".sign",
    "hmac",
    "crypt",
)
_TAKES_A_PASSWORD_LAST = (
    r"(?:login|(?:basic|digest|plain)_?auth|credentials?|getconnection|\.sign)$"
)
_ACCESS = ("passw", "secret", "login", "superuser", "/user:", "admin", "root", "ssid", "crypt")
_WORD_WITH_DIGIT = r"([\"' ])(?=[^\s\"']{0,60}\d)([^\s\"']{8,60})(?=\1|\r?$)"
_LOCAL = r"(?:localhost|127\.|\[::1\]|[\w-]+[:/\s\"']|[\w.-]*(?:example|\.test\b|\.local\b))"
_SHORTEST_SURE = 12


def positioned_secrets(text: str, lower: Lowered, only_sure: bool = False) -> Iterator[Found]:
    for at, start in lower.places_of(_STARTS):
        for position in _positions_after(start):
            match = compiled(position.rest).match(lower.text, at + len(start))
            if match and match.lastindex:
                span = match.span(match.lastindex)
                yield from _found_at(*span, position.kind, text, position.can_be_sure)
    yield from _in_addresses(text, lower)
    if only_sure:
        return
    yield from _in_headers(text, lower)
    yield from _in_calls(text, lower)
    yield from _after_talk_of_access(text, lower)


@cache
def _positions_after(start: str) -> list[_Position]:
    return [position for position in _POSITIONS if start in position.starts]


def _found_at(
    start: int, end: int, kind: str, text: str, can_be_sure: bool = True
) -> Iterator[Found]:
    value = text[start:end]
    if values.is_no_value(value) and not (
        kind == _IN_URL and values.only_resembles_an_address(value)
    ):
        return
    if values.is_stand_in(value) or (
        kind == _IN_URL and re.match(_LOCAL, line_after(text, end + 1))
    ):
        yield Found(start, end, kind, HIDDEN if value.isalpha() else UNSURE)
    else:
        is_sure = can_be_sure and values.is_generated(value, _SHORTEST_SURE)
        yield Found(start, end, kind, SURE if is_sure else UNSURE)


def _in_addresses(text: str, lower: Lowered) -> Iterator[Found]:
    """Yields the password of an address without a scheme, and a token in place of a user."""
    for at, _ in lower.places_of(("@tcp(", "@unix(", "@/")):
        reach = max(0, at - REACH)
        if match := re.search(r"(?<![\w:/])\w{1,40}:([^\s\"'/]{3,99})$", text[reach:at]):
            yield from _found_at(reach + match.start(1), at, _IN_URL, text)
    if "@" in text and "://" in text:
        for match in re.finditer(r"://([\w-]{16,200}):?@", text):
            if values.is_generated(match[1]):
                yield Found(*match.span(1), "token in a URL", UNSURE)


def _in_headers(text: str, lower: Lowered) -> Iterator[Found]:
    for at, scheme in lower.places_of(_SCHEMES):
        match = compiled(r"[\w.~+/|:-]{8,4000}=*").match(text, at + len(scheme))
        if match:
            is_header = "authorization" in lower.text[max(0, at - 30) : at]
            is_encoded = is_header and re.search(r"\d|=$|[a-z][A-Z]", match[0])
            is_token = is_encoded or values.is_generated(match[0], _SHORTEST_SURE)
            if is_token and not values.is_no_value(match[0]):
                yield Found(*match.span(), "authorization header", UNSURE)


def _in_calls(text: str, lower: Lowered) -> Iterator[Found]:
    for at, word in lower.places_of(_SIGNING_IN):
        call = compiled(r"\w{0,20}\(").match(lower.text, at + len(word))
        if not call:
            continue
        reach = min(len(text), call.end() + 2 * REACH)
        closing = compiled(r"(?m)\)[;,]?\r?$").search(text, call.end(), reach)
        callee = lower.text[max(0, at - 10) : call.end() - 1]
        end = closing.end() if closing else reach
        for string in compiled(STRING).finditer(text, call.end(), end):
            if _is_password_argument(callee, string):
                yield Found(*string.span("string"), "password in a call", UNSURE)


def _is_password_argument(callee: str, string: re.Match[str]) -> bool:
    text = string.string
    value = string["string"]
    is_later = text[max(0, string.start() - 40) : string.start()].rstrip().endswith(",")
    is_last = is_later and compiled(r"\s{0,40}(?:\)|, ?\{)").match(text, string.end())
    if is_last and re.search(_TAKES_A_PASSWORD_LAST, callee):
        is_one_word = re.fullmatch(r"(?!\w+\.\w+\.)[^\s:]{6,}", value) is not None
        return is_one_word and not values.is_no_value(value)
    if not is_later and re.fullmatch(r"[a-z_.-]+\d+", value):  # a user's name
        return False
    return values.is_password_like(value) or (value.isalnum() and values.is_generated(value))


def _after_talk_of_access(text: str, lower: Lowered) -> Iterator[Found]:
    """Yields what is spelt like a password, on a line that speaks of accounts."""
    covered = 0
    for at, _ in lower.places_of(_ACCESS):
        if at < covered:
            continue
        covered = at + len(line_after(text, at))
        for word in compiled(_WORD_WITH_DIGIT).finditer(text, at, covered):
            value = word[2]
            is_chosen = values.is_password_like(value) and not value.islower()
            if word[1] == " ":  # so it must be no name and no expression
                is_secret = is_chosen and re.fullmatch(r"\w+[!#@][\w!#@]*\d", value) is not None
            else:
                is_secret = is_chosen or (
                    values.is_generated(value) and not values.is_no_value(value)
                )
            if is_secret and not values.is_hex(value) and not values.is_stand_in(value):
                yield Found(*word.span(2), "password", HIDDEN)
    for at, _ in lower.places_of(('".tochararray',)):  # Java's way to pass a password
        if match := re.search(r'"([^\s"]{6,})$', text[max(0, at - REACH) : at]):
            yield Found(at - len(match[1]), at, "password", HIDDEN)
