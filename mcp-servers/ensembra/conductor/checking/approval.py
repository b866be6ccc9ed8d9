"""Which commands the user has approved as checks, and asking about new ones.

The journal holds each command redacted, as a name. What is run always comes from the grants.
"""

from __future__ import annotations

import re
from itertools import count

from ensembra.conductor.checking import offers
from ensembra.conductor.core.run import ALLOW, NEVER, NOT_NOW, Run
from ensembra.evidence.finding.commands import kind_of, quoted, typed_checks
from ensembra.evidence.finding.detect import Finder
from ensembra.pipeline.model.records import Preset
from ensembra.pipeline.model.steps import ORCHESTRATOR, Ask, Call
from ensembra.redact import has_placeholder, redact, without_placeholders
from ensembra.store.config import grants
from ensembra.store.config.configuration import Configuration

EDIT = "edit"
_PROPOSING = Call(ORCHESTRATOR, "commands")
_KEY = f"{grants.CHECKS}:"
_INERT = r"[\w%+,./:=@-]"  # characters that mean nothing to a shell


def approved(run: Run) -> list[str]:
    """Returns the commands that may be run."""
    return offers.approved(run.project)


def is_unsure(run: Run) -> bool:
    """Returns whether there are tests for which neither rules, user nor model gave a command."""
    return offers.is_unsure(run.project)


def ask_about(run: Run, preset: Preset) -> None:
    """Asks one question for all the commands that the user has not ruled on."""
    finder = Finder(run.project.root)
    if answer := run.state.visit.answers.get(_PROPOSING):
        offers.keep_proposals(run.project, finder, answer.proposed_checks["commands"])
    required = _required_by(run, preset)
    ruled = grants.answers(run.project, grants.CHECKS)
    offered = [found.check for found in offers.pending(run.project, finder, required)]
    new = [command for command in dict.fromkeys(required + offered) if command not in ruled]
    for command in list(filter(_hides_shell_syntax, new)):
        new.remove(command)
        run.note(
            "trust",
            f"`{command}` is not offered as a check, since its hidden part could run other "
            "commands. Read it in its file, and allow it with `ensembra allow check`.",
        )
    if new:
        _ask(run, new)


def _ask(run: Run, commands: list[str]) -> None:
    """Records the user's answer. An edit that gives no usable command is asked about again."""
    listed = ", ".join(f"`{command}`" for command in commands)
    question = (
        "May Ensembra run these as this project's checks? To change them, choose edit and put "
        f"yours in the note, one to a line. They run its code: {listed}"
    )
    advice = "They are not run, so the change is judged without them. To allow them from now on:"
    advice += "".join(f"\n  ensembra allow check {quoted(command)}" for command in commands)
    for attempt in count():
        key = redact(_KEY + " ".join(commands) + (f":{attempt}" if attempt else ""))
        choice = run.state.require_choice(
            Ask(key, question, (ALLOW, NOT_NOW, NEVER, EDIT), NOT_NOW, advice)
        )
        if choice == NOT_NOW:
            return
        typed = approve_from_note(run, run.state.decisions[key]["note"]) if choice == EDIT else []
        if typed or choice != EDIT:
            for command in commands:
                is_allowed = choice == ALLOW or command in typed
                grants.record(run.project, grants.CHECKS, command, is_allowed)
            return


def approve_from_note(run: Run, note: str) -> list[str]:
    """Approves and returns the commands in a note, except those that lost a secret on the way."""
    commands = []
    for command in typed_checks(note):
        if has_placeholder(command):
            run.note(
                "trust",
                f"`{command}` was not approved, since a secret in it was hidden. "
                "Allow it in a terminal with `ensembra allow check`.",
            )
        else:
            grants.record(run.project, grants.CHECKS, command, True)
            commands.append(command)
    return commands


def forget(run: Run, command: str) -> None:
    """Takes back a command's approval, without refusing it for good."""
    grants.record(run.project, grants.CHECKS, command, None)


def was_declined(run: Run) -> bool:
    """Returns whether the user has turned the test commands down, for this run or for good."""

    def has_tests(commands: list[str]) -> bool:
        return any(kind_of(run.project.root, command) == "test" for command in commands)

    for event in run.state.events:
        if event["kind"] != "asked" or not event["key"].startswith(_KEY):
            continue
        listed = re.findall(r"`([^`]+)`", event["text"])
        if run.state.choice(event["key"]) == NOT_NOW and has_tests(listed):
            return True
    answers = grants.answers(run.project, grants.CHECKS)
    refused = [command for command, is_allowed in answers.items() if not is_allowed]
    return has_tests(refused) and not has_tests(approved(run))


def _hides_shell_syntax(command: str) -> bool:
    """Returns whether redaction hides more than a plain value from the user who approves."""
    shown = without_placeholders(redact(command))
    return re.sub(_INERT, "", shown) != re.sub(_INERT, "", command)


def _required_by(run: Run, preset: Preset) -> list[str]:
    """Returns the preset's checks. One that the journal redacted comes from the accepted file."""
    commands = [command for command in preset["checks"] if not has_placeholder(command)]
    if len(commands) < len(preset["checks"]):
        on_disk = Configuration(run.project).presets.get(preset["name"])
        # A placeholder's label may differ from the one that was journalled.
        hidden = set(map(without_placeholders, filter(has_placeholder, preset["checks"])))
        written = on_disk["checks"] if on_disk else []
        commands += [one for one in written if without_placeholders(redact(one)) in hidden]
    return commands
