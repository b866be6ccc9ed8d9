"""Tells what a run staged, as with `git mv`, from what was staged before or since."""

from __future__ import annotations

import filecmp
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress

from ensembra.evidence.repo.reader import History
from ensembra.git import GitError, git_folder, split_nul
from ensembra.store.files import read_object, write_object

# By path, the index's rows as `mode id stage`: one, several in a conflict, or none.
Rows = dict[str, list[str]]


def keep(root: str, copy: str) -> None:
    """Copies the index, if there is one."""
    with suppress(FileNotFoundError, NotADirectoryError):
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        shutil.copyfile(_index(root), copy)


def compare(root: str, copy: str, changes: str) -> None:
    """Writes the earlier and the present rows of each path that differs into `changes`."""
    with suppress(FileNotFoundError, GitError):  # then nothing counts as staged by the run
        if filecmp.cmp(copy, _index(root), shallow=False):
            return
        earlier = History(root, copy)
        before = _rows(earlier)
        after = _rows(History(root))
        paths = [path for path in {**before, **after} if before.get(path) != after.get(path)]
        if paths:
            before.update({path: [] for path in earlier.announced()})
        write_object(changes, {path: [before.get(path, []), after.get(path, [])] for path in paths})


def left_staged(history: History, changes: Sequence[str]) -> list[str]:
    """Returns the paths that some runs staged, and that the next commit would still take."""
    paths = _before_the_runs(history, changes)
    if not paths:
        return []
    staged = history.staged()
    committed = history.files(history.commit())
    return sorted(path for path in paths if staged.get(path) != committed.get(path))


def earlier_rows(history: History, changes: Sequence[str]) -> Rows:
    """Returns the rows from before some runs, where git still has their contents."""
    found = _before_the_runs(history, changes)
    if not found:
        return {}
    # git clears away what was only ever staged.
    ids = "".join(f"{row.split()[1]}\n" for rows in found.values() for row in rows)
    answers = history.git("cat-file", "--batch-check", stdin=ids.encode()).decode().splitlines()
    lost = {line.split()[0] for line in answers if line.endswith(" missing")}
    return {path: rows for path, rows in found.items() if lost.isdisjoint(" ".join(rows).split())}


def _before_the_runs(history: History, changes: Sequence[str]) -> Rows:
    """Returns the rows from before some runs, for the paths that are staged as those left them.

    `changes` are the files that `compare` wrote, the oldest first.
    """
    records = [record for record in map(read_object, changes) if record]
    if not (records and history.exists):
        return {}
    now = _rows(history)
    found: Rows = {}
    for record in reversed(records):
        for path, (before, after) in record.items():
            if found.get(path, now.get(path, [])) == after:
                found[path] = before
    return found


def _index(root: str) -> str:
    return os.path.join(git_folder(root), "index")


def _rows(history: History) -> Rows:
    found: Rows = {}
    for line in split_nul(history.git("ls-files", "-z", "--stage")):
        row, _, path = line.partition("\t")
        found.setdefault(path, []).append(row)
    return found
