"""Reads the project's lessons: small Markdown files that people may also write or edit."""

from __future__ import annotations

import html
import os
import re
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.redact import is_secret_file, redact
from ensembra.store.config.roles import split
from ensembra.store.files import MAX_FILE
from ensembra.store.project import Project

MAX_LESSONS = 2_000
MAX_TEXT = 1_000


class Lesson(NamedTuple):
    name: str
    kind: str
    text: str
    path: str = ""
    symbol: str = ""
    run: str = ""


def load(project: Project) -> tuple[list[Lesson], list[str]]:
    """The lessons, and for each file that could not be read, why."""
    folder = project.own("lessons")
    names = (
        sorted(name for name in os.listdir(folder) if name.endswith(".md"))
        if os.path.isdir(folder)
        else []
    )
    lessons, faults = [], []
    if len(names) > MAX_LESSONS:
        faults.append(
            f"Only {MAX_LESSONS:,} of the {len(names):,} files in {folder} are read. Remove some."
        )
    for name in names[:MAX_LESSONS]:
        try:
            fields, body = split(project.own("lessons", name))
        except EnsembraError as error:
            faults.append(str(error))
            continue
        path, _, symbol = fields.get("code", "").partition(":")
        lessons.append(
            Lesson(
                name[:-3],
                fields.get("kind", "note"),
                _plain(body),
                path,
                symbol,
                fields.get("run", ""),
            )
        )
    return lessons, faults


def _plain(body: str) -> str:
    """Without the closing comment and the escapes that kept the text from becoming markup."""
    unescaped = re.sub(r"\\([^\w\s]|_)", r"\1", body.partition("<!--")[0])
    return " ".join(redact(html.unescape(unescaped)).split())[:MAX_TEXT]


def holds(project: Project, path: str, symbol: str = "") -> bool:
    """Whether the project has this file, with this name in it."""
    full = os.path.realpath(os.path.join(project.root, path.replace("\0", "")))
    if not (
        full.startswith(os.path.join(project.root, "")) and os.path.isfile(full)
    ) or is_secret_file(path):
        return False
    with open(full, encoding="utf-8", errors="replace") as file:
        return (
            not symbol
            or re.search(rf"(?<!\w){re.escape(symbol)}(?!\w)", file.read(MAX_FILE)) is not None
        )


def is_stale(project: Project, lesson: Lesson) -> bool:
    return bool(lesson.path) and not holds(project, lesson.path, lesson.symbol)
