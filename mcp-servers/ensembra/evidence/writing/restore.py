"""Changes files in a folder, each only if it is as it was seen, and never through a symlink."""

from __future__ import annotations

import os
import stat
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import (
    folders_above,
    full_path,
    is_behind_symlink,
    is_below_a_file,
    is_safe_name,
)
from ensembra.evidence.repo.working_files import EXECUTABLE, SYMLINK, Entry
from ensembra.redact import is_secret_file
from ensembra.store.files import remove_file, write_atomic

# A folder, a device, or a path that leads through a symlink. It equals no file.
OBSTACLE = ("obstacle", b"")
_ALL_READ = 0o444
_ALL_READ_AND_WRITE = 0o666
_OWNER_READS_AND_WRITES = 0o600


class Swap(NamedTuple):
    """A change to one file."""

    path: str
    now: Entry
    wanted: Entry


def read(root: str, path: str, leaving: frozenset[str] = frozenset()) -> Entry:
    """Returns what is at a path, or what will be once the other files in `leaving` are removed."""
    if not is_safe_name(path):
        return OBSTACLE
    if leaving.intersection(folders_above(path)):
        return None
    if is_behind_symlink(root, path):
        return OBSTACLE
    try:
        status = os.lstat(full_path(root, path))
    except (FileNotFoundError, NotADirectoryError):  # Windows does not tell the two apart
        return OBSTACLE if is_below_a_file(root, path) else None
    if stat.S_ISDIR(status.st_mode):
        return None if _holds_only(root, path, leaving) else OBSTACLE
    # Where the file system ignores case, a file that was only recased opens under both names.
    recased = (other for other in leaving if other != path and other.lower() == path.lower())
    if any(os.path.samestat(status, os.lstat(os.path.join(root, other))) for other in recased):
        return None
    return working_files.read(root, path) or OBSTACLE


def _holds_only(root: str, folder: str, files: frozenset[str]) -> bool:
    with os.scandir(os.path.join(root, folder)) as items:
        for item in items:
            path = f"{folder}/{item.name}"
            if item.is_dir(follow_symlinks=False):
                if not _holds_only(root, path, files):
                    return False
            elif path not in files:
                return False
    return True


def survey(root: str, changes: Iterable[Swap]) -> dict[str, Entry]:
    """Returns what each change would meet at its path.

    A file may stand where a folder must go, or the reverse, if it is to be removed.
    """
    swaps = list(changes)
    removals = [swap for swap in swaps if swap.now and not swap.wanted]
    leaving = frozenset(swap.path for swap in removals if read(root, swap.path) == swap.now)
    found = {
        swap.path: read(root, swap.path, leaving if swap.wanted else frozenset()) for swap in swaps
    }
    # A file that is to go has gone already if what is wanted has taken its place.
    placed = {swap.path for swap in swaps if swap.wanted and found[swap.path] == swap.wanted}
    placed_folders = {folder for path in placed for folder in folders_above(path)}
    for path in found:
        if path in placed_folders or placed.intersection(folders_above(path)):
            found[path] = None
    return found


def apply(
    root: str, swaps: Iterable[Swap], permissions: Mapping[str, int] | None = None
) -> list[str]:
    """Makes each swap atomically, and returns the paths left alone for having changed meanwhile.

    `permissions` are those known of the files, and of the folders that were there before them.
    Such a folder is made if need be, and stays even if it is left empty.
    """
    known = permissions or {}
    missed = []
    made: list[str] = []
    removals_first = sorted(swaps, key=lambda swap: swap.wanted is not None)
    for path, now, wanted in removals_first:
        if read(root, path) != now:
            missed.append(path)
        elif wanted:
            made += _make_folders(root, path, known)
            _write(root, path, *wanted, known.get(path))
        else:
            _remove(root, path, known)
    for folder in reversed(made):  # only now, since one may be read-only
        os.chmod(os.path.join(root, folder), known[folder])
    return missed


def _make_folders(root: str, path: str, permissions: Mapping[str, int]) -> list[str]:
    """Makes the missing folders above a path that have known permissions, and returns them."""
    known = [folder for folder in folders_above(path) if folder in permissions]
    missing = [folder for folder in known if not os.path.lexists(os.path.join(root, folder))]
    for folder in missing:
        os.makedirs(os.path.join(root, folder), stat.S_IRWXU)
    return missing


def _remove(root: str, path: str, staying: Container[str]) -> None:
    """Removes a file, and the folders that this leaves empty, except the current one."""
    remove_file(os.path.join(root, path))
    with suppress(OSError):  # the first folder that still holds something ends it
        for folder in reversed(folders_above(path)):
            full = os.path.join(root, folder)
            if folder not in staying and not os.path.samefile(full, os.curdir):
                os.rmdir(full)


def _write(root: str, path: str, mode: str, data: bytes, permissions: int | None) -> None:
    full = os.path.join(root, path)
    if os.path.isdir(full) and not os.path.islink(full):
        for empty_folder, _, _ in os.walk(full, topdown=False):
            os.rmdir(empty_folder)
    if mode == SYMLINK:
        _write_symlink(full, os.fsdecode(data))
        return
    if permissions is not None:
        write_atomic(full, data, permissions)
        os.chmod(full, permissions)
        return
    # Git records only whether a file can be run. Who may read it stays as it is.
    replaces_a_file = os.path.isfile(full) and not os.path.islink(full)
    if replaces_a_file:
        access = os.stat(full).st_mode & _ALL_READ_AND_WRITE
    elif is_secret_file(path):
        access = _OWNER_READS_AND_WRITES
    else:
        access = _ALL_READ_AND_WRITE
    if mode == EXECUTABLE:
        access |= (access & _ALL_READ) >> 2  # whoever may read it may run it
    write_atomic(full, data, access)
    if replaces_a_file:
        os.chmod(full, access)  # the umask has had its say, and this file was there before it


def _write_symlink(full: str, target: str) -> None:
    os.makedirs(os.path.dirname(full), exist_ok=True)
    scratch = f"{full}.{os.urandom(4).hex()}.tmp"
    os.symlink(target, scratch)
    os.replace(scratch, full)
