"""Reads the project's lessons: small Markdown files that people may also write or edit."""

from __future__ import annotations

import html
import os
import re
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.redact import is_secret_file, redact
from ensembra.store import front_matter
from ensembra.store.files import MAX_FILE, names_in
from ensembra.store.project import Project

MAX_LESSONS = 2_000
MAX_TEXT = 1_000


class Lesson(NamedTuple):
    name: str  # its file's, without the suffix
    kind: str
    text: str
    path: str = ""  # the file that it is about, if any
    symbol: str = ""
    run: str = ""  # the run that taught it; empty if a person wrote it


class Loaded(NamedTuple):
    lessons: list[Lesson]
    faults: list[str]  # for each file that could not be read, why


def load(project: Project) -> Loaded:
    folder = project.own("lessons")
    names = [name for name in names_in(folder) if name.endswith(".md")]
    loaded = Loaded([], [])
    if len(names) > MAX_LESSONS:
        loaded.faults.append(
            f"Only {MAX_LESSONS:,} of the {len(names):,} files in {folder} are read. Remove some."
        )
    for name in names[:MAX_LESSONS]:
        try:
            loaded.lessons.append(_read(project, name))
        except EnsembraError as error:
            loaded.faults.append(str(error))
    return loaded


def _read(project: Project, file_name: str) -> Lesson:
    document = front_matter.read(project.own("lessons", file_name))
    path, _, symbol = document.fields.get("code", "").partition(":")
    return Lesson(
        name=file_name.removesuffix(".md"),
        kind=document.fields.get("kind", "note"),
        text=_plain_text(document.body),
        path=path,
        symbol=symbol,
        run=document.fields.get("run", ""),
    )


def _plain_text(body: str) -> str:
    """Returns the text without the closing comment and the escapes that kept it from markup."""
    unescaped = re.sub(r"\\([^\w\s]|_)", r"\1", body.partition("<!--")[0])
    return " ".join(redact(html.unescape(unescaped)).split())[:MAX_TEXT]


def holds(project: Project, path: str, symbol: str = "") -> bool:
    """Returns whether the project has this file, with this name in it."""
    full = os.path.realpath(os.path.join(project.root, path.replace("\0", "")))
    is_inside = full.startswith(os.path.join(project.root, ""))
    if not is_inside or not os.path.isfile(full) or is_secret_file(path):
        return False
    if not symbol:
        return True
    with open(full, encoding="utf-8", errors="replace") as file:
        return re.search(rf"(?<!\w){re.escape(symbol)}(?!\w)", file.read(MAX_FILE)) is not None


def is_stale(project: Project, lesson: Lesson) -> bool:
    """Returns whether the file or the symbol that the lesson is about has gone."""
    return bool(lesson.path) and not holds(project, lesson.path, lesson.symbol)
