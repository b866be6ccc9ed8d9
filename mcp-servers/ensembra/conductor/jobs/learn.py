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
from ensembra.json_schema import Json
from ensembra.pipeline.flow import DOCUMENT
from ensembra.redact import redact
from ensembra.scribe.documents import files
from ensembra.scribe.formats import blocks, markdown
from ensembra.store import lessons
from ensembra.store.lessons import Lesson
from ensembra.store.project import Project
from ensembra.text import one_line

ENOUGH_FOR_A_SKILL = 3
CITABLE = re.compile(r"[\w./+@ -]{1,300}")


def learn(run: Run, cancel: Cancel) -> Json:
    state, project = run.state, run.project
    taught = list((state.visit.body(DOCUMENT) or {}).get("lessons", ()))
    overruled = [visit for visit in state.visits if ": " in visit.detail.get("overruled", "")]
    if overruled and state.plan and not any(entry["kind"] == "overruled" for entry in taught):
        points = next(visit.detail["points"] for visit in state.visits if "points" in visit.detail)
        text = f"The team objected ({one_line('; '.join(points), 400)}). {overruled[0].detail['overruled']}"
        taught.append(
            {
                "kind": "overruled",
                "text": text,
                "path": "".join(state.plan["files"][:1]),
                "symbol": "",
            }
        )
    changed = [file["path"] for file in state.facts.get("measure", {}).get("files", ())]
    names = []
    for number, entry in enumerate(entry for entry in taught if entry["text"].strip()):
        path = next((path for path in (entry["path"], *changed) if can_cite(project, path)), "")
        lesson = Lesson("", entry["kind"], entry["text"], path, entry["symbol"], state.id)
        names.append(write_lesson(project, lesson, f"{state.id}-{number}"))
    for line in filter(None, (offer(project, name) for name in names[:1])):
        run.note("lessons", line)
    return {"lessons": names}


def can_cite(project: Project, path: str) -> bool:
    return (
        bool(CITABLE.fullmatch(path)) and not os.path.isabs(path) and lessons.holds(project, path)
    )


def write_lesson(project: Project, lesson: Lesson, owner: str) -> str:
    symbol = re.split(r"[.:]", lesson.symbol.rstrip("()"))[-1]
    real = re.fullmatch(r"\w+", symbol) and lessons.holds(project, lesson.path, symbol)
    code = f"{lesson.path}:{symbol}" if real else lesson.path
    fields = {
        "kind": lesson.kind,
        "code": code,
        "run": lesson.run,
        "date": time.strftime("%Y-%m-%d"),
    }
    text = one_line(redact(lesson.text), lessons.MAX_TEXT)
    head = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    path = f"{OWN_FOLDER}/lessons/{files.slug(' '.join(text.split()[:6]))}.md"
    written = files.write(
        project, path, owner, f"---\n{head}---\n{markdown.render(blocks.prose(text))}"
    )
    return os.path.basename(written).removesuffix(".md")


def named(known: list[Lesson], name: str) -> Lesson:
    by_name = {lesson.name: lesson for lesson in known}
    name = os.path.basename(name).removesuffix(".md")
    if not known:
        raise EnsembraError(
            'This project has no lessons. Add one with: ensembra lessons add "<text>"'
        )
    if name not in by_name:
        raise unknown("lesson", name, by_name)
    return by_name[name]


def lessons_like(project: Project, name: str) -> list[Lesson]:
    known = lessons.load(project)[0]
    own = topic_of(named(known, name))
    similar = [
        one
        for one in known
        if len(own & topic_of(one)) >= max(2, min(len(own), len(topic_of(one))) / 2)
    ]
    return [lesson for lesson in similar if not lessons.is_stale(project, lesson)]


def offer(project: Project, name: str) -> str:
    alike = lessons_like(project, name)
    if len(alike) < ENOUGH_FOR_A_SKILL:
        return ""
    return f"{len(alike)} lessons say much the same. To draft a Claude Code skill of them: ensembra lessons skill {name}"
