"""Collects the evidence about a change, as the facts that the audit's rules read."""

from __future__ import annotations

from ensembra.cancel import Cancel
from ensembra.conductor.checking import schedule
from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import (
    added_secrets,
    auditor_notes,
    by_products,
    executed_change,
    fates,
    not_work,
    reviewed_change,
    slices,
)
from ensembra.conductor.measure.auditor_notes import Surroundings
from ensembra.conductor.measure.subject import Look, Reasons, Stamps, Subject, moved
from ensembra.evidence.diffs import diff, diff_text, folding
from ensembra.evidence.repo.paths import is_among
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.pipeline import ceiling
from ensembra.pipeline.model.checks import CheckFacts
from ensembra.pipeline.model.facts import ChangedFile, ConfirmFacts, MeasureFacts, Stored
from ensembra.pipeline.risk import drift, parameters, rules
from ensembra.pipeline.risk.file_change import Change
from ensembra.store.config.settings import of_role


def _look(run: Run) -> Look:
    return reviewed_change.look(run) if run.state.mode.reviews else executed_change.look(run)


def measure(run: Run, cancel: Cancel) -> MeasureFacts:
    look = _look(run)
    written = by_products.known(run)
    foreign: Reasons = {}
    caveats: list[str] = []
    if not run.state.mode.reviews:
        foreign, caveats = executed_change.ask_about_foreign_changes(run, look.comparison["seen"])
    subject = fates.decide(run, look, written, foreign)
    _require_auditable(run, subject)
    if not subject.files and not run.state.mode.reviews:
        caveats += executed_change.work_elsewhere(run)
    checked = _check(run, cancel, subject)
    if checked["checks"]:
        earlier = look.stamps
        look = _look(run)
        if look.stamps != earlier:
            written = by_products.after_checks(run, written, earlier, look)
            subject = fates.decide(run, look, written, foreign)
            _require_auditable(run, subject)
    facts = _facts(run, look, subject, checked, caveats)
    return {**facts, "stamps": run.journal.put(look.stamps), "litter": run.journal.put(written)}


def _require_auditable(run: Run, subject: Subject) -> None:
    diff.require_auditable_size([file.shown for file in subject.files])
    fates.require_leave_for_unread_code(run, subject)


def _check(run: Run, cancel: Cancel, subject: Subject) -> CheckFacts:
    why_not = reviewed_change.why_not_checkable(run) if run.state.mode.reviews else ""
    if why_not or not subject.files:
        return schedule.skip_checks(run, why_not or "nothing has changed")
    changes = [file.examined for file in subject.files]
    return schedule.check_change(run, cancel, changes, subject.before, subject.after)


def _facts(
    run: Run, look: Look, subject: Subject, checked: CheckFacts, limits: list[str]
) -> MeasureFacts:
    state = run.state
    changes = [file.examined for file in subject.files]
    is_broken = any(check["status"] == "broken" for check in checked["checks"])
    will_be_audited = bool(changes) and not is_broken
    by_path = {
        path: diff_text.redacted(each) for path, each in folding.folded(subject.files).items()
    }
    records = [fates.recorded(file, by_path.get(file.shown.path)) for file in subject.files]
    around = Surroundings(run)
    risks = _risks(run, look, changes, records, around)
    sentences = [sentence for _, sentence in risks]
    called_in = dict.fromkeys(rule.auditor for rule, _ in risks if rule.auditor)
    auditors = [role for role in called_in if of_role(state.settings, role, "enabled")]
    drifts = drift.drift(state.plan["files"] if state.plan else [], changes)
    shown = list(by_path.values())
    read = [change for change in shown if change.fate == "read"]
    work = [change.path for change in changes]
    left_out = fates.named(subject.left_out, work)
    ignored = [path for path in look.comparison.get("ignored_source", ()) if path in work]
    caveats = [*auditor_notes.caveats(shown, ignored), *auditor_notes.unaudited(left_out), *limits]
    commands = [check["command"] for check in checked["checks"]]
    notes = auditor_notes.notes(shown, commands, drifts, sentences, caveats)
    notes += around.warnings()
    most = ceiling.most_slices(state, auditors, sum(record["size"] for record in records))
    parts = slices.parts(shown, run.router.room(), most)
    return {
        **look.comparison,
        **checked,
        "ignored_source": ignored,
        "risk": sentences,
        "signals": [sentence for rule, sentence in risks if rule.stops],
        "auditors": auditors,
        "before": subject.before,
        "tree": subject.after,
        "files": records,
        "left_out": left_out,
        "findings": [
            *added_secrets.findings(run, changes, subject),
            *fates.findings(subject.files),
        ],
        "drift": drifts,
        "caveats": caveats,
        "parts": [run.journal.put(part) for part in parts],
        "notes": run.journal.put(notes + added_secrets.questions(run, changes)),
        "context": run.journal.put(around.code(read) if will_be_audited else []),
        "patch": run.journal.put(diff_text.patch(shown)),
    }


def measured_changes(run: Run) -> list[Change]:
    """Returns the change that was last measured, for code's own rules. Nothing is redacted."""
    measured = run.state.facts["measure"]
    return diff.changes(Snapshots(run.project), measured["before"], measured["tree"])


def by_products_of_late_checks(run: Run) -> Stored:
    """Returns the by-products, once the checks that ran beside the audit have ended.

    They are stored as the `litter` of the `verify` facts.
    """
    written = by_products.known(run)
    return run.journal.put(by_products.after_checks(run, written, _measured(run), _look(run)))


def confirm(run: Run, cancel: Cancel) -> ConfirmFacts:
    """Returns the audited tree or, if something that counts has changed since, another."""
    measured = run.state.facts["measure"]
    look = _look(run)
    earlier = _measured(run)
    paths = moved(earlier, look.stamps)
    audited = {file["path"] for file in measured["files"]}
    audited.update(file["old_path"] for file in measured["files"] if "old_path" in file)
    written = by_products.known(run)
    written.update(by_products.growing(run, measured["tree"], paths))
    written = by_products.written_again(run, written, set(paths) - audited, look)
    # A file that was not work, and is as at the start again, is of no concern.
    paths = [path for path in paths if path in look.stamps or path in audited]
    left_out = not_work.reasons(run, look, written, paths)
    changed = [path for path in paths if path not in left_out]
    tree = measured["tree"]
    if changed:
        _, tree = look.trees(left_out)
    told = {each["path"] for each in measured.get("left_out", [])}
    news = {path: why for path, why in left_out.items() if not is_among(path, told)}
    named = fates.named(news, sorted(audited))
    return {
        "tree": tree,
        "changed": changed,
        "left_out": named,
        "caveats": auditor_notes.unaudited(named),
        "litter": run.journal.put(written),
    }


def _measured(run: Run) -> Stamps:
    """Returns what differed when the change was measured. Earlier releases did not record it."""
    name = run.state.facts["measure"].get("stamps")
    return dict(run.journal.get(name)) if name else {}


def _risks(
    run: Run, look: Look, changes: list[Change], records: list[ChangedFile], around: Surroundings
) -> list[rules.Risk]:
    """Returns each rule of risk that the change meets, with the sentence that says how."""
    callers = {name: around.calls(changes, name) for name in parameters.changed(changes)}
    unwritten = {each["path"] for each in records if each["why"] in ("generated", "vendored")}
    case = rules.Case(changes, run.state.request, callers, look.ignored_env, unwritten)
    return rules.assessed(case)
