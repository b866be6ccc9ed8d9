"""A run's checks: which are approved, what they say of the change, and what the tests prove.

The journal holds each command redacted, as a name. What is run always comes from the user's grants.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.evidence.checks import detect, proof
from ensembra.evidence.checks.runner import run_check
from ensembra.evidence.checks.scratch import scratch
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline.model.facts import Check, Proof, Tree
from ensembra.pipeline.model.records import Preset
from ensembra.pipeline.risk import path_roles
from ensembra.pipeline.risk.file_change import Change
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


def run_all(run: Run, cancel: Cancel) -> list[Check]:
    """Runs the approved checks one after the other, since they often share a build folder."""
    checks: list[Check] = []
    for command in approved(run):
        result = run_check(command, run.project.root, run.state.settings["timeouts.check"], cancel)
        checks.append(
            {
                "command": redact(command),
                "status": "passed" if result.passed else "failed",
                "output": result.output,
                "signature": result.failure_hash,
                "seconds": result.seconds,
            }
        )
    return checks


def with_new_failures_marked(checks: list[Check], old_failures: Mapping[str, str]) -> list[Check]:
    """Returns the checks, with each that fails only with the change marked as `broken`."""
    marked: list[Check] = []
    for check in checks:
        is_new = check["status"] == "failed" and check["command"] not in old_failures
        marked.append({**check, "status": "broken"} if is_new else check)
    return marked


def try_on_old_code(
    run: Run, cancel: Cancel, checks: list[Check], before: Tree, after: Tree
) -> dict[str, str]:
    """Runs a review's failing checks on the old code, and returns the output of old failures."""
    commands = {redact(command): command for command in approved(run)}
    failing: list[Check] = [
        {**check, "command": commands[check["command"]]}
        for check in checks
        if check["status"] == "failed" and check["command"] in commands
    ]
    if not failing:
        return {}
    trees = Snapshots(run.project)
    old_files = trees.entries(before, trees.changed(before, after))
    with scratch(run.project.root, run.state.settings["timeouts.check"], cancel) as copy:
        failed = proof.rerun_on_old_code(copy, failing, old_files)
    return {redact(command): output for command, output in failed.items()}


def prove(run: Run, cancel: Cancel, changes: list[Change], before: Tree) -> Proof:
    """Runs the new tests on the old code, and returns whether that proves the change."""
    tests = [change.path for change in changes if path_roles.is_test(change.path) and change.added]
    paths = [path for change in changes for path in {change.old_path, change.path}]
    code = [path for path in paths if not path_roles.is_test(path)]
    commands = list(filter(proof.runs_tests, approved(run)))
    if not tests and any(map(path_roles.holds_tests, changes)):
        return proof.unknown_because("the new tests are in the same files as the code")
    if not tests:
        return _not_proven("No test proves the change: none was added or changed.")
    if not code:
        return _not_proven("The tests prove no change: nothing but tests was changed.")
    if not commands:
        return proof.unknown_because("no test command is approved")
    with scratch(run.project.root, run.state.settings["timeouts.check"], cancel) as copy:
        return proof.prove(copy, commands, tests, Snapshots(run.project).entries(before, code))


def _not_proven(text: str) -> Proof:
    return {"result": "not_proven", "text": text}
