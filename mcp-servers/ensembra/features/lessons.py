"""Writes lessons down, finds and removes them, and turns a recurring one into a skill."""

from __future__ import annotations

import os
import re

from ensembra.conductor.jobs.learn import CITABLE, can_cite, lessons_like, named, write_lesson
from ensembra.conductor.jobs.recall import topic, topic_of
from ensembra.errors import EnsembraError
from ensembra.scribe.documents import files
from ensembra.scribe.formats import blocks, markdown
from ensembra.store import lessons
from ensembra.store.lessons import Lesson
from ensembra.store.project import Project


def add(project: Project, text: str, code: str = "") -> str:
    """`code` is `path` or `path:symbol`. Without it, the first file that the text names is cited."""
    if not text.strip() or len(text) > lessons.MAX_TEXT:
        raise EnsembraError(
            f"A lesson has 1 to {lessons.MAX_TEXT:,} characters. Say it in a sentence or two."
        )
    path, _, symbol = code.replace("\\", "/").partition(":")
    if code and not (can_cite(project, path) and lessons.holds(project, path, symbol)):
        raise EnsembraError(
            f"The project has no {code[:80]!r}. Give a path from its root, or path:symbol."
        )
    named = (word.rstrip(".") for word in re.findall(r"[\w./-]+", text))
    path = path or next((word for word in named if can_cite(project, word)), "")
    return write_lesson(project, Lesson("", "note", text, path, symbol), os.urandom(4).hex())


def search(known: list[Lesson], query: str) -> list[Lesson]:
    def score(lesson: Lesson) -> int:
        exact = query.casefold() in f"{lesson.text} {lesson.path}".casefold()
        return len(topic(query) & (topic_of(lesson) | topic(lesson.path))) + exact

    return sorted(filter(score, known), key=score, reverse=True)


def forget(project: Project, lesson: Lesson) -> None:
    os.remove(project.own("lessons", f"{lesson.name}.md"))


def draft_skill(project: Project, name: str) -> str:
    group = lessons_like(project, name) or [named(lessons.load(project)[0], name)]
    slug = "-".join(re.findall(r"[a-z0-9]+", name)) or "project-lessons"
    path = f".claude/skills/{slug}/SKILL.md"
    if os.path.lexists(files.located(project, path)):
        raise EnsembraError(f"{path} exists already. Edit it, or remove it to get a new draft.")
    places = dict.fromkeys(lesson.path for lesson in group if CITABLE.fullmatch(lesson.path))
    head = f"---\nname: {slug}\ndescription: Use when changing {', '.join(places) or slug.replace('-', ' ')}.\n---\n"
    # In a skill, the host runs what stands in backticks after an exclamation mark.
    points = blocks.Bullets([blocks.Item(lesson.text.replace("!", ".")) for lesson in group])
    return files.write(project, path, slug, head + markdown.render([points]))
