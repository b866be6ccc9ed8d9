"""Sorts the tests that fail after a change into new failures, old ones and flaky ones."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Literal

from ensembra.evidence.checks.runner import Result, Selection, TestResult
from ensembra.evidence.judging.old_code import OldCode

Age = Literal["new", "old", "flaky", "unknown"]
Tests = Mapping[str, TestResult]

# What a test says when something of the real project is missing from the copy.
_SURROUNDINGS = (
    r"(?i)no such file|not ?found|ENOENT|EACCES|EROFS|permission|read-?only|cannot find|no module"
    r"|not exist|unable to open|failed to (?:load|resolve)|not a git"
)
_CANNOT_BE_PARSED = r"(?i)(?:syntax|indentation|tab|parse) ?error|transform failed"


def with_outcome(tests: Tests | None, *outcomes: str) -> dict[str, TestResult]:
    return {name: test for name, test in (tests or {}).items() if test.outcome in outcomes}


def by_name(tests: Tests) -> Selection:
    return Selection(tests=dict(tests))


def by_file(tests: Iterable[TestResult]) -> Selection | None:
    """Returns the selection of the tests' files, or None if some test's file is not known."""
    paths = {test.path for test in tests}
    return Selection(files=sorted(paths)) if all(paths) else None


def may_be_due_to_the_copy(text: str) -> bool:
    return re.search(_SURROUNDINGS, text) is not None


class Failures:
    """The failing tests of one run of a command in the real project."""

    def __init__(
        self, code: OldCode, command: str, new: Result, selection: Selection | None
    ) -> None:
        self._code = code
        self._command = command
        self._selection = selection
        self._failed = with_outcome(new.tests, "failed")
        self.rerun: Result | None = None  # of the new failures alone

    def sort(self, old: Result | None) -> dict[str, Age]:
        """Returns the age of each failure. `old` is a run in the real project, if there was one."""
        ages = self._ages_without_a_copy(old)
        ages.update(self._ages_on_old_code(self._among(self._failed.keys() - ages.keys())))
        suspects = self._among(name for name, age in ages.items() if age != "old")
        if suspects:
            ages.update(self._ages_after_rerun(suspects, ages))
        return {name: ages[name] for name in self._failed}

    def _among(self, names: Iterable[str]) -> dict[str, TestResult]:
        return {name: self._failed[name] for name in sorted(names)}

    def _ages_without_a_copy(self, old: Result | None) -> dict[str, Age]:
        added = {change.path for change in self._code.changes if change.status == "added"}
        ages: dict[str, Age] = {}
        for name, test in self._failed.items():
            before = (old.tests or {}).get(name) if old else None
            if before:
                ages[name] = _age(before, test)
            elif test.path in added or (old and old.passed):
                ages[name] = "new"
        return ages

    def _ages_on_old_code(self, tests: Tests) -> dict[str, Age]:
        if not tests:
            return {}
        selection: Selection | None = by_name(tests)
        old = self._code.run("old", self._command, selection)
        if old and old.is_narrowed and old.finished and tests.keys() - (old.tests or {}).keys():
            # A runner may refuse all of the names because one is of a new test.
            selection = by_file(tests.values()) or self._selection
            old = self._code.run("old", self._command, selection)
        return self._compare(tests, old, selection)

    def _compare(
        self, tests: Tests, old: Result | None, selection: Selection | None
    ) -> dict[str, Age]:
        if old is None:
            return dict.fromkeys(tests, "unknown")
        ages = {name: self._age_in_copy(name, old, selection) for name in tests}
        for name, age in ages.items():
            if age == "old" and not self._is_really_old(name, old, selection):
                ages[name] = "unknown"
        return ages

    def _is_really_old(self, name: str, old: Result, selection: Selection | None) -> bool:
        def is_same(other: Result) -> bool:
            return (other.tests or {}).get(name) == (old.tests or {})[name]

        return self._code.is_really_old("old", self._command, selection, is_same)

    def _age_in_copy(self, name: str, old: Result, selection: Selection | None) -> Age:
        test = self._failed[name]
        before = (old.tests or {}).get(name)
        if before is None:
            of_file = [other for other in (old.tests or {}).values() if other.path == test.path]
            did_load = old.passed or any(other.outcome == "passed" for other in of_file)
            if did_load or (old.finished and self._copy_reproduces(name, selection)):
                return "new"
            return "unknown"
        if before.outcome != "failed" or before.message == test.message:
            return _age(before, test)
        # It fails in another way: either the change made it so, or the copy did.
        if _age(before, test) == "new":
            return "new"
        if may_be_due_to_the_copy(before.message) or not self._copy_reproduces(name, selection):
            return "unknown"
        return "old"

    def _copy_reproduces(self, name: str, selection: Selection | None) -> bool:
        """Returns whether the new code fails a test in the copy just as it does in the project."""
        control = self._code.run("new", self._command, selection)
        test = (control.tests or {}).get(name) if control else None
        if test is None or test.outcome != "failed":
            return False
        return _without_values(test.message) == _without_values(self._failed[name].message)

    def _ages_after_rerun(self, suspects: Tests, ages: Mapping[str, Age]) -> dict[str, Age]:
        """Runs the suspects once more, and returns another age for those that then pass."""
        self.rerun = self._code.run_in_project(self._command, by_name(suspects))
        passing = self._among(suspects.keys() & with_outcome(self.rerun.tests, "passed").keys())
        flaky: dict[str, Age] = dict.fromkeys(passing, "flaky")
        is_broken_anyway = any(ages[name] == "new" for name in suspects if name not in passing)
        if not passing or is_broken_anyway or not self.rerun.is_narrowed:
            return flaky
        # One that passes alone may fail whenever another test has run before it.
        in_company = self._code.run_in_project(self._command, self._selection)
        failing = self._among(passing.keys() & with_outcome(in_company.tests, "failed").keys())
        if not failing:
            return flaky
        self.rerun = in_company
        old = self._code.run("old", self._command, self._selection)
        return {**flaky, **self._compare(failing, old, self._selection)}


def _age(before: TestResult, now: TestResult) -> Age:
    """Returns whether a failure is old. Code that can no longer be parsed is never excused."""
    if before.outcome != "failed":
        return "new"
    if re.search(_CANNOT_BE_PARSED, now.message) and not re.search(
        _CANNOT_BE_PARSED, before.message
    ):
        return "new"
    return "old"


def _without_values(message: str) -> str:
    return re.sub(r"\b[\da-f-]*\d[\da-f-]*\b", "", message)
