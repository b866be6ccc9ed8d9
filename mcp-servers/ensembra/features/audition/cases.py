"""Reads the cases, whose format data/README.md describes, and makes a git project of one."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ensembra.git import git
from ensembra.store.files import read_text

LANGUAGES = ("python", "typescript", "go")
_DATA = os.path.join(os.path.dirname(__file__), "data")
_STARTS_CHANGE = "==="
_STARTS_FILE = "---"

# The first character of a line of an edit says what happens to it.
_KEPT = " "
_REMOVED = "-"
_ONLY_CLEAN = "<"
_ONLY_SEEDED = ">"
_THERE_BEFORE = (_KEPT, "*", _REMOVED)
_AT_DEFECT = ("*", "!", _ONLY_SEEDED)


class Case(NamedTuple):
    name: str  # shared with its twin
    seeded: bool
    kind: str
    request: str
    defect: str
    needs: str  # a file outside the diff that it takes to see the defect, if any
    before: dict[str, str]  # the project's files, by path
    after: dict[str, str]
    places: dict[str, list[int]]  # the defect's lines, by path
    removed: dict[str, list[str]]  # the lines that it took the place of

    @property
    def language(self) -> str:
        return self.name.partition("/")[0]


class Pair(NamedTuple):
    """One change, with a defect and without."""

    seeded: Case
    clean: Case


class _Line(NamedTuple):
    prefix: str
    text: str


class _Part(NamedTuple):
    heading: str
    text: str


def pairs() -> list[Pair]:
    found = []
    for language in LANGUAGES:
        stem = os.path.join(_DATA, language)
        _, files = _split(_STARTS_FILE, read_text(f"{stem}.project"))
        _, changes = _split(_STARTS_CHANGE, read_text(f"{stem}.changes"))
        project = dict(files)
        for change in changes:
            name = f"{language}/{change.heading}"
            seeded = _case(name, change.text, project, seeded=True)
            clean = _case(name, change.text, project, seeded=False)
            found.append(Pair(seeded, clean))
    return found


def _split(rule: str, text: str) -> tuple[str, list[_Part]]:
    """Returns the text before the first heading, and each heading with the text under it."""
    head, *rest = re.split(rf"^{rule} (\S+)\n", text, flags=re.MULTILINE)
    return head, list(map(_Part, rest[::2], rest[1::2]))


def _case(name: str, change: str, project: dict[str, str], seeded: bool) -> Case:
    head, edits = _split(_STARTS_FILE, change)
    fields = dict(line.split(": ", 1) for line in head.splitlines())
    files = {path: _all_kept(text) for path, text in project.items()}
    removed: dict[str, list[str]] = {}
    for path, body in edits:
        edit = [_Line(line[0], line[1:]) for line in body.splitlines() if line]
        files[path] = _edited(files.get(path, []), edit, seeded, where=f"{name}, {path}")
        twins_differ = any(line.prefix in (_ONLY_CLEAN, _ONLY_SEEDED) for line in edit)
        if seeded and twins_differ:
            gone = [line.text for line in edit if line.prefix == _REMOVED]
            removed.setdefault(path, []).extend(gone)
    return Case(
        name=name,
        seeded=seeded,
        kind=fields["kind"],
        request=fields["request"],
        defect=fields["defect"],
        needs=fields.get("needs", ""),
        before=project,
        after={path: _joined(lines) for path, lines in files.items()},
        places=_defect_places(files) if seeded else {},
        removed=removed,
    )


def _all_kept(text: str) -> list[_Line]:
    return [_Line(_KEPT, line) for line in text.splitlines()]


def _joined(lines: list[_Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def _defect_places(files: dict[str, list[_Line]]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for path, lines in files.items():
        for number, line in enumerate(lines, 1):
            if line.prefix in _AT_DEFECT:
                places.setdefault(path, []).append(number)
    return places


def _edited(lines: list[_Line], edit: list[_Line], seeded: bool, where: str) -> list[_Line]:
    """Returns a file's lines after an edit. An edit with no old lines adds to the end."""
    left_out = (_REMOVED, _ONLY_CLEAN if seeded else _ONLY_SEEDED)
    old = [line.text for line in edit if line.prefix in _THERE_BEFORE]
    new = [line for line in edit if line.prefix not in left_out]
    if not old:
        return lines + new
    texts = [line.text for line in lines]
    starts = [start for start in range(len(texts)) if texts[start : start + len(old)] == old]
    if len(starts) != 1:
        raise ValueError(f"{where}: the edit fits {len(starts)} places")
    start = starts[0]
    return lines[:start] + new + lines[start + len(old) :]


def lay_out(case: Case, folder: str) -> None:
    """Commits the project in a folder, and leaves the change as its uncommitted work."""
    _write(folder, case.before)
    git(folder, "init", "-q", "--template=")
    git(folder, "add", "--force", ".")
    author = ("-c", "user.name=Developer", "-c", "user.email=developer@example.com")
    git(folder, *author, "commit", "-q", "--no-gpg-sign", "-m", "Start the project")
    changed = {path: text for path, text in case.after.items() if text != case.before.get(path)}
    _write(folder, changed)


def _write(folder: str, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = os.path.join(folder, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(text)
