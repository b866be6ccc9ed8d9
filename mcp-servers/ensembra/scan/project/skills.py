"""The installed skills and agents that fit a request, by their names and descriptions."""

from __future__ import annotations

import os
from typing import NamedTuple

from ensembra.fences import Fences, host_folder
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.index.reader import decoded, read
from ensembra.scan.index.words import words
from ensembra.scan.ranking.query import BOILERPLATE
from ensembra.store import front_matter
from ensembra.store.files import names_in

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
    fences = Fences(root)
    # A user's own skills are often symlinks into their dotfiles. A project's are never followed.
    descriptions = _descriptions(host_folder(), fences, follow_symlinks=True)
    descriptions.update(_descriptions(f"{root}/.claude", fences, follow_symlinks=False))
    wanted = set(words(request[:_LONGEST_REQUEST])) - _SAYS_NOTHING
    least_fit = 1 if len(wanted) < _LONG_REQUEST else 2
    fits = {}
    for (kind, name), description in descriptions.items():
        fit = _PER_WORD_IN_NAME * len(wanted.intersection(words(name)))
        fit += len(wanted.intersection(words(description)))
        if fit >= least_fit:
            fits[f"{kind} {glimpse(name, 60)}: {glimpse(description, 160)}"] = fit
    return sorted(fits, key=lambda row: -fits[row])[:_MOST_SHOWN]


def _descriptions(
    claude_folder: str, fences: Fences, follow_symlinks: bool
) -> dict[_Installed, str]:
    """Returns the description of each skill and agent that a model may call."""
    found = {}
    for kind in _KINDS:
        folder = os.path.join(claude_folder, kind.folder)
        for entry in names_in(folder)[:_MOST_READ]:
            path = os.path.join(folder, kind.file.format(entry))
            fields = {} if fences.reason(path) else _fields(path, follow_symlinks)
            if fields.get("description") and fields.get("disable-model-invocation") != "true":
                name = fields.get("name") or entry.removesuffix(".md")
                found[_Installed(kind.name, name)] = fields["description"]
    return found


def _fields(path: str, follow_symlinks: bool) -> dict[str, str]:
    """Returns the fields that can be read. The file is not Ensembra's, so a fault is no error."""
    if not path.endswith(".md"):
        return {}
    if follow_symlinks:
        path = os.path.realpath(path)
    text = decoded(read(*os.path.split(path)))[:_LONGEST_FRONT_MATTER]
    fields = front_matter.parse(text).fields
    return {name: _without_yaml_marks(value) for name, value in fields.items()}


def _without_yaml_marks(value: str) -> str:
    """Returns a value without the marks that start a block of several lines."""
    return " ".join(value.split()).lstrip(">|- ")
