"""The installed skills and agents that fit a request, by their names and descriptions."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.index.reader import decoded, read
from ensembra.scan.index.words import words
from ensembra.scan.ranking.query import BOILERPLATE

_SAYS_NOTHING = BOILERPLATE | set(words("skill agent user asks code file project change task help"))
_MOST_SHOWN = 5
_MOST_READ = 500  # of one kind, in one folder
_LONGEST_REQUEST = 5_000
_LONGEST_FRONT_MATTER = 10_000
_PER_WORD_IN_NAME = 2  # one in the description counts 1
_LONG_REQUEST = 8  # words, from which one in common may be chance


class _Kind(NamedTuple):
    name: str
    folder: str
    file: str  # `{}` stands for an entry of the folder


_KINDS = (_Kind("skill", "skills", "{}/SKILL.md"), _Kind("agent", "agents", "{}"))


class _Installed(NamedTuple):
    kind: str
    name: str


def matching(root: str, request: str) -> list[str]:
    """Returns a row for each of the best few. The project's own replace the user's."""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser(os.path.join("~", ".claude"))
    # A user's own skills are often symlinks into their dotfiles. A project's are never followed.
    descriptions = _descriptions(home, follow_symlinks=True)
    descriptions.update(_descriptions(f"{root}/.claude", follow_symlinks=False))
    wanted = set(words(request[:_LONGEST_REQUEST])) - _SAYS_NOTHING
    least_fit = 1 if len(wanted) < _LONG_REQUEST else 2
    fits = {}
    for (kind, name), description in descriptions.items():
        fit = _PER_WORD_IN_NAME * len(wanted.intersection(words(name)))
        fit += len(wanted.intersection(words(description)))
        if fit >= least_fit:
            fits[f"{kind} {glimpse(name, 60)}: {glimpse(description, 160)}"] = fit
    return sorted(fits, key=lambda row: -fits[row])[:_MOST_SHOWN]


def _descriptions(claude_folder: str, follow_symlinks: bool) -> dict[_Installed, str]:
    """Returns the description of each skill and agent that a model may call."""
    found = {}
    for kind in _KINDS:
        folder = os.path.join(claude_folder, kind.folder)
        if not os.path.isdir(folder):
            continue
        for entry in sorted(os.listdir(folder))[:_MOST_READ]:
            head = _front_matter(os.path.join(folder, kind.file.format(entry)), follow_symlinks)
            description = _field("description", head)
            if description and _field("disable-model-invocation", head) != "true":
                name = _field("name", head) or entry.removesuffix(".md")
                found[_Installed(kind.name, name)] = description
    return found


def _front_matter(path: str, follow_symlinks: bool) -> str:
    if not path.endswith(".md"):
        return ""
    if follow_symlinks:
        path = os.path.realpath(path)
    text = decoded(read(*os.path.split(path)))[:_LONGEST_FRONT_MATTER]
    if not text.startswith("---\n"):
        return ""
    return text.removeprefix("---\n").partition("\n---")[0]


def _field(name: str, head: str) -> str:
    """Returns a field's value on one line, with the indented lines that go on with it."""
    match = re.search(rf"(?m)^{name}:(.*(?:\n[ \t].*)*)", head)
    if not match:
        return ""
    return " ".join(match[1].split()).lstrip(">|- ").strip("\"'")
