"""Tells what a pull, a merge or a switch of branch brought into the working tree during a run."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.evidence.repo.reader import History
from ensembra.git import split_nul

# The side, the two times and the author's address. No path starts with a slash.
_HEADING_FORMAT = "--format=/%m %at %ct %ae"
_LOG_OPTIONS = ("-z", "--left-right", "--name-only", "--no-renames", "--root", _HEADING_FORMAT)


class Arrivals(NamedTuple):
    theirs: set[str]  # files in commits by somebody else, or from before the run
    ours: set[str]  # files in the commits that were made here since


class _Authorship(NamedTuple):
    """What stays the same when a commit is amended or rebased."""

    time: str
    email: str


class _Commit(NamedTuple):
    gained: bool  # whether HEAD has gained it; otherwise HEAD has left it
    authorship: _Authorship
    committed_at: int
    paths: list[str]


def files_by_author(history: History, old: str | None, new: str | None, since: float) -> Arrivals:
    """Returns the files of the commits between two positions of HEAD, by whose they are."""
    found = Arrivals(set(), set())
    if not new or old == new:
        return found
    my_email = _users_email(history)
    commits = _commits(history, f"{old}...{new}" if old else new)
    gained = {commit.authorship for commit in commits if commit.gained}
    left = {commit.authorship for commit in commits if not commit.gained}
    rewritten = gained & left
    for commit in commits:
        is_mine = commit.authorship.email.lower() == my_email
        made_here = commit.gained and is_mine and commit.committed_at >= int(since)
        if made_here or commit.authorship in rewritten:
            found.ours.update(commit.paths)
        else:
            found.theirs.update(commit.paths)
    return found


def _users_email(history: History) -> str | None:
    """Returns the address under which the user commits, in lower case."""
    match = re.search(r"<(.*)>", history.ask("var", "GIT_AUTHOR_IDENT") or "")
    return match[1].lower() if match else None


def _commits(history: History, revisions: str) -> list[_Commit]:
    commits: list[_Commit] = []
    for field in split_nul(history.git("log", *_LOG_OPTIONS, revisions, "--")):
        if field.startswith("/"):
            side, authored_at, committed_at, email = field[1:].split(" ", 3)
            authorship = _Authorship(authored_at, email)
            commits.append(_Commit(side == ">", authorship, int(committed_at or 0), []))
        elif commits:
            commits[-1].paths.append(field.removeprefix("\n"))
    return commits
