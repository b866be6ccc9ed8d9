"""Gives a coding CLI a home of its own for one call, which shares only the user's sign-in.

So the user's global instructions and skills do not reach the seat, and no brief stays behind.
"""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ensembra.providers import CliHome
from ensembra.store.files import write_atomic

_HANDING_BACK = threading.Lock()  # a round's seats end side by side
_Stamp = tuple[int, int, int]


class _Share(NamedTuple):
    """One of the user's files, and its link or copy in the temporary home."""

    path: str
    stand_in: str
    stamp: _Stamp  # of the user's file, when the call began


def shared_files(home: CliHome) -> dict[str, str]:
    """Returns the real path of each shared file that the user has, by its name."""
    folder = os.environ.get(home.variable) or os.path.expanduser(home.usual)
    paths = {name: os.path.realpath(os.path.join(folder, name)) for name in home.shared}
    return {name: path for name, path in paths.items() if os.path.isfile(path)}


@contextmanager
def own_home(home: CliHome | None) -> Iterator[dict[str, str]]:
    """Yields the variables that lead the program there."""
    if home is None:
        yield {}
        return
    with tempfile.TemporaryDirectory(prefix="ensembra-home-") as folder:
        shares = [
            _share(path, os.path.join(folder, name)) for name, path in shared_files(home).items()
        ]
        try:
            yield {home.variable: folder}
        finally:
            for share in shares:
                _hand_back(share)


def _stamp(path: str) -> _Stamp:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns


def _share(path: str, stand_in: str) -> _Share:
    """Links the file, or else copies it.

    Windows lets only some users make symbolic links, and a hard link cannot cross drives.
    """
    share = _Share(path, stand_in, _stamp(path))
    os.makedirs(os.path.dirname(stand_in), exist_ok=True)
    for link in (os.symlink, os.link):
        with suppress(OSError):
            link(path, stand_in)
            return share
    shutil.copy(path, stand_in)
    return share


def _hand_back(share: _Share) -> None:
    """Keeps what the program changed, such as a renewed sign-in.

    If the user's file has changed or gone meanwhile, as by another seat or a sign-out, that stands.
    """
    with _HANDING_BACK, suppress(FileNotFoundError):
        if os.path.samefile(share.path, share.stand_in) or _stamp(share.path) != share.stamp:
            return
        content = Path(share.stand_in).read_bytes()
        if content != Path(share.path).read_bytes():
            write_atomic(share.path, content, stat.S_IMODE(os.stat(share.path).st_mode))
