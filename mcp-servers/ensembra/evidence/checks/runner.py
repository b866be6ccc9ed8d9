"""Runs an approved command, and keeps what matters of its output."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ensembra.cancel import Cancel
from ensembra.evidence.checks.reports.hooked import Hooks
from ensembra.evidence.checks.reports.records import Outcome as Outcome
from ensembra.evidence.checks.reports.records import Selection as Selection
from ensembra.evidence.checks.reports.records import TestResult as TestResult
from ensembra.process import run_program
from ensembra.redact import redact
from ensembra.text import printable

# The characters that are kept.
FAILED_OUTPUT = 3000
_PASSED_OUTPUT = 300
_LONGEST_LINE = 300
# The lines that are kept around one that speaks of trouble.
_LINES_BEFORE = 1
_LINES_AFTER = 2
_HASH_LENGTH = 12

_UNATTENDED = {"CI": "1", "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}
_TERMINAL_ESCAPE = r"\x1b\[[0-9;?]*[A-Za-z]"
_FAILED_TEST = (
    r"(?m)^(?:(?:FAILED|ERROR) (\S+)(?: - .*)?"  # pytest
    r"|(?:FAIL|ERROR): (\w+ \(\S+\)).*"  # unittest
    r"|\s*--- FAIL: (\S+).*"  # Go
    r"|test (\S+) \.\.\. FAILED"  # Rust
    r"|\s*not ok \d+ - (.+)"  # TAP
    r"|\s*[●✕✖×] (.+?)(?: \([\d.]+ ?m?s\))?)$"  # Jest, Vitest and Node
)
_TROUBLE = r"(?i)error|fail|panic|assert|expected|^E |not ok|:\d+:\d+"
_SUCCESS = r"PASS|\bok$"
# What differs between two runs that fail in the same way.
_VARYING = (
    r"\d+(?:\.\d+)? ?(?:[mµun]?s|sec(?:onds?)?|min)\b|\d+\.\d+"  # durations
    r"|0x[0-9a-f]+|\d+:\d\d:\d\d|\d{4}-\d\d-\d\d|\d{5,}"  # addresses, times, dates and ids
    r"|(?<=:)\d+|(?<=line )\d+|\d+ passed"  # line numbers, and the count of the other tests
    r"|\S*[/\\](?:tmp|Temp|T)[/\\]\S+|[=_.-]{3,}"  # temporary paths, and padding
)


class Result(NamedTuple):
    passed: bool
    started: bool
    finished: bool
    tests: dict[str, TestResult] | None
    findings: list[str] | None
    is_narrowed: bool
    output: str
    failure_hash: str
    seconds: float
    is_complete: bool = True  # False if it stopped early, so that a missing test is not gone


class Progress(NamedTuple):
    seconds: float
    passed: int
    failed: int


def run_check(
    command: str,
    root: str,
    seconds: float,
    cancel: Cancel,
    env: Mapping[str, str] = {},
    selection: Selection | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Result:
    began = time.monotonic()
    root = os.path.realpath(root)
    with tempfile.TemporaryDirectory() as folder:
        hooks = Hooks(folder)
        asking = hooks.install(root, selection, {**os.environ, **env})
        done = run_program(
            command, root, seconds, cancel, env={"PYTHONDONTWRITEBYTECODE": "1", **env, **asking}
        )
        reports = hooks.read()
    lines = _clean_lines(f"{done.output}\n{done.errors}", root)
    tests = {}
    for report in reports:
        for case in report.cases:
            path = os.path.relpath(case.file or root, root)
            tests["::".join(filter(None, [path, case.title]))] = TestResult(
                case.outcome, path, case.message.partition("\n")[0]
            )
    failures = frozenset(name for name in tests if tests[name].outcome == "failed")
    return Result(
        done.exit_code == 0,
        done.exit_code != 127,
        done.exit_code is not None,
        tests if reports else None,
        None,
        bool(reports) and all(report.is_narrowed for report in reports),
        "\n".join(_lines_to_keep(lines, done.exit_code, seconds)),
        _failure_hash(done.exit_code, failures, "\n".join(lines)),
        round(time.monotonic() - began, 1),
        all(report.is_complete for report in reports),
    )


def can_narrow(command: str, root: str) -> bool:
    return "pytest" in command


def to_json(result: Result) -> dict[str, Any]:
    return result._asdict()


def from_json(stored: dict[str, Any]) -> Result:
    result = Result(**stored)
    if result.tests is None:
        return result
    return result._replace(tests={name: TestResult(*test) for name, test in result.tests.items()})


def joined(first: Result, rest: Result) -> Result:
    worse = rest if first.passed else first
    return worse._replace(
        tests={**(first.tests or {}), **(rest.tests or {})},
        is_narrowed=False,
        seconds=first.seconds + rest.seconds,
    )


def _clean_lines(output: str, folder: str) -> list[str]:
    """Returns the lines that hold anything, redacted, with paths relative to `folder`."""
    plain = re.sub(_TERMINAL_ESCAPE, "", output).replace(folder + os.sep, "").replace("\r", "\n")
    return [line[:_LONGEST_LINE] for line in printable(redact(plain)).split("\n") if line.strip()]


def _failure_hash(exit_code: int | None, failures: frozenset[str], text: str) -> str:
    evidence: list[str]
    if exit_code is None:  # how far it got is chance
        evidence = []
    elif failures:
        evidence = sorted(failures)
    else:
        evidence = sorted(set(re.sub(_VARYING, "", text).split("\n")))
    return hashlib.sha256(ascii([exit_code, evidence]).encode()).hexdigest()[:_HASH_LENGTH]


def _lines_to_keep(lines: list[str], exit_code: int | None, limit: float) -> list[str]:
    if exit_code == 0:
        return _last(lines, _PASSED_OUTPUT)
    if exit_code is None:
        ending = f"It was stopped unfinished; the limit is {limit:g} s (timeouts.check)."
    else:
        ending = f"Exit code {exit_code}."
    return [*_shortened_failure(lines), ending]


def _shortened_failure(lines: list[str]) -> list[str]:
    """Returns the first lines that speak of trouble, and then the end, where tools sum up."""
    if len(_last(lines, FAILED_OUTPUT)) == len(lines):
        return lines
    end = _last(lines, FAILED_OUTPUT // 3)
    earlier = lines[: len(lines) - len(end)]
    start = _first(_around_trouble(earlier), FAILED_OUTPUT * 2 // 3)
    return [*start, "[…]", *end]


def _around_trouble(lines: list[str]) -> list[str]:
    wanted: set[int] = set()
    for number, line in enumerate(lines):
        if re.search(_TROUBLE, line) and not re.search(_SUCCESS, line):
            wanted.update(range(number - _LINES_BEFORE, number + _LINES_AFTER + 1))
    return [line for number, line in enumerate(lines) if number in wanted]


def _first(lines: list[str], room: int) -> list[str]:
    """Returns as many whole lines from the start as fit in `room` characters."""
    kept = []
    for line in lines:
        if len(line) > room:
            break
        kept.append(line)
        room -= len(line) + 1
    return kept


def _last(lines: list[str], room: int) -> list[str]:
    return _first(lines[::-1], room)[::-1]
