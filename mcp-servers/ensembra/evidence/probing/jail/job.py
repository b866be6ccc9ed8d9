"""Says what a confined command may do, and hands it to a warden."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import ensembra
from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError

_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from ensembra.evidence.probing.jail.warden import serve; serve()"
)


class Job(NamedTuple):
    command: str
    folder: str
    env: Mapping[str, str]  # the whole environment
    readable: Sequence[str]  # real paths, as are the next
    writable: Sequence[str]
    seconds: float
    memory_bytes: int = 4 << 30  # in use, not reserved: node, Go and the JVM reserve far more
    processes: int = 256
    file_bytes: int = 1 << 30
    disk_bytes: int = 8 << 30
    output_bytes: int = 1 << 20
    newest_landlock: int = 6  # what later versions add is not used


class Ended(NamedTuple):
    exit_code: int | None  # None if it was stopped
    limit: str  # the one for which it was stopped
    output: str


def is_inside(path: str, folder: str) -> bool:
    """Returns whether a real path is the folder, or is below it."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def run_confined(job: Job, cancel: Cancel) -> Ended:
    """Runs the command, and returns when all that it started has ended."""
    packages = os.path.dirname(os.path.dirname(ensembra.__file__))
    # The warden ends the job when its input closes, which it also does if this process is killed.
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _START, packages],
        cwd=os.sep,
        env={name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as warden:
        assert warden.stdin and warden.stdout
        with suppress(BrokenPipeError):  # its output says why it could not start
            warden.stdin.write(json.dumps(job).encode() + b"\n")
            warden.stdin.flush()
        with cancel.stopping(warden.stdin.close):
            answer = warden.stdout.read().decode("utf-8", "replace").strip()
    cancel.check()
    last_line = answer.rpartition("\n")[2]
    if warden.returncode != 0:
        raise EnsembraError("no-sandbox", f"The sandbox failed ({last_line}). Audit by reading.")
    return Ended(*json.loads(last_line))
