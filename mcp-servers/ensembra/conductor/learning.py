"""Writes lessons down, finds and removes them, and turns a recurring one into a skill."""

from __future__ import annotations

import os
import re
import time

from ensembra.cancel import Cancel
from ensembra.conductor.recall import topic, topic_of
from ensembra.conductor.run import Run
from ensembra.errors import EnsembraError, unknown
from ensembra.git import OWN_FOLDER
from ensembra.pipeline.flow import DOCUMENT
from ensembra.pipeline.steps import Json
from ensembra.redact import redact
from ensembra.scribe import blocks, markdown, shelf
from ensembra.store import lessons
from ensembra.store.lessons import Lesson
from ensembra.store.project import Project
from ensembra.text import one_line

ENOUGH_FOR_A_SKILL = 3
_CITABLE = re.compile(r"[\w./+@ -]{1,300}")


def learn(run: Run, cancel: Cancel) -> Json:
    state, project = run.state, run.project
    taught = list((state.visit.body(DOCUMENT) or {}).get("lessons", ()))
    overruled = [visit for visit in state.visits if ": " in visit.detail.get("overruled", "")]
    if overruled and state.plan and not any(entry["kind"] == "overruled" for entry in taught):
        points = next(visit.detail["points"] for visit in state.visits if "points" in visit.detail)
        text = f"The team objected ({one_line('; '.join(points), 400)}). {overruled[0].detail['overruled']}"
        taught.append({"kind": "overruled", "text": text, "path": "".join(state.plan["files"][:1]), "symbol": ""})
    changed = [file["path"] for file in state.facts.get("measure", {}).get("files", ())]
    names = []
    for number, entry in enumerate(entry for entry in taught if entry["text"].strip()):
        path = next((path for path in (entry["path"], *changed) if _can_cite(project, path)), "")
        lesson = Lesson("", entry["kind"], entry["text"], path, entry["symbol"], state.id)
        names.append(_write(project, lesson, f"{state.id}-{number}"))
    for line in filter(None, (offer(project, name) for name in names[:1])):
        run.note("lessons", line)
    return {"lessons": names}


def add(project: Project, text: str, code: str = "") -> str:
    """`code` is `path` or `path:symbol`. Without it, the first file that the text names is cited."""
    if not text.strip() or len(text) > lessons.MAX_TEXT:
        raise EnsembraError(f"A lesson has 1 to {lessons.MAX_TEXT:,} characters. Say it in a sentence or two.")
    path, _, symbol = code.replace("\\", "/").partition(":")
    if code and not (_can_cite(project, path) and lessons.holds(project, path, symbol)):
        raise EnsembraError(f"The project has no {code[:80]!r}. Give a path from its root, or path:symbol.")
    named = (word.rstrip(".") for word in re.findall(r"[\w./-]+", text))
    path = path or next((word for word in named if _can_cite(project, word)), "")
    return _write(project, Lesson("", "note", text, path, symbol), os.urandom(4).hex())


def _can_cite(project: Project, path: str) -> bool:
    return bool(_CITABLE.fullmatch(path)) and not os.path.isabs(path) and lessons.holds(project, path)


def _write(project: Project, lesson: Lesson, owner: str) -> str:
    symbol = re.split(r"[.:]", lesson.symbol.rstrip("()"))[-1]
    real = re.fullmatch(r"\w+", symbol) and lessons.holds(project, lesson.path, symbol)
    code = f"{lesson.path}:{symbol}" if real else lesson.path
    fields = {"kind": lesson.kind, "code": code, "run": lesson.run, "date": time.strftime("%Y-%m-%d")}
    text = one_line(redact(lesson.text), lessons.MAX_TEXT)
    head = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    path = f"{OWN_FOLDER}/lessons/{shelf.slug(' '.join(text.split()[:6]))}.md"
    written = shelf.write(project, path, owner, f"---\n{head}---\n{markdown.render(blocks.prose(text))}")
    return os.path.basename(written).removesuffix(".md")


def search(known: list[Lesson], query: str) -> list[Lesson]:
    def score(lesson: Lesson) -> int:
        exact = query.casefold() in f"{lesson.text} {lesson.path}".casefold()
        return len(topic(query) & (topic_of(lesson) | topic(lesson.path))) + exact

    return sorted(filter(score, known), key=score, reverse=True)


def named(known: list[Lesson], name: str) -> Lesson:
    by_name = {lesson.name: lesson for lesson in known}
    name = os.path.basename(name).removesuffix(".md")
    if not known:
        raise EnsembraError('This project has no lessons. Add one with: ensembra lessons add "<text>"')
    if name not in by_name:
        raise unknown("lesson", name, by_name)
    return by_name[name]


def forget(project: Project, lesson: Lesson) -> None:
    os.remove(project.own("lessons", f"{lesson.name}.md"))


def _alike(project: Project, name: str) -> list[Lesson]:
    known = lessons.load(project)[0]
    own = topic_of(named(known, name))
    similar = [one for one in known if len(own & topic_of(one)) >= max(2, min(len(own), len(topic_of(one))) / 2)]
    return [lesson for lesson in similar if not lessons.is_stale(project, lesson)]


def offer(project: Project, name: str) -> str:
    alike = _alike(project, name)
    if len(alike) < ENOUGH_FOR_A_SKILL:
        return ""
    return (
        f"{len(alike)} lessons say much the same. To draft a Claude Code skill of them: ensembra lessons skill {name}"
    )


def draft_skill(project: Project, name: str) -> str:
    group = _alike(project, name) or [named(lessons.load(project)[0], name)]
    slug = "-".join(re.findall(r"[a-z0-9]+", name)) or "project-lessons"
    path = f".claude/skills/{slug}/SKILL.md"
    if os.path.lexists(shelf.located(project, path)):
        raise EnsembraError(f"{path} exists already. Edit it, or remove it to get a new draft.")
    places = dict.fromkeys(lesson.path for lesson in group if _CITABLE.fullmatch(lesson.path))
    head = f"---\nname: {slug}\ndescription: Use when changing {', '.join(places) or slug.replace('-', ' ')}.\n---\n"
    # In a skill, the host runs what stands in backticks after an exclamation mark.
    points = blocks.Bullets([blocks.Item(lesson.text.replace("!", ".")) for lesson in group])
    return shelf.write(project, path, slug, head + markdown.render([points]))
