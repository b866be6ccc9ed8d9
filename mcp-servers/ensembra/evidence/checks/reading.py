"""Makes one result of all that a finished check left: its reports, its output and its exit code."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.evidence.checks import ending, output
from ensembra.evidence.checks.reports import cargo, findings, go, junit, summaries
from ensembra.evidence.checks.reports.records import Case, Report, TestResult
from ensembra.evidence.checks.reports.steps import Step, folder_of, steps_of
from ensembra.evidence.checks.result import Result, hash_of_failures
from ensembra.evidence.repo.paths import from_root
from ensembra.process import run_program
from ensembra.redact import redact
from ensembra.text import printable

_LONGEST_SHOWN = 4_000_000  # the characters at the end, from which the output is chosen
_NOT_FOUND = (126, 127, 9009)  # the exit codes of a shell that cannot start a program
_MISSING = "ensembra-finds-nothing"
_SECONDS_FOR_CMD = 10
_OF_A_TRACEBACK = r"^\S+:\d+:(?: in \S+$| assert | [\w.]*(?:Error|Exception|Warning|Failed)\b| *$)"
_CANNOT_START = (
    r"(?m)^(?:\S*|(?:[A-Za-z]:\\|/)[^:\n]*)[Pp]ython[\w.]*: "
    r"(?:No module named|can't open file|Error while finding module)"
    r"|^The system cannot find the path specified"
    r"|^\S*sh: .*(?:not found|can't cd|No such file or directory)|is not recognized as an internal"
    r"|Missing script|Script not found|Command \".*\" not found"
    r"|ERR_PNPM_\w*NO_(?:SCRIPT|IMPORTER|PKG)"
    r"|Could not read package\.json|could not determine executable|canceled due to missing packages"
    r"|No rule to make target|no makefile found|^make.*(?:Error 127|No such file or directory)"
    r"|Failed to spawn|^Command not found|error: no such command|could not find `Cargo\.toml`"
    r"|error: unrecognized arguments|^ERROR: file or directory not found|Couldn't import Django"
    r"|does not contain main module|go\.mod file not found|Could not locate Gemfile"
    r"|^(?:error:| +×) (?:Failed to (?:download|fetch)|No (?:solution|interpreter) found)"
    r"|does not contain recipe|Could not open input file|couldn't find an? .*config"
    r"|Cannot find module .*\n(?:.*\n){0,15} +requireStack: \[\]"
)


class Ended(NamedTuple):
    """A check that has ended, before anything is read from it."""

    command: str
    root: str
    exit_code: int | None  # None if time ran out
    text: str  # both outputs
    reports: list[Report]  # from the hooks
    began: float  # by the wall clock
    seconds: float
    limit: float


def read_result(ended: Ended) -> Result:
    folder = folder_of(ended.command, ended.root)
    steps = steps_of(ended.command, ended.root)
    text = output.without_colour(ended.text)
    reports = ended.reports + _read_from_text(ended, text, folder, steps)
    cases = _named(reports, folder, ended.root)
    tests = {name: _test_result(case, ended.root) for name, case in cases.items()}
    text = go.as_text(text)
    failed = {name: case for name, case in cases.items() if case.outcome == "failed"}
    found = None
    if not reports or (ended.exit_code and not failed):
        found = _findings(ended, text, folder, steps)
    elif ended.exit_code and not ending.only_runs_tests(steps):
        found = _findings(ended, _without_tracebacks(text, failed), folder, steps)
    lines = output.clean_lines(text[-_LONGEST_SHOWN:], ended.root)
    started = bool(tests or found) or not _could_not_start(ended.exit_code, text)
    is_complete = started and all(report.is_complete for report in reports)
    if ended.exit_code and re.search(ending.MAY_LEAVE_PACKAGES_OUT, text):
        is_complete = is_complete and ending.reached_every_package(ended.root, folder, steps, tests)
    else:
        is_complete = is_complete and ending.reached_its_end(ended.exit_code, text, steps, reports)
    return Result(
        passed=ended.exit_code == 0,
        started=started,
        finished=ended.exit_code is not None,
        tests=tests if reports and started else None,
        findings=found,
        is_narrowed=bool(reports) and all(report.is_narrowed for report in reports),
        output="\n".join(_lines_to_keep(ended, lines, failed)),
        failure_hash=_failure_hash(ended.exit_code, hash_of_failures(tests, found), lines),
        seconds=round(ended.seconds, 1),
        is_complete=is_complete,
    )


def _read_from_text(ended: Ended, text: str, folder: str, steps: list[Step]) -> list[Report]:
    """Returns the reports of the runners that no hook has reached."""
    hooked = {report.runner for report in ended.reports}
    programs = "\n".join([ended.command, *(step.text for step in steps)])
    if len(steps) == 1 and any(runner in steps[0].text for runner in hooked):
        return []  # any other summary was printed by one of its tests
    only_lints = re.search(r"\bcargo (?:clippy|check|build)", programs) and "test" not in programs
    compiled = go.read_report(text, folder)
    if not compiled and not only_lints:
        compiled = cargo.read_report(text, folder)
    others = [reader(text) for name, reader in summaries.READERS.items() if name not in hooked]
    reports = [compiled, junit.read_report(text, folder, programs, ended.began), *others]
    return [report for report in reports if report]


def _named(reports: list[Report], folder: str, root: str) -> dict[str, Case]:
    """Returns the cases by name, each with its file as a path from the root."""
    cases = [case for report in reports for case in report.cases]
    paths = {file: _from_root(file, folder, root) for file in {case.file for case in cases} - {""}}
    named: dict[str, Case] = {}
    seen: Counter[str] = Counter()
    for case in cases:
        path = paths.get(case.file, "")
        title = output.relative(output.without_colour(case.title), root).replace("\n", " ")
        name = "::".join(filter(None, [path, printable(redact(title))]))
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = case._replace(file=path)
    return named


def _from_root(file: str, folder: str, root: str) -> str:
    path = os.path.normpath(os.path.join(folder, file))
    if not f"{path}{os.sep}".startswith(root + os.sep):
        path = os.path.realpath(path)
    return from_root(root, path)


def _test_result(case: Case, root: str) -> TestResult:
    message = output.one_line(case.message, root) if case.outcome == "failed" else ""
    parts = tuple(output.one_line(part, root) for part in case.failed_parts)
    return TestResult(case.outcome, case.file, message, parts)


def _findings(ended: Ended, text: str, folder: str, steps: list[Step]) -> list[str] | None:
    programs = "\n".join(step.text for step in steps)
    found = findings.read_findings(text, folder, ended.root, programs)
    return [printable(redact(finding)) for finding in found] or None


def _without_tracebacks(text: str, failed: dict[str, Case]) -> str:
    """Returns the output without what runners say of their tests, which looks like findings."""
    told = {line.strip() for case in failed.values() for line in case.detail.split("\n")} - {""}
    lines = [line for line in text.split("\n") if line.strip() not in told]
    return "\n".join(line for line in lines if not re.search(_OF_A_TRACEBACK, line))


def _could_not_start(exit_code: int | None, text: str) -> bool:
    if not exit_code:
        return False
    if exit_code in _NOT_FOUND or re.search(_CANNOT_START, text):
        return True
    return sys.platform == "win32" and any(re.search(line, text) for line in _complaints_of_cmd())


@cache
def _complaints_of_cmd() -> list[str]:
    """Returns patterns for how cmd.exe misses a program or a folder, in the user's language."""
    complaints = []
    for command in (_MISSING, f"cd {_MISSING}"):
        done = run_program(command, os.environ["SYSTEMROOT"], _SECONDS_FOR_CMD, Cancel())
        for line in (done.errors + done.output).strip().splitlines()[:1]:
            complaints.append("(?m)^" + ".+".join(map(re.escape, line.split(_MISSING))) + "$")
    return complaints


def _failure_hash(exit_code: int | None, of_failures: str, lines: list[str]) -> str:
    if exit_code is None:  # how far it got is chance
        return output.short_hash(["unfinished"])
    if exit_code == 0:
        return of_failures or output.short_hash([])
    return of_failures or output.short_hash([str(exit_code), *output.steady_lines(lines)])


def _lines_to_keep(ended: Ended, lines: list[str], failed: dict[str, Case]) -> list[str]:
    if ended.exit_code == 0 and not failed:
        return output.of_pass(lines)
    if ended.exit_code is None:
        last = f"It was stopped unfinished; the limit is {ended.limit:g} s (timeouts.check)."
    else:
        last = f"Exit code {ended.exit_code}."
    return [*output.of_failure(lines, _tracebacks(failed, ended.root)), last]


def _tracebacks(failed: dict[str, Case], root: str) -> Iterator[list[str]]:
    for name, case in failed.items():
        if case.detail.strip():
            yield output.clean_lines(f"FAILED {name}\n{case.detail}", root)
