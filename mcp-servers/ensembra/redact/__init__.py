"""Keeps secrets in. Redaction leaves every line in its place, and a second one changes nothing."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ensembra.redact.patterns import Found, shaped_like_secrets

REDACTED = "[REDACTED]"
_SHORTEST = 8  # no secret that we can recognise fits in less, with whatever names it
_SHORTEST_OF_LETTERS = 20  # a stand-in such as "anything" is also an ordinary word
_SECRET_VARIABLE_ENDINGS = ("KEY", "TOKEN", "SECRET", "PASSWORD")
_PROVIDER_KEY = (
    r"(?:ENSEMBRA|ANTHROPIC|CLAUDE|GEMINI|OPENAI|AZURE_OPENAI|CODEX|OLLAMA|OPENROUTER)_"
    r"(?:\w+_)?(?:KEY|TOKEN|HEADERS)"
    r"|GOOGLE_(?:GENAI_|GENERATIVE_AI_)?API_KEY|AWS_BEARER_TOKEN_BEDROCK|CLAUDE_PLUGIN_OPTION_.*"
)
# Git sets these for a hook. They would point every git that we or a check start at the commit in
# hand.
_HOOK_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)
_SECRET_FILE = (
    r"(?i)(?:^|[/\\])(?:\.env(?:[.-][^/\\]*)?|\.envrc"
    r"|[^/\\]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|env|tfvars)"
    r"|[^/\\]*\.tfstate(?:\.backup)?|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?"
    r"|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd)"
    r"|\.?(?:git-)?credentials(?:\.(?:json|toml|ya?ml))?|\.?secrets\.(?:json|toml|ya?ml))$"
)
_TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")


class SecretLine(NamedTuple):
    line: int  # from 1
    kind: str


def redact(text: str) -> str:
    """Returns the text with a placeholder in place of each secret."""
    # A placeholder can shorten what surrounds it into the shape of a secret, which a later pass
    # would then find.
    while len(text) >= _SHORTEST:
        masked = _masked(text)
        if masked == text:
            break
        text = masked
    return text


def has_placeholder(text: str) -> bool:
    return REDACTED in text


def without_placeholders(text: str) -> str:
    return text.replace(REDACTED, "")


def _masked(text: str) -> str:
    """Returns the text after one pass. Secrets that overlap share a placeholder."""
    pieces: list[str] = []
    covered = 0
    for secret in sorted(_all_secrets(text)):
        if secret.start >= covered:
            pieces += [text[covered : secret.start], REDACTED]
        covered = max(covered, secret.end)
    return "".join([*pieces, text[covered:]])


def _all_secrets(text: str) -> Iterator[Found]:
    yield from shaped_like_secrets(text)
    for value in _environment_secrets():
        start = text.find(value)
        while start >= 0:
            end = start + len(value)
            yield Found(start, end, "key from the environment", sure=False)
            start = text.find(value, end)


@cache
def _environment_secrets() -> tuple[str, ...]:
    """Returns the values that a check or a provider's error could repeat, whatever their shape."""
    names = [name for name in os.environ if name.upper().endswith(_SECRET_VARIABLE_ENDINGS)]
    values = [os.environ[name].strip() for name in names]
    return tuple(filter(_is_fit_to_hide, values))


def _is_fit_to_hide(value: str) -> bool:
    shortest = _SHORTEST_OF_LETTERS if value.isalpha() else _SHORTEST
    return (
        len(value) >= shortest
        and value not in REDACTED  # redaction would never end
        and "\n" not in value  # every line must stay in its place
        and not os.path.exists(value)  # a path only says where a key is
    )


def redact_all(value: Any) -> Any:
    """Returns a copy of a JSON value in which every string is redacted."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: redact_all(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [redact_all(item) for item in value]
    return value


def secrets_in(text: str) -> list[SecretLine]:
    """Returns each line with a secret that is almost surely real, and the kind of its first."""
    sure = [secret for secret in shaped_like_secrets(text) if secret.sure]
    kinds: dict[int, str] = {}
    line = 1
    counted_to = 0
    for secret in sorted(sure, key=lambda secret: secret.start):
        line += text.count("\n", counted_to, secret.start)
        counted_to = secret.start
        kinds.setdefault(line, secret.kind)
    return [SecretLine(line, kind) for line, kind in kinds.items()]


def is_secret_file(path: str) -> bool:
    if not re.search(_SECRET_FILE, path):
        return False
    return not path.lower().endswith(_TEMPLATE_ENDINGS)


def keyless_environment() -> dict[str, str]:
    """Returns the environment for any program that we start.

    It has no model provider's key, and all that the project needs.
    """
    is_provider_key = re.compile(_PROVIDER_KEY).fullmatch
    return {
        name: value
        for name, value in os.environ.items()
        if not is_provider_key(name.upper()) and name not in _HOOK_VARIABLES
    }
