"""Keeps small ignored files, such as local settings, so that undo can put them back.

They may hold secrets, so they enter no repository and no journal. They lie in the user's own
folder, unencrypted, in files that only the user's account can read.
"""

from __future__ import annotations

import json
import os
import posixpath
import zlib
from collections import Counter
from collections.abc import Collection, Mapping

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.working_files import Entry
from ensembra.evidence.writing.restore import Swap
from ensembra.pipeline.risk.path_roles import is_built, is_log, is_output
from ensembra.redact import is_secret_file
from ensembra.store.files import OWNER_ONLY, write_atomic

_LARGEST = 100_000  # bytes
_MOST_IN_A_FOLDER = 20  # where there are more, a program has written them
_MOST_IN_ALL = 200
# By path, the file as it was, and then as the run left it if that differs.
_Versions = dict[str, list[Entry]]


def keep(root: str, ignored: Collection[str], copies: str) -> list[str]:
    """Copies those files that look hand-written into the file `copies`, and returns their paths."""
    crowds = Counter(map(posixpath.dirname, ignored))
    found: _Versions = {}
    for path in sorted(ignored, key=lambda path: (path.count("/"), path)):
        is_crowded = "/" in path and crowds[posixpath.dirname(path)] > _MOST_IN_A_FOLDER
        if is_crowded or is_built(path) or is_log(path) or is_output(path):
            continue
        entry = _read_if_small(root, path)
        if entry and (b"\0" not in entry[1] or is_secret_file(path)):
            found[path] = [entry]
        if len(found) == _MOST_IN_ALL:
            break
    _save(copies, found)
    return list(found)


def compare(root: str, copies: str, changes: str) -> list[str]:
    """Writes both versions of each changed file into `changes`, and returns all copied paths."""
    copied = _load(copies)
    changed: _Versions = {}
    for path, [before] in copied.items():
        now = _read_if_small(root, path)
        is_known = now or not os.path.lexists(os.path.join(root, path))
        if is_known and now != before:
            changed[path] = [before, now]
    if copied:
        _save(changes, changed)
    return list(copied)


def ways_back(changes: str) -> dict[str, Swap]:
    """Returns, by path, the swaps that take back what `compare` found."""
    return {path: Swap(path, now, before) for path, (before, now) in _load(changes).items()}


def _read_if_small(root: str, path: str) -> Entry:
    is_small = working_files.size_of(root, path) <= _LARGEST
    return working_files.read(root, path) if is_small else None


def _save(file: str, versions: Mapping[str, list[Entry]]) -> None:
    if not (versions or os.path.exists(file)):
        return
    as_text = {
        path: [(entry[0], entry[1].decode("latin-1")) if entry else None for entry in entries]
        for path, entries in versions.items()
    }
    write_atomic(file, zlib.compress(json.dumps(as_text).encode(), 1), OWNER_ONLY)


def _load(file: str) -> _Versions:
    if not os.path.exists(file):
        return {}
    with open(file, "rb") as opened:
        as_text = json.loads(zlib.decompress(opened.read()))
    return {
        path: [(entry[0], entry[1].encode("latin-1")) if entry else None for entry in entries]
        for path, entries in as_text.items()
    }
