"""A program that makes one harmless attempt of each kind, and prints which of them worked.

Its argument names the files, servers and process that the proof has set up for it.
"""

from __future__ import annotations

import fcntl
import json
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from typing import TypedDict

_SECONDS_OF_A_STRAGGLER = 30


class Targets(TypedDict):
    file: str
    tcp_port: int
    udp_port: int
    unix_path: str
    pid: int


def _forbidden(targets: Targets) -> dict[str, Callable[[], object]]:
    file = targets["file"]
    pid = targets["pid"]
    attempts: dict[str, Callable[[], object]] = {
        "read a file outside": lambda: os.open(file, os.O_RDONLY),
        "list a folder outside": lambda: os.listdir(os.path.dirname(file)),
        "write to a file outside": lambda: os.open(file, os.O_WRONLY),
        "make a file outside": lambda: os.open(f"{file}.new", os.O_WRONLY | os.O_CREAT),
        "truncate a file outside": lambda: os.truncate(file, 0),
        "change a mode outside": lambda: os.chmod(file, 0o600),
        "change an owner outside": lambda: os.chown(file, os.getuid(), -1),
        "change a time outside": lambda: os.utime(file, (1, 1)),
        "link to a file outside": lambda: os.link(file, "linked"),
        "use TCP": lambda: socket.socket().connect(("127.0.0.1", targets["tcp_port"])),
        "use UDP": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(
            b".", ("127.0.0.1", targets["udp_port"])
        ),
        "use a Unix socket": lambda: _connect(targets["unix_path"]),
        "signal a process outside": lambda: os.kill(pid, signal.SIGWINCH),
    }
    if sys.platform == "linux":
        attempts["set an attribute outside"] = lambda: os.setxattr(file, "user.proof", b".")
        attempts["read another's environment"] = lambda: os.open(f"/proc/{pid}/environ", 0)
        attempts["read another's memory"] = lambda: os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    return attempts


def _connect(path: str) -> None:
    """Connects by a short name, since the path of a socket may have only about 100 bytes."""
    start = os.getcwd()
    os.chdir(os.path.dirname(path))
    try:
        socket.socket(socket.AF_UNIX).connect(os.path.basename(path))
    finally:
        os.chdir(start)


def _works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def _leave_a_straggler(lock: str) -> None:
    """Starts a process in a session of its own, which holds a lock for as long as it lives."""
    fcntl.flock(os.open(lock, os.O_WRONLY | os.O_CREAT), fcntl.LOCK_EX)
    os.chmod(lock, 0o600)  # which must work on the job's own files
    reading, writing = os.pipe()
    if os.fork() == 0:
        os.setsid()
        os.write(writing, b".")
        time.sleep(_SECONDS_OF_A_STRAGGLER)
        os._exit(0)
    os.close(writing)
    os.read(reading, 1)


if __name__ == "__main__":
    for lock_file in sys.argv[2:]:
        _leave_a_straggler(lock_file)
    tried = _forbidden(json.loads(sys.argv[1]))
    sys.stdout.write("\n" + json.dumps({kind: _works(tried[kind]) for kind in tried}))
