"""Writes files into a temporary folder of our own, so that git can be asked about them."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ensembra.evidence.repo.paths import full_path, is_behind_symlink, is_below_a_file, is_safe_name
from ensembra.evidence.repo.working_files import SYMLINK, Entry


def lay_out(folder: str, entries: Mapping[str, Entry]) -> None:
    """Writes each entry whose place is free and inside the folder.

    Nothing here has to outlast a crash, so nothing waits for the disk.
    """
    folder = os.path.realpath(folder)
    for path, entry in entries.items():
        if entry and _is_free(folder, path):
            _create(full_path(folder, path), *entry)


def _is_free(folder: str, path: str) -> bool:
    if not is_safe_name(path) or is_behind_symlink(folder, path):
        return False
    return not (os.path.lexists(full_path(folder, path)) or is_below_a_file(folder, path))


def _create(full: str, mode: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(full), exist_ok=True)
    if mode == SYMLINK:
        os.symlink(os.fsdecode(data), full)
        return
    with open(full, "xb") as file:
        file.write(data)
    os.chmod(full, int(mode, 8) & 0o777)
