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
    r"|Rakefile|[^/]*\.rake|noxfile\.py|vite\.config\.\w+|[^/]*test[^/]*\.sh)$"
)
_HEADING = r"\[|\S.*:| {1,4}\"?[\w-]+\"?: ?[{\[]"
_SELECTS_TESTS = r"(?i)test|jest|mocha|rspec|workspace"
_VERSION = r"(?i)dependenc|requires"
_COLLECTING_HOOK = r"collect|deselect|pytest_generate_tests|params="
# Added to one file, these take away the tests of others.
_SHUTS_OUT = (
    r"(?m)\b(?:it|test|describe|context|suite)\.only\b|^\s*f(?:it|describe|context) ['\"A-Z]"
    r"|, (?::focus\b|focus: true)|^func TestMain\("
)
_RSPEC_FILTER = r"\.(?:filter_run|(?:in|ex)clusion_filter|(?:exclude_)?pattern =|define_derived_)"
# Added above a test, these keep it from running.
_HIDES = (
    r"(?m)^\s*(?:private$|protected$|=begin|__END__|/\*(?!\*)|#!?\[(?:cfg|Group)|@Tag)|@group\b"
)
_MAY_SKIP = (
    r"(?im)skip|pending|ignore|disabled|incomplete|assum|todo|@requires|\[requires|enabled(?:if|on|for)"
    r"|\bx(?:it|describe|context|specify|example)\b|^\s*it ['\"].*['\"]$"
)
_CAN_RUN_ALONE = r"\.(?:py|go|[cm]?[jt]sx?)$"  # the runners of other files run the whole suite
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
    newly_skipped = _skips_by_count(before, now, changes)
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


def _skips_by_count(before: Tests, now: Tests, changes: list[Change]) -> list[str]:
    """Returns the newly skipped tests. The files show which skips went, or are of new tests."""
    more = len(with_outcome(now, "skipped")) - len(with_outcome(before, "skipped"))
    named = []
    added = 0
    lifted = 0
    for change in changes:
        if is_test(change.path):
            old = sources.titles_that_skip(sources.as_before(change))
            new = sources.titles_that_skip(change)
            ran = set(_titles(change, change.old)) - old
            named += [f"{change.path}::{title}" for title in sorted(new & ran)]
            added += len(new - old)
            lifted += len(old - new)
    if more + lifted <= 0:  # a skip may have a condition that does not hold
        return []
    return named + [f"{UNNAMED}test"] * (more - added)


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
    covered = [change for change in code.changes if _is_covered(change.path, selection)]
    if now and not any(re.search(_CAN_RUN_ALONE, test.path) for test in now.values()):
        # Any try costs a whole run, so it takes a sign in the change itself.
        may_skip = bool(skipped) and any(map(_touches_a_skip, code.changes))
        has_sign = may_skip or any(_shows_a_loss(change, now) for change in covered)
        return tests_of(selection) if has_sign else {}
    files = {change.path for change in covered if _may_have_lost_tests(change, now)}
    # A file with no test of its own holds cases, or a base class, for some other file.
    reported = {test.path for test in now.values()}
    shared = [c for c in covered if c.path not in reported and _shrinks_among_tests(c)]
    if any(sources.removes_a_case(c) or not row_of(c.path).tests.functions for c in shared):
        files.update(test.path for name, test in now.items() if re.search(_PARAMETERS, name))
    before: dict[str, TestResult] = {}
    if files:
        result = code.run("old", command, Selection(files=sorted(files)))
        before.update((result.tests if result else None) or {})
        if result and before and not result.is_narrowed:
            return before
    reported = {test.path for test in before.values()}
    if any(change.path not in reported and _drops_tests(change) for change in shared):
        return tests_of(selection)
    skipped = {name: test for name, test in skipped.items() if name not in before}
    if skipped:
        before.update(tests_of(by_name(skipped)))
    unanswered = [test for name, test in skipped.items() if name not in before]
    if unanswered:
        before.update(tests_of(by_file(unanswered) or selection))
    return before


def _may_have_lost_tests(change: Change, now: Tests) -> bool:
    if _shows_a_loss(change, now):
        return True
    if change.status != "modified" or not is_test(change.old_path):
        return False
    if not _titles(change, change.old):
        return any(test.path == change.path for test in now.values()) and bool(change.removed)
    return bool(change.removed) or not _are_all_reported(change, now)


def _shows_a_loss(change: Change, now: Tests) -> bool:
    """Returns whether a file's change does more than add tests, or edit what they do."""
    if change.status == "added" or change.path.endswith(".snap"):
        return False
    if re.search(_DOCTEST, change.removed_text):
        return True
    language = row_of(change.old_path)
    is_hidden = bool(re.search(_HIDES, change.added_text)) and not _are_all_reported(change, now)
    if not is_test(change.old_path):
        inline = language.tests.inline
        return any(is_hidden or re.search(pattern, change.removed_text) for pattern in inline)
    if change.status != "modified" or is_hidden:
        return True
    if change.withheld or (change.removed and not language.tests.functions):
        return language.name != ""
    again = set(_titles(change, change.added_text.split("\n"))) & set(_titles(change, change.old))
    is_shadowed = any(title.lower().startswith("test") for title in again)  # as functions are
    return is_shadowed or sources.removes_a_case(change)


def _touches_a_skip(change: Change) -> bool:
    text = f"{change.added_text}\n{change.removed_text}"
    may_hold_tests = is_test(change.path) or bool(row_of(change.path).tests.inline)
    return may_hold_tests and re.search(_MAY_SKIP, text) is not None


def _shrinks_among_tests(change: Change) -> bool:
    if change.status == "added" or change.path.endswith(".snap") or not is_test(change.old_path):
        return False
    return change.status != "modified" or len(change.new) < len(change.old)


def _drops_tests(change: Change) -> bool:
    has_fewer = len(_titles(change, change.new)) < len(_titles(change, change.old))
    return has_fewer or change.status != "modified"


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
    text = f"{change.added_text}\n{change.removed_text}"
    if is_test(change.path) and change.path.endswith(".rb"):
        return re.search(_RSPEC_FILTER, text) is not None
    if change.path.endswith(".rs"):
        old, new = (re.findall(_RUST_MODULE, "\n".join(text)) for text in (change.old, change.new))
        return not set(old) <= set(new)
    if change.path.rpartition("/")[2] == "conftest.py":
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
