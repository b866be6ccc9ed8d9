"""Finds the files of rules that Claude Code, or another assistant, would load for a change."""

from __future__ import annotations

import os
import posixpath
import re
from fnmatch import fnmatchcase

from ensembra.scan.index.index import Index

_NAMES = (
    "CLAUDE.md",
    "AGENTS.md",
    ".claude/CLAUDE.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
)
_FOLDER = ".claude/rules/"
_MOST_FILES = 30
_CODE = r"(?s)```.*?```|`[^`\n]*`"
_IMPORT = r"(?<!\S)@([\w.][\w./-]*\w)"
_FRONT_MATTER = r"(?s)\A---\s*\n(.*?)\n---"


def files(index: Index, near: list[str]) -> list[str]:
    """Returns the rules for the files in `near`, and all that those import.

    Only files of the index count, so that neither a link nor an import can lead to a secret file,
    a fenced one, or out of the project.
    """
    folders = [""]
    for path in near:
        folders += [path[: slash.end()] for slash in re.finditer("/", path)]
    named = (folder + name for folder in dict.fromkeys(folders) for name in _NAMES)
    found = list(filter(None, (_real(index, path) for path in named)))
    found += [
        path
        for path in sorted(index.files)
        if path.startswith(_FOLDER) and path.endswith(".md") and _applies(index.text(path), near)
    ]
    found = list(dict.fromkeys(found))
    for path in found:  # it grows, since an imported file can import others
        if len(found) < _MOST_FILES:
            found += [each for each in _imports(index, path) if each not in found]
    return found[:_MOST_FILES]


def _real(index: Index, path: str) -> str:
    """Returns the file of the index that the path is, or links to, or else nothing."""
    full = os.path.join(index.root, path)
    if os.path.lexists(full):
        path = os.path.relpath(os.path.realpath(full), index.root).replace(os.sep, "/")
    return path if path in index.files else ""


def _imports(index: Index, path: str) -> list[str]:
    names = re.findall(_IMPORT, re.sub(_CODE, "", index.text(path)))
    beside = (posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in names)
    return list(dict.fromkeys(filter(None, (_real(index, each) for each in beside))))


def _applies(rule: str, near: list[str]) -> bool:
    """Returns False for a rule whose `paths` name none of these files."""
    front = re.match(_FRONT_MATTER, rule)
    field = re.search(r"(?ms)^paths:(.*?)(?=^\w|\Z)", front[1]) if front else None
    if field is None:
        return True
    # A rule too many does less harm than one too few, so braces and `**/` stand for anything.
    words = re.findall(r"[^\s,'\"\[\]]+", re.sub(r"\{[^}]*\}|\*\*/", "*", field[1]))
    globs = [word.removeprefix("./").lstrip("/") for word in words if word != "-"]
    return not globs or any(fnmatchcase(path, f"{glob}*") for glob in globs for path in near)
