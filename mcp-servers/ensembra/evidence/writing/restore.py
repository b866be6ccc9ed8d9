"""Changes files in a folder, each only if it is still as it was seen, and never through a link."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.plumbing import split
from ensembra.evidence.repo.working_files import EXECUTABLE, LINK, PLAIN, Entry
from ensembra.git import git
from ensembra.redact import is_secret_file
from ensembra.store.files import write_atomic

OBSTACLE = (
    "obstacle",
    b"",
)  # a folder, a device, or a path that leads through a link; it equals no file


class Swap(NamedTuple):
    path: str
    now: Entry
    wanted: Entry


def folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def rule_files(paths: Iterable[str], name: str) -> set[str]:
    """Each place where a file such as `.gitignore` would apply to one of the paths."""
    return {name} | {f"{folder}/{name}" for path in paths for folder in folders_above(path)}


def read(root: str, path: str, leaving: frozenset[str] = frozenset()) -> Entry:
    """What is at a path, or what will be once the other files in `leaving` have been removed."""
    parts = path.split("/")
    if any(
        part.lower() in ("", ".", "..", ".git") or os.path.basename(part) != part for part in parts
    ):
        return OBSTACLE
    if leaving.intersection(folders_above(path)):
        return None
    full = os.path.join(root, *parts)
    if os.path.normcase(os.path.realpath(os.path.dirname(full))) != os.path.normcase(
        os.path.dirname(full)
    ):
        return OBSTACLE
    try:
        status = os.lstat(full)
    except FileNotFoundError:
        return None
    except NotADirectoryError:
        return OBSTACLE
    if stat.S_ISDIR(status.st_mode):
        return None if _holds_only(root, path, leaving) else OBSTACLE
    # Where the file system ignores case, the old name of a file that was only recased still opens it.
    recased = (other for other in leaving if other != path and other.lower() == path.lower())
    if any(os.path.samestat(status, os.lstat(os.path.join(root, other))) for other in recased):
        return None
    return working_files.read(root, path) or OBSTACLE


def _holds_only(root: str, folder: str, files: frozenset[str]) -> bool:
    with os.scandir(os.path.join(root, folder)) as found:
        inside = {f"{folder}/{item.name}": item.is_dir(follow_symlinks=False) for item in found}
    return all(
        _holds_only(root, path, files) if is_dir else path in files
        for path, is_dir in inside.items()
    )


def survey(root: str, changes: Iterable[Swap]) -> dict[str, Entry]:
    """What each change would meet. A file may stand where a folder must go, or the reverse, if it is to be removed."""
    changes = list(changes)
    leaving = frozenset(
        c.path for c in changes if c.now and not c.wanted and read(root, c.path) == c.now
    )
    found = {c.path: read(root, c.path, leaving if c.wanted else frozenset()) for c in changes}
    # A file that is to go has gone already if the folder, file or link that is wanted has taken its place.
    placed = {c.path for c in changes if c.wanted and found[c.path] == c.wanted}
    folders = {folder for path in placed for folder in folders_above(path)}
    return {
        path: None if path in folders or placed.intersection(folders_above(path)) else entry
        for path, entry in found.items()
    }


def apply(root: str, swaps: Iterable[Swap]) -> list[str]:
    """Returns the paths that were left alone because they changed at the last moment. Each swap is atomic."""
    missed = []
    for path, now, wanted in sorted(swaps, key=lambda swap: swap.wanted is not None):
        if read(root, path) != now:
            missed.append(path)
        elif wanted:
            _write(root, path, *wanted)
        else:
            _remove(root, path)
    return missed


def lay_out(folder: str, entries: Mapping[str, Entry]) -> None:
    """Fills a scratch folder of our own. Nothing in it has to outlast a crash, so nothing waits for the disk."""
    folder = os.path.realpath(folder)
    for path, entry in entries.items():
        if entry and read(folder, path) is None:
            full = os.path.join(folder, path)
            os.makedirs(os.path.dirname(full), exist_ok=True)
            if entry[0] == LINK:
                os.symlink(os.fsdecode(entry[1]), full)
            else:
                with open(full, "xb") as file:
                    file.write(entry[1])
                os.chmod(full, int(entry[0][3:], 8))


def _remove(root: str, path: str) -> None:
    os.remove(os.path.join(root, path))
    with suppress(OSError):  # the first folder that still holds something ends it
        for folder in reversed(folders_above(path)):
            if not os.path.samefile(os.path.join(root, folder), os.curdir):
                os.rmdir(os.path.join(root, folder))


def _write(root: str, path: str, mode: str, data: bytes) -> None:
    full = os.path.join(root, path)
    if os.path.isdir(full) and not os.path.islink(full):
        for empty, _, _ in os.walk(full, topdown=False):
            os.rmdir(empty)
    if mode == LINK:
        os.makedirs(os.path.dirname(full), exist_ok=True)
        scratch = f"{full}.{os.urandom(4).hex()}.tmp"
        os.symlink(os.fsdecode(data), scratch)
        os.replace(scratch, full)
        return
    # Git records only whether a file can be run. Who may read it stays as it is.
    replaces = os.path.isfile(full) and not os.path.islink(full)
    access = os.stat(full).st_mode & 0o666 if replaces else 0o600 if is_secret_file(path) else 0o666
    if mode == EXECUTABLE:
        access |= (access & 0o444) >> 2
    write_atomic(full, data, access)
    if replaces:
        os.chmod(full, access)  # the umask has had its say, and this file was there before it


def ignored(paths: Iterable[str], rules: Mapping[str, Entry]) -> set[str]:
    """The paths that a set of `.gitignore` files hides."""
    with tempfile.TemporaryDirectory() as scratch:
        git(scratch, "init", "-q", "--template=")
        lay_out(
            scratch,
            {
                **dict.fromkeys(paths, (PLAIN, b"")),
                **{p: rule for p, rule in rules.items() if rule},
            },
        )
        listed = git(
            scratch, "ls-files", "-z", "--others", "--ignored", "--exclude-per-directory=.gitignore"
        )
    return set(split(listed))
