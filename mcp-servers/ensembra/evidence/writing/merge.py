"""Joins two changes to one file."""

from __future__ import annotations

import os
import tempfile

from ensembra.evidence.repo.working_files import EXECUTABLE, PLAIN, Entry
from ensembra.git import GitError, git


class Conflict(Exception):  # noqa: N818
    """Both sides changed the same lines, or something that has no lines."""


def merged(base: Entry, ours: Entry, theirs: Entry) -> Entry:
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    if not (base and ours and theirs) or not {base[0], ours[0], theirs[0]} <= {PLAIN, EXECUTABLE}:
        raise Conflict
    mode = theirs[0] if ours[0] == base[0] else ours[0]
    with tempfile.TemporaryDirectory() as scratch:
        sides = {"ours": ours[1], "base": base[1], "theirs": theirs[1]}
        for name, data in sides.items():
            with open(os.path.join(scratch, name), "wb") as file:
                file.write(data)
        try:
            return mode, git(scratch, "merge-file", "--stdout", *sides)
        except GitError:
            raise Conflict from None
