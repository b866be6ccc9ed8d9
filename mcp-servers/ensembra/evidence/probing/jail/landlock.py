"""Holds a process to the files of its job, and keeps it from tracing any process outside."""

from __future__ import annotations

import os
import struct
from contextlib import suppress

from ensembra.evidence.probing.jail import kernel
from ensembra.evidence.probing.jail.job import Job

# From linux/landlock.h.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
_READ = 0xD  # execute, read a file, list a folder
_OF_A_FILE = 0x4007  # execute, write, read, truncate
_MAKE_DEVICES = 0x840
_RIGHTS_SINCE = {1: 0x1FFF, 2: 0x2000, 3: 0x4000}  # the first thirteen; move; truncate
_SIGNALS_AND_ABSTRACT_SOCKETS = 3

WITH_TRUNCATE = 3
WITH_SIGNALS = 6


def version() -> int:
    """Returns the version of the kernel's Landlock, or 0 if it has none."""
    try:
        return kernel.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def ruleset(job: Job, known: int) -> int:
    """Returns a descriptor of the job's rules, for that version of Landlock."""
    handled = sum(rights for since, rights in _RIGHTS_SINCE.items() if since <= known)
    scopes = _SIGNALS_AND_ABSTRACT_SOCKETS if known >= WITH_SIGNALS else 0
    attributes = struct.pack("QQQ", handled, 0, scopes)
    rules = kernel.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path in job.readable:
        _allow(rules, path, _READ)
    for path in (*job.writable, os.devnull):
        _allow(rules, path, handled & ~_MAKE_DEVICES)
    return rules


def _allow(rules: int, path: str, rights: int) -> None:
    if not os.path.isdir(path):
        rights &= _OF_A_FILE
    with suppress(OSError):  # what is not there, or not the user's, stays forbidden
        handle = os.open(path, os.O_PATH)
        try:
            rule = struct.pack("=Qi", rights, handle)
            kernel.call("syscall", _ADD_RULE, rules, _PATH_BENEATH, rule, 0)
        finally:
            os.close(handle)


def restrict(rules: int) -> None:
    kernel.call("syscall", _RESTRICT_SELF, rules, 0)
