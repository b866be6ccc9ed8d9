"""What one run of a check did, and how that is stored."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ensembra.evidence.checks.output import short_hash
from ensembra.evidence.checks.reports.records import TestResult


class Result(NamedTuple):
    passed: bool  # its exit code was 0
    started: bool  # False if the program, the script or the runner could not start
    finished: bool  # False if time ran out
    # By a name that is stable across runs and folders; None if no known runner reported. A file or
    # a package that cannot be loaded is a failed test.
    tests: dict[str, TestResult] | None
    findings: list[str] | None  # each is "path: rule message"; None if none could be read
    is_narrowed: bool  # the selection was honoured; if not, everything ran
    output: str
    failure_hash: str  # tells one failure from another
    seconds: float
    is_complete: bool = True  # False if it stopped early, so what it does not name is unknown


def hash_of_failures(tests: Mapping[str, TestResult] | None, findings: list[str] | None) -> str:
    """Returns the hash of the failing tests and the findings, or "" if there are none."""
    failing = [name for name, test in (tests or {}).items() if test.outcome == "failed"]
    evidence = failing + (findings or [])
    return short_hash(evidence) if evidence else ""


def files_of_tests(result: Result) -> set[str]:
    return {test.path for test in (result.tests or {}).values() if test.outcome != "skipped"}


def is_of_a_linter(result: Result) -> bool:
    """Returns whether a run has only findings. A linter is given its files, and loads no others."""
    return bool(result.findings) and not files_of_tests(result)


def to_json(result: Result) -> dict[str, Any]:
    stored = result._asdict()
    if result.tests is not None:
        stored["tests"] = {name: list(test) for name, test in result.tests.items()}
    return stored


def from_json(stored: Mapping[str, Any]) -> Result:
    result = Result(**stored)
    if result.tests is None:
        return result
    tests = {name: TestResult(*test) for name, test in result.tests.items()}
    for name, test in tests.items():
        tests[name] = test._replace(failed_parts=tuple(test.failed_parts))  # JSON has only lists
    return result._replace(tests=tests)
