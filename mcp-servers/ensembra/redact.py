"""Keeps secrets in. Redaction leaves every line in its place, and doing it twice changes nothing."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from ensembra.secret_patterns import Found, shaped_like_secrets

MARK = "[REDACTED]"
_SHORTEST = 8  # no secret that we can recognise fits in less, with whatever names it
_PROVIDER_KEY = (
    r"(?:ENSEMBRA|ANTHROPIC|CLAUDE|GEMINI|OPENAI|AZURE_OPENAI|CODEX|OLLAMA|OPENROUTER)_(?:\w+_)?(?:KEY|TOKEN|HEADERS)"
    r"|GOOGLE_(?:GENAI_|GENERATIVE_AI_)?API_KEY|AWS_BEARER_TOKEN_BEDROCK|CLAUDE_PLUGIN_OPTION_.*"
)
_SECRET_FILE = (
    r"(?i)(?:^|[/\\])(?:\.env(?:[.-][^/\\]*)?|\.envrc|[^/\\]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|env|tfvars)"
    r"|[^/\\]*\.tfstate(?:\.backup)?|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd)"
    r"|\.?(?:git-)?credentials(?:\.(?:json|toml|ya?ml))?|\.?secrets\.(?:json|toml|ya?ml))$"
)
# Git sets these for a hook. They would point every git that we or a check start at the commit in hand.
_OF_A_HOOK = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)
_TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")


@cache
def _own_secrets() -> tuple[str, ...]:
    """Values that a check or a provider's error could repeat, whatever their shape."""
    names = [
        name for name in os.environ if name.upper().endswith(("KEY", "TOKEN", "SECRET", "PASSWORD"))
    ]
    values = (os.environ[name].strip() for name in names)
    # A stand-in such as "anything" is also an ordinary word, and a path only says where a key is.
    return tuple(
        value
        for value in values
        if len(value) >= (20 if value.isalpha() else _SHORTEST)
        and value not in MARK
        and not ("\n" in value or os.path.exists(value))
    )


def _found(text: str) -> Iterator[Found]:
    yield from shaped_like_secrets(text)
    for value in _own_secrets():
        start = text.find(value)
        while start >= 0:
            yield Found(start, start + len(value), "key from the environment", False)
            start = text.find(value, start + len(value))


def _masked(text: str) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, _, _ in sorted(_found(text)):
        if start >= done:
            pieces += [text[done:start], MARK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def redact(text: str) -> str:
    # A mark can shorten what surrounds it into the shape of a secret, which a later pass would then find.
    while len(text) >= _SHORTEST and (masked := _masked(text)) != text:
        text = masked
    return text


def redact_all(value: Any) -> Any:
    """Redacts every string inside a JSON value."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: redact_all(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [redact_all(item) for item in value]
    return value


def secrets_in(text: str) -> list[tuple[int, str]]:
    """The line, from 1, and the kind of each secret that is almost surely real. One for a line at most."""
    kinds: dict[int, str] = {}
    line, counted_to = 1, 0
    for start, _, kind, sure in sorted(shaped_like_secrets(text), key=lambda found: found.start):
        if sure:
            line, counted_to = line + text.count("\n", counted_to, start), start
            kinds.setdefault(line, kind)
    return list(kinds.items())


def is_secret_file(path: str) -> bool:
    return re.search(_SECRET_FILE, path) is not None and not path.lower().endswith(
        _TEMPLATE_ENDINGS
    )


def keyless_environment() -> dict[str, str]:
    """The environment for any program that we start: no model provider's key, and all that the project needs."""
    is_key = re.compile(_PROVIDER_KEY).fullmatch
    return {
        name: value
        for name, value in os.environ.items()
        if not (is_key(name.upper()) or name in _OF_A_HOOK)
    }
