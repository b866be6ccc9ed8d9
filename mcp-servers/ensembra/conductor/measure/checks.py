"""A run's checks: which are approved, what they say of the change, and whether the tests prove it."""

from __future__ import annotations

from collections.abc import Mapping

from ensembra.cancel import Cancel
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs.setup import granted
from ensembra.evidence.checks import detect, proof
from ensembra.evidence.checks.runner import run_check
from ensembra.evidence.checks.scratch import scratch
from ensembra.evidence.repo.snapshots import Trees
from ensembra.json_schema import Json
from ensembra.pipeline.risk import path_roles
from ensembra.pipeline.risk.file_change import Change
from ensembra.redact import redact
from ensembra.store.config import grants


def approved(run: Run) -> list[str]:
    return grants.allowed(run.project, grants.CHECKS)


def ask_about(run: Run, required: list[str]) -> None:
    """One question for all the commands that the user has not ruled on. Who chose their own is offered no guesses."""
    detected, ruled = detect.commands(run.project.root), grants.answers(run.project, grants.CHECKS)
    offered = detected if set(approved(run)) <= {*detected, *required} else []
    new = [command for command in dict.fromkeys([*required, *offered]) if command not in ruled]
    if new:
        listed = ", ".join(f"`{command}`" for command in new)
        granted(
            run,
            grants.CHECKS,
            new,
            f"May Ensembra run these as this project's checks? They run its code: {listed}",
        )


def results(run: Run, cancel: Cancel) -> list[Json]:
    """In turn, since checks often share a build folder. Each goes by its command as the journal will hold it."""
    checks = []
    for command in approved(run):
        result = run_check(command, run.project.root, run.state.settings["timeouts.check"], cancel)
        told = {"output": result.output, "signature": result.signature, "seconds": result.seconds}
        checks.append(
            {"command": redact(command), "status": "passed" if result.passed else "failed", **told}
        )
    return checks


def judged(checks: list[Json], earlier: Mapping[str, str]) -> list[Json]:
    """`earlier` has the output of each command that failed without the change. Any other failure is `broken`."""
    return [
        {**c, "status": "broken"} if c["status"] == "failed" and c["command"] not in earlier else c
        for c in checks
    ]


def failed_without(
    run: Run, cancel: Cancel, checks: list[Json], before: str, after: str
) -> dict[str, str]:
    """A review has no earlier run of the checks, so those that fail are tried on the old code."""
    failing, trees = [check for check in checks if check["status"] == "failed"], Trees(run.project)
    if not failing:
        return {}
    whole = {redact(command): command for command in approved(run)}
    runnable = [
        {**check, "command": whole[check["command"]]}
        for check in failing
        if check["command"] in whole
    ]
    with scratch(run.project.root, run.state.settings["timeouts.check"], cancel) as copy:
        failed = proof.failed_before(
            copy, runnable, trees.entries(before, trees.changed(before, after))
        )
    return {redact(command): output for command, output in failed.items()}


def proven(run: Run, cancel: Cancel, changes: list[Change], before: str) -> Json:
    tests = [change.path for change in changes if path_roles.is_test(change.path) and change.added]
    code = [
        path
        for change in changes
        for path in {change.old_path, change.path}
        if not path_roles.is_test(path)
    ]
    commands = list(filter(proof.runs_tests, approved(run)))
    if not tests and any(map(path_roles.holds_tests, changes)):
        return proof.untold("the new tests are in the same files as the code")
    if not tests:
        return proof.verdict(
            proof.NOT_PROVEN, "No test proves the change: none was added or changed."
        )
    if not code:
        return proof.verdict(
            proof.NOT_PROVEN, "The tests prove no change: nothing but tests was changed."
        )
    if not commands:
        return proof.untold("no test command is approved")
    with scratch(run.project.root, run.state.settings["timeouts.check"], cancel) as copy:
        return proof.prove(copy, commands, tests, Trees(run.project).entries(before, code))
