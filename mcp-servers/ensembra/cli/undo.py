"""`ensembra undo [run] [--yes]`"""

from __future__ import annotations

import os

from ensembra.cli.confirm import ask_at_terminal
from ensembra.cli.console import report
from ensembra.cli.parser import Parser
from ensembra.features.after_run import dialogue, undo
from ensembra.features.after_run.options import parse_undo
from ensembra.store.project import Project

INCOMPLETE = 1
_EPILOG = "Without --yes it asks first; with nobody at the terminal it only shows what it would do."


def main(words: list[str], as_json: bool) -> int:
    options = parse_undo(Parser("undo", _EPILOG), words)
    plan = undo.prepare(Project(os.getcwd()), options)
    told, unconfirmed = dialogue.ask_and_undo(plan, options, ask_at_terminal)
    if unconfirmed:
        told["say"] += "\nNothing was changed. To go ahead, add --yes."
    elif options.yes and told["undone"]:  # no question has shown the files
        told["say"] = f"{undo.intentions(plan)}\n{told['say']}"
    report(as_json, told, told["say"])
    is_incomplete = told["refused"] or plan.has_losses
    return INCOMPLETE if is_incomplete and not unconfirmed else 0
