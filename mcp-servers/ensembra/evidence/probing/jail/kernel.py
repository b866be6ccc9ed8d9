"""Makes the Linux system calls for which Python has no function."""

from __future__ import annotations

import ctypes
import os
import struct
from functools import cache

# From linux/prctl.h and linux/capability.h.
PARENT_DEATH_SIGNAL = 1
ADOPT_ORPHANS = 36
_NO_NEW_PRIVILEGES = 38
_CAPABILITIES_VERSION = 0x20080522


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call(function: str, *values: object) -> int:
    """Calls a function of the C library, and raises its error."""
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in values]
    result = int(getattr(_library(), function)(*words))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def set_option(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def drop_privileges() -> None:
    """Gives up for good what root may do beyond other users."""
    set_option(_NO_NEW_PRIVILEGES, 1)
    call("capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), struct.pack("6I", *[0] * 6))
