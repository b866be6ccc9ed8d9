"""Keeps secrets in. Redaction leaves every line in its place, and a second one changes nothing.

Hiding is generous, and `secrets_in` says how sure each find is. The searches are loaded when they
are first needed, since every command loads this module.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from ensembra.redact.placeholders import (
    MARK,
    PLACEHOLDER,
    has_placeholder,
    placeholder,
    without_placeholders,
)
from ensembra.redact.secret_files import is_secret_file

if TYPE_CHECKING:
    from ensembra.redact.found import Found

__all__ = [
    "SecretLine",
    "has_placeholder",
    "is_secret_file",
    "keyless_environment",
    "redact",
    "redact_all",
    "secrets_in",
    "watch",
    "without_placeholders",
]

_SHORTEST = 6  # no secret that we can recognise fits in less
_LONGEST_TERM = 12
_PROVIDER_KEY = (
    r"(?:ENSEMBRA|ANTHROPIC|CLAUDE|GEMINI|OPENAI|AZURE_OPENAI|CODEX|COPILOT|OLLAMA|OPENROUTER)_"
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

_to_look_at: set[str] = set()  # the roots of projects, before the next redaction


class SecretLine(NamedTuple):
    line: int  # from 1
    kind: str
    is_sure: bool  # enough to block a change; anything less is a question


def watch(root: str) -> None:
    """Hides the values in this project's secret files from now on, as those files are now."""
    # A worktree lacks the ignored files, and its checks may read those of the checkout.
    checkout = root.partition(os.path.join(os.sep, ".claude", "worktrees", ""))[0]
    _to_look_at.update((root, checkout))


def redact(text: str) -> str:
    """Returns the text with a placeholder in place of each secret."""
    return _redacted(text, by_looks=True)


def redact_all(value: Any) -> Any:
    """Returns a copy of a JSON value in which every string is redacted.

    A string of one word is most often an id, a path or a term of our own, on which the run depends.
    Its looks alone do not hide it.
    """
    if isinstance(value, str):
        if value.isalpha() and value.islower() and len(value) <= _LONGEST_TERM:
            return value
        return _redacted(value, by_looks=re.search(r"[\s\"'=]", value) is not None)
    if isinstance(value, dict):
        return {key: redact_all(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [redact_all(item) for item in value]
    return value


def _redacted(text: str, by_looks: bool) -> str:
    search = _load_search()
    # A placeholder can shorten what surrounds it into the shape of a secret, which a later pass
    # would then find.
    while len(text) >= _SHORTEST:
        found = search(text, by_looks)
        spans = _merged(_outside_placeholders(found, text)) if found else []
        if not spans:
            break
        pieces = []
        covered = 0
        for start, end in spans:
            pieces += [text[covered:start], placeholder(text[start:end])]
            covered = end
        text = "".join([*pieces, text[covered:]])
    return text


@cache
def _load_search() -> Callable[[str, bool], list[Found]]:
    """Returns the whole search. To import it anew would take longer than to search a line."""
    from ensembra.redact.exact import exact_values
    from ensembra.redact.searches.every import suspects

    return lambda text, by_looks: [*suspects(text, by_looks), *exact_values(text, _to_look_at)]


def _outside_placeholders(found: Iterable[Found], text: str) -> Iterator[Found]:
    if MARK not in text:
        yield from found
        return
    taken = bytearray(len(text))
    for match in re.finditer(PLACEHOLDER, text):
        taken[match.start() : match.end()] = b"\1" * len(match[0])
    yield from (each for each in found if taken.find(1, each.start, each.end) < 0)


def _merged(found: Iterable[Found]) -> list[tuple[int, int]]:
    """Returns the spans in order. Secrets that overlap share one."""
    spans: list[tuple[int, int]] = []
    for start, end, _, _ in sorted(found):
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def secrets_in(text: str) -> list[SecretLine]:
    """Returns each line that may well hold a real secret, with the surest find in it."""
    from ensembra.redact.searches.every import suspects

    return _by_line(suspects(text), text)


def sure_secrets_in(text: str) -> list[SecretLine]:
    """Returns the sure ones among `secrets_in`, in half the time."""
    from ensembra.redact.searches.every import likeliest_suspects

    return [each for each in _by_line(likeliest_suspects(text), text) if each.is_sure]


def _by_line(suspects: Iterable[Found], text: str) -> list[SecretLine]:
    from ensembra.redact.found import HIDDEN, SURE
    from ensembra.redact.searches.every import weighed

    found = [weighed(each, text) for each in _outside_placeholders(suspects, text)]
    lines: dict[int, SecretLine] = {}
    line = 1
    counted_to = 0
    for each in sorted(found, key=lambda each: each.start):
        line += text.count("\n", counted_to, each.start)
        counted_to = each.start
        is_surest = line not in lines or (each.certainty == SURE and not lines[line].is_sure)
        if each.certainty != HIDDEN and is_surest:
            lines[line] = SecretLine(line, each.kind, each.certainty == SURE)
    return list(lines.values())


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
