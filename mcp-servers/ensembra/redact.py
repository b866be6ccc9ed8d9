"""Knows what a secret looks like. Redaction keeps every line in its place, and doing it twice changes nothing."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import Any

MARK = "[REDACTED]"
_KEY_VARIABLE = r"(?i)API_?KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|^CLAUDE_PLUGIN_OPTION_"
_SECRET_FILE = (
    r"(?i)(?:^|/)(?:\.env(?!\.(?:example|sample|template)$)(?:\.[^/]*)?|[^/]*\.(?:pem|key|p12|pfx|jks|env)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.npmrc|\.pypirc|\.?credentials(?:\.json)?)$"
)


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [
        re.compile(pattern)
        for pattern in (
            r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]{0,8000}?-----END [A-Z ]{0,40}-----)",
            r"\b(?P<secret>(?:AIza|AQ\.|sk-|gh[pousr]_|github_pat_|xox[abpr]-)[\w-]{20,}|AKIA[A-Z0-9]{16})",
            r"\b(?P<secret>eyJ[\w-]{8,4000}\.[\w-]{8,4000}\.[\w-]{8,})",
            r"://[^\s:/@]{0,100}:(?P<secret>[^\s/@]{1,200})@",
            r"(?i)(?:password|passwd|secret|token|api_?key)[\"']? ?[:=] ?[\"'](?P<secret>[^\s\"']{6,200})[\"']",
        )
    ]


def _mask(match: re.Match[str]) -> str:
    start, end = (edge - match.start() for edge in match.span("secret"))
    return match[0][:start] + "\n".join(MARK for _ in match["secret"].split("\n")) + match[0][end:]


def redact(text: str) -> str:
    for pattern in _patterns():
        text = pattern.sub(_mask, text)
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


def is_secret_file(path: str) -> bool:
    return re.search(_SECRET_FILE, path) is not None


def keyless_environment() -> dict[str, str]:
    """The environment for any program that we start."""
    return {name: value for name, value in os.environ.items() if not re.search(_KEY_VARIABLE, name)}
