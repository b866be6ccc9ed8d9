"""Picks the few test files that are likeliest to notice a change, so that they can go first."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ensembra.evidence.checks.reports.steps import read
from ensembra.evidence.checks.runner import Selection
from ensembra.pipeline.risk.file_change import Change
from ensembra.scan.code.imports import file_name, module_name
from ensembra.scan.context.tracing import test_files
from ensembra.scan.index.index import Index

# With fewer test files than this, running some of them first would save nothing.
_MANY_TEST_FILES = 8
_MANY_TESTS = 200  # counted as the definitions in test files
_MOST_FOR_A_SOURCE = 2
# The nearest tests are run again with the whole suite, so their time comes on top of it.
_MOST_SHARE = 0.1
_MOST_SHARE_OF_ONE_FILE = 0.25
_FEW_TESTS = 20
_NAMED_AFTER = 2.0
_NAMED_EXACTLY_AFTER = 2.0
_PER_SHARED_FOLDER = 0.1
_WORDS_FOR_TESTS = {"test", "tests", "spec"}


def has_many_tests(index: Index) -> bool:
    tests = test_files(index)
    return len(tests) >= _MANY_TEST_FILES or _size(index, tests) >= _MANY_TESTS


def _size(index: Index, tests: list[str]) -> int:
    return sum(len(index.symbols(test)) for test in tests)


def nearest_tests(root: str, index: Index, changes: list[Change]) -> Selection:
    """Returns a small share of the suite: a few files, or a few tests in long files."""
    files = _nearest_files(index, changes)
    total = _size(index, test_files(index))
    most = max(_FEW_TESTS, total * _MOST_SHARE)
    if _size(index, files) <= most:
        return Selection(files)
    words = _nearest_words(root, index, changes, files)
    if words and len(words) <= most:
        return Selection(files, words=words)
    chosen: list[str] = []
    for path in files:
        limit = most if chosen else max(most, total * _MOST_SHARE_OF_ONE_FILE)
        if _size(index, [*chosen, path]) <= limit:
            chosen.append(path)
    return Selection(chosen)


def _nearest_words(root: str, index: Index, changes: list[Change], files: list[str]) -> list[str]:
    """Returns the tests in the files that name what was changed."""
    if not all(path.endswith(".py") for path in files):  # only Python's runners pick by words
        return []
    names = {
        name
        for change in changes
        if change.path in index.files
        for name in _changed_definitions(index, change)
    }
    words = {word for path in files for word in _tests_that_mention(root, index, path, names)}
    return sorted(words)


def _tests_that_mention(root: str, index: Index, path: str, names: set[str]) -> Iterator[str]:
    """Yields the outermost definitions of a file in which one of the names stands."""
    outermost = ""
    starts = {symbol.line: symbol.name for symbol in index.symbols(path)}
    for number, line in enumerate(read(root, path).split("\n"), 1):
        if number in starts and not line[:1].isspace():
            outermost = starts[number]
        if outermost and names.intersection(re.findall(r"\w+", line)):
            yield outermost


def _nearest_files(index: Index, changes: list[Change]) -> list[str]:
    """Returns the changed test files, and then the best ones for each changed source file."""
    tests = test_files(index)
    changed = [change for change in changes if change.status != "deleted"]
    touched = [change.path for change in changed if change.path in tests]
    scores: dict[str, float] = {}
    for change in changed:
        if change.path in index.files and change.path not in tests:
            own = _scores(index, change, tests)
            for test in sorted(own, key=own.__getitem__, reverse=True)[:_MOST_FOR_A_SOURCE]:
                scores[test] = max(own[test], scores.get(test, 0))
    best = sorted(scores.keys() - touched, key=lambda test: (-scores[test], test))
    return touched + best[: max(_MOST_FOR_A_SOURCE, int(len(tests) * _MOST_SHARE))]


def _scores(index: Index, change: Change, tests: list[str]) -> dict[str, float]:
    scores: dict[str, float] = {}
    own_words = _words(file_name(change.path))
    for test in tests:
        words = _words(file_name(test)) - _WORDS_FOR_TESTS
        if own_words and own_words <= words:
            scores[test] = _NAMED_AFTER + (_NAMED_EXACTLY_AFTER if own_words == words else 0)
    for name in {module_name(change.path), *_changed_definitions(index, change)}:
        holders = index.mentioning(name, tests) if name.isidentifier() else []
        for test in holders:  # a name that every test has says little
            scores[test] = scores.get(test, 0) + len(holders) ** -0.5
    folders = set(change.path.split("/")[:-1])
    for test in scores:
        scores[test] += _PER_SHARED_FOLDER * len(folders.intersection(test.split("/")))
    return scores


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])", name)}


def _changed_definitions(index: Index, change: Change) -> set[str]:
    """Returns the name of the last definition that begins at or above each hunk."""
    symbols = sorted(index.symbols(change.path), key=lambda symbol: symbol.line)
    names = set()
    for hunk in change.hunks:
        above = [symbol.name for symbol in symbols if symbol.line <= hunk.new.start + 1]
        names.update(above[-1:])
    return names
