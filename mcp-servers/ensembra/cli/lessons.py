"""`ensembra lessons [add | list | search | forget | prune | skill]`"""

from __future__ import annotations

import os
from argparse import Namespace

from ensembra.cli.console import report, show
from ensembra.cli.parser import Parser
from ensembra.conductor.jobs.learn import named, skill_offer
from ensembra.features.lessons import add, draft_skill, forget, prune, search
from ensembra.store import lessons
from ensembra.store.lessons import Lesson
from ensembra.store.project import Project

_ACTIONS = {
    "list": "show every lesson",
    "add": 'record "<text>"',
    "search": "show those about <words>",
    "forget": "delete the lesson <name>",
    "prune": "move away those whose code is on no branch",
    "skill": "draft a Claude Code skill from <name> and the lessons like it",
}
_WITHOUT_WORDS = ("list", "prune")


def main(words: list[str], as_json: bool) -> int:
    args = _parse(words)
    project = Project(os.getcwd())
    text = " ".join(args.words)
    if args.action == "add":
        name = add(project, text, args.code)
        offer = skill_offer(project, name)
        report(as_json, {"name": name, "offer": offer}, f"Added {name}.\n{offer}".strip())
    elif args.action == "skill":
        path = draft_skill(project, text)
        said = f"Drafted {path}. Read it, and say in its description when it applies."
        report(as_json, {"path": path}, said)
    else:
        _list_or_delete(project, args.action, text, as_json)
    return 0


def _parse(words: list[str]) -> Namespace:
    epilog = "\n".join(f"{name:8}{purpose}" for name, purpose in _ACTIONS.items())
    parser = Parser("lessons", epilog)
    parser.add_argument("action", nargs="?", default="list", choices=list(_ACTIONS))
    parser.add_argument("words", nargs="*")
    parser.add_argument(
        "--code", default="", metavar="PATH[:SYMBOL]", help="with add: the code that it is about"
    )
    args = parser.parse_intermixed_args(words)
    text = " ".join(args.words)
    if text and args.action in _WITHOUT_WORDS:
        parser.error(f"{args.action} takes no words: it will {_ACTIONS[args.action]}")
    if not text and args.action not in _WITHOUT_WORDS:
        parser.error(f"{args.action} takes words: it will {_ACTIONS[args.action]}")
    return args


def _list_or_delete(project: Project, action: str, text: str, as_json: bool) -> None:
    known, faults = lessons.load(project)
    for fault in faults:
        show(f"Skipped: {fault}", aside=True)
    chosen = _chosen(known, action, text)
    fresh = lessons.fresh(project, chosen)
    if action == "prune":
        chosen = [lesson for lesson in chosen if lesson not in fresh]
    lines = [_described(lesson, lesson not in fresh) for lesson in chosen]
    rows = [{**lesson._asdict(), "stale": lesson not in fresh} for lesson in chosen]
    told: dict[str, object] = {"lessons": rows}
    if action == "forget":
        forget(project, chosen[0])
        lines = [f"Deleted {line}" for line in lines]
    elif action == "prune" and chosen:
        told["kept_in"] = prune(project, chosen)
        lines = [*(f"Pruned {line}" for line in lines), f"The files are kept in {told['kept_in']}"]
    if_none = "No lessons to prune." if action == "prune" else "No lessons."
    report(as_json, told, "\n".join(lines) or if_none)


def _chosen(known: list[Lesson], action: str, text: str) -> list[Lesson]:
    """Returns the lessons that the words name, or else all."""
    if action == "search":
        return search(known, text)
    if action == "forget":
        return [named(known, text)]
    return known


def _described(lesson: Lesson, is_stale: bool) -> str:
    about = [field for field in (lesson.kind, lesson.path, lesson.symbol) if field]
    if is_stale:
        about.append("stale")
    return f"{lesson.name} ({', '.join(about)})\n  {lesson.text}"
