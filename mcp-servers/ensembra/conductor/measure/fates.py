"""Gives each changed file its one fate: read, summarised, not shown, or not this run's work."""

from __future__ import annotations

from collections import defaultdict

from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import not_work
from ensembra.conductor.measure.by_products import Written
from ensembra.conductor.measure.subject import Look, Reasons, Subject
from ensembra.errors import Interrupted
from ensembra.evidence.diffs import diff, diff_text, ignored, readable
from ensembra.evidence.diffs.diff import FileDiff
from ensembra.pipeline.model.facts import ChangedFile, LeftOut
from ensembra.pipeline.model.records import Finding
from ensembra.pipeline.model.steps import Ask, end
from ensembra.pipeline.model.table import Signal
from ensembra.pipeline.risk.file_change import Change
from ensembra.redact import redact
from ensembra.text import some

_FILES_THAT_FOLD = 5  # from here on, those left out for one reason are named by their folder
_LONGEST_QUOTE = 200
_UNREAD = "unread:"  # in a question's key, followed by the paths that it is about


def decide(run: Run, look: Look, written: Written, foreign: Reasons) -> Subject:
    """Returns the change with every file's fate, for a run and a review alike.

    What is not the run's work is the same in both trees, so nothing audits, undoes or publishes it.
    """
    left_out = {**not_work.reasons(run, look, written, look.stamps), **foreign}
    before, after = look.trees(left_out)
    files = diff.of_project(run.project, before, after, look.private)
    return Subject(before, after, files, left_out)


def require_leave_for_unread_code(run: Run, subject: Subject) -> None:
    """Asks before an audit that will not see some of the code, and ends the run on a no."""
    state = run.state
    asked_about = {
        path
        for key in state.decisions
        if key.startswith(_UNREAD) and state.choice(key) == "continue"
        for path in key.removeprefix(_UNREAD).split("\n")
    }
    unread = [
        file.shown
        for file in subject.files
        if file.hides_code
        and file.shown.withheld != ignored.UNCOVERED
        and file.shown.path not in asked_about
    ]
    if not unread:
        return
    names = some([f"{change.path} ({change.withheld})" for change in unread])
    text = f"No auditor can be shown the changed code in {names}."
    key = _UNREAD + "\n".join(change.path for change in unread)
    question = f"{text} Read it yourself. Audit the rest without it?"
    state.require_choice(Ask(key, question, ("continue", "cancel")))
    run.move(end(Signal.CANCELLED, text))  # after `continue`, no file is left to ask about
    raise Interrupted


def recorded(file: FileDiff, shown: Change | None) -> ChangedFile:
    """Returns a file's record. `shown` is None if another file's summary stands for it too."""
    change = file.shown
    record: ChangedFile = {
        "path": change.path,
        "status": change.status,
        "added": file.added,
        "removed": file.removed,
        "fate": change.fate,
        "why": change.withheld or change.summarised,
        "size": diff_text.size(shown) if shown else 0,
    }
    if shown is None or shown.path != change.path:
        record["fate"] = "summarised"
        record["why"] = file.bulk
    if change.status == "renamed":
        record["old_path"] = change.old_path
    return record


def named(left_out: Reasons, work: list[str]) -> list[LeftOut]:
    """Returns what is to be told of, with a folder for its many files if it holds no work."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, why in sorted(left_out.items()):
        if why != not_work.UNMENTIONED:
            groups[_folder_without_work(path, work), why].append(path)
    found: list[LeftOut] = []
    for (folder, why), paths in groups.items():
        is_folded = len(paths) >= _FILES_THAT_FOLD or folder in paths
        found += [{"path": path, "why": why} for path in ([folder] if is_folded else paths)]
    return found


def _folder_without_work(path: str, work: list[str]) -> str:
    """Returns the highest folder above a path in which nothing is work, or else the path."""
    folder = ""
    for name in path.split("/")[:-1]:
        folder += f"{name}/"
        if not any(other.startswith(folder) for other in work):
            return folder
    return path


def findings(files: list[FileDiff]) -> list[Finding]:
    """Returns a finding for each file whose characters an edit has destroyed."""
    return [_loss(file.examined) for file in files if file.lost_characters]


def _loss(change: Change) -> Finding:
    line = readable.first_loss(change.new, change.added)
    quote = redact("\n".join(change.new)).split("\n")[line - 1] if line else change.heading
    return {
        "path": change.path,
        "line": line or 1,
        "quote": quote.strip()[:_LONGEST_QUOTE],
        "problem": (
            "The file was not UTF-8, and the edit has replaced its other characters with U+FFFD. "
            "Put the file back, and make the edit again with a tool that keeps its bytes."
        ),
        "severity": "high",
        "located": True,
        "roles": ["code"],
    }
