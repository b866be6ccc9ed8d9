"""One table of what in a diff is worth a specialist's call. qa reads every diff, and has no row.

A role that is not here, such as a project's own, sits whenever its preset names it.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ensembra.pipeline.model.facts import Drift
from ensembra.pipeline.risk import parameters
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_product, is_test
from ensembra.text import some

_FILES_NAMED = 3
_MANY_FOLDERS = 4
_MANY_NEW_FILES = 2
_DANGEROUS = (
    r"\b(?:eval|exec\w*|system|popen|spawn\w*|subprocess|child_process|unserialize|pickle|marshal)\b"
    r" ?[.(]|shell ?= ?True|yaml\.load\(|\bunsafe\b|innerHTML|dangerouslySet|\|safe\b|mark_safe"
    r"|\b(?:shell_exec|passthru|proc_open|Command::new|ProcessBuilder|Process\.Start)\b"
    r"|(?is:\b(?:select\b.{1,200}\bfrom|insert into|delete from|update \w+ set)\b)"
    r"|(?i:password|secret|credential|crypt|\bjwt|hmac|csrf|\bcors|cookie|permission|sanitiz"
    r"|redirect|upload|verify ?[=:] ?false|chmod|extractall|api_?key|authorization"
    r"|(?:access|auth|refresh)_?token)"
)
_DEPLOYMENT = r"(?i)(?:^|/)(?:\.github/workflows/|dockerfile|(?:docker-)?compose\.|nginx)|\.tf$"
_CONCURRENT = (
    r"(?i)\b(?:thread\w*|mutex|r?lock|semaphore|atomic\w*|synchronized|transaction\w*|rollback"
    r"|malloc|realloc|waitgroup|chan)\b|\bgo func\b|asyncio\.(?:gather|create_task)|Promise\.all"
    r"|pthread_|_(?:lock|mutex)\b|\b(?:rw|reentrant)(?:lock|mutex)"
)
_UNFINISHED = r"\b(?:TODO|FIXME|XXX|HACK|NotImplemented\w*|unimplemented!|todo!)"


class Diff(NamedTuple):
    changes: Sequence[Change]
    drift: Sequence[Drift]


class Reason(NamedTuple):
    role: str
    finds: Callable[[Diff], list[str]]  # the files, folders or names that it applies to
    says: str  # with a gap for those


def _adding_or_removing(pattern: str) -> Callable[[Diff], list[str]]:
    def finds(diff: Diff) -> list[str]:
        return [
            change.path
            for change in diff.changes
            if is_product(change.path)
            and re.search(pattern, f"{change.added_text}\n{change.removed_text}")
        ]

    return finds


def _deployment(diff: Diff) -> list[str]:
    return [change.path for change in diff.changes if re.search(_DEPLOYMENT, change.path)]


def _new_modules(diff: Diff) -> list[str]:
    new = [each.path for each in diff.changes if each.status == "added" and is_product(each.path)]
    return new if len(new) >= _MANY_NEW_FILES else []


def _moved_or_deleted_modules(diff: Diff) -> list[str]:
    gone = [change for change in diff.changes if change.status in ("deleted", "renamed")]
    return [change.old_path for change in gone if is_product(change.old_path)]


def _many_folders(diff: Diff) -> list[str]:
    paths = [change.path for change in diff.changes if is_product(change.path)]
    folders = sorted({posixpath.dirname(path) or "." for path in paths})
    return folders if len(folders) >= _MANY_FOLDERS else []


def _new_parameters(diff: Diff) -> list[str]:
    """Returns the functions whose callers may now fail. One more option needs no architect."""
    changed = parameters.changed([each for each in diff.changes if not is_test(each.path)])
    return [name for name, breaks_callers in changed.items() if breaks_callers]


def _drift(diff: Diff) -> list[str]:
    return [entry["path"] for entry in diff.drift if entry["grade"] != "low"]


# For each role, the first reason that applies is given.
REASONS = (
    Reason("security", _adding_or_removing(_DANGEROUS), "commands, queries or credentials in {}"),
    Reason("security", _deployment, "how the project is built or deployed: {}"),
    Reason("architect", _new_modules, "new modules: {}"),
    Reason("architect", _moved_or_deleted_modules, "modules moved or deleted: {}"),
    Reason("architect", _many_folders, "changes in many folders: {}"),
    Reason("architect", _new_parameters, "changed parameters of {}"),
    Reason("developer", _adding_or_removing(_CONCURRENT), "concurrency or resources in {}"),
    Reason("devils-advocate", _drift, "departures from the plan: {}"),
    Reason("devils-advocate", _adding_or_removing(_UNFINISHED), "work marked unfinished in {}"),
)
SIT_BY_RULE = tuple(dict.fromkeys(reason.role for reason in REASONS))  # the most needed first
MOST_BY_RULE = 2  # at standard depth; with qa and the final auditor, that makes four calls


def why_needed(role: str, diff: Diff) -> str:
    """Returns what the diff has for this role, or nothing if it has nothing."""
    for reason in REASONS:
        found = reason.finds(diff) if reason.role == role else []
        if found:
            return f"for {reason.says.format(some(found, _FILES_NAMED))}"
    return ""
