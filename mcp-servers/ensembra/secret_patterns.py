"""What secrets look like. No span crosses a line, and every search takes time in proportion to the text.

Each pattern is compiled only once a plain search has shown that it could match.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    sure: bool  # enough to block a change; anything less is only hidden


# By kind: how it can start, and the rest.
_TOKENS = {
    "Google API key": (("AIza", "AQ."), r"[\w-]{20,}"),
    "Google OAuth secret": (("ya29.", "GOCSPX-"), r"[\w-]{20,}"),
    "API key": (
        ("sk-",),
        r"(?<![a-mo-zA-Z0-9]sk-)[\w-]{20,}",
    ),  # not in "task-", but after an escaped line break
    "GitHub token": (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{20,}"),
    "GitLab token": (("glpat-",), r"[\w-]{20,}"),
    "Slack token": (("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"), r"[\w-]{20,}"),
    "Slack webhook": (("hooks.slack.com/services/",), r"[\w/]{20,}"),
    "AWS access key": (("AKIA", "ASIA"), r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    "Stripe key": (("sk_live_", "rk_live_", "sk_test_", "whsec_"), r"[A-Za-z0-9]{16,}"),
    "SendGrid key": (("SG.",), r"[\w-]{22}\.[\w-]{43}"),
    "PyPI token": (("pypi-AgE",), r"[\w-]{30,}"),
    "access token": (("npm_", "hf_", "gsk_", "xai-", "dop_v1_", "shpat_"), r"[A-Za-z0-9]{30,}"),
}
_AMBIGUOUS_STARTS = ("sk-", "AQ.")  # also a CSS class, or an attribute of something named AQ
_STAND_IN = r"(?i)example|sample|dummy|fake|test[_-]|[_-]test|change_?me|placeholder|your[_-]|insecure|xxxx|redacted"

_BASE64 = r"[A-Za-z0-9+/=]"
# What lies between the lines of a key: breaks real or escaped, quotes, comment and diff marks, line numbers, headers.
_GAP = (
    r"(?:\\[nr]|\d{1,9}\||[\s\"'`,#*>\\-]|(?<![A-Za-z0-9/])\+|// "
    r"|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,200}(?=[\n\\])){0,200}"
)
_KEY_LINE = rf"\n[-+ ]?(?: {{0,9}}\d{{1,9}}\| ?)?[-+]?[ \t]{{0,40}}[\"']?({_BASE64}{{64,76}})(?=(?:\\n)?[\"',+ \r]{{0,5}}\n)"

_NAMES = ("pass", "pwd", "secret", "token", "key", "credential")
_BARE = r"[^\s\"'`,;&\\()\[\]{}<>]"
_ASSIGNMENT = (
    r"(?P<word>pass(?:word|wd|phrase|(?<=_pass))|pwd|secret|token|credentials?"
    r"|key(?:(?<=apikey)|(?<=api[_-]key)|(?<=(?:access|master|client)[_-]key)|(?<=accesskey)|(?<=auth_key)"
    r"|(?<=(?:private|signing|license)[_-]key)|(?<=(?:private|account)key)|(?<=encryption_key)))"
    r"(?:[_-]?key)?(?P<more>\w{0,20})(?:\\?[\"']\]?)?"
    r"(?P<sign>(?:: ?&?\w{1,12})?[ \t]{0,40}(?::=|=>|[=!]==?|=)|:|,|>)[ \t]{0,40}"
    r"(?:[bru]?(?P<quote>\"{3}|'{3}|\\?[\"'`])(?P<quoted>(?:[^\n\\]|\\.){0,2000}?)(?P=quote)"
    rf"|(?P<bare>{_BARE}{{4,200}})(?=(?P<next>[^\n]?)))"
)
_TEMPLATE = r"\$[{(]|^\$[A-Za-z_]\w*$|\{[\w.{ \[\]]*\}|%[(s]|^<.*>$|^[*x.]+$|^[A-Z]+(?:_[A-Z]+)+$|^\w+://|^[.~]*/[a-z]+/"
_CODE = (
    r"(?i:.*(?:pass|pwd|secret|token|key|cred)[a-z_]*\d?|(?:u?int|bytes|float)\d+\w*)"
    r"|[!*@:+-]*[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::|-)[A-Za-z_]\w*)+[!:.]?|[a-z]+\d*(?:_[a-z]+\d*)+"
    r"|string|bytes|boolean|number|object|unknown|undefined|required|optional|true|false|null|none"
)


def shaped_like_secrets(text: str) -> Iterator[Found]:
    yield from _tokens(text)
    if "eyJ" in text:
        for match in re.finditer(r"eyJ[\w-]{8,}(\.[\w-]{8,}\.[\w-]{8,})?", text):
            if match[1]:
                yield Found(*match.span(), "JSON web token", len(match[0]) > 80)
    if "://" in text:
        for match in re.finditer(r"://[^\s:/@\"']{0,100}:([^\s/\"']{1,200})@", text):
            if not re.search(_TEMPLATE, match[1]):
                yield Found(*match.span(1), "password in a URL", _is_random(match[1], 10))
    if len(text) > 40:
        yield from _private_keys(text)
    lower = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    for scheme in ("bearer ", "basic "):
        for match in re.finditer(scheme + r"([\w.~+/-]{12,}=*)", lower) if scheme in lower else ():
            if re.search(r"\d.*\d|=$", match[1]):
                yield Found(*match.span(1), "authorization header", False)
    if any(name in lower for name in _NAMES):
        yield from _assignments(text, lower)


def _is_random(value: str, shortest: int) -> bool:
    return (
        len(value) >= shortest
        and len(set(value)) >= 9
        and not re.search(r"[ \\[]", value)
        and len(re.findall(r"\d+|[A-Z]+", value))
        > (1 if re.search(r"\d", value) else len(value) // 5 + 1)
        and not re.search(_STAND_IN, value)
    )


def _tokens(text: str) -> Iterator[Found]:
    for kind, (starts, rest) in _TOKENS.items():
        for start in starts:
            for match in (
                re.finditer(re.escape(start) + rest, text, re.ASCII) if start in text else ()
            ):
                if start not in _AMBIGUOUS_STARTS or re.search(
                    r"\d|^sk-(?:ant|proj)-|[a-zA-Z]{20}", match[0]
                ):
                    yield Found(*match.span(), kind, not re.search(_STAND_IN, match[0]))


def _private_keys(text: str) -> Iterator[Found]:
    """Bodies only, so that code which handles the markers stays readable."""
    if "PRIVATE KEY" in text:
        for match in re.finditer(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----", text):
            for number, (start, end) in enumerate(_key_body(text, match.end())):
                yield Found(start, end, "private key", number == 0 and end - start >= 40)
    # A hunk or an excerpt can begin below the marker, and then only the width of the lines gives a key away.
    done = 0
    for match in re.finditer(_KEY_LINE, f"\n{text}\n"):
        line = match[1]
        if (
            match.start(1) > done
            and line not in (line.lower(), line.upper())
            and not line.isalpha()
        ):
            for start, done in _key_body(text, match.start(1) - 1):
                yield Found(start, done, "private key", False)


def _key_body(text: str, at: int) -> Iterator[tuple[int, int]]:
    piece, closing = re.compile(f"{_GAP}({_BASE64}+)"), re.compile(rf"{_GAP}(?:(?<=-)END |=|…|\Z)")
    inside = False
    while match := piece.match(text, at):
        run, at = match[1], match.end()
        encoded = inside or run.startswith("MII") or not run.isalpha() or len(run) >= 40
        if run == "END" or not encoded or (len(run) < 16 and not closing.match(text, at)):
            return
        inside = True
        yield match.span(1)


def _assignments(text: str, lower: str) -> Iterator[Found]:
    search, rest, at = re.compile(_ASSIGNMENT).search, re.compile(f"{_BARE}*").match, 0
    while match := search(lower, at):
        start, end = match.span("quoted" if match["quote"] else "bare")
        value, name = text[start:end], text[match.start() : match.end("more")]
        at = start  # what is no secret may hold one, as in token_url = "https://host/?token=..."
        if (
            len(value) >= 4
            and not re.search(_TEMPLATE, value)
            and _is_literal_secret(match, name, value)
        ):
            longer = rest(text, end)
            at = longer.end() if longer else end
            kind = "password" if match["word"].startswith("p") else "secret"
            yield Found(
                start, at, f"hard-coded {kind}", _is_random(value, 12) and not match["more"]
            )


def _is_literal_secret(match: re.Match[str], name: str, value: str) -> bool:
    """Tells a value from the code, prose and labels that follow the same names."""
    sign, password = match["sign"], match["word"].startswith("p")
    wordlike = re.fullmatch(r"[^\W\d]+(?:[-. ][^\W\d]+)*[.:!?]?", value) is not None
    if sign == ">":
        return match["next"] == "<" and not match["more"] and not re.fullmatch(_CODE, value)
    if sign == ",":  # as in getenv("DB_PASSWORD", "default")
        return (
            bool(match["quote"]) and name.isupper() and not match["more"] and _is_random(value, 8)
        )
    if not match["quote"] and (match["next"] in ("(", "[", "<") or re.fullmatch(_CODE, value)):
        return not match["next"].strip() and _is_random(value, 24)
    if (
        match["more"] and not match["more"].isdigit()
    ):  # token_type is no token, but PASSWORD_PROD may be a password
        return _is_random(value, 16)
    if match["quote"]:
        between_strings = re.match(
            r"[\s),;\]}]|[+.].*[+.(]$", value
        )  # as in "password=" + typed + "&"
        label = wordlike and (
            match["word"] in value.lower() or (" " in value and not value.islower())
        )
        return not (
            between_strings or label or (match["word"] == "token" and (wordlike or len(value) < 8))
        )
    if wordlike:  # a name in code, unless this is a line of a shell script or of YAML
        shell = name.isupper() and sign == "=" and match.start("bare") == match.end("sign")
        yaml = (
            sign == ":"
            and (password or name.isupper())
            and value.islower()
            and len(value) > 5
            and "_" not in value
        )
        return (shell and not match["next"].strip()) or (yaml and match["next"] in ("", "\r"))
    return (
        len(value) >= (6 if password else 8)
        and re.search(r"[\d!@#$%^]", value[1:-1] + value[-1:]) is not None
    )
