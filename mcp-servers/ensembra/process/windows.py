"""Starts and ends programs on Windows, where a job holds a program and all that it starts."""

from __future__ import annotations

import ctypes
import errno
import msvcrt
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from ctypes import wintypes
from functools import partial
from typing import IO, Any

assert sys.platform == "win32"

ENDINGS = (".com", ".exe", ".bat", ".cmd")  # of what can be started, in the order of cmd.exe
_BATCH_ENDINGS = (".bat", ".cmd")
_END_SECONDS = 1.5
_END_POLL_SECONDS = 0.02
_KILLED = 1  # the exit code
_NOT_FOUND = 9009  # the exit code with which cmd.exe says that it cannot start a program
# From winbase.h and winnt.h.
_CREATE_SUSPENDED = 0x4
_SET_QUOTA_TERMINATE_AND_RESUME = 0x100 | 0x1 | 0x800
_KILL_ON_JOB_CLOSE = 0x2000
_BASIC_ACCOUNTING = 1
_EXTENDED_LIMITS = 9
_QUOTED_OR_A_PROGRAM = r'"[^"]*"|(?:^|(?<!\^)[&|])[ (]*([\w.-]+/[\w./-]+)'

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE
_kernel.OpenProcess.restype = wintypes.HANDLE


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("priorities", wintypes.DWORD * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (
        ("basic", _BasicLimits),
        ("input_and_output", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _Accounting(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 4),
        ("page_faults", wintypes.DWORD),
        ("started", wintypes.DWORD),
        ("active", wintypes.DWORD),
        ("ended", wintypes.DWORD),
    )


class Tree:
    """A running program and all that it has started. Windows ends them if we are killed."""

    def __init__(self, command: str | Sequence[str], start: partial[subprocess.Popen[Any]]) -> None:
        line = _command_line(command, start.keywords["cwd"])
        # It waits until it is in the job, so that nothing which it starts is outside.
        self.child = start(line, creationflags=subprocess.CREATE_NO_WINDOW | _CREATE_SUSPENDED)
        self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        try:
            self._enclose_and_resume()
        except BaseException:
            self.child.kill()
            self.end()
            raise

    def _enclose_and_resume(self) -> None:
        limits = _ExtendedLimits(_BasicLimits(flags=_KILL_ON_JOB_CLOSE))
        size = ctypes.sizeof(limits)
        rights = _SET_QUOTA_TERMINATE_AND_RESUME
        process = wintypes.HANDLE(_kernel.OpenProcess(rights, False, self.child.pid))
        try:
            if not (
                _kernel.SetInformationJobObject(
                    self._job, _EXTENDED_LIMITS, ctypes.byref(limits), size
                )
                and _kernel.AssignProcessToJobObject(self._job, process)
            ):
                raise ctypes.WinError(ctypes.get_last_error())
            ctypes.WinDLL("ntdll").NtResumeProcess(process)  # Popen keeps no handle of its thread
        finally:
            _kernel.CloseHandle(process)

    def kill(self) -> None:
        _kernel.TerminateJobObject(self._job, _KILLED)

    def end(self) -> None:
        """Kills them all, and waits, since no folder can be removed while one of them is in it."""
        self.kill()
        deadline = time.monotonic() + _END_SECONDS
        while self._count_active() and time.monotonic() < deadline:
            time.sleep(_END_POLL_SECONDS)
        _kernel.CloseHandle(self._job)
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(_END_SECONDS)

    def _count_active(self) -> int:
        counts = _Accounting()
        size = ctypes.sizeof(counts)
        _kernel.QueryInformationJobObject(
            self._job, _BASIC_ACCOUNTING, ctypes.byref(counts), size, None
        )
        return int(counts.active)


def end_orphan(pid: int) -> None:
    """Waits while Windows ends the job of a parent that was killed."""
    time.sleep(_END_SECONDS)


def is_program(path: str) -> bool:
    return path.lower().endswith(ENDINGS) and os.path.isfile(path)


def is_console(stream: IO[str]) -> bool:
    """Returns whether a stream is a console. `isatty` says so of NUL too."""
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(stream.fileno()))
    return bool(_kernel.GetConsoleMode(handle, ctypes.byref(wintypes.DWORD())))


def _command_line(command: str | Sequence[str], cwd: str) -> str:
    if not isinstance(command, str):
        if not command[0].lower().endswith(_BATCH_ENDINGS):
            return subprocess.list2cmdline(command)
        return _through_cmd(" ".join([f'"{command[0]}"', *map(_for_a_batch_file, command[1:])]))
    if cwd.startswith("\\\\"):  # it would run the command in the folder of Windows instead
        reason = "cmd.exe cannot work in a network folder. Move the project to a local drive."
        return _through_cmd(f"echo {reason}& exit {_NOT_FOUND}")
    return _through_cmd(re.sub(_QUOTED_OR_A_PROGRAM, _with_backslashes, command))


def _through_cmd(line: str) -> str:
    """Returns what has cmd.exe run a line as it is, whatever the registry sets for that shell."""
    shell = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
    return f'"{shell}" /d /v:off /s /c "{line}"'


def _with_backslashes(found: re.Match[str]) -> str:
    """Returns a program such as `./gradlew` for cmd.exe, which takes `/gradlew` for an option."""
    return found[0].replace("/", "\\") if found[1] else found[0]


def _for_a_batch_file(word: str) -> str:
    """Returns an argument so that it stays text. cmd.exe reads those of npm's shims, for one."""
    if re.search(r'["%\r\n]', word):
        reason = f'a batch file cannot be given ", % or a line break, as in {word[:60]!r}'
        raise OSError(errno.EINVAL, reason)
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'
