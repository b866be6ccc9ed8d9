"""`ensembra publish [run] [--yes] [--earlier leave|include] [--branch NAME] [--push]`"""

from __future__ import annotations

import os

from ensembra.cancel import Cancel
from ensembra.cli.console import attended, prompt, report, show
from ensembra.cli.parser import Parser
from ensembra.cli.undo import agreed
from ensembra.errors import EnsembraError
from ensembra.features import publish
from ensembra.json_schema import Json
from ensembra.store.project import Project

NOT_PUSHED = 1


def main(words: list[str], as_json: bool) -> int:
    parser = Parser(
        "publish",
        "Without --yes it asks first; with nobody at the terminal it only shows the commit.",
    )
    parser.add_argument(
        "run", nargs="?", default="", help="by default, the last that edited the project"
    )
    parser.add_argument(
        "-y", "--yes", action="store_true", help="commit without asking; this is no yes to a push"
    )
    earlier = (publish.LEAVE, publish.INCLUDE)
    parser.add_argument(
        "--earlier", choices=earlier, default="", help="your own earlier changes in the run's files"
    )
    parser.add_argument(
        "--branch", default="", metavar="NAME", help="commit on a new branch, and switch to it"
    )
    parser.add_argument(
        "--push", action="store_true", help="push the branch afterwards, without asking"
    )
    args = parser.parse_args(words)
    plan = publish.prepare(Project(os.getcwd()), args.run, args.branch)
    told = {**publish.preview(plan), "pushed": False}
    choice = args.earlier if args.yes or not plan.files else _ask(plan, told["say"], args.earlier)
    if choice is None:
        needed = (
            f" and --earlier {'|'.join(plan.choices)}" if plan.choices and not args.earlier else ""
        )
        told["say"] += f"\nNothing was changed. To go ahead, add --yes{needed}."
        report(as_json, told, told["say"])
        return 0
    told.update(publish.perform(plan, choice))
    if not as_json:
        show(told["say"])
    pushed = _push(plan, args.push, may_ask=not args.yes)
    report(as_json, {**told, **pushed, "say": f"{told['say']}\n{pushed['say']}"}, pushed["say"])
    return NOT_PUSHED if pushed.get("error") else 0


def _ask(plan: publish.Publication, preview: str, earlier: str) -> str | None:
    """What to do with the user's earlier changes, or None for no commit."""
    if earlier or not plan.choices:
        return earlier if agreed(f"{preview}\nCommit it?") else None
    typed = (
        (prompt(f"{preview}\nType {', '.join(plan.choices)} or cancel.") or "").lower()
        if attended()
        else ""
    )
    return typed if typed in plan.choices else None


def _push(plan: publish.Publication, wanted: bool, may_ask: bool) -> Json:
    try:
        due, question = publish.push_question(plan.run.project)
        wanted = wanted or (may_ask and agreed(question))
        if wanted:
            return {"say": publish.send(plan.run, due, Cancel()), "pushed": True}
    except EnsembraError as error:
        return {"say": f"Not pushed. {error}", **({"error": str(error)} if wanted else {})}
    return {
        "say": f"Not pushed. To send {due.branch} to {due.remote}: ensembra publish {plan.run.state.id} --push"
    }
