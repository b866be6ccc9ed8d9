"""Experiments in a scratch copy: whether the new tests fail on the old code, and whether a failure is old."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ensembra.evidence.checks.scratch import Scratch
from ensembra.evidence.repo.working_files import Entry
from ensembra.json_schema import Json
from ensembra.pipeline.risk.path_roles import is_source, is_test

PROVEN, NOT_PROVEN, UNKNOWN = "proven", "not_proven", "unknown"
_NO_TESTS = r"lint|ruff|flake8|mypy|pyright|\btsc\b|type-?check|\bvet\b|clippy|fmt|black|prettier"


def verdict(result: str, text: str) -> Json:
    return {"result": result, "text": text}


def runs_tests(command: str) -> bool:
    return "test" in command or not re.search(_NO_TESTS, command)


def prove(
    copy: Scratch, commands: Sequence[str], tests: Sequence[str], old_code: Mapping[str, Entry]
) -> Json:
    """The new code runs first: a copy in which the tests fail anyway proves nothing."""
    only = [path for path in tests if re.search(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$", path)]
    now = {command: copy.run(command, only) for command in commands}
    copy.put(old_code)
    before = {command: copy.run(command, only) for command in commands}
    for command, old in before.items():
        newly = (
            old.failures - now[command].failures if now[command].failures else now[command].passed
        )
        if newly and old.finished and not old.passed:
            return verdict(
                PROVEN,
                f"The tests prove the change: `{command}` fails on the old code, and not on the new.",
            )
    if not all(result.passed for result in (*now.values(), *before.values())):
        reason = "the tests fail or run out of time in a scratch copy, which lacks ignored files"
        return untold(reason)
    copy.spoil(old_code)
    if all(copy.run(command, only).passed for command in commands):
        return untold(
            "the tests never load the changed files from a scratch copy, as with an editable install"
        )
    return verdict(NOT_PROVEN, "The tests do not prove the change: they pass on the old code too.")


def untold(reason: str) -> Json:
    return verdict(UNKNOWN, f"Whether the tests prove the change could not be told: {reason}.")


def failed_before(
    copy: Scratch, failing: Sequence[Json], old_files: Mapping[str, Entry]
) -> dict[str, str]:
    """By command, the old code's output, where that code is shown to fail in just the same way."""
    copy.put(old_files)
    old = {check["command"]: copy.run(check["command"]) for check in failing}
    alike = [
        c
        for c in failing
        if old[c["command"]].finished and old[c["command"]].signature == c["signature"]
    ]
    code = [path for path in old_files if is_source(path) and not is_test(path)]
    copy.spoil(code)
    shown = [c for c in alike if not code or copy.run(c["command"]).signature != c["signature"]]
    return {check["command"]: old[check["command"]].output for check in shown}
