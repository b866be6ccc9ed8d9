"""Edits a project, and has its checks judged as a run or a review would."""

import difflib
import sys
from contextlib import closing, contextmanager
from pathlib import Path

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import run_check
from ensembra.evidence.finding.commands import quoted
from ensembra.evidence.judging.judge import Judge
from ensembra.evidence.judging.old_code import OldCode
from ensembra.evidence.repo import working_files
from ensembra.pipeline.risk.file_change import Change, Hunk
from tests.support.projects import write

PYTEST = f"{quoted(sys.executable)} -m pytest -q -p no:cacheprovider"
SECONDS = 120


def change_of(path, old_path, old, new):
    old_lines = old[1].decode().splitlines() if old else []
    new_lines = new.splitlines() if new else []
    steps = difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes()
    hunks = [Hunk(range(a, b), range(c, d)) for kind, a, b, c, d in steps if kind != "equal"]
    status = "modified"
    if path != old_path:
        status = "renamed"
    elif old is None:
        status = "added"
    elif new is None:
        status = "deleted"
    return Change(path, status, old_path, old_lines, new_lines, hunks)


class Edited:
    """A project after an edit. None deletes a file, and `renames` gives a file's old path."""

    def __init__(self, root, edits, renames=None, seconds=SECONDS):
        renames = renames or {}
        self.root = str(root)
        self.told = []
        self._seconds = seconds
        self._old = {p: working_files.read(self.root, p) for p in [*edits, *renames.values()]}
        self._changes = []
        for path, text in edits.items():
            old_path = renames.get(path, path)
            self._changes.append(change_of(path, old_path, self._old[old_path], text))
            if text is None or old_path != path:
                Path(root, old_path).unlink()
            if text is not None:
                write(root, {path: text})

    @contextmanager
    def _judge(self):
        code = OldCode(
            self.root, self._changes, lambda: self._old, self._seconds, Cancel(), self.told.append
        )
        with closing(code):
            yield Judge(code)

    def check(self, command=PYTEST, kind="test", old=None, selection=None):
        new = run_check(command, self.root, self._seconds, Cancel(), selection=selection)
        with self._judge() as judge:
            return judge.judge(command, kind, new, old, selection)

    def proof(self, command=PYTEST):
        with self._judge() as judge:
            return judge.prove([command])
