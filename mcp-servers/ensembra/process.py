"""Runs another program with a time limit, without keys, and leaves none of its children behind."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from ensembra.cancel import Cancel
from ensembra.redact import keyless_environment

_BYTES_KEPT = 4_000_000  # from the end of each output
_FLOOD_BYTES = 500_000_000  # a program that prints in a loop is ended before it fills the disk
_POLL_SECONDS = 0.1


class Finished(NamedTuple):
    exit_code: int | None  # None when time ran out
    output: str
    errors: str


def run_program(
    command: str | Sequence[str],
    cwd: str,
    seconds: float,
    cancel: Cancel,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
) -> Finished:
    """Runs a program to its end or for `seconds`, and then ends whatever it started.

    A string goes through the shell, and only a command that the user approved may be one.
    """
    # Files, not pipes: a grandchild that holds a pipe open would make us wait for it.
    with (
        tempfile.TemporaryFile() as input_file,
        tempfile.TemporaryFile() as output_file,
        tempfile.TemporaryFile() as error_file,
    ):
        input_file.write(stdin.encode("utf-8", "replace"))
        input_file.seek(0)
        child = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=cwd,
            env={**keyless_environment(), **(env or {})},
            stdin=input_file,
            stdout=output_file,
            stderr=error_file,
            start_new_session=True,
        )
        try:
            with cancel.stopping(lambda: _end_tree(child.pid)):
                exit_code = _supervise(child, seconds, (output_file, error_file))
        finally:
            _end_tree(child.pid)
            child.wait()
        cancel.check()
        return Finished(exit_code, _tail(output_file), _tail(error_file))


def _supervise(
    child: subprocess.Popen[bytes], seconds: float, outputs: Sequence[IO[bytes]]
) -> int | None:
    """Waits for the exit code, or returns None when time runs out. Ends a child that floods."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return child.wait(min(left, _POLL_SECONDS))
        if sum(os.fstat(file.fileno()).st_size for file in outputs) > _FLOOD_BYTES:
            _end_tree(child.pid)
    return None


def find_program(name: str) -> str | None:
    """Returns the path of a program on PATH, if it is there.

    It never looks in the current folder, where Windows or a relative entry of PATH would find a
    project's own file.
    """
    endings = [""]
    if sys.platform == "win32":
        endings = os.environ.get("PATHEXT", ".EXE").split(os.pathsep)
    for folder in filter(os.path.isabs, os.get_exec_path()):
        for ending in endings:
            path = os.path.join(folder, name + ending)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def _end_tree(pid: int) -> None:
    """Kills a process and all that it started."""
    if sys.platform == "win32":
        # By its full path, so that it is never a file of the project's own.
        taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/T", "/F", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _tail(file: IO[bytes]) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - _BYTES_KEPT))
    return file.read().decode("utf-8", "replace")
