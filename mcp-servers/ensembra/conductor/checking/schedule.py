"""When a run's checks are run."""

from __future__ import annotations

from collections.abc import Mapping

from ensembra.cancel import Cancel
from ensembra.conductor.checking.approval import approved
from ensembra.conductor.core.run import Run
from ensembra.evidence.checks import proof
from ensembra.evidence.checks.runner import run_check
from ensembra.evidence.checks.scratch import scratch
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline.model.checks import Check, CheckFacts, Proof
from ensembra.pipeline.model.facts import Tree
from ensembra.pipeline.risk import path_roles
from ensembra.pipeline.risk.file_change import Change
from ensembra.redact import redact


def check_early(run: Run, cancel: Cancel, tree: Tree) -> bool:
    """Runs checks in the unedited project, whose snapshot is `tree`. Returns whether any ran."""
    return bool(_run_all(run, cancel))


def check_change(
    run: Run, cancel: Cancel, changes: list[Change], before: Tree, after: Tree
) -> CheckFacts:
    """Runs checks in the project, which must hold the change. They may write files there.

    Slow ones are left `pending`, and are run later, while the auditors read.
    """
    checks = _run_all(run, cancel)
    checks = _with_new_failures_marked(checks, _try_on_old_code(run, cancel, checks, before, after))
    is_sound = all(check["status"] != "broken" for check in checks)
    wants_proof = is_sound and (run.state.preset["prove"] or run.state.options.get("tdd"))
    proven = _prove(run, cancel, changes, before) if wants_proof else None
    return {"checks": checks, "proof": proven, "unverified": [] if checks else ["no checks ran"]}


def skip_checks(run: Run, why: str) -> CheckFacts:
    """Returns the facts of a change that the checks cannot see, such as another branch."""
    return {"checks": [], "proof": None, "unverified": [f"no checks ran: {why}"]}


def _run_all(run: Run, cancel: Cancel) -> list[Check]:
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
                "kind": "test",
                "tests_run": None,
                "new_failures": [],
                "old_failures": [],
                "flaky": [],
                "newly_skipped": [],
                "gone": [],
            }
        )
    return checks


def _with_new_failures_marked(checks: list[Check], old_failures: Mapping[str, str]) -> list[Check]:
    """Returns the checks, with each that fails only with the change marked as `broken`."""
    marked: list[Check] = []
    for check in checks:
        is_new = check["status"] == "failed" and check["command"] not in old_failures
        marked.append({**check, "status": "broken"} if is_new else check)
    return marked


def _try_on_old_code(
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


def _prove(run: Run, cancel: Cancel, changes: list[Change], before: Tree) -> Proof:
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
