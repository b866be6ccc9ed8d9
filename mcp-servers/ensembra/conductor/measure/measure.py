"""Collects the evidence about a change, as the facts that the audit's rules read."""

from __future__ import annotations

from functools import partial

from ensembra.cancel import Cancel
from ensembra.conductor.core import lookups
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import (
    auditor_notes,
    executed_change,
    project_checks,
    reviewed_change,
)
from ensembra.conductor.measure.subject import Subject
from ensembra.evidence.diffs import diff, diff_text
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline.model.facts import ChangedFile, MeasureFacts, TreeFacts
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
    if state.mode.reviews:
        subject = reviewed_change.examine(run, cancel)
    else:
        subject = executed_change.examine(run, cancel)
    changes = diff.changes(Snapshots(run.project), subject.before, subject.after, subject.private)
    checks = project_checks.with_new_failures_marked(subject.checks, subject.old_failures)
    will_be_audited = bool(changes) and all(check["status"] != "broken" for check in checks)
    proof = None
    if will_be_audited and (state.preset["prove"] or state.options.get("tdd")):
        proof = project_checks.prove(run, cancel, changes, subject.before)
    risks = _risks(run, subject, changes)
    sentences = [sentence for _, sentence in risks]
    called_in = dict.fromkeys(rule.auditor for rule, _ in risks if rule.auditor)
    drifts = drift.drift(state.plan["files"] if state.plan else [], changes)
    caveats = auditor_notes.caveats(subject, changes, checks, proof, state.preset["checks"])
    shown = [diff_text.redacted(change) for change in changes]
    notes = auditor_notes.on_checks(subject, shown, checks)
    notes += auditor_notes.on_doubts(drifts, sentences, proof, caveats)
    return {
        **subject.comparison,
        "risk": sentences,
        "signals": [sentence for rule, sentence in risks if rule.stops],
        "auditors": [role for role in called_in if of_role(state.settings, role, "enabled")],
        "before": subject.before,
        "tree": subject.after,
        "files": [_changed_file(change) for change in changes],
        "checks": checks,
        "findings": [found for change in changes for found in auditor_notes.added_secrets(change)],
        "drift": drifts,
        "proof": proof,
        "caveats": caveats,
        "parts": [run.journal.put(part) for part in diff_text.parts(shown, run.router.room())],
        "notes": run.journal.put(notes),
        "context": run.journal.put(lookups.code_around(run, shown) if will_be_audited else []),
        "patch": run.journal.put(diff_text.patch(shown)),
    }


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
