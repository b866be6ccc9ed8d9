"""Clears away, now and then, what old runs have left in the user's own folder."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress

from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import parallel
from ensembra.errors import EnsembraError
from ensembra.evidence.repo import cleaning
from ensembra.evidence.repo.reader import History
from ensembra.evidence.writing import surroundings, worktrees
from ensembra.git import main_worktree
from ensembra.pipeline import flow
from ensembra.pipeline.model.table import Stage
from ensembra.store.files import Lock, names_in, read_object, write_object
from ensembra.store.folders import remove_folder
from ensembra.store.project import Project, home
from ensembra.store.runs import backup
from ensembra.store.runs.ids import JOURNAL, run_ids
from ensembra.store.runs.journal import Journal

RUNS_KEPT = 20
DAYS_KEPT = 30
BACKUPS_KEPT = 20
DAYS_A_BACKUP_IS_KEPT = 90
UNDO_BACKUPS = "undo"
_DAYS_BETWEEN = 7
_DAY = 24 * 60 * 60
# `runs` are those whose snapshots are gone, and the file's age says when that was. `root` is the
# checkout, and `main` the one that it was made from.
_RECORD = "cleaned.json"


def expired_runs(project: Project) -> list[str]:
    """Returns the runs whose snapshots have been cleared away."""
    runs: list[str] = read_object(project.private(_RECORD)).get("runs", [])
    return runs


def clean_if_due(run: Run) -> None:
    """Cleans up once a week. A failure holds up no run, and the next week brings another try."""
    project = run.project
    record = project.private(_RECORD)
    if os.path.exists(record) and not _is_older(record, _DAYS_BETWEEN):
        return
    try:
        with Lock(project.private("cleaning.lock")):
            _clean(run)
    except (EnsembraError, OSError) as error:
        run.note("cleaning", f"Old snapshots could not be cleared away: {error}")


def _clean(current: Run) -> None:
    project = current.project
    backup.restore(project)  # a run whose folder was deleted in mid-edit still needs its snapshots
    runs = run_ids(project)
    before = set(expired_runs(project))
    expired = before.intersection(runs)
    expired.update(run for run in runs[RUNS_KEPT:] if run in before or _has_expired(project, run))
    main = main_worktree(project.root)
    record = {"runs": sorted(expired), "root": project.root, "main": main}
    write_object(project.private(_RECORD), record)
    kept = [run for run in runs if run not in expired]
    for run in expired.intersection(worktrees.leftovers(project)):
        parallel.clear_away(current, run)
    for folder in (UNDO_BACKUPS, worktrees.KEPT):
        _remove_old_backups(project.private(folder))
    surroundings.keep_only(project, kept)
    store = project.private("trees", "HEAD")  # written once, when the store is made
    has_old_snapshots = os.path.exists(store) and (expired or _is_older(store, DAYS_KEPT))
    # Workers borrow from a snapshot that no journal names.
    has_workers = any(worktrees.Worktrees(project, run).has_repository() for run in kept)
    if has_old_snapshots and not has_workers:
        cleaning.keep_only(project, {name for run in kept for name in _ids_in(project, run)})
    _clean_after_removed_worktrees(project, main)


def _clean_after_removed_worktrees(project: Project, main: str) -> None:
    """Removes the old snapshots of the repository's former worktrees, where no run will come."""
    for name in names_in(home("projects")):
        with suppress(EnsembraError, OSError):  # another project's folder may be in any state
            record = read_object(home("projects", name, _RECORD))
            if record.get("main") != main or os.path.exists(record["root"]):
                continue
            # One that git still lists may be on a disk that is not mounted.
            listed = History(project.root).git("worktree", "list", "--porcelain")
            is_listed = (
                os.fsencode(f"worktree {record['root']}".replace(os.sep, "/"))
                in listed.splitlines()
            )
            store = home("projects", name, "trees")
            if not is_listed and _is_older(store, DAYS_KEPT):
                remove_folder(store)


def _has_expired(project: Project, run: str) -> bool:
    """Returns whether the run is old, and can never go on."""
    if not _is_older(project.own("runs", run, JOURNAL), DAYS_KEPT):
        return False
    with suppress(EnsembraError):  # a later release may be able to read it
        state = Journal(project, run).state
        can_go_on = flow.resumption(state) or flow.overruling(state, "")
        return state.stage is Stage.DONE and not can_go_on
    return False


def _ids_in(project: Project, run: str) -> list[str]:
    """Returns all that looks like a tree's id, so that no kind of fact can be overlooked."""
    with open(project.own("runs", run, JOURNAL), "rb") as file:
        return [name.decode() for name in re.findall(rb'"([0-9a-f]{40})"', file.read())]


def _remove_old_backups(folder: str) -> None:
    paths = [os.path.join(folder, name) for name in names_in(folder)]
    for path in sorted(paths, key=os.path.getmtime, reverse=True)[BACKUPS_KEPT:]:
        if _is_older(path, DAYS_A_BACKUP_IS_KEPT):
            remove_folder(path)


def _is_older(path: str, days: int) -> bool:
    return time.time() - os.path.getmtime(path) > days * _DAY
