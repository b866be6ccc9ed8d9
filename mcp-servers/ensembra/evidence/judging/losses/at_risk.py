"""Finds out which tests ran before a change, where no earlier result is stored."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from ensembra.evidence.checks.runner import Selection, TestResult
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
_CAN_RUN_ALONE = r"\.(?:py|go|[cm]?[jt]sx?)$"  # the runners of other files run the whole suite
_RUST_MODULE = r"(?m)^((?:#\[cfg.*\n)*)(?:pub\S* )?mod (\w+);"
_DOCTEST = r"(?m)^\s*(?:>>> |//[/!] ```)"
PARAMETERS = r"\[.*\]$| ?\(.*=.*\)$"


def titles_in(change: Change, lines: list[str]) -> list[str]:
    return [title for _, title in sources.declared_tests(change.old_path, lines)]


def is_covered(path: str, selection: Selection | None) -> bool:
    return selection is None or not selection.wanted_files or path in selection.files


def tests_at_risk(code: OldCode, command: str, now: Tests, selection: Selection | None) -> Tests:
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
    covered = [change for change in code.changes if is_covered(change.path, selection)]
    if now and not any(re.search(_CAN_RUN_ALONE, test.path) for test in now.values()):
        # Any try costs a whole run, so it takes a sign. Any edit can be the cause of a skip.
        has_sign = bool(skipped) or any(_shows_a_loss(change, now) for change in covered)
        return tests_of(selection) if has_sign else {}
    files = {change.path for change in covered if _may_have_lost_tests(change, now)}
    # A file with no test of its own holds cases, or a base class, for some other file.
    reported = {test.path for test in now.values()}
    shared = [c for c in covered if c.path not in reported and _shrinks_among_tests(c)]
    if any(sources.removes_a_case(c) or not row_of(c.path).tests.functions for c in shared):
        files.update(test.path for name, test in now.items() if re.search(PARAMETERS, name))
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
    if not titles_in(change, change.old):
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
    added = titles_in(change, change.added_text.split("\n"))
    again = set(added) & set(titles_in(change, change.old))
    is_shadowed = any(title.lower().startswith("test") for title in again)  # as functions are
    return is_shadowed or sources.removes_a_case(change)


def _shrinks_among_tests(change: Change) -> bool:
    if change.status == "added" or change.path.endswith(".snap") or not is_test(change.old_path):
        return False
    return change.status != "modified" or len(change.new) < len(change.old)


def _drops_tests(change: Change) -> bool:
    has_fewer = len(titles_in(change, change.new)) < len(titles_in(change, change.old))
    return has_fewer or change.status != "modified"


def _are_all_reported(change: Change, now: Tests) -> bool:
    """Returns whether a run names each test that a file spelled out before the change."""
    own = [name for name, test in now.items() if test.path in ("", change.path)]
    names = "\n".join(name.removeprefix(change.path) for name in own)
    return all(
        len(re.findall(rf"(?<!\w){re.escape(title)}(?!\w)", names)) >= count
        for title, count in Counter(titles_in(change, change.old)).items()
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
