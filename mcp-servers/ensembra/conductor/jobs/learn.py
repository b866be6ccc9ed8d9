"""Writes down the lessons of a finished run."""

from __future__ import annotations

import os
import re
import time

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs.recall import topic_of
from ensembra.errors import EnsembraError, unknown
from ensembra.git import OWN_FOLDER
from ensembra.pipeline.flow import DOCUMENT
from ensembra.pipeline.model.facts import LearnFacts
from ensembra.pipeline.model.records import GivenLesson
from ensembra.pipeline.model.state import State
from ensembra.redact import redact
from ensembra.scribe.documents import files
from ensembra.scribe.formats import blocks, markdown
from ensembra.store import lessons
from ensembra.store.cited_code import bare_symbol, holds
from ensembra.store.lessons import Lesson
from ensembra.store.project import Project
from ensembra.text import one_line

ENOUGH_FOR_A_SKILL = 3
# Any path but one that would end its line, or be read as markup, a symbol or a comment.
CITABLE = re.compile(r'(?:[^\s\x00-\x1f:#`"<>\\]| ){1,300}')
_WORDS_IN_A_NAME = 6
_LONGEST_OBJECTION = 400


def learn(run: Run, cancel: Cancel) -> LearnFacts:
    state = run.state
    project = run.project
    prose = state.visit.answers.get(DOCUMENT)
    taught = list(prose.prose["lessons"]) if prose else []
    if not any(given["kind"] == "overruled" for given in taught):
        taught += _from_overruling(state)
    measured = state.facts.get("measure")
    changed = [file["path"] for file in measured["files"]] if measured else []
    names = []
    for number, given in enumerate(given for given in taught if given["text"].strip()):
        path = next((path for path in (given["path"], *changed) if can_cite(project, path)), "")
        lesson = Lesson("", given["kind"], given["text"], path, given["symbol"], state.id)
        names.append(write_lesson(project, lesson, f"{state.id}-{number}"))
    offer = skill_offer(project, names[0]) if names else ""
    if offer:
        run.note("lessons", offer)
    return {"lessons": names}


def _from_overruling(state: State) -> list[GivenLesson]:
    """Returns a lesson if the user overruled a halt and said why."""
    details = [visit.detail for visit in state.visits]
    reasons = [detail["overruled"] for detail in details if ": " in detail.get("overruled", "")]
    if not (reasons and state.plan):
        return []
    points = next(detail["points"] for detail in details if "points" in detail)
    text = f"The team objected ({one_line('; '.join(points), _LONGEST_OBJECTION)}). {reasons[0]}"
    path = next(iter(state.plan["files"]), "")
    return [{"kind": "overruled", "text": text, "path": path, "symbol": ""}]


def can_cite(project: Project, path: str) -> bool:
    is_plain = CITABLE.fullmatch(path) is not None and not os.path.isabs(path)
    return is_plain and holds(project.root, path)


def write_lesson(project: Project, lesson: Lesson, owner: str) -> str:
    """Writes the lesson's file, and returns its name."""
    symbol = bare_symbol(lesson.symbol)
    is_real = symbol and holds(project.root, lesson.path, symbol)
    fields = {
        "kind": lesson.kind,
        "code": f"{lesson.path}:{symbol}" if is_real else lesson.path,
        "run": lesson.run,
        "date": time.strftime("%Y-%m-%d"),
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    text = one_line(redact(lesson.text), lessons.MAX_TEXT)
    name = files.slug(" ".join(text.split()[:_WORDS_IN_A_NAME]))
    if name == "readme":  # a file of that name is not read as a lesson
        name = "readme-lesson"
    content = f"---\n{head}---\n{markdown.render(blocks.prose(text))}"
    written = files.write(project, f"{OWN_FOLDER}/lessons/{name}.md", owner, content)
    return os.path.basename(written).removesuffix(".md")


def named(known: list[Lesson], name: str) -> Lesson:
    if not known:
        raise EnsembraError(
            "no-lessons", 'This project has no lessons. Add one with: ensembra lessons add "<text>"'
        )
    by_name = {lesson.name: lesson for lesson in known}
    name = os.path.basename(name).removesuffix(".md")
    if name not in by_name:
        raise unknown("lesson", name, by_name)
    return by_name[name]


def lessons_like(project: Project, name: str) -> list[Lesson]:
    """Returns the fresh lessons that share half of their words with this one, itself included."""
    known, _ = lessons.load(project)
    own = topic_of(named(known, name))

    def is_alike(lesson: Lesson) -> bool:
        other = topic_of(lesson)
        return len(own & other) >= max(2, min(len(own), len(other)) / 2)

    return lessons.fresh(project, list(filter(is_alike, known)))


def skill_offer(project: Project, name: str) -> str:
    """Returns the offer to make a skill of this lesson, if enough others say the same."""
    alike = lessons_like(project, name)
    if len(alike) < ENOUGH_FOR_A_SKILL:
        return ""
    return (
        f"{len(alike)} lessons say much the same. To draft a Claude Code skill of them: "
        f"ensembra lessons skill {name}"
    )
