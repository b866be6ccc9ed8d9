"""When each check is run, so that nobody waits longer than a verdict needs.

- While the team deliberates, checks run on the unedited project. Execute waits only for quick ones.
  If a result is missing later, only the tests that then fail are tried on the old code.
- After an edit, quick checks run whole, and a slow suite runs the tests nearest to the change.
- The rest runs while the auditors read.
"""

from __future__ import annotations

import time

from ensembra.cancel import Cancel
from ensembra.conductor.checking import approval, questions
from ensembra.conductor.checking.fenced_output import without_fenced_text
from ensembra.conductor.checking.memory import Memory
from ensembra.conductor.checking.trial import (
    Trial,
    recall,
    remember,
    run_in_project,
    trial_of,
    was_run,
)
from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.errors import Interrupted
from ensembra.evidence.checks.runner import Result, Selection, can_narrow
from ensembra.evidence.finding import dependents, packages
from ensembra.evidence.finding.commands import kind_of
from ensembra.pipeline.model.checks import Check, CheckFacts, Proof
from ensembra.pipeline.model.facts import Tree
from ensembra.pipeline.model.table import Stage
from ensembra.pipeline.risk.file_change import Change
from ensembra.redact import redact
from ensembra.text import some

QUICK_SECONDS = 5.0  # a check that takes no longer is simply waited for
GRACE_SECONDS = 2.0  # what Execute gives the first checks, from their start, if it is ready sooner
_NO_CHECKS = "no checks ran"


def check_early(run: Run, cancel: Cancel, tree: Tree) -> bool:
    """Runs checks in the unedited project, whose snapshot is `tree`. Returns whether any ran."""
    questions.act_on_answers(run)
    memory = Memory(run.project)
    memory.remove_old_results()
    began = time.monotonic()
    has_run = False
    for command in approval.approved(run):
        seconds = memory.seconds(command)
        is_slow = seconds is not None and seconds > QUICK_SECONDS
        if is_slow or recall(memory, command, tree) or _holds_up_execute(run, began):
            continue
        has_run = True
        if seconds is None:
            result = _run_until_execute_is_ready(run, command, cancel, began)
        else:
            result = run_in_project(run, command, cancel)
        if result and not result.started:
            output = without_fenced_text(run.project.root, result.output)
            questions.ask_about_start(run, command, output)
        elif result:
            remember(memory, command, tree, result)
    return has_run


def _holds_up_execute(run: Run, began: float) -> bool:
    is_ready = run.state.stage is Stage.READY and not run.state.question
    return is_ready and time.monotonic() - began > GRACE_SECONDS


def _run_until_execute_is_ready(
    run: Run, command: str, cancel: Cancel, began: float
) -> Result | None:
    """Runs a command for the first time, if only to see it start. Returns None if stopped."""
    own = Cancel()

    def watch() -> None:
        if _holds_up_execute(run, began):
            own.set()

    try:
        with cancel.stopping(own.set):
            return run_in_project(run, command, own, watch=watch)
    except Interrupted:
        cancel.check()
        return None


def check_change(
    run: Run, cancel: Cancel, changes: list[Change], before: Tree, after: Tree
) -> CheckFacts:
    """Runs checks in the project, which must hold the change. They may write files there.

    Slow ones are left `pending`, for `finish_checks`.
    """
    commands = _due(run, changes)
    with trial_of(run, cancel, changes, before, after) as trial:
        checks: list[Check] = []
        for command in commands:
            is_going_back = any(map(_is_broken, checks))
            checks.append(
                trial.known(command) or _begin(run, trial, command, changes, is_going_back)
            )
        checks = _settle(run, commands, checks, changes)
        if any(map(_is_broken, checks)):
            return _facts(run, changes, commands, checks, None)
        return _facts(run, changes, commands, checks, _prove(run, trial, commands, after))


def finish_checks(
    run: Run, cancel: Cancel, changes: list[Change], before: Tree, after: Tree
) -> CheckFacts:
    """Runs what `check_change` left pending, and returns all of the checks."""
    commands = _due(run, changes)
    measured = run.state.facts["measure"]
    with trial_of(run, cancel, changes, before, after) as trial:
        checks = [trial.known(command) or trial.run_whole(command) for command in commands]
    checks = _settle(run, commands, checks, changes)
    return _facts(run, changes, commands, checks, measured["proof"])


def skip_checks(run: Run, why: str) -> CheckFacts:
    """Returns the facts of a change that the checks cannot see, such as another branch."""
    return {"checks": [], "proof": None, "unverified": [f"{_NO_CHECKS}: {why}"]}


