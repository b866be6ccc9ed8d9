"""Runs another program with a time limit, without keys, and leaves none of its children behind."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, NamedTuple

from ensembra.cancel import Cancel
from ensembra.redact import keyless_environment

if sys.platform == "win32":
    from ensembra.process.windows import ENDINGS, Tree, end_orphan, is_console, is_program

    _OWN_CONSOLE = subprocess.CREATE_NO_WINDOW
else:
    from ensembra.process.posix import ENDINGS, Tree, end_orphan, is_console, is_program

    _OWN_CONSOLE = 0

__all__ = [
    "Finished",
    "Log",
    "find_program",
    "is_console",
    "is_program",
    "program_at",
    "run_program",
    "wait_for_programs",
]

_BYTES_KEPT = 4_000_000  # from the end of each output
_LOG_BYTES_KEPT = 64_000_000  # a log may be the only report of a large suite
_FLOOD_BYTES = 500_000_000  # a program that prints in a loop is ended before it fills the disk
_POLL_SECONDS = 0.1
_END_SECONDS = 3  # twice the time that a program gets for cleaning up
_END_POLL_SECONDS = 0.02
# The watcher's input ends when we do, however we do. Only then has it anything to load.
_WATCHER = """import sys
for pid in sys.stdin.read().split():
    sys.path.append(sys.argv[1])
    from ensembra.process import clear_away_orphan
    clear_away_orphan(int(pid), sys.argv[2])
"""

_running: set[Tree] = set()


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
        start = partial(
            subprocess.Popen,
            cwd=cwd,
            env={**keyless_environment(), **(env or {})},
            stdin=input_file,
            stdout=output_file,
            stderr=output_file if log else error_file,
        )
        tree = Tree(command, start)
        try:
            _running.add(tree)
            watch(tree.child.pid)
            exit_code = _supervise(tree, seconds, cancel, (output_file, error_file), log)
        finally:
            tree.end()
            _running.discard(tree)
        cancel.check()
        kept = _LOG_BYTES_KEPT if log else _BYTES_KEPT
        return Finished(exit_code, _tail(output_file, kept), _tail(error_file, kept))


def _supervise(
    tree: Tree,
    seconds: float,
    cancel: Cancel,
    outputs: Sequence[IO[bytes]],
    log: Log | None,
) -> int | None:
    """Waits for the exit code, or returns None when time runs out. Ends a child that floods."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return tree.child.wait(min(left, _POLL_SECONDS))
        cancel.check()
        if sum(os.fstat(file.fileno()).st_size for file in outputs) > _FLOOD_BYTES:
            tree.kill()
        if log:
            log.on_poll()
    return None


@contextmanager
def _watcher(own_folder: str) -> Iterator[Callable[[int], object]]:
    """Starts a process that ends a child if we are killed. Yields the way to name that child."""
    package_parent = os.path.abspath(os.path.join(__file__, os.pardir, os.pardir, os.pardir))
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _WATCHER, package_parent, own_folder],
        env=keyless_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to our whole group
        creationflags=_OWN_CONSOLE,
    ) as watcher:
        assert watcher.stdin
        pipe = watcher.stdin.fileno()
        try:
            yield lambda pid: os.write(pipe, str(pid).encode())
        finally:
            watcher.kill()
            watcher.wait()


def clear_away_orphan(pid: int, own_folder: str) -> None:
    """Ends a program whose parent was killed. Only the watcher calls it."""
    import shutil

    end_orphan(pid)
    if own_folder:
        shutil.rmtree(own_folder, ignore_errors=True)


def wait_for_programs() -> None:
    """Waits until the programs of cancelled work have been ended, as is due before we exit."""
    deadline = time.monotonic() + _END_SECONDS
    while _running and time.monotonic() < deadline:
        time.sleep(_END_POLL_SECONDS)


def find_program(name: str) -> str | None:
    """Returns the path of a program on PATH, if it is there.

    It never looks in the current folder, where Windows or a relative entry of PATH would find a
    project's own file.
    """
    for folder in filter(os.path.isabs, (entry.strip('"') for entry in os.get_exec_path())):
        if path := program_at(os.path.join(folder, name)):
            return path
    return None


def program_at(path: str) -> str | None:
    """Returns the program that a path names, with the ending that Windows would add."""
    paths = (path + ending for ending in dict.fromkeys(["", *ENDINGS]))
    return next(filter(is_program, paths), None)


def _tail(file: IO[bytes], kept: int) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - kept))
    return file.read().decode("utf-8", "replace")
