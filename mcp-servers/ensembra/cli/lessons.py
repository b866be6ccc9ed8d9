"""`ensembra lessons [add | list | search | forget | prune | skill]`"""

from __future__ import annotations

import os

from ensembra.cli.console import report, show
from ensembra.cli.parser import Parser
from ensembra.conductor.jobs import learn
from ensembra.features import lessons as learning
from ensembra.store import lessons
from ensembra.store.project import Project

_ACTIONS = {
    "list": "show every lesson",
    "add": 'record "<text>"',
    "search": "show those about <words>",
    "forget": "delete the lesson <name>",
    "prune": "delete those whose code is gone",
    "skill": "draft a Claude Code skill from <name> and the lessons like it",
}


def main(words: list[str], as_json: bool) -> int:
    parser = Parser(
        "lessons", "\n".join(f"{name:8}{purpose}" for name, purpose in _ACTIONS.items())
    )
    parser.add_argument("action", nargs="?", default="list", choices=list(_ACTIONS))
    parser.add_argument("words", nargs="*")
    parser.add_argument(
        "--code", default="", metavar="PATH[:SYMBOL]", help="with add: the code that it is about"
    )
    args = parser.parse_intermixed_args(words)
    project, text = Project(os.getcwd()), " ".join(args.words)
    if bool(text) == (args.action in ("list", "prune")):
        parser.error(
            f"{args.action} takes {'no words' if text else 'words'}: it will {_ACTIONS[args.action]}"
        )
    if args.action == "add":
        name = learning.add(project, text, args.code)
        offer = learn.skill_offer(project, name)
        report(as_json, {"name": name, "offer": offer}, f"Added {name}.\n{offer}".strip())
    elif args.action == "skill":
        path = learning.draft_skill(project, text)
        report(
            as_json,
            {"path": path},
            f"Drafted {path}. Read it, and say in its description when it applies.",
        )
    else:
        _select(project, args.action, text, as_json)
    return 0


def _select(project: Project, action: str, text: str, as_json: bool) -> None:
    chosen, faults = lessons.load(project)
    for fault in faults:
        show(f"Skipped: {fault}", aside=True)
    if action in ("search", "forget"):
        chosen = (
            learning.search(chosen, text) if action == "search" else [learn.named(chosen, text)]
        )
    stale = {lesson for lesson in chosen if lessons.is_stale(project, lesson)}
    chosen = [lesson for lesson in chosen if lesson in stale or action != "prune"]
    lines = []
    for lesson in chosen:
        deleted = action in ("forget", "prune")
        if deleted:
            learning.forget(project, lesson)
        about = ", ".join(
            filter(None, [lesson.kind, lesson.path, lesson.symbol, "stale" * (lesson in stale)])
        )
        lines.append(f"{'Deleted ' * deleted}{lesson.name} ({about})\n  {lesson.text}")
    rows = [{**lesson._asdict(), "stale": lesson in stale} for lesson in chosen]
    report(
        as_json,
        {"lessons": rows},
        "\n".join(lines) or f"No lessons{' to prune' * (action == 'prune')}.",
    )
