"""Reads the JUnit XML that Maven and Gradle leave in their build folders."""

from __future__ import annotations

import re
from pathlib import Path

from ensembra.evidence.checks.reports.records import Case, Report

_REPORTS = ("target/*-reports/TEST-*.xml", "build/test-results/*/TEST-*.xml")
_MODULES = ("", "*/", "*/*/", "*/*/*/")
_SOURCES = (("java", "java"), ("kotlin", "kt"), ("groovy", "groovy"), ("scala", "scala"))
_SIGNS = r"(?m)^(?:\[INFO\] BUILD \w+|BUILD (?:SUCCESSFUL|FAILED) in|\[ERROR\] .*\[Help 1\])"
_UNBUILT = r"COMPILATION ERROR|Execution failed for task '\S*:compile"
_CLOCK_SLACK = 0.02  # a file's time comes from a coarser clock


def read_report(output: str, folder: str, command: str, began: float) -> Report | None:
    """Returns the tests in the files that this run wrote, or that Gradle found up to date."""
    if not re.search(r"\b(?:mvnw?|gradlew?)\b", command) and not re.search(_SIGNS, output):
        return None
    if re.search(_UNBUILT, output):
        errors = "\n".join(re.findall(r"(?m)^.*\.(?:java|kt):.*", output))
        return Report("junit", [Case("", "compilation", "failed", errors, errors)], False)
    kept = re.findall(r"(?m)^> Task :(?:(\S+):)?(\w+) (?:UP-TO-DATE|FROM-CACHE)", output)
    current = {Path(folder, *path.split(":"), "build/test-results", task) for path, task in kept}
    files = [
        file
        for module in _MODULES
        for pattern in _REPORTS
        for file in sorted(Path(folder).glob(module + pattern))
        if file.stat().st_mtime >= began - _CLOCK_SLACK or file.parent in current
    ]
    if not files:
        return Report("junit", []) if "No tests to run" in output else None
    # Both leave out the modules that come after one that fails.
    has_stopped = re.search(r"(?m)\.\.+ SKIPPED$|^> Task :\S+:\w+ FAILED", output)
    return Report("junit", [case for file in files for case in _cases(file)], not has_stopped)


def _cases(file: Path) -> list[Case]:
    from xml.etree import ElementTree

    try:
        suite = ElementTree.parse(file)
    except (ElementTree.ParseError, OSError):
        return [Case("", file.stem.removeprefix("TEST-"), "failed", "Its report cannot be read.")]
    module = file.parents[2] if file.parents[1].name == "target" else file.parents[3]
    cases = []
    for test in suite.iter("testcase"):
        owner = test.get("classname", "")
        case = Case(_source(module, owner), f"{owner}.{test.get('name')}", "passed")
        problems = test.findall("failure") + test.findall("error")
        if problems:
            message = problems[0].get("message") or problems[0].get("type") or ""
            case = case._replace(outcome="failed", message=message, detail=problems[0].text or "")
        elif test.findall("skipped"):
            case = case._replace(outcome="skipped")
        cases.append(case)
    return cases


def _source(module: Path, owner: str) -> str:
    stem = owner.partition("$")[0].replace(".", "/")
    files = [module / "src/test" / folder / f"{stem}.{ending}" for folder, ending in _SOURCES]
    return next(
        (str(file) for file in files if re.fullmatch(r"[\w/]+", stem) and file.exists()), ""
    )
