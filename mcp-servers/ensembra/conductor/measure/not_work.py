"""The reasons for which a changed file is not this run's work."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection

from ensembra.conductor.core.run import Run
from ensembra.conductor.measure import by_products
from ensembra.conductor.measure.by_products import Written
from ensembra.conductor.measure.subject import Look, Reasons
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import untracked_among
from ensembra.pipeline.risk import path_roles

UNMENTIONED = ""  # the reason for a cache or a document of Ensembra's own, which nobody is told of
BY_CHECKS = "written while the checks ran"
LOG = "a log"
OUTPUT = "written by a tool"
SANDBOX = "an empty file of the sandbox"
WORKTREE = "another worktree"
ENVIRONMENT = "a virtual environment"
LARGE_DATA = "large untracked data"
IGNORED = "ignored by git"
NEWLY_IGNORED = "newly ignored"
ELSEWHERE = "changed elsewhere"
SAME_SIZE = "encrypted, and saved again at the same size"

_DOCUMENT_FOLDERS = "reports|design|requests|transfer|lessons"
_OUR_LAST_LINE = rb"(?:<!-- ensembra [^\n]+ -->|\*\.private\.md)\s*\Z"
_LONGEST_LAST_LINE = 300


def reasons(run: Run, look: Look, written: Written, paths: Collection[str]) -> Reasons:
    """Returns why each of the paths is not the run's work, for those that are not.

    A file that git tracks, or that the plan names, is work whatever it looks like. Only a log
    that was seen to grow may be tracked.
    """
    planned = planned_files(run)
    found = {}
    if_untracked = {}
    for path in paths:
        if path in look.unseen:
            found[path] = look.unseen[path]
        elif look.is_chosen or path in planned:
            continue
        elif _is_document(run, path):
            found[path] = UNMENTIONED
        elif written.get(path) == by_products.GROWING and path_roles.is_log(path):
            found[path] = LOG
        elif (why := _reason_if_untracked(look, written, path)) is not None:
            if_untracked[path] = why
    untracked = untracked_among(run.project.root, if_untracked)
    return {**found, **{path: why for path, why in if_untracked.items() if path in untracked}}


def _reason_if_untracked(look: Look, written: Written, path: str) -> str | None:
    if path_roles.is_cache(path):
        return UNMENTIONED
    if path in look.empty and path_roles.is_sandbox_placeholder(path):
        return SANDBOX
    if path_roles.is_log(path) or written.get(path) == by_products.GROWING:
        return LOG
    if by_products.is_as_left(written, look, path):
        return BY_CHECKS
    return OUTPUT if path_roles.is_output(path) else None


def of_unkept(name: str) -> str:
    """Returns the reason for a name in the stamps of what is neither stored nor read."""
    return ENVIRONMENT if name.endswith("/") else LARGE_DATA


def planned_files(run: Run) -> set[str]:
    files = run.state.plan["files"] if run.state.plan else []
    return {posixpath.normpath(path.strip("`")) for path in files}


def _is_document(run: Run, path: str) -> bool:
    if not may_be_document(run, path):
        return False
    return is_document(run, path, working_files.read(run.project.root, path))


def may_be_document(run: Run, path: str) -> bool:
    folder = posixpath.normpath(run.state.settings["reports.folder"])
    start = "" if folder == "." else f"{re.escape(folder)}/"
    pattern = rf"{start}(?:{_DOCUMENT_FOLDERS})/(?:.+\.md|(?:.+/)?\.gitignore)"
    return re.fullmatch(pattern, path) is not None


def is_document(run: Run, path: str, entry: working_files.Entry) -> bool:
    """Returns whether Ensembra wrote the file. The user's own pages may lie in the same folder."""
    if entry is None or not may_be_document(run, path):
        return False
    return re.search(_OUR_LAST_LINE, entry[1][-_LONGEST_LAST_LINE:]) is not None
