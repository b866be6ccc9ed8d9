"""Runs checks on versions of the code other than the one in the project."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import Result, Selection, TestResult, can_narrow, run_check
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.working_files import PLAIN, Entry
from ensembra.languages import row_of
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_product, is_test

if TYPE_CHECKING:  # most changes need no copy
    from ensembra.evidence.judging.scratch import Scratch

Version = Literal["old", "new", "old with new tests"]
# What is done to a version to see what a check reads: all built files are hidden, or those that
# were likely built from the change, or source is spoiled.
Probe = Literal["none", "unbuilt", "change unbuilt", "spoiled"]
Same = Callable[[Result], bool]

NO_COPY = Result(
    passed=False,
    started=False,
    finished=True,
    tests=None,
    findings=None,
    is_narrowed=False,
    output="No scratch copy of the project could be made.",
    failure_hash="",
    seconds=0,
)

_TRIES = 3  # an editor or an auditor may open the project's files too, but hardly every time
_NOT_CODE = (PLAIN, b"))) this is code in no language (((\n")
_DOING: dict[Version, str] = {
    "old": "trying the old code",
    "new": "trying the new code in a scratch copy",
    "old with new tests": "trying the new tests on the old code",
}


class _Try(NamedTuple):
    """One run in the copy."""

    result: Result | None
    is_contained: bool = False  # nothing suggests that it loaded new code from the project
    is_worth_repeating: bool = False  # what speaks against that may be somebody else's doing


class OldCode:
    """The scratch copy, made when it is first needed.

    Names of tests and files go in and come out as the new code has them, whatever was renamed.
    `old_files` gives the old content of each changed path, and `tell` is told what is going on.
    If the new code is not what the project holds, `instead` has the files that differ.
    """

    def __init__(
        self,
        root: str,
        changes: list[Change],
        old_files: Callable[[], Mapping[str, Entry]],
        seconds: float,
        cancel: Cancel,
        tell: Callable[[str], None],
        instead: Mapping[str, Entry] = {},
    ) -> None:
        self._instead = instead
        self.changes = changes
        self._root = root
        self._read_old_files = old_files
        self._seconds = seconds
        self._cancel = cancel
        self._tell = tell
        self._new_paths = {c.old_path: c.path for c in changes if c.old_path != c.path}
        self._scratch: Scratch | None = None
        self._old: Mapping[str, Entry] = {}
        self._new: Mapping[str, Entry] = {}
        self._is_filled = False
        self._reruns: dict[str, Result] = {}
        self._tries: dict[str, _Try] = {}
        self._always_whole: set[str] = set()  # commands of which one run answers every selection

    def close(self) -> None:
        if self._scratch:
            self._scratch.remove()

    def run(
        self, version: Version, command: str, selection: Selection | None, probe: Probe = "none"
    ) -> Result | None:
        """Returns what a check says of a version, or None if it could not be tried."""
        return self._try(version, command, selection, probe, 0).result

    def _try(
        self, version: Version, command: str, selection: Selection | None, probe: Probe, number: int
    ) -> _Try:
        def key_of(tests: Selection | None) -> str:
            return ascii([version, command, tests, probe, number])

        key = key_of(None if command in self._always_whole else selection)
        if key not in self._tries:
            with self._copy().hiding(self._hidden(probe)):
                self._tries[key] = self._run(version, command, selection, probe)
        result = self._tries[key].result
        has_run_whole = selection and result and result.tests and not result.is_narrowed
        if has_run_whole and not can_narrow(command, self._root):
            self._always_whole.add(command)
            self._tries.setdefault(key_of(None), self._tries[key])
        return self._tries[key]

    def _hidden(self, probe: Probe) -> list[str]:
        if probe == "unbuilt":
            return self._copy().maybe_built
        return self._copy().built_since_change if probe == "change unbuilt" else []

    def run_in_project(self, command: str, selection: Selection | None) -> Result:
        """Returns what a check says of the real project when it is run a second time."""
        key = ascii([command, selection])
        if key not in self._reruns:
            self._reruns[key] = self._run_again(command, selection)
        return self._reruns[key]

    def _run_again(self, command: str, selection: Selection | None) -> Result:
        if self._instead:
            return self._run("new", command, selection, "none").result or NO_COPY
        self._tell("running what failed once more")
        return run_check(command, self._root, self._seconds, self._cancel, selection=selection)

    def is_really_old(
        self, version: Version, command: str, selection: Selection | None, is_same: Same
    ) -> bool:
        """Returns whether a result owes nothing to the project's new code, or to builds of it."""
        for number in range(_TRIES):
            result, is_contained, is_worth_repeating = self._try(
                version, command, selection, "none", number
            )
            if not is_worth_repeating:
                break
        if not (result and is_contained and is_same(result)):
            return False
        return self.needs_no_new_build(version, command, selection, is_same)

    def needs_no_new_build(
        self, version: Version, command: str, selection: Selection | None, is_same: Same
    ) -> bool:
        """Returns whether a result owes nothing to files that were built from the new code.

        It must be the same without built files. Those that do not seem to come from the change may
        stay, if the check reads the changed source.
        """

        def is_same_with(probe: Probe) -> bool:
            result = self.run(version, command, selection, probe)
            return result is not None and is_same(result)

        copy = self._copy()
        if not copy.maybe_built or is_same_with("unbuilt"):
            return True
        if copy.built_since_change == copy.maybe_built:
            return False
        if copy.built_since_change and not is_same_with("change unbuilt"):
            return False
        spoiled = self.run(version, command, selection, "spoiled")
        return spoiled is not None and spoiled.finished and not is_same(spoiled)

    def under_new_names(self, result: Result) -> Result:
        """Returns a result of the old code, with the paths that its files have now."""
        if not self._new_paths:
            return result
        tests = result.tests and _renamed_tests(result.tests, self._new_paths)
        findings = result.findings and [_renamed(f, self._new_paths) for f in result.findings]
        output = _renamed(result.output, self._new_paths)
        return result._replace(tests=tests, findings=findings, output=output)

    def _run(
        self, version: Version, command: str, selection: Selection | None, probe: Probe
    ) -> _Try:
        copy = self._copy()
        entries = dict(self._entries(version))
        if probe == "spoiled":
            entries.update(
                {path: _NOT_CODE for path in entries if entries[path] and is_product(path)}
            )
        try:
            is_ready = self._is_filled and copy.put(entries)
        except OSError:
            is_ready = False
        if not is_ready:
            return _Try(None)
        self._tell(_DOING[version])
        asked = self._under_old_names(selection) if selection and version == "old" else selection
        result = copy.run(command, asked)
        if result is None:
            return _Try(None)
        unlike_project = self._instead if version == "new" else entries
        has_python = any(path.endswith(".py") for path in unlike_project)
        is_redirected = not has_python or copy.was_redirected(result)
        if version == "new" and result.passed and not is_redirected:
            return _Try(None)  # it may be the working files that pass
        was_opened = copy.use_of_new_code == "opened"
        if version == "old":
            result = self.under_new_names(result)
        return _Try(result, is_redirected and not was_opened, is_worth_repeating=was_opened)

    def _copy(self) -> Scratch:
        from ensembra.evidence.judging.scratch import Scratch

        if self._scratch is None:
            self._tell("making a scratch copy")
            self._old = {**self._instead, **self._read_old_files()}
            working = {path: working_files.read(self._root, path) for path in self._old}
            self._new = {**working, **self._instead}
            self._scratch = Scratch(self._root, self._old, self._seconds, self._cancel)
            try:
                self._scratch.fill()
                self._is_filled = True
            except OSError:  # such as a full disk
                self._is_filled = False
        return self._scratch

    def _entries(self, version: Version) -> Mapping[str, Entry]:
        if version == "new":
            return self._new
        if version == "old with new tests":
            return {
                path: _with_new_tests(path, old, self._new[path]) for path, old in self._old.items()
            }
        return self._old

    def _under_old_names(self, selection: Selection) -> Selection:
        old_paths = {new: old for old, new in self._new_paths.items()}
        added = {change.path for change in self.changes if change.status == "added"}
        files = [path for path in selection.files if path not in added] or selection.files
        return selection._replace(
            files=[old_paths.get(path, path) for path in files],
            tests=_renamed_tests(selection.tests, old_paths),
        )


