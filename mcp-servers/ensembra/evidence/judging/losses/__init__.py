"""Finds the tests that ran before a change, and are now skipped or gone."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from ensembra.evidence.checks.reports.summaries import UNNAMED, is_unnamed
from ensembra.evidence.checks.runner import Result, Selection
from ensembra.evidence.judging import sources
from ensembra.evidence.judging.failures import Tests, with_outcome
from ensembra.evidence.judging.losses.at_risk import (
    PARAMETERS,
    is_covered,
    tests_at_risk,
    titles_in,
)
from ensembra.evidence.judging.old_code import OldCode
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_test


class Losses(NamedTuple):
    newly_skipped: list[str]
    gone: list[str]


def find_losses(
    code: OldCode, command: str, new: Result, old: Result | None, selection: Selection | None
) -> Losses:
    """Returns what a run lacks. `old` is a run in the real project, if there was one."""
    now = new.tests or {}
    before = old.tests if old and old.tests else tests_at_risk(code, command, now, selection)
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
        if name not in now and is_covered(test.path, selection) and not _is_file(name, test.path)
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
        for title in sorted(set(titles_in(change, change.old)) - set(titles_in(change, change.new)))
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
            ran = set(titles_in(change, change.old)) - old
            named += [f"{change.path}::{title}" for title in sorted(new & ran)]
            added += len(new - old)
            lifted += len(old - new)
    if more + lifted <= 0:  # a skip may have a condition that does not hold
        return []
    return named + [f"{UNNAMED}test"] * (more - added)


def _is_file(name: str, path: str) -> bool:
    return name == path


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
    bare = re.sub(PARAMETERS, "", name)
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
