"""Starts and ends programs on Linux and macOS, where each gets a session of its own."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any

assert sys.platform != "win32"

ENDINGS = ("",)  # of what can be started
_GRACE_SECONDS = 1.5  # between the interrupt and the kill, for a runner to drop its test database
_GRACE_POLL_SECONDS = 0.02


class Tree:
    """A running program and all that it has started."""

    def __init__(self, command: str | Sequence[str], start: partial[subprocess.Popen[Any]]) -> None:
        self.child = start(command, shell=isinstance(command, str), start_new_session=True)

    def kill(self) -> None:
        _signal_tree(self.child.pid, signal.SIGKILL)

    def end(self) -> None:
        if self.child.poll() is None:
            _end_tree(self.child.pid, self.child.poll)
        else:
            self.kill()  # what it left in the background
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(_GRACE_SECONDS)


def end_orphan(pid: int) -> None:
    """Ends a program whose parent was killed."""
    _end_tree(pid, lambda: None)


def is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def is_console(stream: IO[str]) -> bool:
    return stream.isatty()


def _end_tree(pid: int, reap: Callable[[], object]) -> None:
    """Interrupts a process and all that it started, and kills what is left after a moment."""
    try:
        _signal_tree(pid, signal.SIGINT)
        deadline = time.monotonic() + _GRACE_SECONDS
        while _groups(pid) and time.monotonic() < deadline:
            time.sleep(_GRACE_POLL_SECONDS)
            reap()
    finally:  # a second Ctrl-C cuts the grace short
        _signal_tree(pid, signal.SIGKILL)


def _signal_tree(pid: int, number: int) -> None:
    for group in _groups(pid):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def _groups(session: int) -> set[int]:
    """Returns the live process groups of a session. Programs such as `timeout` start their own."""
    if not os.path.exists(f"/proc/{os.getpid()}/stat"):  # only Linux lists the processes
        with suppress(OSError):
            os.killpg(session, 0)
            return {session}
        return set()
    groups = set()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):  # it has just ended
            if os.getsid(int(pid)) == session and not _is_zombie(pid):
                groups.add(os.getpgid(int(pid)))
    return groups


def _is_zombie(pid: str) -> bool:
    with open(f"/proc/{pid}/stat", "rb") as file:
        return file.read().rpartition(b") ")[2].startswith(b"Z")
