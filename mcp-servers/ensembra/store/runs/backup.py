"""A copy of a run's folder, kept with the user while others edit the project.

A recursive search and replace, or `git clean`, does not know to leave the journal alone.
"""

from __future__ import annotations

import os
import shutil

from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project
from ensembra.store.runs.ids import BLOB, JOURNAL, keep_runs_out_of_git, runs_in

# Runs that an earlier release left in Execute have their copies under these names.
_FOLDER = "spare"
_LOCK = "spare.lock"


def keep(project: Project, run: str) -> None:
    """Brings the run's copy up to date."""
    with Lock(project.private(_LOCK)):
        _copy(project.own("runs", run), project.private(_FOLDER, run))


def drop(project: Project, run: str) -> None:
    """Removes the run's copy, if it has one."""
    copy = project.private(_FOLDER, run)
    if os.path.isdir(copy):
        with Lock(project.private(_LOCK)):
            shutil.rmtree(copy, ignore_errors=True)


def restore(project: Project) -> None:
    """Puts back each run whose journal no longer starts as its copy does."""
    for run in runs_in(project.private(_FOLDER)):
        with Lock(project.private(_LOCK)):
            kept = _content(project.private(_FOLDER, run, JOURNAL))
            if not _content(project.own("runs", run, JOURNAL)).startswith(kept):
                keep_runs_out_of_git(project)
                _copy(project.private(_FOLDER, run), project.own("runs", run))


def _copy(source: str, target: str) -> None:
    """Copies a run's folder. The journal goes last, so that it never names a missing file."""
    blobs = [name for name in os.listdir(source) if name.endswith(BLOB)]
    missing = [name for name in blobs if not os.path.exists(os.path.join(target, name))]
    for name in [*missing, JOURNAL]:
        write_atomic(os.path.join(target, name), _content(os.path.join(source, name)))


def _content(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read()
