"""Tells with which arguments the program that started this one was started."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

_KERNEL = 1  # CTL_KERN and KERN_PROCARGS2, from sys/sysctl.h
_ARGUMENTS_OF = 49
_COUNT_BYTES = 4


def parents_arguments() -> list[str]:
    """Returns them with the program first. Only Linux and macOS tell them."""
    if sys.platform == "darwin":
        return _in_record(_record_on_macos(os.getppid()))
    with suppress(OSError), open(f"/proc/{os.getppid()}/cmdline", "rb") as file:
        return os.fsdecode(file.read()).removesuffix("\0").split("\0")
    return []


def _record_on_macos(pid: int) -> bytes:
    """Returns the kernel's record, since `ps` does not show where an argument ends."""
    import ctypes

    name = (ctypes.c_int * 3)(_KERNEL, _ARGUMENTS_OF, pid)
    record = ctypes.create_string_buffer(os.sysconf("SC_ARG_MAX"))
    size = ctypes.c_size_t(len(record))
    sysctl = ctypes.CDLL(None).sysctl
    if sysctl(name, len(name), record, ctypes.byref(size), None, ctypes.c_size_t(0)):
        return b""
    return record.raw[: size.value]


def _in_record(record: bytes) -> list[str]:
    """Returns the arguments, which follow their count, the program's path and some padding."""
    count = int.from_bytes(record[:_COUNT_BYTES], sys.byteorder)
    _, _, rest = record[_COUNT_BYTES:].partition(b"\0")
    return [os.fsdecode(word) for word in rest.lstrip(b"\0").split(b"\0")[:count]]
