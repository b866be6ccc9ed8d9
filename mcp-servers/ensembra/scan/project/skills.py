"""The installed skills and agents that fit a request, by their names and descriptions."""

from __future__ import annotations

import os
import re

from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.index.reader import decoded, read
from ensembra.scan.index.words import words
from ensembra.scan.ranking.query import BOILERPLATE

_PLACES = {"skill": ("skills", "{}/SKILL.md"), "agent": ("agents", "{}")}
_SAYS_NOTHING = BOILERPLATE | set(words("skill agent user asks code file project change task help"))
_MOST = 5


def fitting(root: str, request: str) -> list[str]:
    users = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser(os.path.join("~", ".claude"))
    wanted = set(words(request[:5_000])) - _SAYS_NOTHING
    fits = {}
    for (kind, name), description in {
        **_installed(users, True),
        **_installed(f"{root}/.claude", False),
    }.items():
        fit = 2 * len(wanted.intersection(words(name))) + len(
            wanted.intersection(words(description))
        )
        if fit >= (1 if len(wanted) < 8 else 2):
            fits[f"{kind} {glimpse(name, 60)}: {glimpse(description, 160)}"] = fit
    return sorted(fits, key=lambda row: -fits[row])[:_MOST]


def _installed(folder: str, follow_links: bool) -> dict[tuple[str, str], str]:
    """A user's own skills are often links into their dotfiles. A project's links are never followed."""
    found = {}
    for kind, (place, pattern) in _PLACES.items():
        inner = os.path.join(folder, place)
        for entry in sorted(os.listdir(inner))[:500] if os.path.isdir(inner) else ():
            path = os.path.join(inner, pattern.format(entry))
            text = decoded(read(*os.path.split(os.path.realpath(path) if follow_links else path)))
            head = (
                text[4:10_000].partition("\n---")[0]
                if path.endswith(".md") and text.startswith("---\n")
                else ""
            )
            if _field("description", head) and _field("disable-model-invocation", head) != "true":
                found[kind, _field("name", head) or entry.removesuffix(".md")] = _field(
                    "description", head
                )
    return found


def _field(name: str, head: str) -> str:
    match = re.search(rf"(?m)^{name}:(.*(?:\n[ \t].*)*)", head)
    return " ".join(match[1].split()).lstrip(">|- ").strip("\"'") if match else ""
