"""Which commands the user has approved as checks, and asking about new ones.

The journal holds each command redacted, as a name. What is run always comes from the grants.
"""

from __future__ import annotations

import re

from ensembra.conductor.core.run import Run
from ensembra.evidence.finding import detect
from ensembra.pipeline.model.records import Preset
from ensembra.redact import REDACTED, redact
from ensembra.store.config import grants
from ensembra.store.config.configuration import Configuration

_INERT = r"[\w%+,./:=@-]"  # characters that mean nothing to a shell


def approved(run: Run) -> list[str]:
    """Returns the commands that may be run. One that was granted in redacted form never is."""
    allowed = grants.allowed(run.project, grants.CHECKS)
    return [command for command in allowed if REDACTED not in command]


def ask_about(run: Run, preset: Preset) -> None:
    """Asks one question for all the commands that the user has not ruled on."""
    required = _required_by(run, preset)
    offered = detect.commands(run.project.root)
    if not set(approved(run)) <= {*offered, *required}:
        offered = []  # somebody who has chosen their own commands wants no guesses
    ruled = grants.answers(run.project, grants.CHECKS)
    new = [command for command in dict.fromkeys(required + offered) if command not in ruled]
    for command in list(filter(_hides_shell_syntax, new)):
        new.remove(command)
        run.note(
            "trust",
            f"`{command}` is not offered as a check, since its hidden part could run other "
            "commands. Read it in its file, and allow it with `ensembra allow check`.",
        )
    if new:
        listed = ", ".join(f"`{command}`" for command in new)
        question = f"May Ensembra run these as this project's checks? They run its code: {listed}"
        run.ask_for_grant(grants.CHECKS, new, question)


def _hides_shell_syntax(command: str) -> bool:
    """Returns whether redaction hides more than a plain value from the user who approves."""
    shown = redact(command).replace(REDACTED, "")
    return re.sub(_INERT, "", shown) != re.sub(_INERT, "", command)


def _required_by(run: Run, preset: Preset) -> list[str]:
    """Returns the preset's checks. One that the journal redacted comes from the accepted file."""
    commands = [command for command in preset["checks"] if REDACTED not in command]
    if len(commands) < len(preset["checks"]):
        on_disk = Configuration(run.project).presets.get(preset["name"])
        written = on_disk["checks"] if on_disk else []
        commands += [command for command in written if redact(command) in preset["checks"]]
    return commands
