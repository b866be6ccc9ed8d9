"""Tells what a pull, a merge or a switch of branch brought into the working tree during a run."""

from __future__ import annotations

import re
from typing import NamedTuple

from ensembra.evidence.repo.plumbing import split
from ensembra.evidence.repo.reader import History


class Arrivals(NamedTuple):
    theirs: set[str]  # files in commits by somebody else, or from before the run
    ours: set[str]  # files in the commits that were made here since


class _Commit(NamedTuple):
    side: str  # `<` if HEAD has left it, `>` if HEAD has gained it
    authored: str
    email: str
    committed: int
    paths: list[str]


def arrivals(history: History, old: str | None, new: str | None, since: float) -> Arrivals:
    found = Arrivals(set(), set())
    if not new or old == new:
        return found
    me = re.search(r"<(.*)>", history.ask("var", "GIT_AUTHOR_IDENT") or "")
    commits = _commits(history, f"{old}...{new}" if old else new)
    gained = {(commit.authored, commit.email) for commit in commits if commit.side == ">"}
    left = {(commit.authored, commit.email) for commit in commits if commit.side == "<"}
    for commit in commits:
        mine = me is not None and commit.email.lower() == me[1].lower()
        made_here = commit.side == ">" and mine and commit.committed >= int(since)
        rewritten = (commit.authored, commit.email) in gained & left  # amended or rebased
        (found.ours if made_here or rewritten else found.theirs).update(commit.paths)
    return found


def _commits(history: History, span: str) -> list[_Commit]:
    shape = "--format=/%m %at %ct %ae"  # no path starts with a slash
    commits: list[_Commit] = []
    for row in split(
        history.git(
            "log", "-z", "--left-right", "--name-only", "--no-renames", "--root", shape, span, "--"
        )
    ):
        if row.startswith("/"):
            side, authored, committed, email = row[1:].split(" ", 3)
            commits.append(_Commit(side, authored, email, int(committed or 0), []))
        elif commits:
            commits[-1].paths.append(row.removeprefix("\n"))
    return commits
