"""Judges a failure that no failed test explains: a time-out, findings, or only an exit code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ensembra.evidence.checks.runner import Result, Selection
from ensembra.evidence.judging import outputs
from ensembra.evidence.judging.failures import may_be_due_to_the_copy, with_outcome
from ensembra.evidence.judging.old_code import OldCode
from ensembra.pipeline.model.checks import CheckStatus


class Judgement(NamedTuple):
    status: CheckStatus
    new_findings: Sequence[str] = ()
    old_findings: Sequence[str] = ()


def judge_exit(
    code: OldCode, command: str, new: Result, old: Result | None, selection: Selection | None
) -> Judgement:
    """Returns the judgement of a run that did not pass. `old` is a run in the real project."""
    if old and (old.passed or not new.is_narrowed):
        return _compare(old, new)
    in_copy = code.run("old", command, selection)
    if in_copy is None:
        return Judgement("unknown" if new.started else "unstartable")
    judgement = _compare(in_copy, new)
    if judgement.status == "failed":
        if not code.is_really_old("old", command, selection, lambda r: _is_same(r, in_copy)):
            return Judgement("unknown")
    elif judgement.status == "broken" and not in_copy.passed and not judgement.new_findings:
        # The two differ, which says something only if the copy does as the project does.
        control = code.run("new", command, selection)
        is_hampered = may_be_due_to_the_copy("\n".join(outputs.newly_printed(new, in_copy)))
        if new.started and new.finished and (is_hampered or not _is_same(control, new)):
            return Judgement("unknown")
    return judgement


def _is_same(one: Result | None, other: Result) -> bool:
    if one is None or (one.passed, one.finished) != (other.passed, other.finished):
        return False
    if one.findings or other.findings:
        return Counter(one.findings) == Counter(other.findings)
    return not outputs.newly_printed(one, other) and not outputs.newly_printed(other, one)


def _compare(old: Result, new: Result) -> Judgement:
    if not new.started:
        return Judgement("broken" if old.started else "unstartable")
    if not new.finished:
        return Judgement("broken" if old.started and old.finished else "unknown")
    if old.passed:
        return Judgement("broken", new.findings or ())
    if not (old.started and old.finished):
        return Judgement("unknown")
    if new.findings and (old.findings or with_outcome(old.tests, "failed")):
        added = Counter(new.findings) - Counter(old.findings)
        kept = Counter(new.findings) - added
        if added and not old.is_complete:  # the old run may just not have come to them
            return Judgement("unknown")
        status: CheckStatus = "broken" if added else "failed"
        return Judgement(status, list(added.elements()), list(kept.elements()))
    if old.tests and not new.tests and not new.findings:  # the suite no longer even begins
        return Judgement("broken")
    return Judgement(_compare_outputs(old, new))


def _compare_outputs(old: Result, new: Result) -> CheckStatus:
    beside = outputs.troubles_beside_tests(new)
    if beside and new.tests:
        return "broken" if beside - outputs.troubles_beside_tests(old) else "failed"
    if with_outcome(old.tests, "failed") and new.tests:
        return "unknown"  # the old tests stopped a chain before the step that fails now
    lines = outputs.newly_printed(old, new)
    if not (outputs.is_whole(old) and outputs.is_whole(new)):
        return "failed" if old.failure_hash == new.failure_hash and not lines else "unknown"
    if not lines:
        return "failed"
    return "broken" if outputs.speaks_of_new_trouble(old, lines) else "unknown"
