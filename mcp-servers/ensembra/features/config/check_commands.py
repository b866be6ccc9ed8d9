"""Edits the commands that are approved as checks. They are grants, so no settings file has them."""

from __future__ import annotations

from ensembra.conductor.checking import offers
from ensembra.errors import EnsembraError
from ensembra.evidence.finding.commands import typed_checks
from ensembra.evidence.finding.detect import Finder
from ensembra.features import allow, checks
from ensembra.features.config.menus import BACK, Menu, Option, RuleOnCheck
from ensembra.features.config.outcome import Outcome
from ensembra.redact import redact
from ensembra.store.config import grants, validate
from ensembra.store.project import Project

_HOW = "Change them with `checks add COMMAND`, `checks remove COMMAND` or `checks set A ;; B`."


def perform(project: Project, verb: str, text: str) -> Outcome:
    """Adds, removes or sets the commands in the text. With no verb, it lists them."""
    verb = verb.lower()
    if not verb:
        rows = checks.rows(project)
        return {"checks": rows, "say": f"{checks.table(rows)}\n{_HOW}"}
    validate.refuse_secrets(text, is_command=True)
    typed = typed_checks(text)
    if not typed:
        raise EnsembraError("bad-usage", f"checks {verb} needs a command. {_HOW}")
    rulings = [RuleOnCheck(command, allow=verb != "remove") for command in typed]
    if verb == "set":
        others = [command for command in offers.approved(project) if command not in typed]
        rulings += [RuleOnCheck(command, allow=False) for command in others]
    said = [rule(project, ruling) for ruling in rulings]
    return {"checks": checks.rows(project), "say": "\n".join(said)}


def rule(project: Project, ruling: RuleOnCheck) -> str:
    """Records a ruling, and returns what to tell the user."""
    return redact(allow.rule_on_check(project, ruling.command, ruling.allow))


def menu(project: Project) -> Menu:
    """Returns a switch for each command that the user has ruled on, or that was found."""
    found = [one.check for one in offers.known(project, Finder(project.root))]
    answers = grants.answers(project, grants.CHECKS)
    options = []
    # They are sorted so that a command keeps its number when it is switched.
    for number, command in enumerate(sorted({*found, *answers}), start=1):
        is_on = answers.get(command, False)
        label = f"{number}: {'on' if is_on else 'off'}"
        options.append(Option(label, redact(command), RuleOnCheck(command, allow=not is_on)))
    question = "Pick a command to switch it, or type one to approve it. Either holds at once."
    return Menu("Checks", question, [*options, Option("Done", "", "finish"), BACK])
