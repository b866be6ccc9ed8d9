"""Checks each finding against the code that was audited."""

from __future__ import annotations

import os
import posixpath
import re

from ensembra.conductor.core.run import Run
from ensembra.evidence.diffs import diff, folding
from ensembra.evidence.diffs.quotes import Place, Quotable
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.working_files import Entry
from ensembra.fences import Fences
from ensembra.git import list_files
from ensembra.pipeline.model.facts import MeasureFacts
from ensembra.pipeline.model.records import Finding
from ensembra.pipeline.risk.file_change import Change
from ensembra.redact import is_secret_file


def located(run: Run, findings: list[Finding]) -> list[Finding]:
    """Returns each finding marked `located` or not, with its path and line corrected."""
    if not findings:
        return []
    code = _AuditedCode(run)
    return [code.locate(finding) for finding in findings]


def _as_shown(run: Run, measured: MeasureFacts) -> dict[str, Change]:
    """Returns the changes as the auditors had them, by path. A folder's summary is among them."""
    private = {
        file["path"]: file["why"]
        for file in measured["files"]
        if file.get("fate") == "not shown" and file["status"] == "added"
    }
    files = diff.of_project(run.project, measured["before"], measured["tree"], private)
    changes = [*(file.shown for file in files), *folding.folded(files).values()]
    return {change.path: change for change in changes}


class _AuditedCode:
    """The measured change and the files around it or, in an analysis, the working files."""

    def __init__(self, run: Run) -> None:
        self._root = run.project.root
        self._fences = Fences(self._root)
        self._trees = Snapshots(run.project)
        self._is_review = run.state.mode.reviews
        self._measured = run.state.facts.get("measure")
        self._changes: dict[str, Change] = {}
        self._listed: set[str] = set()
        self._texts: dict[str, Quotable] = {}
        if self._measured:
            self._changes = _as_shown(run, self._measured)
        else:
            self._listed = set(list_files(self._root))

    def locate(self, finding: Finding) -> Finding:
        paths = self._paths_meant_by(finding["path"])
        for path in paths:
            place = self._find(path, finding["quote"], finding["line"])
            if place:
                found: Finding = {**finding, "path": path, "located": True, "line": place.line}
                if place.removed:
                    found["removed"] = True
                return found
        return {**finding, "path": paths[0], "located": False}

    def _paths_meant_by(self, given: str) -> list[str]:
        """Returns the paths that a seat may have meant, likeliest first."""
        typed = re.sub(r"(?::\d+){1,2}$", "", given.strip().strip("`")).replace("\\", "/")
        path = posixpath.normpath(typed.removeprefix(self._root.replace(os.sep, "/") + "/"))
        names = [path, re.sub(r"^[ab]/", "", path)]
        if given in self._changes:
            names.insert(0, given)
        if f"{path}/" in self._changes:  # a folder's summary
            names.insert(0, f"{path}/")
        names += [change.path for change in self._changes.values() if change.old_path in names]
        ending_alike = [name for name in self._changes or self._listed if name.endswith(f"/{path}")]
        if len(ending_alike) == 1:
            names += ending_alike
        return list(dict.fromkeys(names))

    def _find(self, path: str, quote: str, near: int) -> Place | None:
        change = self._changes.get(path)
        if path not in self._texts:
            self._texts[path] = self._text_of(path)
        place = self._texts[path].find(quote, near)
        if place is None and change and (change.remarks or not change.hunks):
            # A committed key file, a new mode or a rename has no line to quote, only its heading.
            return Quotable([f"Diff of {change.heading}"]).find(quote, 1)
        return place

    def _text_of(self, path: str) -> Quotable:
        change = self._changes.get(path)
        if change:
            return Quotable(change.new, change.old, change.removed)
        is_outside = path.split("/")[0] in ("", ".", "..") or os.path.isabs(path)
        if (
            is_outside
            or not path.isprintable()
            or is_secret_file(path)
            or self._fences.reason(path)
        ):
            return Quotable([])
        entry = self._unchanged_file(path)
        return Quotable(working_files.text_of(entry[1]).split("\n") if entry else [])

    def _unchanged_file(self, path: str) -> Entry:
        if not self._measured:
            return working_files.read(self._root, path) if path in self._listed else None
        if not self._is_review:
            return self._trees.entry(self._measured["tree"], path)
        history = History(self._root)  # a review's trees hold only the files that differ
        return history.entries(history.files(self._measured["base"], path), [path])[path]
