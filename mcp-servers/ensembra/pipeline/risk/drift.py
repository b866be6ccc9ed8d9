"""Where a change departs from its plan, and where it may have weakened its own checks."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ensembra.languages import pooled, row_of
from ensembra.pipeline.model.facts import Drift, Grade
from ensembra.pipeline.risk import path_roles, rules
from ensembra.pipeline.risk.file_change import Change
from ensembra.text import some

_GRAVEST_FIRST: tuple[Grade, ...] = ("high", "medium", "low")
_TEST_FUNCTION = "|".join(pooled(lambda language: language.tests.functions))
_SKIP = "|".join(pooled(lambda language: language.tests.skips))
_ASSERTION = "|".join(pooled(lambda language: language.tests.assertions))
_CHECK_CONFIGURATION = (
    r"(?:^|/)(?:\.?pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|conftest\.py|noxfile\.py"
    r"|\.?(?:mypy\.ini|ruff\.toml)|\.(?:flake8|pylintrc|coveragerc)|(?:GNUm|[Mm])akefile"
    r"|[Jj]ustfile|package\.json|tsconfig[^/]*\.json|Cargo\.toml"
    r"|(?:jest|vitest|vite|eslint|playwright)\.config\.\w+"
    r"|\.(?:eslint|mocharc|golangci|rspec|pre-commit)[^/]*"
    r"|phpunit\.xml[^/]*|pom\.xml|build\.gradle[^/]*|\.gitlab-ci\.yml"
    r"|\.(?:github/workflows|circleci|husky)/.+)$"
)
# Files that change along with others, and that a plan seldom names.
_COMPANION = r"(?i)\.(?:md|rst|txt|lock|sum)$|-lock\.\w+$|(?:^|/)(?:__init__\.py|\.gitignore)$"
_REMARK_STARTS = r":| [(-]"
_MOST_TESTS_NAMED = 20


def drift(planned: Sequence[str], changes: Sequence[Change]) -> list[Drift]:
    """Returns the files that were changed but not planned, or the reverse, gravest first."""
    written = [name for name in planned if name.strip("` ")]
    names = [posixpath.normpath(name.replace("\\", "/").strip("` ")) for name in written]
    if not names:  # a plan that names no files has nothing to drift from
        return []
    found: list[Drift] = []
    for change in changes:
        if not any(_covers(name, change) for name in names):
            found.append({"path": change.path, "kind": "unplanned", "grade": _grade(change)})
    for name in names:
        if not any(_covers(name, change) for change in changes):
            grade: Grade = "medium" if path_roles.is_source(name) else "low"
            found.append({"path": name, "kind": "untouched", "grade": grade})
    return sorted(found, key=lambda entry: _GRAVEST_FIRST.index(entry["grade"]))


def _covers(name: str, change: Change) -> bool:
    """Returns whether a name in a plan means the changed file.

    A plan may give a folder, a pattern, a file's bare name, or a path with a remark after it.
    """
    forms = {name, re.split(_REMARK_STARTS, name)[0]}
    return any(_means(form, path) for form in forms for path in {change.path, change.old_path})


def _means(name: str, path: str) -> bool:
    return f"/{path}".endswith(f"/{name}") or path.startswith(f"{name}/") or fnmatchcase(path, name)


def _grade(unplanned: Change) -> Grade:
    path = unplanned.path
    if unplanned.status == "deleted" or path_roles.is_env(path) or _configures_checks(path):
        return "high"
    if path_roles.is_test(path) or re.search(_COMPANION, path):
        return "low"
    return "high" if rules.grounds("", [path]) else "medium"


def weakened_tests(changes: Sequence[Change]) -> list[str]:
    """Returns a line for each way in which a file now tests less than it did."""
    with_tests = [change for change in changes if _may_hold_tests(change)]
    # A test that only moved to another file is not lost.
    kept = {name for change in with_tests for name in _test_names(change.new)}
    lines = []
    for change in with_tests:
        lost = [name for name in _test_names(change.old) if name not in kept]
        if lost:
            names = some(lost, _MOST_TESTS_NAMED)
            lines.append(f"{change.path}: tests removed or renamed: {names}")
        elif _left_the_tests(change):
            lines.append(f"{change.old_path}: no longer among the tests")
        elif _growth(_ASSERTION, change) < 0:
            lines.append(f"{change.path}: fewer assertions than before")
        if path_roles.is_source(change.path) and _growth(_SKIP, change) > 0:
            lines.append(f"{change.path}: tests are newly skipped")
    return lines


def _may_hold_tests(change: Change) -> bool:
    if path_roles.is_test(change.old_path) or path_roles.is_test(change.path):
        return True
    return bool(row_of(change.path).tests.inline)


def _left_the_tests(change: Change) -> bool:
    is_test_now = change.status != "deleted" and path_roles.is_test(change.path)
    return path_roles.is_test(change.old_path) and not is_test_now


def _test_names(lines: list[str]) -> list[str]:
    matches = re.finditer(_TEST_FUNCTION, "\n".join(lines), re.MULTILINE)
    return [match[match.lastindex or 0] for match in matches]


def _growth(pattern: str, change: Change) -> int:
    """Returns how many more matches the change adds than it removes."""
    added = re.findall(pattern, change.added_text)
    removed = re.findall(pattern, change.removed_text)
    return len(added) - len(removed)


def check_configuration(changes: Sequence[Change], commands: Sequence[str]) -> list[str]:
    """Returns the changed files that set what the checks do, or that the commands name."""
    words = [word.strip("\"'") for command in commands for word in command.split()]
    named = map(posixpath.normpath, words)
    # Naming a file of tests only selects it.
    scripts = {path for path in named if not posixpath.basename(path).startswith("test_")}
    return [
        change.path
        for change in changes
        if _configures_checks(change.old_path) or change.old_path in scripts
    ]


def _configures_checks(path: str) -> bool:
    return re.search(_CHECK_CONFIGURATION, path) is not None
