"""Sorts the tests that fail after a change into new failures, old ones and flaky ones."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal

from ensembra.evidence.checks.reports.summaries import is_unnamed
from ensembra.evidence.checks.runner import Result, Selection, TestResult
from ensembra.evidence.judging import sources
from ensembra.evidence.judging.old_code import OldCode, Same
from ensembra.pipeline.risk.path_roles import is_source

Age = Literal["new", "old", "flaky", "unknown"]
Tests = Mapping[str, TestResult]

# What a test says when something of the real project is missing from the copy.
_SURROUNDINGS = (
    r"(?i)no such file|not ?found|ENOENT|EACCES|EROFS|permission|read-?only|cannot find|no module"
    r"|not exist|unable to open|failed to (?:load|resolve)|not a git"
)
_LACKS_A_MODULE = r"(?i)no module named|cannot find (?:module|package)|failed to (?:load|resolve)"
_CANNOT_BE_PARSED = r"(?i)(?:syntax|indentation|tab|parse) ?error|transform failed"
_SPEC_NUMBER = r"#test_\d{4}_"  # Minitest changes it when another spec is written above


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
        self._tests = new.tests or {}
        self._failed = with_outcome(new.tests, "failed")
        self._was_tried_alone = False
        self.rerun: Result | None = None  # of the new failures alone

    def sort(self, old: Result | None) -> dict[str, Age]:
        """Returns the age of each failure. `old` is a run in the real project, if there was one."""
        ages = self._ages_without_a_copy(old)
        alone = self._ages_on_old_code(self._among(self._failed.keys() - ages.keys()))
        ages.update(self._after_rerun({**ages, **alone}))
        if "new" not in ages.values():  # or else the work goes back anyway
            excused = self._among(name for name, age in alone.items() if age == "old")
            ages.update(self._after_rerun(self._ages_in_the_same_run(excused)))
        for name in filter(is_unnamed, self._failed):
            if ages[name] == "old":  # as many failed before, but they may have been others
                ages[name] = "unknown"
        return {name: ages[name] for name in self._failed}

    def _after_rerun(self, ages: dict[str, Age]) -> dict[str, Age]:
        suspects = self._among(name for name, age in ages.items() if age != "old")
        return {**ages, **self._ages_after_rerun(suspects, ages)} if suspects else ages

    def _among(self, names: Iterable[str]) -> dict[str, TestResult]:
        return {name: self._failed[name] for name in sorted(names)}

    def _ages_without_a_copy(self, old: Result | None) -> dict[str, Age]:
        added = {change.path for change in self._code.changes if change.status == "added"}
        ages: dict[str, Age] = {}
        for name, test in self._failed.items():
            before = self._before(name, old) if old else None
            if before:
                age = _age(before, test)
                # Another message may be of a cause that has passed, such as a stopped database.
                if age != "old" or before.message == test.message:
                    ages[name] = age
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
        self._was_tried_alone = bool(old and old.is_narrowed)
        return self._compare(tests, old, selection)

    def _ages_in_the_same_run(self, tests: Tests) -> dict[str, Age]:
        """Returns the ages of tests that fail alone on the old code, perhaps for want of others."""
        if not (tests and self._was_tried_alone):
            return {}
        old = self._code.run("old", self._command, self._selection)
        # Alone, they were seen to keep to the copy. Other tests, and a long run, need not.
        ages = self._compare(tests, old, self._selection, were_contained=True)
        if old and not old.is_complete:
            unreached = [name for name in tests if name not in (old.tests or {})]
            ages.update({name: "unknown" for name in unreached if ages[name] == "new"})
        return ages

    def _before(self, name: str, old: Result) -> TestResult | None:
        """Returns what a failing test did on the old code.

        Tests of one title are numbered. If some came, went or may have changed places, only the
        message tells them apart.
        """
        tests = old.tests or {}
        now = _namesakes(name, self._tests)
        before = _namesakes(name, tests)
        if name not in now or not before:
            return tests.get(name)
        if re.search(_SPEC_NUMBER, name):  # namesakes that pass are seen only in the source
            written = sources.times_declared(re.sub(_SPEC_NUMBER, " ", name), self._code.changes)
            if written == 0:
                return tests.get(name)
            if written == len(before) == len(now) == 1:
                return next(iter(before.values()))
        elif len(now) == len(before):
            is_edited = any(change.path == now[name].path for change in self._code.changes)
            if len(now) == 1 or not is_edited or before == with_outcome(before, "failed"):
                return before[name]
        test = now[name]
        place = [other for other in now if now[other] == test].index(name)
        alike = [other for other in before.values() if other == test]
        if place < len(alike):
            return test
        return next((other for other in before.values() if other.outcome != "failed"), None)

    def _compare(
        self,
        tests: Tests,
        old: Result | None,
        selection: Selection | None,
        were_contained: bool = False,
    ) -> dict[str, Age]:
        if old is None:
            return dict.fromkeys(tests, "unknown")
        ages = {name: self._age_in_copy(name, old, selection) for name in tests}
        is_sound = self._code.needs_no_new_build if were_contained else self._code.is_really_old
        for name, age in ages.items():
            if age == "old" and not is_sound("old", self._command, selection, self._as(old, name)):
                ages[name] = "unknown"
        return ages

    def _as(self, old: Result, name: str) -> Same:
        """Returns a test of whether another run says of one test what `old` says."""

        def outcome_in(result: Result) -> TestResult | None:
            return self._before(name, result) or _load_failure(self._failed[name], result)

        return lambda other: outcome_in(other) == outcome_in(old)

    def _age_in_copy(self, name: str, old: Result, selection: Selection | None) -> Age:
        test = self._failed[name]
        before = self._before(name, old)
        unloadable = _load_failure(test, old)
        if before is None and unloadable and self._is_unchanged(name):
            is_sure = self._is_the_codes_fault(unloadable) and self._copy_reproduces(
                name, selection
            )
            return _age(unloadable, test._replace(failed_parts=())) if is_sure else "unknown"
        if before is None:
            of_file = [other for other in (old.tests or {}).values() if other.path == test.path]
            did_load = old.passed or any(other.outcome == "passed" for other in of_file)
            if did_load or (old.finished and self._copy_reproduces(name, selection)):
                return "new"
            return "unknown"
        if before.outcome != "failed" or before.message == test.message:
            return _age(before, test)
        # It fails in another way: either the change made it so, or the copy did.
        if _age(before, test) != "old":
            return _age(before, test)
        if may_be_due_to_the_copy(before.message) or not self._copy_reproduces(name, selection):
            return "unknown"
        return "old"

    def _is_unchanged(self, name: str) -> bool:
        """Returns whether the change has neither added nor edited a test."""
        for change in self._code.changes:
            if change.path == self._failed[name].path:
                title = sources.title_in(name, sources.declared_tests(change.path, change.new))
                is_edited = title in sources.titles_around(change, change.added)
                return bool(title) and title != name and not is_edited
        return name != self._failed[name].path

    def _is_the_codes_fault(self, unloadable: TestResult) -> bool:
        """Returns whether a file failed to load in the project too, as it does in the copy."""
        if re.search(_LACKS_A_MODULE, unloadable.message):
            # A change to a manifest may have come with the removal of an installed package.
            paths = [change.path for change in self._code.changes]
            return all(is_source(path) or path.endswith((".md", ".rst")) for path in paths)
        return not may_be_due_to_the_copy(unloadable.message)

    def _copy_reproduces(self, name: str, selection: Selection | None) -> bool:
        """Returns whether the new code fails a test in the copy just as it does in the project."""
        control = self._code.run("new", self._command, selection)
        test = (control.tests or {}).get(name) if control else None
        if test is None or test.outcome != "failed":
            return False
        return _without_values(test.message) == _without_values(self._failed[name].message)

    def _ages_after_rerun(self, suspects: Tests, ages: Mapping[str, Age]) -> dict[str, Age]:
        """Runs the suspects once more, and returns another age for those that then pass."""
        rerun = self._code.run_in_project(self._command, by_name(suspects))
        self.rerun = rerun
        passing = self._among(name for name in suspects if _has_passed(name, rerun))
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


def _has_passed(name: str, result: Result) -> bool:
    tests = result.tests or {}
    if name in tests:
        return tests[name].outcome == "passed"
    # Some runners name only the tests that fail.
    return result.passed and any(map(is_unnamed, with_outcome(tests, "passed")))


def _age(before: TestResult, now: TestResult) -> Age:
    """Returns whether a failure is old. Code that can no longer be parsed is never excused."""
    if before.outcome != "failed":
        return "new"
    if re.search(_CANNOT_BE_PARSED, now.message) and not re.search(
        _CANNOT_BE_PARSED, before.message
    ):
        return "new"
    parts_before = Counter(before.failed_parts or [""])
    if Counter(now.failed_parts or [""]) - parts_before:
        # A test that failed in its own body may not have come to these subtests.
        return "unknown" if "" in parts_before else "new"
    return "old"


def _namesakes(name: str, tests: Tests) -> dict[str, TestResult]:
    """Returns the tests that share a test's file and title, in their order."""
    if re.search(_SPEC_NUMBER, name):
        bare = re.sub(_SPEC_NUMBER, " ", name)
        return {n: tests[n] for n in sorted(tests) if re.sub(_SPEC_NUMBER, " ", n) == bare}
    title = re.sub(r" #\d+$", "", name)
    found: dict[str, TestResult] = {}
    other = title
    while other in tests:
        found[other] = tests[other]
        other = f"{title} #{len(found) + 1}"
    return found


def _load_failure(test: TestResult, result: Result) -> TestResult | None:
    """Returns the failure of a test's whole file or package, if a run has one."""
    for path in (test.path, test.path.rpartition("/")[0]):
        whole = (result.tests or {}).get(path)
        if whole and whole.outcome == "failed":
            return whole
    return None


def _without_values(message: str) -> str:
    return re.sub(r"\b[\da-f-]*\d[\da-f-]*\b", "", message)
