"""Runs an approved command, or a part of its tests, and returns what it really did."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ensembra.cancel import Cancel
from ensembra.evidence.checks.output import FAILED_OUTPUT, short_hash
from ensembra.evidence.checks.reading import Ended, read_result
from ensembra.evidence.checks.reports import cargo, go, jest
from ensembra.evidence.checks.reports.hooked import Hooks, variables_for_wrappers
from ensembra.evidence.checks.reports.records import Outcome, Report, Selection, TestResult
from ensembra.evidence.checks.reports.steps import folder_of, read, steps_of
from ensembra.evidence.checks.result import Result, from_json, to_json
from ensembra.evidence.repo.paths import pattern_of, spelled_like
from ensembra.process import Log, run_program

__all__ = [
    "FAILED_OUTPUT",
    "REAL_ROOT",
    "Outcome",
    "Progress",
    "Result",
    "Selection",
    "TestResult",
    "can_narrow",
    "from_json",
    "run_check",
    "to_json",
]

REAL_ROOT = "ENSEMBRA_REAL_ROOT"  # in a scratch copy, the variable that names the project
_PROGRESS_SECONDS = 0.5
_BYTES_COUNTED = 4_000_000  # at one time
_NARROWABLE = r"\b(?:py\.?test|unittest|manage\.py test|jest|vitest|(?:node|tsx)\b.* --test)(?: |$)"
# These keep the hooks out, or share the tests out before a hook sees them.
_OUT_OF_REACH = r"NODE_OPTIONS=|python\S* -[IES]\b|docker|--parallel|isolation=none"
_SETTINGS = ("pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini", ".coveragerc", "package.json")
_PASSES = rb'(?m)"Action":"pass".*"Test"|--- PASS: (?!.*"}$)|\.\.\. ok$|^\(pass\)|^PASSED '
_FAILURES = rb'(?m)"Action":"fail".*"Test"|--- FAIL: (?!.*"}$)|\.\.\. FAILED$|^\(fail\)'
_NOTHING_SELECTED = Result(True, True, True, {}, None, True, "", short_hash([]), 0)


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
    """Runs a command from the project's root. A selection never adds to what it would run."""
    root = os.path.realpath(root)
    run = _Run(root, seconds, cancel, env, on_progress)
    if selection is None or "" in selection.wanted_files:  # a test without a file cannot be picked
        return run.perform(command, None)
    if not selection.wanted_files:
        return run.perform(command, None)._replace(is_narrowed=True)
    if not go.can_narrow(command):
        return run.perform(command, selection)
    narrowed = go.narrowed(command, folder_of(command, root), root, selection)
    if narrowed is None:
        return _NOTHING_SELECTED
    return _only_selected(run.perform(narrowed, None), selection)


def _only_selected(result: Result, selection: Selection) -> Result:
    """Returns a result without the other tests of the packages that had to run whole."""
    if result.tests is None:
        return result
    wanted = selection.wanted_files
    tests = {
        name: test
        for name, test in result.tests.items()
        if test.outcome == "failed"  # it is why the exit code is what it is
        or test.path in wanted
    }
    return result._replace(tests=tests, is_narrowed=True)


def can_narrow(command: str, root: str) -> bool:
    """Returns whether a selection of files will be honoured, as far as the command shows."""
    if go.can_narrow(command):
        return True
    steps = steps_of(command, root)
    if not steps or not re.search(_NARROWABLE, steps[-1].text):
        return False  # a later step, such as a report of coverage, may need every test
    programs = "\n".join([command, *(step.text for step in steps)])
    if re.search(_OUT_OF_REACH, programs) or (
        "PYTHONPATH" in programs and "PYTHONPATH" not in command
    ):
        return False
    settings = programs + "".join(read(steps[-1].folder, name) for name in _SETTINGS)
    return not ("--cov" in settings and re.search(r"fail.under|coverageThreshold", settings))


