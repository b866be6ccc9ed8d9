"""Runs a check so that it can write nothing in the project, where Linux has Landlock.

Every check in a scratch copy runs under it there, and only there may the copy link to the project's
files. The restriction cannot be lifted, so the check is run from a process of its own.
"""

from __future__ import annotations

import ctypes
import os
import pickle
import struct
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import ensembra
from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import Result, Selection, run_check
from ensembra.process import run_program

# From linux/landlock.h and linux/prctl.h.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
_FILE_WRITES = 0x4002  # write and truncate
_ALL_WRITES = 0x7FF2  # those, and make, remove and move
_FIRST_VERSION_WITH_TRUNCATE = 3

_EXTRA_SECONDS = 30  # for the guard's own start, and for reading the report
_START = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import serve; serve()"


class Job(NamedTuple):
    command: str
    folder: str
    seconds: float
    env: Mapping[str, str]
    selection: Selection | None


def is_available() -> bool:
    if sys.platform != "linux":
        return False
    return _system_call(_CREATE_RULESET, None, 0, _ASK_VERSION) >= _FIRST_VERSION_WITH_TRUNCATE


def run_guarded(
    job: Job, protected: Sequence[str], temporary: str, cancel: Cancel
) -> Result | None:
    """Runs a check that can write nothing under `protected`. Returns None if the guard failed."""
    with tempfile.TemporaryDirectory(dir=temporary) as folder:
        mailbox = os.path.join(folder, "job")
        with open(mailbox, "wb") as file:
            pickle.dump((job, protected), file)
        packages = os.path.dirname(os.path.dirname(ensembra.__file__))
        words = [sys.executable, "-I", "-c", _START, packages, mailbox]
        seconds = job.seconds + _EXTRA_SECONDS
        done = run_program(words, job.folder, seconds, cancel, env={"TMPDIR": temporary})
        if done.exit_code != 0:
            return None
        with open(mailbox, "rb") as answer:
            result: Result = pickle.load(answer)
        return result


def serve() -> None:
    """Does the job in the file that the last argument names, and leaves the result in its place."""
    with open(sys.argv[-1], "rb") as file:
        job, protected = pickle.load(file)
    _forbid_writes(protected)
    result = run_check(job.command, job.folder, job.seconds, Cancel(), job.env, job.selection)
    with open(sys.argv[-1], "wb") as answer:
        pickle.dump(result, answer)


def _forbid_writes(protected: Sequence[str]) -> None:
    """Restricts this process. Landlock can only allow, so everything else is allowed by name."""
    handled = struct.pack("Q", _ALL_WRITES)
    rules = _system_call(_CREATE_RULESET, handled, len(handled), 0)
    for entry in _all_beside(os.sep, protected):
        rights = _ALL_WRITES if entry.is_dir() else _FILE_WRITES
        with suppress(OSError):  # it has gone meanwhile
            handle = os.open(entry.path, getattr(os, "O_PATH", 0))
            _system_call(_ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", rights, handle), 0)
            os.close(handle)
    ctypes.CDLL(None).prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_long, (1, 0, 0, 0)))
    if _system_call(_RESTRICT_SELF, rules, 0) != 0:
        raise SystemExit("Landlock refused the rules.")


def _all_beside(folder: str, protected: Sequence[str]) -> Iterator[os.DirEntry[str]]:
    """Yields the fewest entries that cover all of a folder but the protected paths."""
    with suppress(PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink() or entry.path in protected:
                continue
            if any(path.startswith(entry.path + os.sep) for path in protected):
                yield from _all_beside(entry.path, protected)
            else:
                yield entry


def _system_call(*values: int | bytes | None) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in values]
    return int(ctypes.CDLL(None).syscall(*words))
