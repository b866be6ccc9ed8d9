"""Experiments in a scratch copy: do the new tests fail on the old code, and is a failure old?"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Final

from ensembra.evidence.finding.programs import may_run_tests, steps
from ensembra.evidence.checks.runner import Result
from ensembra.evidence.checks.scratch import Scratch
from ensembra.evidence.repo.working_files import Entry
from ensembra.pipeline.model.checks import Check, Proof, ProofResult
from ensembra.pipeline.risk.path_roles import is_source, is_test

PROVEN: Final = "proven"
NOT_PROVEN: Final = "not_proven"
UNKNOWN: Final = "unknown"
_PYTEST_FILE = r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$"


def verdict(result: ProofResult, text: str) -> Proof:
    return {"result": result, "text": text}


def unknown_because(reason: str) -> Proof:
    """Returns the result for a change that the tests could neither prove nor fail to prove."""
    return verdict(UNKNOWN, f"Whether the tests prove the change could not be told: {reason}.")


def runs_tests(command: str) -> bool:
    """Returns whether a check may run tests. One that only reads the code can prove nothing."""
    return any(map(may_run_tests, steps(command)))


def prove(
    copy: Scratch, commands: Sequence[str], tests: Sequence[str], old_code: Mapping[str, Entry]
) -> Proof:
    """Runs the tests on the new code and on the old, and returns what that shows.

    The new code runs first: a copy in which the tests fail anyway proves nothing.
    """
    pytest_files = [path for path in tests if re.search(_PYTEST_FILE, path)]
    on_new = {command: copy.run(command, pytest_files) for command in commands}
    copy.put(old_code)
    on_old = {command: copy.run(command, pytest_files) for command in commands}
    for command in commands:
        if _fails_only_on_old(on_old[command], on_new[command]):
            evidence = f"`{command}` fails on the old code, and not on the new"
            return verdict(PROVEN, f"The tests prove the change: {evidence}.")
    if not all(result.passed for result in (*on_new.values(), *on_old.values())):
        return unknown_because(
            "the tests fail or run out of time in a scratch copy, which lacks ignored files"
        )
    copy.spoil(old_code)
    if all(copy.run(command, pytest_files).passed for command in commands):
        return unknown_because(
            "the tests never load the changed files from a scratch copy, "
            "as with an editable install"
        )
    return verdict(NOT_PROVEN, "The tests do not prove the change: they pass on the old code too.")


def _fails_only_on_old(old: Result, new: Result) -> bool:
    if old.passed or not old.finished:
        return False
    if new.failures:  # some tests fail either way, so the old code must fail another
        return bool(old.failures - new.failures)
    return new.passed


def rerun_on_old_code(
    copy: Scratch, failing: Sequence[Check], old_files: Mapping[str, Entry]
) -> dict[str, str]:
    """Runs failing checks on the old code, and returns the output of each that fails the same way.

    The caller must have put the approved command in each check, in place of the redacted one.
    """
    failure_hashes = {check["command"]: check["signature"] for check in failing}
    copy.put(old_files)
    outputs = {}
    for command, failure_hash in failure_hashes.items():
        old = copy.run(command)
        if old.finished and old.failure_hash == failure_hash:
            outputs[command] = old.output
    old_code = [path for path in old_files if is_source(path) and not is_test(path)]
    if not old_code:
        return outputs
    # A check that fails the same way on spoiled files never read the old code.
    copy.spoil(old_code)
    return {
        command: output
        for command, output in outputs.items()
        if copy.run(command).failure_hash != failure_hashes[command]
    }
