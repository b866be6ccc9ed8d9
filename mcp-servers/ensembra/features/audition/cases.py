"""Reads the cases, whose format README.md describes, and makes a git project of one."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ensembra.git import git
from ensembra.store.files import read_text

LANGUAGES = ("python", "typescript", "go")
_Line = tuple[str, str]  # a mark and the text after it


class Case(NamedTuple):
    name: str  # shared with its twin
    seeded: bool
    kind: str
    request: str
    defect: str
    needs: str
    before: dict[str, str]
    after: dict[str, str]
    places: dict[str, list[int]]  # the defect's lines, by path
    removed: dict[str, list[str]]  # the lines that it took the place of

    @property
    def language(self) -> str:
        return self.name.partition("/")[0]


def pairs() -> list[tuple[Case, Case]]:
    """Each seeded case with its clean twin."""
    found = []
    for language in LANGUAGES:
        stem = os.path.join(os.path.dirname(__file__), "data", language)
        project = dict(_split("---", read_text(f"{stem}.project"))[1])
        for name, text in _split("===", read_text(f"{stem}.changes"))[1]:
            seeded, clean = (
                _case(f"{language}/{name}", text, project, seeded) for seeded in (True, False)
            )
            found.append((seeded, clean))
    return found


def _split(rule: str, text: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first heading, and each heading with the text under it."""
    head, *rest = re.split(rf"^{rule} (\S+)\n", text, flags=re.MULTILINE)
    return head, list(zip(rest[::2], rest[1::2]))


def _case(name: str, text: str, project: dict[str, str], seeded: bool) -> Case:
    head, edits = _split("---", text)
    fields = {"needs": "", **dict(line.split(": ", 1) for line in head.splitlines())}
    files = {
        path: [(" ", line) for line in content.splitlines()] for path, content in project.items()
    }
    removed: dict[str, list[str]] = {}
    for path, body in edits:
        edit = [(line[0], line[1:]) for line in body.splitlines() if line]
        files[path] = _edited(
            files.get(path, []), edit, "-<" if seeded else "->", f"{name}, {path}"
        )
        if seeded and any(mark in "<>" for mark, _ in edit):
            removed.setdefault(path, []).extend(line for mark, line in edit if mark == "-")
    after = {path: "".join(f"{line}\n" for _, line in lines) for path, lines in files.items()}
    marked = {
        path: [n for n, (mark, _) in enumerate(lines, 1) if mark in "*!>"]
        for path, lines in files.items()
    }
    places = {path: numbers for path, numbers in marked.items() if numbers and seeded}
    return Case(name, seeded, **fields, before=project, after=after, places=places, removed=removed)


def _edited(lines: list[_Line], edit: list[_Line], left_out: str, where: str) -> list[_Line]:
    old, texts = [line for mark, line in edit if mark in " *-"], [line for _, line in lines]
    starts = (
        [n for n in range(len(texts)) if texts[n : n + len(old)] == old] if old else [len(texts)]
    )
    if len(starts) != 1:
        raise ValueError(f"{where}: the edit fits {len(starts)} places")
    return (
        lines[: starts[0]]
        + [line for line in edit if line[0] not in left_out]
        + lines[starts[0] + len(old) :]
    )


def lay_out(case: Case, folder: str) -> None:
    """The project is committed, and the change is its uncommitted work."""
    _write(folder, case.before)
    git(folder, "init", "-q", "--template=")
    git(folder, "add", "--force", ".")
    author = ("-c", "user.name=Developer", "-c", "user.email=developer@example.com")
    git(folder, *author, "commit", "-q", "--no-gpg-sign", "-m", "Start the project")
    _write(
        folder, {path: text for path, text in case.after.items() if text != case.before.get(path)}
    )


def _write(folder: str, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = os.path.join(folder, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(text)
