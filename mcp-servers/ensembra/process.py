"""Runs another program with a time limit, without keys, and leaves none of its children behind."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from ensembra.cancel import Cancel
from ensembra.redact import keyless_environment

_BYTES_KEPT = 4_000_000  # from the end of each output
_LOG_BYTES_KEPT = 64_000_000  # a log may be the only report of a large suite
_FLOOD_BYTES = 500_000_000  # a program that prints in a loop is ended before it fills the disk
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 1.5  # between the interrupt and the kill, for a runner to drop its test database
_GRACE_POLL_SECONDS = 0.02
# The watcher's input ends when we do, however we do. Only then has it anything to load.
_WATCHER = """import sys
for pid in sys.stdin.read().split():
    sys.path.append(sys.argv[1])
    from ensembra.process import end_orphan
    end_orphan(int(pid), sys.argv[2])
"""

_running: set[subprocess.Popen[bytes]] = set()


class Finished(NamedTuple):
    exit_code: int | None  # None when time ran out
    output: str
    errors: str


class Log(NamedTuple):
    """A file that takes both outputs of a program, in order, and can be read while it runs."""

    path: str  # in a temporary folder of its own, which is removed if we are killed
    on_poll: Callable[[], object]


def run_program(
    command: str | Sequence[str],
    cwd: str,
    seconds: float,
    cancel: Cancel,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    log: Log | None = None,
) -> Finished:
    """Runs a program to its end or for `seconds`, and then ends whatever it started.

    A string goes through the shell, and only a command that the user approved may be one.
    """
    cancel.check()
    # Files, not pipes: a grandchild that holds a pipe open would make us wait for it.
    with (
        tempfile.TemporaryFile() as input_file,
        open(log.path, "a+b") if log else tempfile.TemporaryFile() as output_file,
        tempfile.TemporaryFile() as error_file,
        _watcher(os.path.dirname(log.path) if log else "") as watch,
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
            stderr=output_file if log else error_file,
            start_new_session=True,
        )
        try:
            _running.add(child)
            watch(child.pid)
            exit_code = _supervise(child, seconds, cancel, (output_file, error_file), log)
        finally:
            _end(child)
            _running.discard(child)
        cancel.check()
        kept = _LOG_BYTES_KEPT if log else _BYTES_KEPT
        return Finished(exit_code, _tail(output_file, kept), _tail(error_file, kept))


def _supervise(
    child: subprocess.Popen[bytes],
    seconds: float,
    cancel: Cancel,
    outputs: Sequence[IO[bytes]],
    log: Log | None,
) -> int | None:
    """Waits for the exit code, or returns None when time runs out. Ends a child that floods."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return child.wait(min(left, _POLL_SECONDS))
        cancel.check()
        if sum(os.fstat(file.fileno()).st_size for file in outputs) > _FLOOD_BYTES:
            _kill_tree(child.pid)
        if log:
            log.on_poll()
    return None


@contextmanager
def _watcher(own_folder: str) -> Iterator[Callable[[int], object]]:
    """Starts a process that ends a child if we are killed. Yields the way to name that child."""
    package_parent = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _WATCHER, package_parent, own_folder],
        env=keyless_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to our whole group
    ) as watcher:
        assert watcher.stdin
        pipe = watcher.stdin.fileno()
        try:
            yield lambda pid: os.write(pipe, str(pid).encode())
        finally:
            watcher.kill()
            watcher.wait()


def end_orphan(pid: int, own_folder: str) -> None:
    """Ends a program whose parent was killed. Only the watcher calls it."""
    import shutil

    _end_tree(pid, lambda: None)
    if own_folder:
        shutil.rmtree(own_folder, ignore_errors=True)


def wait_for_programs() -> None:
    """Waits until the programs of cancelled work have been ended, as is due before we exit."""
    deadline = time.monotonic() + 2 * _GRACE_SECONDS
    while _running and time.monotonic() < deadline:
        time.sleep(_GRACE_POLL_SECONDS)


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


def _end(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        _end_tree(child.pid, child.poll)
    else:
        _kill_tree(child.pid)  # what it left in the background
    with suppress(subprocess.TimeoutExpired):
        child.wait(_GRACE_SECONDS)


def _end_tree(pid: int, reap: Callable[[], object]) -> None:
    """Interrupts a process and all that it started, and kills what is left after a moment."""
    try:
        if sys.platform != "win32":
            _signal_tree(pid, signal.SIGINT)
            deadline = time.monotonic() + _GRACE_SECONDS
            while _groups(pid) and time.monotonic() < deadline:
                time.sleep(_GRACE_POLL_SECONDS)
                reap()
    finally:  # a second Ctrl-C cuts the grace short
        _kill_tree(pid)


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        # By its full path, so that it is never a file of the project's own.
        taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/T", "/F", "/PID", str(pid)], capture_output=True, check=False)
    else:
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


def _tail(file: IO[bytes], kept: int) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - kept))
    return file.read().decode("utf-8", "replace")
