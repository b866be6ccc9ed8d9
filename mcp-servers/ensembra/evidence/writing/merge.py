"""Joins two changes to one file."""

from __future__ import annotations

import os
import tempfile

from ensembra.evidence.repo.working_files import EXECUTABLE, PLAIN, Entry
from ensembra.git import GitError, git


class Conflict(Exception):  # noqa: N818
    """Both sides changed the same lines, or something that has no lines."""


def merged(base: Entry, ours: Entry, theirs: Entry) -> Entry:
    """Returns the file with both sides' changes to `base`, or raises `Conflict`."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    if not (base and ours and theirs):
        raise Conflict
    base_mode, base_data = base
    our_mode, our_data = ours
    their_mode, their_data = theirs
    if not {base_mode, our_mode, their_mode} <= {PLAIN, EXECUTABLE}:
        raise Conflict
    mode = their_mode if our_mode == base_mode else our_mode
    return mode, _merged_lines(base_data, our_data, their_data)


def _merged_lines(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    sides = {"ours": ours, "base": base, "theirs": theirs}  # in the order that git takes them
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in sides.items():
            with open(os.path.join(scratch, name), "wb") as file:
                file.write(data)
        try:
            return git(scratch, "merge-file", "--stdout", *sides)
        except GitError:
            raise Conflict from None
