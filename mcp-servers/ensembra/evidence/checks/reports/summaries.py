"""Reads a runner's usual text, where no report could be asked for.

Such text often names only the failures. The other tests are then known by their number alone.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from ensembra.evidence.checks.reports.records import Case, Outcome, Report

UNNAMED = "unnamed "


def filled_up(cases: list[Case], passed: int, failed: int, skipped: int) -> list[Case]:
    """Returns the cases, and a nameless one for each further test that the totals count."""
    named = Counter(case.outcome for case in cases)
    totals: dict[Outcome, int] = {"passed": passed, "failed": failed, "skipped": skipped}
    filled = list(cases)
    for outcome, total in totals.items():
        filled += [Case("", f"{UNNAMED}{outcome} test", outcome)] * (total - named[outcome])
    return filled


def is_unnamed(name: str) -> bool:
    return name.startswith(UNNAMED)


def _count(words: str, totals: list[str]) -> int:
    """Returns the sum of the numbers that stand before one of some words."""
    return sum(map(int, re.findall(rf"(\d+) (?:{words})\b", " ".join(totals))))


def _pytest(text: str) -> Report | None:
    conftest = re.search(r"(?s)while loading conftest '(.+?)'\.\n.*\nE +([^\n]+)", text)
    if conftest:
        case = Case(conftest[1], "", "failed", conftest[2], conftest[0])
        return Report("pytest", [case], is_complete=False)
    totals = re.findall(r"(?m)^=* ?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+s\b", text)
    if not totals:
        return None
    cases: dict[tuple[str, str], Case] = {}
    line = r"(?m)^(PASSED|FAILED|ERROR) ([^:\n]+?\.\w+)(?:::([^\[\n]+?(?:\[.*?\])?))?(?: - (.*))?$"
    for word, file, title, message in re.findall(line, text):
        if word == "PASSED":  # its teardown may have failed
            cases.setdefault((file, title), Case(file, title, "passed"))
        else:
            cases[file, title] = Case(file, title, "failed", message)
    passed = 0 if "\nPASSED " in text else _count("passed", totals)
    failed = 0 if re.search(r"\n(?:FAILED|ERROR) ", text) else _count("failed|errors?", totals)
    filled = filled_up(list(cases.values()), passed, failed, _count("skipped|xfailed", totals))
    return Report("pytest", filled, not re.search(r"(?m)^!!+ .* !!+$", text))


def _unittest(text: str) -> Report | None:
    totals = re.findall(r"(?m)^Ran (\d+) tests? in \S+\n+(?:OK|FAILED|NO TESTS RAN)(.*)", text)
    if not totals:
        return None
    failures = {}
    block = r"(?ms)^(?:FAIL|ERROR): (\S+ \(\S+\)).*?^-{70}\n(.*?)\n*(?=^[=-]{70}$)"
    for title, detail in re.findall(block, text):
        error = re.search(r"(?m)^[\w.]+(?:Error|Exception)\b.*", detail)
        failures[title] = Case("", title, "failed", error[0] if error else "", detail)
    skipped = sum(map(int, re.findall(r"(?:skipped|expected failures)=(\d+)", str(totals))))
    passed = sum(int(ran) for ran, _ in totals) - len(failures) - skipped
    return Report("unittest", filled_up(list(failures.values()), passed, 0, skipped))


def _jest(text: str) -> Report | None:
    totals = re.findall(r"(?m)\bTests: +(.*\d+ total)$", text)
    if not totals:
        return None
    failures = {}
    file = ""
    for path, title, message in re.findall(r"(?m)^ ?FAIL +(\S+)|^  ● (.+)\n\n +(.*)", text):
        file = path or file
        if title and title != "Console":
            title = title.replace(" › ", " > ").removeprefix("Test suite failed to run")
            failures[file, title] = Case(file, title, "failed", message)
    counts = [_count(words, totals) for words in ("passed", "failed", "skipped|todo")]
    return Report("jest", filled_up(list(failures.values()), *counts))


def _vitest(text: str) -> Report | None:
    totals = re.findall(r"(?m) Tests  (\d+ .*\(\d+\)|no tests)$", text)
    if not totals:
        return None
    failures = re.findall(r"(?m)^ FAIL  (.+?)(?: > (.+)| \[ .* \])$(?=(?:\n FAIL .*)*\n(.*))", text)
    cases = [Case(file, title, "failed", message) for file, title, message in failures]
    counts = [_count(words, totals) for words in ("passed", "failed", "skipped|todo")]
    return Report("vitest", filled_up(cases, *counts))


def _node(text: str) -> Report | None:
    """Reads TAP, which tape and bats print too, and the totals of Node's other format."""
    is_tap = re.search(r"(?m)^1\.\.\d+$", text)
    if not is_tap and not re.search(r"(?m)^ℹ tests \d+$", text):
        return None
    cases = []
    point = r"(?m)^ *(not )?ok \d+ (?:- )?(.*?)( # (?i:skip|todo).*)?$"
    point += r"((?:\n(?! *(?:ok|not ok|#) ) .*)*)"
    for is_failed, title, directive, detail in re.findall(point, text):
        if not re.search("type: 'suite'|subtestsFailed", detail):
            outcome: Outcome = "failed" if is_failed else "passed"
            error = re.search(r"(?:error|message): (?:\|-?\n)?(.*)", detail)
            message = error[1] if error else ""
            cases.append(Case("", title, "skipped" if directive else outcome, message, detail))
    failures = re.findall(r"(?m)^✖ (.+?) \([\d.]+ms\)\n(.*)", text.partition("✖ failing tests:")[2])
    cases += [Case("", title, "failed", message) for title, message in failures]
    counts = [
        sum(map(int, re.findall(rf"(?m)^ℹ (?:{words}) (\d+)$", text)))
        for words in ("pass", "fail", "skipped|todo")
    ]
    return Report("node", filled_up(cases, *counts), "\nBail out!" not in text)


