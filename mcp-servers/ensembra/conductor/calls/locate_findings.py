"""Checks each finding against the code that was audited."""

from __future__ import annotations

import os
import posixpath
import re

from ensembra.conductor.core.run import Run
from ensembra.evidence.diffs import diff
from ensembra.evidence.diffs.quotes import Place, Quotable
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Trees
from ensembra.evidence.repo.working_files import Entry
from ensembra.git import list_files
from ensembra.json_schema import Json
from ensembra.redact import is_secret_file


def located(run: Run, findings: list[Json]) -> list[Json]:
    """Each finding with `located`, its path and line corrected, and `removed` if it quotes removed lines."""
    code, marked = _Code(run), []
    for finding in findings:
        paths = code.meant_by(finding["path"])
        places = ((path, code.find(path, finding["quote"], finding["line"])) for path in paths)
        path, place = next(((path, place) for path, place in places if place), (paths[0], None))
        found = (
            {"line": place.line, **({"removed": True} if place.removed else {})} if place else {}
        )
        marked.append({**finding, "path": path, "located": place is not None, **found})
    return marked


class _Code:
    def __init__(self, run: Run) -> None:
        self._run, self._root, self._trees = run, run.project.root, Trees(run.project)
        self._measured = run.state.facts.get("measure", {})
        changes = (
            diff.changes(self._trees, self._measured["before"], self._measured["tree"])
            if self._measured
            else []
        )
        self._changes = {change.path: change for change in changes}
        self._listed = set() if self._measured else set(list_files(self._root))
        self._texts: dict[str, Quotable] = {}

    def meant_by(self, given: str) -> list[str]:
        """The paths that a seat may have meant, likeliest first."""
        typed = re.sub(r"(?::\d+){1,2}$", "", given.strip().strip("`")).replace("\\", "/")
        path = posixpath.normpath(typed.removeprefix(self._root.replace(os.sep, "/") + "/"))
        names = [given] * (given in self._changes) + [path, re.sub(r"^[ab]/", "", path)]
        renamed = [change.path for change in self._changes.values() if change.old_path in names]
        shortened = [name for name in self._changes or self._listed if name.endswith(f"/{path}")]
        return list(dict.fromkeys(names + renamed + (shortened if len(shortened) == 1 else [])))

    def find(self, path: str, quote: str, near: int) -> Place | None:
        change = self._changes.get(path)
        if path not in self._texts:
            self._texts[path] = (
                Quotable(change.new, change.old, change.removed)
                if change
                else self._unchanged(path)
            )
        place = self._texts[path].find(quote, near)
        if place is None and change and (change.remarks or not change.hunks):
            # A committed key file, a new mode or a rename has no line to quote, only its heading.
            return Quotable([f"Diff of {change.heading}"]).find(quote, 1)
        return place

    def _unchanged(self, path: str) -> Quotable:
        outside = (
            path.split("/")[0] in ("", ".", "..") or os.path.isabs(path) or not path.isprintable()
        )
        entry = None if outside or is_secret_file(path) else self._entry(path)
        return Quotable(working_files.text_of(entry[1]).split("\n") if entry else [])

    def _entry(self, path: str) -> Entry:
        if not self._measured:
            return working_files.read(self._root, path) if path in self._listed else None
        if self._run.state.mode != "review":
            return self._trees.entry(self._measured["tree"], path)
        history = History(self._root)
        return history.entries(history.files(self._measured["base"], path), [path])[path]