class _Run(NamedTuple):
    root: str
    limit: float
    cancel: Cancel
    env: Mapping[str, str]
    on_progress: Callable[[Progress], None] | None

    def perform(self, command: str, selection: Selection | None) -> Result:
        folder = os.path.realpath(tempfile.mkdtemp(prefix="ensembra-check-"))
        hooks = Hooks(folder)
        try:
            ended = self._run_in(hooks, command, selection)
            lacks_a_tool = hooks.has_passed_over_a_tool()
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        result = read_result(ended)
        was_cut = lacks_a_tool or any(report.is_narrowed for report in ended.reports)
        if was_cut and not result.is_narrowed and result.finished:  # only some runners obeyed
            return self.perform(command, None)
        return result

    def _run_in(self, hooks: Hooks, command: str, selection: Selection | None) -> Ended:
        folder = str(hooks.folder)
        asking = jest.with_report(command, self.root, folder)
        asking = hooks.within(cargo.with_report(go.with_report(asking)))
        env = self._environment(hooks, command, selection)
        began = time.time()
        counter = _Counter(hooks, self.on_progress)
        log = Log(counter.log_path, counter.poll)
        done = run_program(asking, self.root, self.limit, self.cancel, env=env, log=log)
        return Ended(
            command=command,
            root=self.root,
            exit_code=done.exit_code,
            text=self._as_here(done.output),
            reports=list(map(self._report_as_here, hooks.read() or jest.read_report(folder))),
            began=began,
            seconds=time.monotonic() - counter.began,
            limit=self.limit,
        )

    def _as_here(self, text: str) -> str:
        """Returns text as if a scratch copy held the packages that it only links to."""
        original = self.env.get(REAL_ROOT)
        if not original:
            return text
        pattern = rf"(?<![\w.-]){pattern_of(original)}(?=[/\\])"
        return re.sub(pattern, lambda found: spelled_like(found[0], self.root), text)

    def _report_as_here(self, report: Report) -> Report:
        cases = [case._replace(message=self._as_here(case.message)) for case in report.cases]
        return report._replace(cases=cases)

    def _environment(
        self, hooks: Hooks, command: str, selection: Selection | None
    ) -> dict[str, str]:
        """Returns what is added to the user's variables. Neither CI nor NO_COLOR is among it."""
        users = {**os.environ, **self.env}
        programs = "\n".join(step.text for step in steps_of(command, self.root))
        env = {
            # Python takes a cached file for current after an edit within the same second.
            "PYTHONDONTWRITEBYTECODE": "1",
            **self.env,
            **hooks.install(self.root, selection, users),
            **variables_for_wrappers(programs, self.root, users),
        }
        if go.with_report(command) == command:
            env.update(go.variables(folder_of(command, self.root), users))
        if sys.platform == "win32":  # where a file would get a code page that a console does not
            env["PYTHONIOENCODING"] = users.get("PYTHONIOENCODING", "utf-8")
        return env


class _Counter:
    """Counts the tests of a check under way, from its reports or else from its output."""

    def __init__(self, hooks: Hooks, tell: Callable[[Progress], None] | None) -> None:
        self.began = time.monotonic()
        self.log_path = str(hooks.folder / "output.log")
        self._hooks = hooks
        self._tell = tell
        self._told = self.began
        self._offset = 0
        self._printed: Counter[str] = Counter()

    def poll(self) -> None:
        now = time.monotonic()
        if self._tell is None or now - self._told < _PROGRESS_SECONDS:
            return
        self._told = now
        reports = self._hooks.read()
        counts: Counter[str] = Counter(case.outcome for report in reports for case in report.cases)
        if not reports:
            counts = self._count_printed()
        self._tell(Progress(round(now - self.began, 1), counts["passed"], counts["failed"]))

    def _count_printed(self) -> Counter[str]:
        with open(self.log_path, "rb") as file:
            file.seek(self._offset)
            lines = file.read(_BYTES_COUNTED).rpartition(b"\n")[0]
        self._offset += len(lines)
        self._printed["passed"] += len(re.findall(_PASSES, lines))
        self._printed["failed"] += len(re.findall(_FAILURES, lines))
        return self._printed
