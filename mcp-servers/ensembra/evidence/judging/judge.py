"""Says what a check's result means for a change. Runs and reviews share this one rule."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.evidence.checks.output import short_hash
from ensembra.evidence.checks.runner import FAILED_OUTPUT, Result, Selection
from ensembra.evidence.judging import outputs
from ensembra.evidence.judging.exits import judge_exit
from ensembra.evidence.judging.failures import Failures, with_outcome
from ensembra.evidence.judging.losses import find_losses
from ensembra.evidence.judging.old_code import NO_COPY, OldCode
from ensembra.pipeline.model.checks import Check, CheckKind, CheckStatus, Proof
from ensembra.redact import redact

_MOST_LISTED = 20
_STOPPED_EARLY = "An old failure may have stopped it early, so the rest says nothing of the change."
_CUT_SHORT = "It ended with exit code 0 before all of its tests had run."
_VOUCHING = ("passed", "failed", "weakened")
# For the runners that give no report.
_FOUND_NO_TESTS = r"(?i)no tests? (?:files? )?(?:ran|were|found|collected|to run)|Ran 0 tests"
_WORST_FIRST: tuple[CheckStatus, ...] = (
    "broken",
    "unstartable",
    "unknown",
    "empty",
    "weakened",
    "failed",
    "passed",
)


class _Checked(NamedTuple):
    """One run of a check on the new code, with what it is compared to."""

    command: str
    selection: Selection | None
    new: Result
    old: Result | None
    check: Check  # the judgement so far, which each rule may make worse


class Judge:
    """Judges the checks of one change."""

    def __init__(self, code: OldCode) -> None:
        self._code = code

    def judge(
        self,
        command: str,
        kind: CheckKind,
        new: Result,
        old: Result | None,
        selection: Selection | None = None,
    ) -> Check:
        """Returns the judgement of `new`, which was just run in the project with `selection`.

        `old` is a whole run in the project before the change, if there happens to be one.
        """
        selection = selection if new.is_narrowed else None
        old = old and self._code.under_new_names(old)
        checked = _Checked(command, selection, new, old, _as_passed(command, kind, new))
        self._judge_tests(checked)
        flaky = checked.check["flaky"]
        if flaky and checked.check["status"] == "passed" and not new.is_complete:
            # The flaky test kept the rest from running, so the second run is the one that counts.
            new = self._code.run_in_project(command, selection)
            checked = checked._replace(new=new, check=_as_passed(command, kind, new))
            self._judge_tests(checked)
            checked.check["flaky"] = sorted({*flaky, *checked.check["flaky"]})
        check = checked.check
        is_empty = kind == "test" and _ran_no_tests(new)
        if check["status"] != "broken" and not is_empty and _fails_otherwise(new):
            self._judge_exit(checked)
        if is_empty and selection is None:
            _worsen(check, "empty")
        if new.passed and not new.is_complete and check["status"] != "broken":
            self._judge_early_end(checked)
        if new.tests is not None and new.finished and check["status"] != "broken":
            self._judge_losses(checked)
        has_ended = new.passed or new.is_complete or check["command"] in check["flaky"]
        if check["status"] == "broken":
            names = check["new_failures"]
            check["signature"] = short_hash(names) if names else new.failure_hash
        elif check["status"] in _VOUCHING and not has_ended:
            check["status"] = "unknown"
            check["output"] = f"{_STOPPED_EARLY}\n{new.output}"
        return check

    def run_in_copy(self, command: str, selection: Selection | None) -> Result:
        """Returns what a check says of new code that the project does not hold."""
        return self._code.run("new", command, selection) or NO_COPY

    def prove(self, test_commands: list[str]) -> Proof:
        """Returns whether a new test fails on the old code and passes on the new."""
        from ensembra.evidence.judging.proof import prove  # most presets ask for no proof

        return prove(self._code, test_commands)

    def _judge_tests(self, checked: _Checked) -> None:
        command, selection, new, old, check = checked
        if not (new.finished and with_outcome(new.tests, "failed")):
            return
        failures = Failures(self._code, command, new, selection)
        ages = failures.sort(old)
        check["new_failures"] = [name for name, age in ages.items() if age == "new"]
        check["old_failures"] = [name for name, age in ages.items() if age == "old"]
        check["flaky"] = [name for name, age in ages.items() if age == "flaky"]
        if check["old_failures"]:
            _worsen(check, "failed")
        if "unknown" in ages.values():
            _worsen(check, "unknown")
        if check["new_failures"]:
            _worsen(check, "broken")
            check["output"] = _about_new_failures(check, new, failures.rerun)

    def _judge_exit(self, checked: _Checked) -> None:
        command, selection, new, old, check = checked
        judgement = judge_exit(self._code, command, new, old, selection)
        names_nothing = new.tests is None and not new.findings and new.started and new.finished
        may_be_flaky = names_nothing and check["kind"] == "test" and judgement.status == "broken"
        if may_be_flaky and self._code.run_in_project(command, selection).passed:
            check["flaky"] = [check["command"]]
            return
        _worsen(check, judgement.status)
        check["new_failures"] += judgement.new_findings
        check["old_failures"] += judgement.old_findings
        if judgement.new_findings and judgement.old_findings:
            check["output"] = _listed("These findings are new:", check["new_failures"])

    def _judge_early_end(self, checked: _Checked) -> None:
        """Judges a run that claims success, although its runner did not come to its end."""
        command, selection, new, old, check = checked
        old = old or self._code.run("old", command, selection)
        if old and old.tests and (old.is_complete or len(old.tests) > len(new.tests or {})):
            _worsen(check, "broken")
        elif old and old.passed and old.tests is None and new.tests is None:
            return  # this runner never reports here
        elif check["status"] != "empty":
            _worsen(check, "unknown")
        check["output"] = f"{_CUT_SHORT}\n{new.output}"

    def _judge_losses(self, checked: _Checked) -> None:
        command, selection, new, old, check = checked
        losses = find_losses(self._code, command, new, old, selection)
        check["newly_skipped"] = losses.newly_skipped
        check["gone"] = losses.gone
        if losses.newly_skipped or losses.gone:
            _worsen(check, "weakened")


def _as_passed(command: str, kind: CheckKind, result: Result) -> Check:
    ended = with_outcome(result.tests, "passed", "failed")
    ran = [name for name, test in ended.items() if name != test.path]  # else a file did not load
    return {
        "command": redact(command),
        "kind": kind,
        "status": "passed",
        "output": result.output,
        "signature": "",
        "seconds": result.seconds,
        "tests_run": None if result.tests is None else len(ran),
        "new_failures": [],
        "old_failures": [],
        "flaky": [],
        "newly_skipped": [],
        "gone": [],
    }


def _worsen(check: Check, status: CheckStatus) -> None:
    check["status"] = min(check["status"], status, key=_WORST_FIRST.index)


def _ran_no_tests(result: Result) -> bool:
    """Returns whether a runner came to its end without a test, and not because it crashed."""
    if not (result.started and result.finished) or result.findings:
        return False
    if with_outcome(result.tests, "passed", "failed"):
        return False
    if result.tests is not None and (result.passed or result.tests or result.is_complete):
        return True
    return re.search(_FOUND_NO_TESTS, result.output) is not None and not re.search(
        r"Error\b|\bERROR\b", result.output
    )


def _fails_otherwise(result: Result) -> bool:
    """Returns whether a run fails for a reason other than the tests that it names."""
    if result.passed:
        return False
    if not (result.finished and with_outcome(result.tests, "failed")):
        return True
    return bool(result.findings or outputs.troubles_beside_tests(result))


def _about_new_failures(check: Check, new: Result, rerun: Result | None) -> str:
    """Returns the new failures, and the runner's account of them if it holds no old ones."""
    tests = new.tests or {}
    lines = []
    for name in check["new_failures"]:
        lines.append(f"{name}: {tests[name].message}".rstrip(": "))
        if tests[name].failed_parts:  # the message is the first one's, which may be old
            lines[-1] += f"; failing subtests: {', '.join(filter(None, tests[name].failed_parts))}"
    summary = _listed("These tests newly fail:", lines)
    for result in filter(None, (new, rerun)):
        if with_outcome(result.tests, "failed").keys() == set(check["new_failures"]):
            return f"{summary}\n\n{result.output}"
    return summary


def _listed(heading: str, lines: list[str]) -> str:
    text = "\n".join([heading, *lines[:_MOST_LISTED]])[:FAILED_OUTPUT]
    left_out = len(lines) - _MOST_LISTED
    return f"{text}\nThere are {left_out} more." if left_out > 0 else text
