"""Says whether probes can run here. The sandbox must first prove itself on this machine."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.evidence.probing import toolchains
from ensembra.evidence.probing.jail import landlock, seccomp
from ensembra.evidence.probing.jail.job import Job, run_confined
from ensembra.process import run_program
from ensembra.store.files import read_object, write_object
from ensembra.store.project import home
from ensembra.text import one_line

if TYPE_CHECKING:
    from ensembra.evidence.probing.attempts import Targets

_HERE = os.path.dirname(os.path.realpath(__file__))
_ATTEMPTS = os.path.join(_HERE, "attempts.py")
_SECONDS = 30
_LONGEST_REASON = 200
# Some file systems and kernels refuse these to everybody.
_MAY_FAIL_ANYWHERE = ("set an attribute outside", "read another's memory", "link to a file outside")
_BIND = "import socket, sys; socket.socket(fileno=int(sys.argv[1])).bind('server'); input('.')"


def obstacle() -> str:
    """Returns why no probe can run, as a clause, or "" once the sandbox has proved itself."""
    if lack := _what_is_missing():
        return lack
    record = home("probes", "proof.json")
    proved = {"sandbox": _fingerprint()}
    with suppress(EnsembraError, OSError):  # a spoilt record only means another proof
        if read_object(record) == proved:
            return ""
    try:
        flaw = find_flaw()
    except (EnsembraError, OSError, ValueError) as error:
        flaw = one_line(str(error), _LONGEST_REASON)
    if flaw:
        return f"the sandbox failed its own test on this machine ({flaw})"
    with suppress(OSError):
        write_object(record, proved)
    return ""


def _what_is_missing() -> str:
    if sys.platform == "darwin":
        return ""
    if sys.platform != "linux":
        return "probes need the sandbox of Linux or macOS"
    if os.uname().machine not in seccomp.MACHINES or sys.maxsize < 1 << 32:
        return "the sandbox needs a 64-bit Python on x86-64 or ARM"
    if not landlock.version():
        return "the sandbox needs Landlock, which this kernel lacks or has switched off"
    return ""


def _fingerprint() -> str:
    digest = hashlib.sha256(ascii([os.uname(), os.getuid(), sys.executable, sys.version]).encode())
    for path in sorted(glob.glob(os.path.join(glob.escape(_HERE), "**", "*.py"), recursive=True)):
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()


def find_flaw(newest_landlock: int = landlock.WITH_SIGNALS) -> str:
    """Makes each attempt inside the sandbox and outside it, and returns what is wrong, if any."""
    with tempfile.TemporaryDirectory(prefix="ensembra-") as temporary:
        outside = os.path.realpath(temporary)
        inside = os.path.join(outside, "inside")
        os.mkdir(inside)
        lock = os.path.join(inside, "lock")
        python = os.path.realpath(sys.executable)
        readable = [*toolchains.readable(outside, [python]), _ATTEMPTS]
        with _targets(outside) as targets:
            words = [python, "-I", "-S", _ATTEMPTS, json.dumps(targets)]
            job = Job(shlex.join([*words, lock]), inside, {}, readable, [inside], _SECONDS)
            confined = run_confined(job._replace(newest_landlock=newest_landlock), Cancel())
            if confined.exit_code != 0:
                return f"a script could not run: {one_line(confined.output[-_LONGEST_REASON:])}"
            control = run_program(words, outside, _SECONDS, Cancel())
        if _is_held(lock):
            return "a process outlived its probe"
    return _compare(json.loads(confined.output.rpartition("\n")[2]), json.loads(control.output))


def _compare(inside: dict[str, bool], outside: dict[str, bool]) -> str:
    for kind, works in outside.items():
        if inside[kind]:
            return f"a script could {kind}"
        if not works and kind not in _MAY_FAIL_ANYWHERE:
            return f"the attempt to {kind} fails without it too, which proves nothing"
    return ""


@contextmanager
def _targets(folder: str) -> Iterator[Targets]:
    """Sets up a file, three servers and a process, so that no attempt is aimed at another's."""
    file = os.path.join(folder, "file")
    Path(file).write_bytes(b"outside")
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        # The bystander names the socket from within the folder, whose path may be too long for one.
        bystander = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _BIND, str(unix.fileno())],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[unix.fileno()],
        )
        stack.enter_context(bystander)
        assert bystander.stdout
        bystander.stdout.read(1)
        unix.listen()
        yield {
            "file": file,
            "tcp_port": tcp.getsockname()[1],
            "udp_port": udp.getsockname()[1],
            "unix_path": os.path.join(folder, "server"),
            "pid": bystander.pid,
        }


def _is_held(lock: str) -> bool:
    import fcntl  # here, since Windows has none

    with open(lock, "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
