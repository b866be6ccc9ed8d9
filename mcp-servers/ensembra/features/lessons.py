"""Writes lessons down, finds and removes them, and turns a recurring one into a skill."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator

from ensembra.conductor.jobs.learn import CITABLE, can_cite, lessons_like, named, write_lesson
from ensembra.conductor.jobs.recall import topic, topic_of
from ensembra.errors import EnsembraError
from ensembra.scribe.documents import files
from ensembra.scribe.formats import blocks, markdown
from ensembra.store import lessons
from ensembra.store.cited_code import Citation, Code
from ensembra.store.lessons import Lesson
from ensembra.store.project import Project

_LONGEST_CITATION_SHOWN = 80
_OWNER_BYTES = 4
_EXACT_MATCH = 1  # counts for as much as this many shared words


def add(project: Project, text: str, citation: str = "") -> str:
    """Writes a lesson, and returns its name.

    Without `citation`, the first file that the text names is cited.
    """
    if not text.strip() or len(text) > lessons.MAX_TEXT:
        raise EnsembraError(
            "bad-lesson-length",
            f"A lesson has 1 to {lessons.MAX_TEXT:,} characters. Say it in a sentence or two.",
        )
    path, symbol = _cited(project, citation) if citation else _first_file_named(project, text)
    lesson = Lesson(name="", kind="note", text=text, path=path, symbol=symbol)
    return write_lesson(project, lesson, owner=os.urandom(_OWNER_BYTES).hex())


def _cited(project: Project, typed: str) -> Citation:
    """Returns the code that the user means, or raises if the project does not have it."""
    code = Code(project.root)
    cited = code.cited_by(typed)
    is_inside = cited.path.isprintable() and cited.path.split("/")[0] not in ("", "..")
    if not (is_inside and code.is_here(cited)):
        raise EnsembraError(
            "no-such-code",
            f"The project has no {typed[:_LONGEST_CITATION_SHOWN]!r}. "
            "Give a file, a folder or a pattern from its root, or file:symbol.",
        )
    return cited


def _first_file_named(project: Project, text: str) -> Citation:
    return Citation(next((word for word in _possible_paths(text) if can_cite(project, word)), ""))


def _possible_paths(text: str) -> Iterator[str]:
    """Yields each word whole, then without the brackets around it, then in pieces."""
    for word in re.findall(r"[^\s`'\",;:#]+", text):
        whole = word.rstrip(".!?")
        yield whole
        yield whole.removeprefix("(").removesuffix(")")
        yield from (piece.rstrip(".") for piece in re.findall(r"[\w./-]+", word))


def search(known: list[Lesson], query: str) -> list[Lesson]:
    """Returns the lessons that bear on the query, best first."""

    def relevance(lesson: Lesson) -> int:
        score = len(topic(query) & (topic_of(lesson) | topic(lesson.path)))
        if query.casefold() in f"{lesson.text} {lesson.path}".casefold():
            score += _EXACT_MATCH
        return score

    return sorted(filter(relevance, known), key=relevance, reverse=True)


def forget(project: Project, lesson: Lesson) -> None:
    os.remove(project.own("lessons", f"{lesson.name}.md"))


def prune(project: Project, stale: list[Lesson]) -> str:
    """Moves the lessons into a new folder of the user's own, and returns that."""
    pruned = project.private("pruned-lessons")
    os.makedirs(pruned, exist_ok=True)
    folder = tempfile.mkdtemp(prefix=time.strftime("%y%m%d-"), dir=pruned)
    for lesson in stale:
        shutil.move(project.own("lessons", f"{lesson.name}.md"), folder)
    return folder


def draft_skill(project: Project, name: str) -> str:
    """Writes a Claude Code skill from a lesson and those like it, and returns its path."""
    alike = lessons_like(project, name)
    if not alike:  # the lesson is stale, or has too few words to be like even itself
        known, _ = lessons.load(project)
        alike = [named(known, name)]
    slug = "-".join(re.findall(r"[a-z0-9]+", name)) or "project-lessons"
    path = f".claude/skills/{slug}/SKILL.md"
    if os.path.lexists(files.path_in_project(project, path)):
        raise EnsembraError(
            "skill-exists", f"{path} exists already. Edit it, or remove it to get a new draft."
        )
    return files.write(project, path, slug, _skill_text(slug, alike))


def _skill_text(slug: str, alike: list[Lesson]) -> str:
    paths = dict.fromkeys(lesson.path for lesson in alike if CITABLE.fullmatch(lesson.path))
    subject = ", ".join(paths) or slug.replace("-", " ")
    head = f"---\nname: {slug}\ndescription: Use when changing {subject}.\n---\n"
    # In a skill, the host runs what stands in backticks after an exclamation mark.
    points = [blocks.Item(lesson.text.replace("!", ".")) for lesson in alike]
    return head + markdown.render([blocks.Bullets(points)])
