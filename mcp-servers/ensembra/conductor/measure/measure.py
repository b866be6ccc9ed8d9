"""Collects the evidence about a change, as the facts that the audit's rules read."""

from __future__ import annotations

from functools import partial

from ensembra.cancel import Cancel
from ensembra.conductor.checking import schedule
from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import (
    added_secrets,
    auditor_notes,
    executed_change,
    reviewed_change,
)
from ensembra.conductor.measure.subject import Subject
from ensembra.evidence.diffs import diff, diff_text
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline.model.facts import ChangedFile, MeasureFacts, Stored, TreeFacts
from ensembra.pipeline.risk import drift, parameters, rules
from ensembra.pipeline.risk.file_change import Change
from ensembra.store.config.settings import of_role


def confirm(run: Run, cancel: Cancel) -> TreeFacts:
    """Returns the audited tree, or another if something that counts has changed since."""
    if run.state.mode.reviews:
        return {"tree": reviewed_change.fingerprint(run)}
    return {"tree": executed_change.fingerprint(run)}


def measure(run: Run, cancel: Cancel) -> MeasureFacts:
    state = run.state
    examine = reviewed_change.examine if state.mode.reviews else executed_change.examine
    subject = examine(run)
    changes = _changes(run, subject)
    if subject.not_checkable or not changes:
        checked = schedule.skip_checks(run, subject.not_checkable or "nothing has changed")
    else:
        checked = schedule.check_change(run, cancel, changes, subject.before, subject.after)
    if checked["checks"]:
        subject = examine(run, before_checks=subject)
        changes = _changes(run, subject)
    is_broken = any(check["status"] == "broken" for check in checked["checks"])
    will_be_audited = bool(changes) and not is_broken
    risks = _risks(run, subject, changes)
    sentences = [sentence for _, sentence in risks]
    called_in = dict.fromkeys(rule.auditor for rule, _ in risks if rule.auditor)
    drifts = drift.drift(state.plan["files"] if state.plan else [], changes)
    caveats = auditor_notes.caveats(subject, changes)
    shown = [diff_text.redacted(change) for change in changes]
    commands = [check["command"] for check in checked["checks"]]
    notes = auditor_notes.notes(shown, commands, drifts, sentences, caveats)
    return {
        **subject.comparison,
        **checked,
        "risk": sentences,
        "signals": [sentence for rule, sentence in risks if rule.stops],
        "auditors": [role for role in called_in if of_role(state.settings, role, "enabled")],
        "before": subject.before,
        "tree": subject.after,
        "files": [_changed_file(change) for change in changes],
        "findings": added_secrets.findings(run, changes),
        "drift": drifts,
        "caveats": caveats,
        "parts": [run.journal.put(part) for part in diff_text.parts(shown, run.router.room())],
        "notes": run.journal.put(notes + added_secrets.questions(run, changes)),
        "context": run.journal.put(lookups.code_around(run, shown) if will_be_audited else []),
        "patch": run.journal.put(diff_text.patch(shown)),
    }


def by_products_of_late_checks(run: Run) -> Stored:
    """Returns the by-products, once the checks that ran beside the audit have ended.

    They are stored as the `litter` of the `verify` facts.
    """
    return run.state.facts["measure"]["litter"]


def _changes(run: Run, subject: Subject) -> list[Change]:
    return diff.changes(Snapshots(run.project), subject.before, subject.after, subject.private)


def _changed_file(change: Change) -> ChangedFile:
    file: ChangedFile = {
        "path": change.path,
        "status": change.status,
        "added": len(change.added),
        "removed": len(change.removed),
    }
    if change.status == "renamed":
        file["old_path"] = change.old_path
    return file


def _risks(run: Run, subject: Subject, changes: list[Change]) -> list[rules.Risk]:
    """Returns each rule of risk that the change meets, with the sentence that says how."""
    with_new_parameters = list(parameters.changed(changes))
    uses = lookups.callers(run, with_new_parameters) if with_new_parameters else {}
    read = partial(working_files.read_text, run.project.root)
    callers = {name: parameters.calls(changes, name, places, read) for name, places in uses.items()}
    return rules.assessed(rules.Case(changes, run.state.request, callers, subject.ignored_env))