def _with_new_tests(path: str, old: Entry, new: Entry) -> Entry:
    """Returns a file's old code with its new tests, which in Rust stand below the code."""
    if is_test(path):
        return new
    heading = row_of(path).tests.inline_heading.encode()
    if not (heading and old and new and new[1].count(heading) == 1):
        return old
    return old[0], old[1].partition(heading)[0] + heading + new[1].partition(heading)[2]


def _renamed_tests(
    tests: Mapping[str, TestResult], paths: Mapping[str, str]
) -> dict[str, TestResult]:
    renamed = {}
    for name, test in tests.items():
        if test.path in paths:
            path = paths[test.path]
            renamed[_renamed(name, {test.path: path})] = test._replace(path=path)
        else:
            renamed[name] = test
    return renamed


def _renamed(text: str, paths: Mapping[str, str]) -> str:
    """Returns the text with each file's other name, even if it lacks its first folders."""
    for before, after in paths.items():
        for old, new in _spellings(before, after):
            if old in text:
                text = new.join(re.split(rf"(?<![\w-]){re.escape(old)}(?![\w-])", text))
                break
    return text


def _spellings(before: str, after: str) -> list[tuple[str, str]]:
    pairs = [(before, after)]
    while "/" in before and before.partition("/")[0] == after.partition("/")[0]:
        before = before.partition("/")[2]
        after = after.partition("/")[2]
        pairs.append((before, after))
    modules = [(_module(old), _module(new)) for old, new in pairs if old.endswith(".py")]
    return pairs + [pair for pair in modules if is_test(before)]


def _module(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")
