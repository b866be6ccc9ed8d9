"""The evidence of a run, as the facts that the audit's rules read."""

from __future__ import annotations

from functools import partial

from ensembra.cancel import Cancel
from ensembra.conductor.calls.locate_findings import located
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import gather
from ensembra.conductor.measure import auditor_notes, executed_change, reviewed_change
from ensembra.conductor.measure import checks as checking
from ensembra.conductor.measure.executed_change import baseline
from ensembra.conductor.measure.subject import Subject
from ensembra.evidence.diffs import diff, diff_text
from ensembra.evidence.diffs.ignored import Ignored
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Trees
from ensembra.json_schema import Json
from ensembra.pipeline.risk import drift, rules, signatures
from ensembra.pipeline.risk.file_change import Change
from ensembra.store.config.settings import of_role

__all__ = ["baseline", "before_execute", "confirm", "located", "measure"]


def before_execute(run: Run, cancel: Cancel) -> Json:
    """The `tree`, `checks` and `head` that the change is measured against, and `signals` that stop for the user."""
    root, trees, early = run.project.root, Trees(run.project), run.state.facts["baseline"]
    current = early["tree"] == trees.snapshot() and [
        c["command"] for c in early["checks"]
    ] == checking.approved(run)
    return {
        **(early if current else baseline(run, cancel)),
        "head": History(root).commit(),
        "ignored": run.journal.put(Ignored(root, trees).record()),
        "signals": rules.in_plan((run.state.plan or {})["text"]),
    }


def confirm(run: Run, cancel: Cancel) -> Json:
    return {
        "tree": reviewed_change.fingerprint(run)
        if run.state.mode == "review"
        else executed_change.fingerprint(run)
    }


def measure(run: Run, cancel: Cancel) -> Json:
    """A check's status is `passed`, `broken` (newly failing) or `failed` (as before).

    `notes`, `context` and each of `parts` name a stored list of sections, and `patch` a stored text. `findings` are
    the code's own, `signals` stop for the user, `auditors` are called in for risk, and `caveats` go into the headline.
    """
    state = run.state
    subject = (
        reviewed_change.subject(run, cancel)
        if state.mode == "review"
        else executed_change.subject(run, cancel)
    )
    changes = diff.changes(Trees(run.project), subject.before, subject.after, subject.private)
    checks = checking.judged(subject.checks, subject.earlier)
    goes_on = changes and all(check["status"] != "broken" for check in checks)
    wants_proof = goes_on and (state.preset["prove"] or state.options.get("tdd"))
    facts = {
        **subject.facts,
        **_risk(run, subject, changes),
        "before": subject.before,
        "tree": subject.after,
        "files": list(map(_file, changes)),
        "checks": checks,
        "findings": [
            finding for change in changes for finding in auditor_notes.added_secrets(change)
        ],
        "drift": drift.drift(state.plan["files"] if state.plan else [], changes),
        "proof": checking.proven(run, cancel, changes, subject.before) if wants_proof else None,
    }
    facts["caveats"] = auditor_notes.caveats(subject, changes, facts, state.preset["checks"])
    shown = list(map(diff_text.redacted, changes))
    return {
        **facts,
        "parts": [run.journal.put(part) for part in diff_text.parts(shown, run.router.room())],
        "notes": run.journal.put(auditor_notes.notes(subject, shown, facts)),
        "context": run.journal.put(gather.about_change(run, shown) if goes_on else []),
        "patch": run.journal.put(diff_text.patch(shown)),
    }


def _file(change: Change) -> Json:
    counts = {"added": len(change.added), "removed": len(change.removed)}
    renamed = {"old_path": change.old_path} if change.status == "renamed" else {}
    return {"path": change.path, "status": change.status, **counts, **renamed}


def _risk(run: Run, subject: Subject, changes: list[Change]) -> Json:
    names = list(signatures.changed(changes))
    uses, read = (
        gather.callers(run, names) if names else {},
        partial(working_files.read_text, run.project.root),
    )
    callers = {name: signatures.calls(changes, name, places, read) for name, places in uses.items()}
    found = rules.assessed(rules.Case(changes, run.state.request, callers, subject.ignored_env))
    roles = dict.fromkeys(rule.auditor for rule, _ in found if rule.auditor)
    return {
        "risk": [sentence for _, sentence in found],
        "signals": [sentence for rule, sentence in found if rule.stops],
        "auditors": [role for role in roles if of_role(run.state.settings, role, "enabled")],
    }
