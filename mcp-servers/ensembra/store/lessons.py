"""Reads the project's lessons: small Markdown files that people may also write or edit."""

from __future__ import annotations

import html
import re
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.redact import redact
from ensembra.store import front_matter
from ensembra.store.cited_code import Citation, Code
from ensembra.store.files import is_missaved, names_meant_to_be_read
from ensembra.store.project import Project
from ensembra.text import one_line

MAX_LESSONS = 2_000
MAX_TEXT = 1_000
_MOST_READ = 20 * MAX_TEXT  # of a file's body, with its comments and escapes
_SCRIBES_KINDS = ("pitfall", "decision", "overruled")  # any other is a person's note
_MARKUP = (
    r"(?s)(?P<code>(?<!`)(?P<fence>`+)(?!`).+?(?<!`)(?P=fence)(?!`))"
    r"|(?P<entity>&#?\w+;)"
    r"|\\(?P<escaped>[^\w\s]|_)"
    r"|<!--.*?-->"
)


class Lesson(NamedTuple):
    name: str  # its file's, without the suffix
    kind: str
    text: str
    path: str = ""  # the file that it is about, if any
    symbol: str = ""
    run: str = ""  # the run that taught it; empty if a person wrote it

    @property
    def code(self) -> Citation:
        return Citation(self.path, self.symbol)


class Loaded(NamedTuple):
    lessons: list[Lesson]
    faults: list[str]  # for each file that could not be read, why


def load(project: Project) -> Loaded:
    folder = project.own("lessons")
    names = []
    loaded = Loaded([], [])
    for name in names_meant_to_be_read(folder):
        if name.endswith(".md"):
            names.append(name)
        elif is_missaved(name, ".md") or name.lower().endswith(".md"):
            loaded.faults.append(f"{name} in {folder} is not read. End its name in .md.")
    code = Code(project.root)
    if len(names) > MAX_LESSONS:
        loaded.faults.append(
            f"Only {MAX_LESSONS:,} of the {len(names):,} files in {folder} are read. Remove some."
        )
    for name in names[:MAX_LESSONS]:
        try:
            loaded.lessons.append(_read(project, name, code))
        except EnsembraError as error:
            loaded.faults.append(str(error))
    return loaded


def _read(project: Project, file_name: str, code: Code) -> Lesson:
    document = front_matter.read(project.own("lessons", file_name))
    path, symbol = code.cited_by(document.fields.get("code", ""))
    kind = document.fields.get("kind", "").lower()
    return Lesson(
        name=file_name.removesuffix(".md"),
        kind=kind if kind in _SCRIBES_KINDS else "note",
        text=_plain_text(document.body),
        path=path,
        symbol=symbol,
        run=document.fields.get("run", ""),
    )


def _plain_text(body: str) -> str:
    """Returns the text as Markdown shows it: without comments and escapes, except in code."""
    return one_line(redact(re.sub(_MARKUP, _as_shown, body[:_MOST_READ])), MAX_TEXT)


def _as_shown(markup: re.Match[str]) -> str:
    if markup["entity"]:
        return html.unescape(markup["entity"])
    return markup["code"] or markup["escaped"] or ""


def fresh(project: Project, known: list[Lesson]) -> list[Lesson]:
    """Returns the lessons whose file and symbol are still there, on this branch or another."""
    code = Code(project.root)
    return [lesson for lesson in known if not code.is_gone(lesson.code)]


def is_stale(project: Project, lesson: Lesson) -> bool:
    return not fresh(project, [lesson])
