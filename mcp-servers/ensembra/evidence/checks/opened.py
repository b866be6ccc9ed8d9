"""Shows that nothing opened some files while a check ran. Only Linux tells a user that."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

Use = Literal["opened", "not opened", "unknown"]

_IN_OPEN = 0x20  # from linux/inotify.h
_EVENT_BYTES = 4096


class Watch:
    """Watches files for a `with` block, after which `use` says if any process opened one."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.use: Use = "unknown"
        self._paths = paths
        self._events = -1
        self._sees_all = False

    def __enter__(self) -> Watch:
        if sys.platform == "linux":
            library = ctypes.CDLL(None)
            self._events = library.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            places = [os.fsencode(_nearest_existing(path)) for path in self._paths]
            watches = [library.inotify_add_watch(self._events, place, _IN_OPEN) for place in places]
            self._sees_all = -1 not in watches
        return self

    def __exit__(self, *error: object) -> None:
        if self._events < 0:
            return
        if self._sees_all:
            self.use = "not opened"
        with suppress(BlockingIOError):
            os.read(self._events, _EVENT_BYTES)
            self.use = "opened"
        os.close(self._events)


def _nearest_existing(path: str) -> str:
    """Returns the path, or the folder in which a program would miss it."""
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return path
