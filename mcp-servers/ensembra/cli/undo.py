"""`ensembra undo [run] [--yes]`"""

from __future__ import annotations

import os

from ensembra.cli.console import attended, prompt, report
from ensembra.cli.parser import Parser
from ensembra.features import undo
from ensembra.store.project import Project

INCOMPLETE = 1


def agreed(question: str) -> bool:
    return attended() and (prompt(f"{question} [y/N]") or "").lower() in ("y", "yes")


def main(words: list[str], as_json: bool) -> int:
    parser = Parser(
        "undo",
        "Without --yes it asks first; with nobody at the terminal it only shows what it would do.",
    )
    parser.add_argument(
        "run", nargs="?", default="", help="by default, the last that edited the project"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument(
        "--all", action="store_true", help="after a cancel, also files that the plan did not name"
    )
    args = parser.parse_args(words)
    plan = undo.prepare(Project(os.getcwd()), args.run, args.all)
    told = undo.preview(plan)
    if plan.swaps:
        if args.yes:
            done = undo.perform(plan)
            told = {
                **done,
                "say": "\n".join([undo.preview(plan._replace(refused={}))["say"], done["say"]]),
            }
        elif agreed(f"{told['say']}\nUndo it?"):
            told = undo.perform(plan)
        else:
            told["say"] += "\nNothing was changed. To go ahead, add --yes."
    report(as_json, told, told["say"])
    return INCOMPLETE if told["refused"] and (told["undone"] or not plan.swaps) else 0
