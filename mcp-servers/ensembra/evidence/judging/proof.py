"""Finds a new test that fails on the old code and passes on the new."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ensembra.evidence.checks.runner import Result, Selection
from ensembra.evidence.judging import sources
from ensembra.evidence.judging.failures import Tests, with_outcome
from ensembra.evidence.judging.old_code import OldCode
from ensembra.languages import row_of
from ensembra.pipeline.model.checks import Proof
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import holds_tests, is_source, is_test

_LACKS_A_NAME = (
    r"(?i)ImportError|ModuleNotFound|cannot find (?:module|package)|not provide an export"
    r"|named export|unresolved import"
)
_MOST_TELLING_FIRST = ("proven", "unknown", "not_proven")
_UNFAITHFUL = "the new tests could not be run in a scratch copy"


def prove(code: OldCode, commands: Sequence[str]) -> Proof:
    """Runs the changed tests on the new code and on the old, and returns what that shows."""
    changes = code.changes
    files = [c for c in changes if c.added and (is_test(c.path) or holds_tests(c))]
    if not files:
        return _not_proven("No test proves the change: none was added or changed.")
    if all(is_test(change.path) for change in changes):
        return _not_proven("The tests prove no change: nothing but tests was changed.")
    if not commands:
        return _unknown("no test command is approved")
    if not all(map(_can_be_parted, files)):
        return _unknown("the new tests are in the same files as the code")
    proofs = []
    for command in commands:
        proofs.append(_Experiment(code, command, files).conclude())
        if proofs[-1]["result"] == "proven":
            break
    return min(proofs, key=lambda proof: _MOST_TELLING_FIRST.index(proof["result"]))


def _can_be_parted(file: Change) -> bool:
    heading = row_of(file.path).tests.inline_heading
    return is_test(file.path) or bool(heading and file.old and file.new.count(heading) == 1)


def _proven(name: str) -> Proof:
    evidence = f"`{name}` fails on the old code and passes on the new"
    return {"result": "proven", "text": f"The tests prove the change: {evidence}."}


def _not_proven(text: str) -> Proof:
    return {"result": "not_proven", "text": text}


def _not_proven_because(reason: str) -> Proof:
    return _not_proven(f"The tests do not prove the change: {reason}.")


def _unknown(reason: str) -> Proof:
    text = f"Whether the tests prove the change could not be told: {reason}."
    return {"result": "unknown", "text": text}


class _Experiment:
    """One command, tried on the changed files of tests."""

    def __init__(self, code: OldCode, command: str, files: list[Change]) -> None:
        self._code = code
        self._command = command
        self._files = files
        paths = [file.path for file in files if sources.declared_tests(file.path, file.new)]
        # New cases in a file of data, or in a helper, may show in any test.
        self._selection = Selection(files=paths) if paths else None

    def conclude(self) -> Proof:
        new = self._code.run("new", self._command, self._selection)
        if new is None or not (new.started and new.finished):
            return _unknown(_UNFAITHFUL)
        if new.tests is None:
            return self._conclude_without_report(new)
        failing = self._only_new(with_outcome(new.tests, "failed"))
        if failing:
            return self._about_failure_on_new_code(failing[0])
        passing = with_outcome(new.tests, "passed")
        if not passing:
            return _not_proven_because("no new test was run")
        old = self._code.run("old with new tests", self._command, self._selection)
        if old is None or not (old.started and old.finished):
            return _unknown("the new tests did not come to an end on the old code")
        return self._conclude_from_tests(passing, old)

    def _about_failure_on_new_code(self, name: str) -> Proof:
        real = self._code.run_in_project(self._command, self._selection)
        if name not in with_outcome(real.tests, "failed"):
            return _unknown(_UNFAITHFUL)
        return _not_proven_because(f"`{name}` fails on the new code")

    def _conclude_from_tests(self, passing: Tests, old: Result) -> Proof:
        before = old.tests or {}
        failed = {name: before[name] for name in passing if name in with_outcome(before, "failed")}
        lacking = {n: test for n, test in failed.items() if re.search(_LACKS_A_NAME, test.message)}
        proving = self._only_new({n: test for n, test in failed.items() if n not in lacking})
        if proving:
            return _proven(proving[0])
        # A file that does not load fails all of its tests, whatever they are about.
        if not old.passed:
            lacking.update({name: test for name, test in passing.items() if name not in before})
        if lacking:
            return self._conclude_from_new_names(lacking)
        if failed:
            return _not_proven_because("no new test fails on the old code")
        return self._about_passing_on_old_code()

    def _conclude_from_new_names(self, tests: Tests) -> Proof:
        names = sources.new_names(self._code.changes)
        is_used = False
        for file in self._files:
            lines = sorted(set(sources.lines_that_use(file, names)) & set(file.added))
            if not is_test(file.path):  # there, a name's own definition is no use of it
                heading = file.new.index(row_of(file.path).tests.inline_heading)
                lines = [line for line in lines if line > heading]
            is_used = is_used or bool(lines)
            titles = sources.titles_around(file, lines)
            declared = sources.declared_tests(file.path, file.new)
            for name, test in tests.items():
                is_of_file = test.path == file.path or not is_source(test.path)
                if is_of_file and sources.title_in(name, declared) in titles:
                    return _proven(name)
        if is_used or not names:
            return _unknown("the new tests cannot be loaded on the old code")
        return _not_proven_because("no new test uses what the old code lacks")

    def _about_passing_on_old_code(self) -> Proof:
        if not self._code.is_really_old(
            "old with new tests", self._command, self._selection, lambda result: result.passed
        ):
            return _unknown("the tests load files that were built from the new code")
        return _not_proven_because("they pass on the old code too")

    def _only_new(self, failed: Tests) -> list[str]:
        """Returns the tests that the change added or rewrote, and so not those that were red."""
        added = {file.path for file in self._files if file.status == "added"}
        if all(test.path in added for test in failed.values()):
            return list(failed)
        old = self._code.run("old", self._command, self._selection)
        red = with_outcome(old.tests if old else None, "failed")
        return [name for name, test in failed.items() if name not in red or self._is_edited(name)]

    def _is_edited(self, name: str) -> bool:
        return any(
            sources.title_in(name, sources.declared_tests(file.path, file.new))
            in sources.titles_around(file, file.added)
            for file in self._files
        )

    def _conclude_without_report(self, new: Result) -> Proof:
        """Takes a file for the test, if nothing else can be what makes the old code fail."""
        if not new.passed:
            if self._code.run_in_project(self._command, self._selection).passed:
                return _unknown(_UNFAITHFUL)
            return _unknown("the tests fail on the new code, and do not say which of them")
        old = self._code.run("old with new tests", self._command, self._selection)
        if old and old.passed:
            return self._about_passing_on_old_code()
        if old is None or not (old.started and old.finished) or old.findings:
            return _unknown("no test was seen to fail on the old code")
        files = self._files
        if re.search(_LACKS_A_NAME, old.output):
            names = sources.new_names(self._code.changes)
            files = [f for f in files if set(sources.lines_that_use(f, names)) & set(f.added)]
            if not files:
                return _not_proven_because("no new test uses what the old code lacks")
        named = [file.path for file in files if file.path in old.output + self._command]
        if named and any(file.path == named[0] and file.status == "added" for file in files):
            return _proven(named[0])
        untouched = self._code.run("old", self._command, self._selection)
        if untouched and untouched.passed and (named or len(files) == 1):
            return _proven(named[0] if named else files[0].path)
        return _unknown("the command does not say which test fails on the old code")
