"""A copy of a run's folder, kept with the user while others edit the project.

A recursive search and replace, or `git clean`, does not know to leave the journal alone.
"""

from __future__ import annotations

import os
import shutil

from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project
from ensembra.store.runs.ids import BLOB, JOURNAL, RUN_ID, keep_runs_out_of_git


def _content(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read()


def _copy(source: str, target: str) -> None:
    """The journal goes last, so that it never names a file that is not there yet."""
    for name in [*(name for name in os.listdir(source) if name.endswith(BLOB)), JOURNAL]:
        if name == JOURNAL or not os.path.exists(os.path.join(target, name)):
            write_atomic(os.path.join(target, name), _content(os.path.join(source, name)))


def keep(project: Project, run: str) -> None:
    with Lock(project.private("spare.lock")):
        _copy(project.own("runs", run), project.private("spare", run))


def drop(project: Project, run: str) -> None:
    if os.path.isdir(project.private("spare", run)):
        with Lock(project.private("spare.lock")):
            shutil.rmtree(project.private("spare", run), ignore_errors=True)


def restore(project: Project) -> None:
    """Puts back each run whose journal no longer starts as its copy does."""
    folder = project.private("spare")
    for run in filter(RUN_ID.fullmatch, os.listdir(folder) if os.path.isdir(folder) else ()):
        with Lock(project.private("spare.lock")):
            kept = _content(os.path.join(folder, run, JOURNAL))
            if not _content(project.own("runs", run, JOURNAL)).startswith(kept):
                keep_runs_out_of_git(project)
                _copy(os.path.join(folder, run), project.own("runs", run))
