"""Compares what a check printed before and after a change, where no report names its failures."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from ensembra.evidence.checks.output import without_chance
from ensembra.evidence.checks.runner import Result

# What differs by chance in whole lines, besides what does in a failure's message.
_ALSO_IN_LINES = r"(?<=duration_ms).*|(?i:(?<=seed ))\d+|[=_.-]{3,}"
_TROUBLE = r"(?i)error|fail|panic|assert|expected|exception|not ok|fault|abort|[✕✖✗×]"
_SUCCESS = r"(?i)^\W*(?:ok|pass(?:ed)?)\b|^\s*[✓✔]|\b(?:ok|pass(?:ed)?)\W*$"
_FAILURE_COUNT = r"(?i)(\d+) (?:tests? )?(?:fail|error)|(?:fail\w*|errors)[=:]? ?(\d+)"
_CUT = "[…]"
# What fails a run of tests besides its tests.
_BESIDE_THE_TESTS = (
    r"(?i)coverage.*(?:not (?:reached|met|meet)|threshold|fail-under)|unhandled (?:error|rejection)"
    r"|segmentation fault|fatal python error|INTERNALERROR"
)


def newly_printed(old: Result, new: Result) -> list[str]:
    """Returns the lines that only the new run printed, apart from those that tell of progress."""
    old_lines = old.output.split("\n")
    left = Counter(map(steady, old_lines))
    most_failures = max(map(_failure_count, old_lines))
    lines = []
    for line in new.output.split("\n"):
        if left[steady(line)] > 0:
            left[steady(line)] -= 1
        elif steady(line) and not _is_progress(line, most_failures):
            lines.append(line)
    return lines


def steady(line: str) -> str:
    return " ".join(re.sub(_ALSO_IN_LINES, "", without_chance(line)).split())


def is_whole(result: Result) -> bool:
    return _CUT not in result.output


def speaks_of_new_trouble(old: Result, lines: Iterable[str]) -> bool:
    """Returns whether a line tells of a failure, and is not an old line with other numbers."""
    known = {_without_numbers(line) for line in old.output.split("\n")}
    return any(re.search(_TROUBLE, line) and _without_numbers(line) not in known for line in lines)


def troubles_beside_tests(result: Result) -> set[str]:
    lines = result.output.split("\n")
    return {_without_numbers(line) for line in lines if re.search(_BESIDE_THE_TESTS, line)}


def _without_numbers(line: str) -> str:
    return re.sub(r"[\d.]+", "", steady(line))


def _failure_count(line: str) -> int:
    return sum(int(before or after) for before, after in re.findall(_FAILURE_COUNT, line))


def _is_progress(line: str, most_failures: int) -> bool:
    if re.search(_FAILURE_COUNT, line):
        return _failure_count(line) < most_failures
    return bool(re.search(_SUCCESS, line)) and not re.search(_TROUBLE, line)
