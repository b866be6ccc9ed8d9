"""Finds the tests that ran before a change, and are now skipped or gone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ensembra.evidence.checks.reports.summaries import UNNAMED, is_unnamed
from ensembra.evidence.checks.runner import Result, Selection, TestResult
from ensembra.evidence.judging import sources
from ensembra.evidence.judging.failures import Tests, by_file, by_name, with_outcome
from ensembra.evidence.judging.old_code import OldCode
from ensembra.languages import row_of
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_test

_RUNNERS_FILE = (
    r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|(?:jest|vitest|karma|playwright)\.[\w.-]+|\.mocharc[\w.]*"
    r"|phpunit\.xml[\w.]*|\.rspec)$"
)
# These configure much else, so only some of their lines count.
_SHARED_FILE = (
    r"(?:^|/)(?:pyproject\.toml|setup\.cfg|tox\.ini|package\.json|Cargo\.toml|Makefile|[Jj]ustfile"
    r"|noxfile\.py|vite\.config\.\w+|[^/]*test[^/]*\.sh)$"
)
_HEADING = r"\[|\S.*:| {1,4}\"?[\w-]+\"?: ?[{\[]"
_SELECTS_TESTS = r"(?i)test|jest|mocha|workspace"
_VERSION = r"(?i)dependenc|requires"
_COLLECTING_HOOK = r"collect|deselect|pytest_generate_tests|params="
# Added to one file, these take away the tests of others.
_SHUTS_OUT = (
    r"(?m)\b(?:it|test|describe|context|suite)\.only\b|^\s*f(?:it|describe|context) ['\"A-Z]"
    r"|, (?::focus\b|focus: true)|^func TestMain\("
)
_RUST_MODULE = r"(?m)^((?:#\[cfg.*\n)*)(?:pub\S* )?mod (\w+);"
_DOCTEST = r"(?m)^\s*(?:>>> |//[/!] ```)"
_PARAMETERS = r"\[.*\]$| ?\(.*=.*\)$"


class Losses(NamedTuple):
    newly_skipped: list[str]
    gone: list[str]


def find_losses(
    code: OldCode, command: str, new: Result, old: Result | None, selection: Selection | None
) -> Losses:
    """Returns what a run lacks. `old` is a run in the real project, if there was one."""
    now = new.tests or {}
    before = old.tests if old and old.tests else _tests_at_risk(code, command, now, selection)
    if before and any(map(is_unnamed, with_outcome({**before, **now}, "passed"))):
        return _losses_by_count(before, new, code.changes)
    ran = with_outcome(before, "passed", "failed")
    skipped = with_outcome(now, "skipped")
    # Where a whole file is skipped or fails to load, the runner names the file and not its tests.
    arrived = {name: test for name, test in now.items() if name not in before}
    paths_that_ran = {test.path for test in with_outcome(now, "passed").values()}
    closed = {test.path: test.outcome for test in arrived.values() if test.path}
    closed = {path: outcome for path, outcome in closed.items() if path not in paths_that_ran}
    missing = {
        name: test
        for name, test in ran.items()
        if name not in now and _is_covered(test.path, selection) and not _is_file(name, test.path)
    }
    newly_skipped = [name for name in ran if name in skipped]
    newly_skipped += [name for name, test in missing.items() if closed.get(test.path) == "skipped"]
    if not new.is_complete:
        return Losses(newly_skipped, [])
    missing = {name: test for name, test in missing.items() if test.path not in closed}
    return Losses(newly_skipped, _not_moved(missing, arrived, code.changes))


def _losses_by_count(before: Tests, new: Result, changes: list[Change]) -> Losses:
    """Returns the losses of a runner that names only the tests that fail."""
    now = new.tests or {}
    skipped = len(with_outcome(now, "skipped")) - len(with_outcome(before, "skipped"))
    newly_skipped = [f"{UNNAMED}test"] * skipped
    if not new.is_complete:
        return Losses(newly_skipped, [])
    # A new test makes up the count for a removed one, so the files are read too.
    removed = [
        f"{change.path}::{title}"
        for change in changes
        if is_test(change.old_path)
        for title in sorted(set(_titles(change, change.old)) - set(_titles(change, change.new)))
        if not (_retitled(title, change) or _is_declared_elsewhere(title, change.path, changes))
    ]
    uncounted = len(before) - len(now) - len(removed)
    return Losses(newly_skipped, removed + [f"{UNNAMED}test"] * uncounted)


def _titles(change: Change, lines: list[str]) -> list[str]:
    return [title for _, title in sources.declared_tests(change.old_path, lines)]


def _is_file(name: str, path: str) -> bool:
    return name == path


def _is_covered(path: str, selection: Selection | None) -> bool:
    return selection is None or not selection.wanted_files or path in selection.files


def _tests_at_risk(code: OldCode, command: str, now: Tests, selection: Selection | None) -> Tests:
    """Runs on the old code as little as shows which tests the change may have taken away."""

    def tests_of(wanted: Selection | None) -> Tests:
        result = code.run("old", command, wanted)
        return (result.tests if result else None) or {}

    if any(map(_changes_what_is_collected, code.changes)):
        return tests_of(selection)
    added = {change.path for change in code.changes if change.status == "added"}
    skipped = {
        n: test for n, test in with_outcome(now, "skipped").items() if test.path not in added
    }
    at_risk = [
        change
        for change in code.changes
        if _is_covered(change.path, selection) and _may_have_lost_tests(change, now)
    ]
    before: dict[str, TestResult] = {}
    if at_risk:
        result = code.run("old", command, Selection(files=[change.path for change in at_risk]))
        before.update((result.tests if result else None) or {})
        if result and before and not result.is_narrowed:
            return before
        # A file with no test of its own holds cases, or a base class, for some other file.
        shrunk = {
            change.path for change in at_risk if is_test(change.old_path) and _has_shrunk(change)
        }
        if shrunk - {test.path for test in before.values()}:
            return tests_of(selection)
    skipped = {name: test for name, test in skipped.items() if name not in before}
    if skipped:
        before.update(tests_of(by_name(skipped)))
    unanswered = [test for name, test in skipped.items() if name not in before]
    if unanswered:
        before.update(tests_of(by_file(unanswered) or selection))
    return before


def _may_have_lost_tests(change: Change, now: Tests) -> bool:
    if change.status == "added" or change.path.endswith(".snap"):
        return False
    if re.search(_DOCTEST, change.removed_text):
        return True
    language = row_of(change.old_path)
    if not is_test(change.old_path):
        if any(re.search(pattern, change.removed_text) for pattern in language.tests.inline):
            return True
        return bool(language.tests.inline) and not _are_all_reported(change, now)
    if _has_shrunk(change):
        return True
    if language.tests.functions and not change.withheld and not _titles(change, change.old):
        return any(test.path == change.path for test in now.values()) and bool(change.removed)
    if change.removed or change.withheld:
        return language.name != ""
    added_titles = _titles(change, change.added_text.split("\n"))
    is_shadowed = not set(added_titles).isdisjoint(_titles(change, change.old))
    return is_shadowed or not _are_all_reported(change, now)


def _has_shrunk(change: Change) -> bool:
    return change.status != "modified" or len(change.new) < len(change.old)


def _are_all_reported(change: Change, now: Tests) -> bool:
    """Returns whether a run names each test that a file spelled out before the change."""
    own = [name for name, test in now.items() if test.path in ("", change.path)]
    names = "\n".join(name.removeprefix(change.path) for name in own)
    return all(
        len(re.findall(rf"(?<!\w){re.escape(title)}(?!\w)", names)) >= count
        for title, count in Counter(_titles(change, change.old)).items()
    )


def _changes_what_is_collected(change: Change) -> bool:
    if re.search(_RUNNERS_FILE, change.path):
        return True
    if change.path.endswith("/go.mod") and change.status == "added":  # `./...` stops at it
        return True
    if is_test(change.path) and re.search(_SHUTS_OUT, change.added_text):
        return True
    if change.path.endswith(".rs"):
        old, new = (re.findall(_RUST_MODULE, "\n".join(text)) for text in (change.old, change.new))
        return not set(old) <= set(new)
    if change.path.rpartition("/")[2] == "conftest.py":
        text = f"{change.added_text}\n{change.removed_text}"
        return re.search(_COLLECTING_HOOK, text) is not None
    if not re.search(_SHARED_FILE, change.path):
        return False
    return _is_about_tests(change.new, change.added) or _is_about_tests(change.old, change.removed)


def _is_about_tests(lines: list[str], numbers: Iterable[int]) -> bool:
    for number in numbers:
        headings = [line for line in lines[:number] if re.match(_HEADING, line)]
        text = " ".join([*headings[-1:], lines[number - 1]])
        if re.search(_SELECTS_TESTS, text) and not re.search(_VERSION, text):
            return True
    return False


def _not_moved(missing: Tests, arrived: Tests, changes: list[Change]) -> list[str]:
    """Returns the missing tests for which no test has arrived under another name or elsewhere."""
    by_path = {change.path: change for change in changes}
    unmatched = Counter(
        _key(name, test.path, by_path, is_old=False) for name, test in arrived.items()
    )
    gone = []
    for name, test in missing.items():
        key = _key(name, test.path, by_path, is_old=True)
        keys = [key, *_retitled(key, by_path.get(test.path))]
        successor = next((other for other in keys if unmatched[other] > 0), None)
        if successor is not None:
            unmatched[successor] -= 1
        elif not _is_declared_elsewhere(key, test.path, changes):
            gone.append(name)
    return gone


def _key(name: str, path: str, changes: dict[str, Change], is_old: bool) -> str:
    """Returns what stays of a test's name when it moves, or when its parameters are renamed."""
    change = changes.get(path)
    if change:
        declared = sources.declared_tests(path, change.old if is_old else change.new)
        return sources.title_in(name, declared) or f"a title that is computed in {path}"
    bare = re.sub(_PARAMETERS, "", name)
    return bare.partition("/")[0] if re.match(r"Test\w*/", bare) else bare


def _retitled(title: str, change: Change | None) -> list[str]:
    """Returns the title that stands in this one's place, if nothing but that line was changed."""
    if change is None:
        return []
    old = dict(sources.declared_tests(change.path, change.old))
    new = dict(sources.declared_tests(change.path, change.new))
    return [
        new[hunk.new.stop]
        for hunk in change.hunks
        if len(hunk.old) == len(hunk.new) == 1 and old.get(hunk.old.stop) == title
        if hunk.new.stop in new
    ]


def _is_declared_elsewhere(title: str, path: str, changes: list[Change]) -> bool:
    """Returns whether a test went to another file, which this run may not have reached."""
    return any(
        title == other
        for change in changes
        if change.path != path and is_test(change.path)
        for _, other in sources.declared_tests(change.path, change.added_text.split("\n"))
    )
