"""Finds work that was done in another worktree than the run's own."""

from __future__ import annotations

import os
from contextlib import suppress

from ensembra.errors import EnsembraError
from ensembra.evidence.repo.reader import History
from ensembra.git import other_worktrees, own_folder, split_nul
from ensembra.text import one_line

_CLOCK_SLACK = 2  # seconds; some file systems keep times no finer than this


def changed_elsewhere(root: str, since: float) -> str:
    """Returns what to tell the user if another worktree has changed since then, or else nothing.

    It is for a run that finds no change of its own. `since` is when Execute began.
    """
    own_head = History(root).commit()
    found = []
    for folder in other_worktrees(root):
        with suppress(EnsembraError):  # a worktree that git refuses must not end this run
            paths = _changed(History(folder), own_head, since - _CLOCK_SLACK)
            if paths:
                more = f" and {len(paths) - 1} more" if paths[1:] else ""
                found.append(one_line(f"{paths[0]}{more} changed in the worktree {folder}"))
    if not found:
        return ""
    return (
        f"Nothing changed in {root}, where this run began, but {', and '.join(found)}. "
        "If that is this run's work, make the change here, or run /ensembra:review there."
    )


def _changed(history: History, own_head: str | None, since: float) -> list[str]:
    """Returns the files that were edited since then, whether or not they have been committed."""
    head = history.commit()
    staged = history.staged().items() ^ history.files(head).items()
    paths = {*history.modified(), *history.untracked(), *(path for path, _ in staged)}
    if head and own_head:
        recent = ("--format=", "--name-only", "--no-renames", f"--max-age={int(since)}")
        known = ("--not", own_head, "--remotes")
        paths.update(split_nul(history.git("log", "-z", *recent, head, *known, "--")))
    own = own_folder(history.root) + "/"
    work = (path for path in paths if not path.startswith(own))
    return sorted(path for path in work if _last_write(os.path.join(history.root, path)) >= since)


def _last_write(path: str) -> float:
    """Returns when a file was written or, for one that is gone, the nearest folder above it."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.lstat(path).st_mtime
