"""Answers the system calls that are allowed only on the job's own files and processes.

A call on a file is never let through, since its path could be changed after the check. The broker
opens the file, checks where the open file is, and makes the change itself.
"""

from __future__ import annotations

import ctypes
import errno
import fcntl
import os
import re
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ensembra.evidence.probing.jail import kernel, seccomp
from ensembra.evidence.probing.jail.job import is_inside

# From linux/seccomp.h and linux/fcntl.h.
_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_QUESTION = "=QIIiIQ6Q"
_ANSWER = "=QqiI"
_LET_THROUGH = 1
_CURRENT_FOLDER = -100
_NO_FOLLOW = 0x100
_LONGEST_PATH = 4096
_TWO_TIMES = 32  # bytes
_PERMISSIONS = 0o1777  # without those that lend a program its owner's rights

# The arguments of each call, in order.
_SIGNATURES = {
    "chmod": "path mode",
    "fchmod": "base mode",
    "fchmodat": "base path mode",
    "fchmodat2": "base path mode flags",
    "chown": "path user group",
    "fchown": "base user group",
    "lchown": "path user group",
    "fchownat": "base path user group flags",
    "utimensat": "base path times flags",
    "truncate": "path length",
}


class _Call(NamedTuple):
    thread: int
    name: str
    arguments: dict[str, int]


class Broker:
    def __init__(self, listener: int, writable: Sequence[str], is_own: Callable[[int], bool]):
        self.listener = listener
        self._writable = writable
        self._is_own = is_own
        self._on_files = seccomp.calls_on_files()

    def answer(self) -> None:
        """Answers the call that waits."""
        question = bytearray(struct.calcsize(_QUESTION))
        with suppress(FileNotFoundError, InterruptedError):  # the caller has gone meanwhile
            fcntl.ioctl(self.listener, _RECEIVE, question)
            ticket, thread, _, number, _, _, *values = struct.unpack(_QUESTION, question)
            error = 0
            flags = 0
            if name := self._on_files.get(number):
                arguments = dict(zip(_SIGNATURES[name].split(), values))
                error = self._try(_Call(thread, name, arguments))
            elif self._is_own(_signed(values[0])):
                flags = _LET_THROUGH
            else:
                error = errno.EPERM
            fcntl.ioctl(self.listener, _SEND, struct.pack(_ANSWER, ticket, 0, -error, flags))

    def _try(self, call: _Call) -> int:
        """Changes a file if it is the job's own, and returns the number of the error, or 0."""
        try:
            handle = _open_target(call)
            try:
                held = f"/proc/self/fd/{handle}"
                if not any(is_inside(os.readlink(held), folder) for folder in self._writable):
                    return errno.EPERM
                _change(held, call)
            finally:
                os.close(handle)
        except OSError as error:
            return error.errno or errno.EPERM
        except OverflowError:  # no address is that high
            return errno.EFAULT
        return 0


def _open_target(call: _Call) -> int:
    """Returns a descriptor of the file that the call names, as its caller would find it."""
    own = f"/proc/{call.thread}"
    base = _signed(call.arguments.get("base", _CURRENT_FOLDER))
    start = f"{own}/cwd" if base == _CURRENT_FOLDER else f"{own}/fd/{base}"
    address = call.arguments.get("path")
    path = b""
    if address:
        path = _read_memory(call.thread, address, _LONGEST_PATH).partition(b"\0")[0]
    if not path:
        return os.open(start, os.O_PATH)
    named = re.sub(r"^/proc/(?:thread-)?self(?=/)", own, os.fsdecode(path))
    flags = os.O_PATH
    if call.name == "lchown" or call.arguments.get("flags", 0) & _NO_FOLLOW:
        flags |= os.O_NOFOLLOW
    return os.open(os.path.join(start, named), flags)


def _change(path: str, call: _Call) -> None:
    given = call.arguments
    if "mode" in given:
        os.chmod(path, given["mode"] & _PERMISSIONS)
    elif "user" in given:
        os.chown(path, _signed(given["user"]), _signed(given["group"]))
    elif "length" in given:
        os.truncate(path, given["length"])
    else:
        times = None
        if given["times"]:
            times = _read_memory(call.thread, given["times"], _TWO_TIMES).ljust(_TWO_TIMES, b"\0")
        kernel.call("utimensat", _CURRENT_FOLDER, os.fsencode(path), times, 0)


def _read_memory(thread: int, address: int, size: int) -> bytes:
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _signed(value: int) -> int:
    return ctypes.c_int(value).value
