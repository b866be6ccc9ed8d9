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

OUTPUT_LIMIT = 4_000_000
FLOOD = 500_000_000  # a program that prints in a loop is ended before it fills the disk
_GLANCE_SECONDS = 0.1


class Finished(NamedTuple):
    code: int | None  # None when time ran out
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
    """A string goes through the shell, and only a command that the user approved may be one."""
    # Files, not pipes: a grandchild that holds a pipe open would make us wait for it.
    with (
        tempfile.TemporaryFile() as feed,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        feed.write(stdin.encode("utf-8", "replace"))
        feed.seek(0)
        child = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=cwd,
            env={**keyless_environment(), **(env or {})},
            stdin=feed,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            with cancel.stopping(lambda: _end_tree(child.pid)):
                code = _wait(child, seconds, (out, err))
        finally:
            _end_tree(child.pid)
            child.wait()
        cancel.check()
        return Finished(code, _tail(out), _tail(err))


def _wait(
    child: subprocess.Popen[bytes], seconds: float, outputs: Sequence[IO[bytes]]
) -> int | None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return child.wait(min(left, _GLANCE_SECONDS))
        if sum(os.fstat(file.fileno()).st_size for file in outputs) > FLOOD:
            _end_tree(child.pid)
    return None


def find_program(name: str) -> str | None:
    """Never in the current folder, where Windows or a relative entry of PATH would find a project's own file."""
    folders = filter(os.path.isabs, os.get_exec_path())
    endings = (
        os.environ.get("PATHEXT", ".EXE").split(os.pathsep) if sys.platform == "win32" else [""]
    )
    paths = (os.path.join(folder, name + ending) for folder in folders for ending in endings)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def _end_tree(pid: int) -> None:
    if sys.platform == "win32":
        taskkill = os.path.join(
            os.environ["SYSTEMROOT"], "System32", "taskkill.exe"
        )  # never the project's own
        subprocess.run([taskkill, "/T", "/F", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - OUTPUT_LIMIT))
    return file.read().decode("utf-8", "replace")