def _paths(changes: list[Change]) -> list[str]:
    return sorted({path for change in changes for path in (change.old_path, change.path)})


def _due(run: Run, changes: list[Change]) -> list[str]:
    """Returns the commands that the preset requires or the change can affect, tests first."""
    questions.act_on_answers(run)
    root = run.project.root
    approved = approval.approved(run)
    old_texts = dict.fromkeys(_paths(changes), "")
    old_texts.update({change.old_path: "\n".join(change.old) for change in changes})
    affected = dependents.affected(root, approved, old_texts) if approved else []
    required = run.state.preset["checks"]
    due = [command for command in approved if command in affected or redact(command) in required]
    # A build comes before the tests, which may need what it makes.
    return sorted(due, key=lambda command: {"build": 0, "test": 1}.get(kind_of(root, command), 2))


def _is_broken(check: Check) -> bool:
    return check["status"] == "broken"


def _begin(
    run: Run, trial: Trial, command: str, changes: list[Change], is_going_back: bool
) -> Check:
    """Runs as much of a command as is worth waiting for before the auditors begin."""
    seconds = trial.memory.seconds(command)
    if seconds is not None and seconds <= QUICK_SECONDS:
        return trial.run_whole(command)
    if is_going_back:
        return trial.pending(command)
    nearest = _nearest_tests(run, command, changes, is_known_slow=seconds is not None)
    if nearest.words:
        return trial.run_sample(command, nearest)
    if nearest.files:
        return trial.run_nearest(command, list(nearest.files))
    is_needed_first = kind_of(run.project.root, command) == "build"
    if seconds is None or is_needed_first:  # a quick failure would save the whole audit
        return trial.run_whole(command)
    return trial.pending(command)


def _nearest_tests(run: Run, command: str, changes: list[Change], is_known_slow: bool) -> Selection:
    from ensembra.conductor.checking import nearest  # here, since a quick suite needs none of it

    root = run.project.root
    if kind_of(root, command) != "test" or not can_narrow(command, root):
        return Selection()
    index = lookups.index_of(run)
    if not (is_known_slow or nearest.has_many_tests(index)):
        return Selection()
    return nearest.nearest_tests(root, index, changes)


def _settle(
    run: Run, commands: list[str], checks: list[Check], changes: list[Change]
) -> list[Check]:
    """Returns the checks once the user has had their say on whatever those could not tell."""
    if any(map(_is_broken, checks)):  # the work goes back anyway
        return checks
    settled = []
    for command, check in zip(commands, checks):
        if check["status"] == "unstartable":
            questions.ask_about_start(run, command, check["output"])
        is_unknown = check["status"] == "unknown"
        settled.append(questions.ask_about_unknown(run, check) if is_unknown else check)
    if not any(map(_is_broken, settled)):
        questions.ask_about_untested(run, _untested(run, changes, commands, settled), settled)
    return settled


def _untested(
    run: Run, changes: list[Change], commands: list[str], checks: list[Check]
) -> list[str]:
    working = [
        command
        for command, check in zip(commands, checks)
        if check["kind"] == "test" and not _has_run_no_test(check)
    ]
    return packages.untested(run.project.root, working, _paths(changes))


def _has_run_no_test(check: Check) -> bool:
    if check["status"] == "pending":
        return False
    return check["status"] in ("empty", "unstartable") or check["tests_run"] == 0


def _prove(run: Run, trial: Trial, commands: list[str], tree: Tree) -> Proof | None:
    is_required = run.state.options.get("tdd")
    if not (is_required or run.state.preset["prove"]):
        return None
    root = run.project.root
    proof = trial.prove([command for command in commands if kind_of(root, command) == "test"])
    if is_required and proof["result"] == "unknown":
        return questions.ask_about_proof(run, proof, tree)
    return proof


def _facts(
    run: Run, changes: list[Change], commands: list[str], checks: list[Check], proof: Proof | None
) -> CheckFacts:
    unverified = [] if checks else [_NO_CHECKS]
    untested = _untested(run, changes, commands, checks)
    if untested:
        unverified.append(f"the tests in {questions.places(untested)} were not run")
    # What they found may since have changed in a place that nobody watches, such as a database.
    recalled = [
        f"`{check['command']}`"
        for command, check in zip(commands, checks)
        if check["kind"] == "test" and check["status"] != "pending" and not was_run(run, command)
    ]
    if recalled:
        unverified.append(f"{some(recalled, 3)} ran earlier on these same files, and not again")
    names = {check["command"] for check in checks}
    for command in run.state.preset["checks"]:
        if command not in names:
            unverified.append(f"the required check `{command}` was not run")
    return {"checks": checks, "proof": proof, "unverified": unverified}
