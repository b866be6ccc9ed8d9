"""Decides which of a run's files a commit takes, and finds the changed files that it leaves out."""

from __future__ import annotations

import os
import posixpath
from typing import NamedTuple

from ensembra.conductor.core.run import Run
from ensembra.errors import EnsembraError
from ensembra.evidence.diffs import filtered
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import folders_above, is_among
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.writer import Repository
from ensembra.features.after_run import ignored_files
from ensembra.features.after_run.finished_run import FinishedRun
from ensembra.git import own_folder, without_worktrees
from ensembra.pipeline.risk.path_roles import is_source
from ensembra.text import some

# What to do with the user's own earlier changes, and with source that git ignores.
LEAVE = "leave"
INCLUDE = "include"
_ANY_OTHER_NAME = "ensembra-any-other-name"
_IGNORED = "git ignores it"


class Selection(NamedTuple):
    paths: list[str]  # the audited files that the commit takes
    forced: list[str]  # those of them that git ignores
    left_out: dict[str, str]  # the audited files that it does not take, each with the reason


def select(finished: FinishedRun, repo: Repository, ignored_source: str) -> Selection:
    """Returns the files to commit. `ignored_source` is LEAVE, INCLUDE, or empty if not said."""
    changed = Snapshots(finished.run.project).changed(finished.start, finished.audited)
    changed = ignored_files.without_others_folders(repo.root, changed)
    reasons = _no_longer_work(finished, changed)
    changed = [path for path in changed if path not in reasons]
    _require_one_repository(repo, changed)
    ignored = repo.ignored([path for path in changed if working_files.mode_of(repo.root, path)])
    forced = sorted(filter(is_source, ignored))
    if ignored_source == LEAVE:
        forced = []
    reasons.update(dict.fromkeys(sorted(ignored.difference(forced)), _IGNORED))
    paths = [path for path in changed if path not in reasons]
    if reasons and not paths:
        rows = [f"{path} ({why})" for path, why in reasons.items()]
        raise EnsembraError(
            "nothing-to-commit",
            f"All that the run changed is left out of a commit: {some(rows)}. "
            "Commit by hand what you want of it.",
        )
    return Selection(paths, forced, reasons)


def _no_longer_work(finished: FinishedRun, audited: list[str]) -> dict[str, str]:
    """Returns the audited files that a program had rewritten by the verdict, with the reasons."""
    confirmed = finished.run.state.facts.get("confirm")
    if not confirmed or confirmed["tree"] != finished.audited:
        return {}
    return {
        path: each["why"]
        for each in confirmed.get("left_out", [])
        for path in audited
        if is_among(path, [each["path"]])
    }


def _require_one_repository(repo: Repository, changed: list[str]) -> None:
    for folder in {folder for path in changed for folder in folders_above(path)}:
        if os.path.lexists(os.path.join(repo.root, folder, ".git")):
            raise EnsembraError(
                "nested-repository",
                f"The run changed files in {folder}, a repository of its own. Commit by hand.",
            )


def require_not_singled_out(repo: Repository, forced: list[str]) -> None:
    """Refuses source that a rule names itself, as `local_settings.py` is, and not by its folder."""
    beside = {path: posixpath.join(posixpath.dirname(path), _ANY_OTHER_NAME) for path in forced}
    by_folder = repo.ignored(beside.values())
    named = [path for path, other in beside.items() if other not in by_folder]
    if named:
        raise EnsembraError(
            "ignored-source",
            f"The run's work includes {some(named)}, which git is told to ignore by name. "
            f"Give --ignored {INCLUDE} or --ignored {LEAVE}.",
        )


def left_out(run: Run, repo: Repository, selection: Selection) -> dict[str, str]:
    """Returns the changed files that the commit does not take, each with the reason."""
    by_the_run = ignored_files.changes(run, selection.paths)
    reasons = {row["path"]: _IGNORED for row in by_the_run if row["change"] != "deleted"}
    own = f"{own_folder(repo.root)}/"
    audited = set(selection.paths)
    for path in without_worktrees(repo.root, repo.uncommitted()):
        if path not in audited and not path.startswith(own):
            reasons[path] = "not part of the audited change"
    reasons.update(selection.left_out)
    # With its filter off, git takes an LFS file that was only touched for a changed one.
    in_lfs = filtered.attributes(History(repo.root), list(reasons), "filter")
    for path, pointer in repo.committed(in_lfs).items():
        if filtered.is_behind_pointer(repo.root, path, pointer):
            del reasons[path]
    return reasons
