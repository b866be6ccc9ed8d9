"""Where a change departs from its plan, and where it may have weakened its own checks."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ensembra.json_schema import Json
from ensembra.pipeline.risk import path_roles, rules
from ensembra.pipeline.risk.file_change import Change
from ensembra.text import some

GRADES = ("high", "medium", "low")
_TEST_NAME = (
    r"""(?m)\b(?:def|fn|func|void)\s+([Tt]est\w*)|\b(?:it|test)(?:\.\w+)?[ (]\s*["'`](.+?)["'`]"""
    r"|(?:#\[(?:\w+::)?test\]|@Test)\s+(?:\w+ )+(\w+)"
)
_SWITCHED_OFF = (
    r"\.(?:skip\w*|xfail|only|Skip\w*)\b|\bx(?:it|describe)\(|#\[ignore|@(?:Disabled|Ignore|skip)"
)
_ASSERTION = r"\bassert|\bexpect\(|\bt\.(?:Error|Fatal)|\.should\b|\braises\("
_CHECK_CONFIGURATION = (
    r"(?:^|/)(?:\.?pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|conftest\.py|noxfile\.py|\.?(?:mypy\.ini|ruff\.toml)"
    r"|\.(?:flake8|pylintrc|coveragerc)|(?:GNUm|[Mm])akefile|[Jj]ustfile|package\.json|tsconfig[^/]*\.json|Cargo\.toml"
    r"|(?:jest|vitest|vite|eslint|playwright)\.config\.\w+|\.(?:eslint|mocharc|golangci|rspec|pre-commit)[^/]*"
    r"|phpunit\.xml[^/]*|pom\.xml|build\.gradle[^/]*|\.gitlab-ci\.yml|\.(?:github/workflows|circleci|husky)/.+)$"
)
_COMPANION = r"(?i)\.(?:md|rst|txt|lock|sum)$|-lock\.\w+$|(?:^|/)(?:__init__\.py|\.gitignore)$"


def drift(planned: Sequence[str], changes: Sequence[Change]) -> list[Json]:
    """Gravest first. A plan that names no files has nothing to drift from."""
    names = [
        posixpath.normpath(name.replace("\\", "/").strip("` "))
        for name in planned
        if name.strip("` ")
    ]
    extra = [
        change for change in changes if names and not any(_covers(name, change) for name in names)
    ]
    missed = [name for name in names if not any(_covers(name, change) for change in changes)]
    found = [
        {"path": change.path, "kind": "unplanned", "grade": _grade(change)} for change in extra
    ]
    found += [
        {"path": p, "kind": "untouched", "grade": "medium" if path_roles.is_source(p) else "low"}
        for p in missed
    ]
    return sorted(found, key=lambda entry: GRADES.index(entry["grade"]))


def _covers(name: str, change: Change) -> bool:
    """A plan may give a folder, a pattern, a file's bare name, or a path with a remark after it."""
    return any(
        f"/{path}".endswith(f"/{form}") or path.startswith(f"{form}/") or fnmatchcase(path, form)
        for path in {change.path, change.old_path}
        for form in {name, re.split(r":| [(-]", name)[0]}
    )


def _grade(change: Change) -> str:
    path = change.path
    if (
        change.status == "deleted"
        or path_roles.is_env(path)
        or re.search(_CHECK_CONFIGURATION, path)
    ):
        return "high"
    if path_roles.is_test(path) or re.search(_COMPANION, path):
        return "low"
    return "high" if rules.grounds("", [path]) else "medium"


def weakened_tests(changes: Sequence[Change]) -> list[str]:
    """A test that only moved to another file is not lost."""
    tests = [
        c
        for c in changes
        if path_roles.is_test(c.old_path) or path_roles.is_test(c.path) or c.path.endswith(".rs")
    ]
    kept = {name for change in tests for name in _test_names(change.new)}
    said = []
    for change in tests:
        lost = [name for name in _test_names(change.old) if name not in kept]
        if lost:
            said.append(f"{change.path}: tests removed or renamed: {some(lost, 20)}")
        elif path_roles.is_test(change.old_path) and (
            change.status == "deleted" or not path_roles.is_test(change.path)
        ):
            said.append(f"{change.old_path}: no longer among the tests")
        elif _growth(_ASSERTION, change) < 0:
            said.append(f"{change.path}: fewer assertions than before")
        if path_roles.is_source(change.path) and _growth(_SWITCHED_OFF, change) > 0:
            said.append(f"{change.path}: tests are newly skipped")
    return said


def _test_names(lines: list[str]) -> list[str]:
    return ["".join(groups) for groups in re.findall(_TEST_NAME, "\n".join(lines))]


def _growth(pattern: str, change: Change) -> int:
    return len(re.findall(pattern, change.added_text)) - len(
        re.findall(pattern, change.removed_text)
    )


def check_configuration(changes: Sequence[Change], commands: Sequence[str]) -> list[str]:
    """The changed files that set what the checks do, and the scripts that the commands name."""
    named = {
        posixpath.normpath(word.strip("\"'")) for command in commands for word in command.split()
    }
    named = {
        word for word in named if not word.rpartition("/")[2].startswith("test_")
    }  # only selects tests
    return [
        c.path
        for c in changes
        if re.search(_CHECK_CONFIGURATION, c.old_path) or c.old_path in named
    ]