def _mocha(text: str) -> Report | None:
    crash = re.search(r"Exception during run: (.*(?:\n.*){0,8})", text)
    if crash:
        return Report("mocha", [Case("", "loading", "failed", crash[1], crash[1])], False)
    totals = re.findall(r"(?m)^  \d+ passing \(\w+\)(?:\n  \d+ (?:pending|failing))*", text)
    if not totals:
        return None
    block = r"(?m)^  \d+\) ((?:.+\n)*?.+):\n+ +(.*)"
    cases = [
        Case("", re.sub(r"\n +", " > ", title), "failed", message)
        for title, message in re.findall(block, text.partition(totals[0])[2])
    ]
    counts = [_count(words, totals) for words in ("passing", "failing", "pending")]
    return Report("mocha", filled_up(cases, *counts))


def _bun(text: str) -> Report | None:
    if not re.search(r"(?m)^Ran \d+ tests? across \d+ files?", text):
        return None
    outcomes: dict[str, Outcome] = {"pass": "passed", "fail": "failed"}
    cases = []
    file = ""
    error = ""
    for line in re.split(r"(?m)^\d+ tests? (?:skipped|failed|todo):$", text)[0].split("\n"):
        if re.fullmatch(r"\S.*\.[cm]?[jt]sx?:", line):
            file = line[:-1]
        elif re.match(r"(?:error|\w+Error): ", line):
            error = line
        elif line.startswith("# Unhandled error"):
            cases.append(Case(file, "", "failed"))
        elif test := re.fullmatch(r"\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?", line):
            cases.append(Case(file, test[2], outcomes.get(test[1], "skipped"), error))
    totals = re.findall(r"(?m)^ *\d+ (?:pass|fail|skip|todo)$", text)
    counts = [_count(words, totals) for words in ("pass", "fail", "skip|todo")]
    return Report("bun", filled_up(cases, *counts), "Bailed out after" not in text)


def _rspec(text: str) -> Report | None:
    totals = re.findall(r"(?m)^\d+ examples?, \d+ failures?.*", text)
    if not totals:
        return None
    failures = re.findall(r"(?m)^rspec '?(.+?)(?::\d+|\[[\d:]+\])'? # (.*)", text)
    cases = [Case(file, title, "failed") for file, title in failures]
    unloadable = re.findall(r"(?m)^An error occurred while loading (.+)\.$", text)
    cases += [Case(file, "", "failed") for file in unloadable]
    failed = _count("failures?", totals)
    skipped = _count("pending", totals)
    passed = _count("examples?", totals) - failed - skipped
    return Report("rspec", filled_up(cases, passed, failed, skipped), not unloadable)


def _minitest(text: str) -> Report | None:
    totals = re.findall(r"(?m)^\d+ (?:runs|tests), \d+ assertions, .* \d+ skips$", text)
    if not totals:
        return None
    heading = r"(?m)^ *(?:\d+\) )?(?:Failure|Error):\n(.+?#test.*?)(?: \[[^\[\n]*:\d+\])?:\n"
    # The first line alone, such as `Expected: 1`, does not tell namesakes apart.
    failures = dict(re.findall(heading + r"(.*(?:\n(?: +Actual:|[-+@]).*)*)", text))
    cases = [Case("", title, "failed", " ".join(said.split())) for title, said in failures.items()]
    failed = _count("failures|errors", totals)
    if failed and not cases:
        return None  # another reporter's wording, which is better compared line by line
    skipped = _count("skips", totals)
    passed = _count("runs|tests", totals) - failed - skipped
    return Report("minitest", filled_up(cases, passed, failed, skipped))


def _phpunit(text: str) -> Report | None:
    totals = re.search(r"(?m)^(?:OK \((\d+) tests?, |Tests: (\d+), Assertions: )(.*)", text)
    if not totals:
        return None
    cases = []
    for section in re.split(r"(?m)^There (?:was|were) \d+ ", text)[1:]:
        if section.startswith(("failure", "error")):
            failures = re.findall(r"(?m)^\d+\) (\S+::.+?)(?: \(.*\))?\n(.*)", section)
            cases += [Case("", title, "failed", message) for title, message in failures]
    skipped = sum(map(int, re.findall(r"(?:Skipped|Incomplete): (\d+)", totals[3])))
    passed = int(totals[1] or totals[2]) - len(cases) - skipped
    return Report("phpunit", filled_up(cases, passed, 0, skipped))


READERS: dict[str, Callable[[str], Report | None]] = {
    "pytest": _pytest,
    "unittest": _unittest,
    "jest": _jest,
    "vitest": _vitest,
    "node": _node,
    "mocha": _mocha,
    "bun": _bun,
    "rspec": _rspec,
    "minitest": _minitest,
    "phpunit": _phpunit,
}
