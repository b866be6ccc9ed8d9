"""Finds secrets that nothing names, by their randomness. Ids, hashes and paths are left alone."""

import re
from collections.abc import Iterator

from ensembra.redact import values
from ensembra.redact.found import HIDDEN, UNSURE, Found, compiled, line_after, line_before

_SHORTEST = 16
_SHORTEST_HEX = 32
_GIT_IDS = (40, 64)  # digits
_LONGEST = 400  # anything longer is an embedded file
_SHORTEST_PASSWORD = 8
_UNLIKE_A_NAME = r"[\dA-Z](?:(?<=\d)|(?<=[A-Za-z].)[a-z][A-Z])"  # a digit, or a word of two letters
_NO_SECRET = (
    r"(?i)(?<![a-z])(?:sha\d*|md5|rev|ref|oid|tree|blob|etag|h1|pub|ssh-\w+|ecdsa)(?![a-z])|hash"
    r"|digest|checksum|integrity|commit|revision|fingerprint|thumbprint|[ug]uid|public|publishable"
    r"|base64,|boundary|nonce|alphabet|charset|(?-i:(?<![A-Za-z])id|_ID|Id|ID)s?\W{1,6}$"
)
_PUBLIC_START = (
    r"(?:pk|toolu|msg|req|call|price|prod|cus|chatcmpl|session)[_-]|sha\d+[-/]|/?[a-z_-]{3,}/"
    r"|/[A-Z][a-z]+/|-"
)
# An alphabet, or the outline of a drawing.
_ORDERLY = rf"abcdefg|ABCDEFG|aAb|0123456789|^(?=.*[hvlzHVLZ]){values.DRAWING}$"
_CREDENTIAL_NEARBY = (
    r"(?i)pass|pwd|secret|token|key|auth|login|cred|api|client|account|user|admin|root|ssid"
)
_ENDPOINT = (
    r"(?i)://[^\s\"']*(?:hook|token|key|secret|/bot|/v\d/(?![0-9a-f]{32}/)|trigger|ping)[^\s\"']*$"
)


def unnamed_secrets(text: str, runs: list[tuple[int, int]]) -> Iterator[Found]:
    for start, end in runs:
        if end - start <= _LONGEST and compiled(_UNLIKE_A_NAME).search(text, start, end):
            yield from _in_run(text, start, end)


def _in_run(text: str, start: int, end: int) -> Iterator[Found]:
    is_diff_mark = text[start] in "+-" and re.fullmatch(r" *(?:\d+\| ?)?", line_before(text, start))
    if is_diff_mark or text[start - 1 : start + 1] == "\\n":
        start += 1
    run = text[start:end]
    before = line_before(text, start)
    if re.search(r"://[^\s\"']*$", before + run[:2]) and not before.endswith("="):
        if re.search(_ENDPOINT, before + run):
            for part in compiled(r"[\w-]{20,}").finditer(text, start, end):
                if (
                    values.is_generated(part[0])
                    and "github" not in before
                    and text[part.start() - 1] != "#"
                ):
                    yield Found(*part.span(), "token in a URL", UNSURE)
        return
    if not values.is_generated(run) or re.match(_PUBLIC_START, run) or re.search(_ORDERLY, run):
        return
    after = line_after(text, end)
    is_name = re.match(r"\.[a-z]\w{0,4}\b|\(|@\w+\.", after) or before.endswith(
        ("\\", "/", "@", "#")
    )
    if is_name or (re.search(_NO_SECRET, before[-60:]) and not before.endswith("appid=")):
        return
    if values.is_hex(run):
        if _is_hex_key(run.removeprefix("0x"), before, after):
            yield Found(start, end, "random value", HIDDEN)
    elif _is_mixed(run) and not re.search(values.UUID, run):
        padding = len(after) - len(after.lstrip("="))
        yield Found(start, end + min(padding, 2), "random value", HIDDEN)


def _is_mixed(run: str) -> bool:
    """Returns whether a run has a long random part that is no hash, unlike `build-3fa9c41d`."""
    parts = re.split(r"[-_]", run)
    longest = max(parts, key=len)
    if values.is_hex(longest):
        return len(longest) == _SHORTEST_HEX and parts[0].isalpha()
    if values.has_words(run):
        return False
    has_both_cases = longest not in (longest.lower(), longest.upper())
    if has_both_cases:
        return len(longest) >= _SHORTEST - 4 and values.is_generated(longest)
    return len(longest) >= _SHORTEST + 4 and longest.isalnum() and values.is_generated(longest)


def _is_hex_key(digits: str, before: str, after: str) -> bool:
    """Tells a key from a hash, which looks the same, by the place in which it is written."""
    if len(digits) < _SHORTEST_HEX or "-" in digits or re.search(_NO_SECRET, after[:60]):
        return False
    is_quoted = before.endswith(("'", '"'))
    if not (is_quoted or before.endswith("=")) or re.search(r"(?i)assert|expect|equal", before):
        return False
    if re.search(_CREDENTIAL_NEARBY, before[-60:]):
        return True
    return len(digits) not in _GIT_IDS and re.search(r"(?:[(,] ?.|[?&]\w+=)$", before) is not None


def unnamed_passwords(text: str) -> Iterator[Found]:
    """Yields words that have every kind of character, and strings of random signs."""
    covered = 0
    for sign in re.finditer(r"[!@#$%^&*](?:(?<=[A-Za-z0-9].)|(?<=[\"'].)(?=\S{0,9}\d))", text):
        at = sign.start()
        if at < covered:
            continue
        head = re.split(r"[\s\"'`]", text[max(0, at - 80) : at])[-1]
        tail = re.split(r"[\s\"'`]", text[at : at + 80], maxsplit=1)[0]
        start = at - len(head)
        covered = at + len(tail)
        word = head + tail
        if len(word) < _SHORTEST_PASSWORD or not re.search(r"\d", word):
            continue
        is_quoted = text[start - 1 : start] + text[covered : covered + 1] in ("''", '""')
        part = re.fullmatch(r"(?:[\w-]+[=:/]){0,2}([\w!@#$%^&*+?~-]{8,})[.,;]?", word)
        if is_quoted and _is_noise(word):
            yield Found(start, covered, "random value", HIDDEN)
        elif part and values.is_strong_password(part[1]) and not _is_code(part[1], is_quoted):
            yield Found(start + part.start(1), start + part.end(1), "password", UNSURE)


def _is_noise(word: str) -> bool:
    """Recognises random letters among random signs, unlike a pattern, a format or an address."""
    return (
        len(set(re.findall(r"[!@#$%^&*]", word))) > 1
        and not re.search(
            r"\\|a-z|A-Z|0-9|%\w\W?%|://|\$\{|&\w+[=;]|%[\dA-F]{2}|&&|==|^[,)]|abcdef", word
        )
        and values.is_generated(word, _SHORTEST)
    )


def _is_code(word: str, is_quoted: bool) -> bool:
    """Recognises `maxRows*2`, `Outer$1` and `node1!.next`, which no quotes make a string."""
    pattern = r"[\w.]+[*%&^$][\w.*%&^$]*|.*!\..*|.*[A-Za-z]\d?!+|.*#[a-zL]\w*|(?:this|return)@.*"
    return not is_quoted and re.fullmatch(pattern, word) is not None
