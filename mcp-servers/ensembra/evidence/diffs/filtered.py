"""Compares a working file with what a git filter made of it, without running the filter."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Collection

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.reader import History
from ensembra.evidence.repo.working_files import SYMLINK, Entry
from ensembra.git import join_nul, split_nul

_LFS_VERSION = b"version https://git-lfs.github.com/spec/v1\n"
_BLOCK = 1 << 20
_SIZE_IN_THE_INDEX = r"(?s)([^\0]*)\0.*?size: (\d+)[^\n]*\n"


def attributes(history: History, paths: Collection[str], *names: str) -> dict[str, dict[str, str]]:
    """Returns, by path, those of the named attributes that git has a value for."""
    if not (paths and history.exists):
        return {}
    fields = split_nul(history.git("check-attr", "-z", "--stdin", *names, stdin=join_nul(paths)))
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3]):
        if value != "unspecified":
            found.setdefault(path, {})[name] = value
    return found


def is_behind_pointer(root: str, path: str, stored: Entry) -> bool:
    """Returns whether `stored` is an LFS pointer to just what the working file holds."""
    if not (stored and stored[1].startswith(_LFS_VERSION)):
        return False
    if working_files.mode_of(root, path) in (None, SYMLINK):
        return False
    digest = hashlib.sha256()
    with open(os.path.join(root, path), "rb") as file:
        while block := file.read(_BLOCK):
            digest.update(block)
    return f"oid sha256:{digest.hexdigest()}\n".encode() in stored[1]


def of_the_same_size(history: History, paths: Collection[str]) -> set[str]:
    """Returns the filtered files that are as long as they were when git last took them in."""
    filtered = attributes(history, paths, "filter")
    if not filtered:
        return set()
    listing = os.fsdecode(history.git("ls-files", "-z", "--debug"))
    return {
        path
        for path, size in re.findall(_SIZE_IN_THE_INDEX, listing)
        if path in filtered and working_files.size_of(history.root, path) == int(size)
    }
