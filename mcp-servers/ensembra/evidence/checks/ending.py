"""Tells whether a command has run all of its steps. In doubt, it has not."""

from __future__ import annotations

import os
import re

from ensembra.evidence.checks.reports import findings
from ensembra.evidence.checks.reports.records import Report, TestResult
from ensembra.evidence.checks.reports.steps import PLAIN_PATH, STARTERS, Step, read, steps_of
from ensembra.git import list_files

_DEEPEST = 4  # shell scripts that call shell scripts
_BEFORE = rf"{STARTERS}(?:exec +|(?:uv|poetry|pipenv|pdm|hatch) run (?:-\S+ )*|uvx |bundle exec )?"
_REPORTS = (
    r"(?<![^\s/])(?:py\.?test|unittest|jest|vitest|mocha|rspec|phpunit)(?:\.c?js|\.exe)?(?!\S)"
)
_RUNS_TESTS = (
    rf"{_REPORTS}|\b(?:rspec|phpunit|pest|ava|tape?|mvnw?|gradlew?)(?!\S)| --test(?!\S)"
    r"|\bruby .*(?:_test|_spec|\b(?:test|spec)_\w+)\.rb(?!\S)"
    r"|\b(?:go|cargo(?: \+\S+)?|bun|deno|dotnet|manage\.py|django(?:-admin)?|artisan|ng|craco"
    r"|rails|react-scripts|react-app-rewired) test\b"
)
# Each of these runs steps that cannot be seen, and may stop at the first that fails.
_RUNS_TASKS = (
    rf"{_BEFORE}(?:\S*python\S* -m )?(?:\S*/)?(?:g?make|just|task|tox|nox|invoke|rake|poe|turbo|nx"
    r"|lerna|composer|mise|pixi|run-s|npm-run-all|xargs|(?:ba|z|da)?sh -\w*c|pwsh|powershell"
    r"|gradlew?(?!.* --continue))(?!\S)"
)
_NAMES_A_TASK = rf"{STARTERS}(?:npm|pnpm|yarn|(?:bun|pdm|hatch|pipenv) run|deno task) "
_SCRIPT = (
    rf"{_BEFORE}(?:\S*(?:(?P<shell>\b(?:ba|z|da)?sh)|python[\d.]*|node|tsx|ruby) +(?:-\w+ +)*)?"
    rf"(?P<path>{PLAIN_PATH})(?!\S)"
)
_STARTS_PROGRAMS = r"subprocess|\bsystem\(|child_process|execa|\bzx\b"
MAY_LEAVE_PACKAGES_OUT = r"ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL|ERROR +run failed: command +exited"
_LEFT_MODULES_OUT = r"(?m)^\[INFO\] .*\. SKIPPED$"  # in Maven's summary
_INSTALLED = r"^/|node_modules|venv|python[\d.]*$"
# By program, what it prints when it fails. That shows that a chain has reached it.
_SIGNS = {
    "ruff format|black": r"(?i)would (?:be )?reformat",
    "ruff": r"Found \d+ errors?\.",
    "flake8": r":\d+:\d+: [A-Z]+\d+ ",
    "pylint": r"\*{5} Module ",
    "mypy": r"Found \d+ errors? in \d+ files? \(",
    "pyright": r"\d+ informations?",
    "eslint": r"✖ \d+ problems?",
    "tsc": r"error TS\d+",
    "prettier": r"Code style issues",
    "biome": r"Checked \d+ files?",
    "clippy": r"clippy::",
}


def reached_its_end(
    exit_code: int | None, text: str, steps: list[Step], reports: list[Report]
) -> bool:
    """Returns False unless every step of a command is known to have run."""
    if exit_code is None:
        return False
    if exit_code == 0:  # code that ends the process as it is loaded leaves no report at all
        return bool(reports) or not any(map(_owes_a_report, _unfolded(steps)))
    if re.search(_LEFT_MODULES_OUT, text) or not findings.shows_all(text):
        return False
    steps = _unfolded(steps)
    if not steps:
        return True
    if any(map(_hides_steps, steps)):
        return False
    if _runs_tests(steps[-1]):
        # Node's own runner reports once for each file.
        runs = [report.runner for report in reports if report.runner != "node"]
        runs += {report.runner for report in reports} & {"node"}
        return len(steps) == 1 or len(runs) >= sum(map(_runs_tests, steps))
    *earlier, sign = map(_sign_of, steps)
    if sign:  # it shows nothing if an earlier step may have printed it
        return not earlier or (sign not in earlier and re.search(sign, text) is not None)
    # An unknown program from which a runner reports is a wrapper, and may have had more to run.
    return len(steps) == 1 and not reports and not re.match(_NAMES_A_TASK, steps[0].text)


def reached_every_package(
    root: str, folder: str, steps: list[Step], tests: dict[str, TestResult]
) -> bool:
    """Returns whether each package of a workspace that has a test script has reported tests."""
    if [step for step in steps if "test" in step.text] != steps[-1:]:
        return False  # another step may have been left out
    manifests = [path for path in list_files(root) if path.endswith("/package.json")]
    packages = [
        path.removesuffix("package.json")
        for path in manifests
        if os.path.dirname(os.path.join(root, path)) != folder
        and re.search(r'"test[\w:-]*" *:', read(root, path))
    ]
    paths = {test.path for test in tests.values()}
    reached = [any(path.startswith(package) for path in paths) for package in packages]
    return bool(reached) and all(reached)


def only_runs_tests(steps: list[Step]) -> bool:
    return all(_runs_tests(step) and not _hides_steps(step) for step in _unfolded(steps))


def _sign_of(step: Step) -> str:
    """Returns the pattern of what a step prints when it fails, or "" if that is not known."""
    signs = (sign for name, sign in _SIGNS.items() if re.search(rf"\b(?:{name})\b", step.text))
    return next(signs, "")


def _unfolded(steps: list[Step], depth: int = 0) -> list[Step]:
    """Returns the steps, with those of each shell script in its place."""
    unfolded = []
    for step in steps:
        script = _script_of(step)
        if depth < _DEEPEST and _is_shell_script(step, script):
            lines = re.sub(r"(?m)^\s*#.*|\\\n", "", script)
            unfolded += _unfolded(steps_of(lines, step.folder), depth + 1)
        else:
            unfolded.append(step)
    return unfolded


def _script_of(step: Step) -> str:
    """Returns the text of the project's own script that a step runs, or "" if it runs none."""
    call = re.match(_SCRIPT, step.text)
    if not call or re.search(_RUNS_TESTS, step.text) or re.search(_INSTALLED, call["path"]):
        return ""
    return read(step.folder, call["path"])


def _is_shell_script(step: Step, script: str) -> bool:
    call = re.match(_SCRIPT, step.text)
    if not (call and script):
        return False
    return bool(call["shell"] or call["path"].endswith(".sh") or re.match(r"#!.*sh\b", script))


def _hides_steps(step: Step) -> bool:
    call = re.match(_SCRIPT, step.text)
    if re.match(_RUNS_TASKS, step.text) or (call and call["shell"]):
        return True
    return not _runs_tests(step) and re.search(_STARTS_PROGRAMS, _script_of(step)) is not None


def _runs_tests(step: Step) -> bool:
    if re.search(r"\b(?:install|add|sync)\b", step.text.partition("test")[0]):
        return False
    return bool(re.search(_RUNS_TESTS, step.text)) or "unittest.main(" in _script_of(step)


def _owes_a_report(step: Step) -> bool:
    return bool(re.search(_REPORTS, step.text)) and _runs_tests(step) and "docker" not in step.text
