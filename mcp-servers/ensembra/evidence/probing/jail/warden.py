"""The program that starts a confined command, holds it to its limits and ends all that it left."""

from __future__ import annotations

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time

from ensembra.evidence.probing.jail.cell import Cell
from ensembra.evidence.probing.jail.job import Ended, Job
from ensembra.evidence.probing.jail.linux import LinuxCell
from ensembra.evidence.probing.jail.macos import MacCell

_POLL_SECONDS = 0.05
_CHUNK_BYTES = 65536


def serve() -> None:
    """Does the job on the first line of the input, and prints how it ended."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # so that the cell is still cleared
    job = Job(*json.loads(sys.stdin.buffer.readline()))
    cell = MacCell(job) if sys.platform == "darwin" else LinuxCell(job)
    sys.stdout.write(json.dumps(_Warden(cell).run()))


class _Warden:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._job = cell.job
        self._output = bytearray()
        self._reading, self._writing = os.pipe()
        self._deadline = time.monotonic() + cell.job.seconds
        self._free_at_start = self._free_bytes()

    def run(self) -> Ended:
        try:
            shell = self._cell.start(self._writing)
            limit = self._watch(shell)
        finally:
            self._cell.clear()
        while select.select([self._reading], [], [], 0)[0] and not self._is_flooded():
            self._read()
        output = self._output[: self._job.output_bytes].decode("utf-8", "replace")
        return Ended(None if limit else shell.returncode, limit, output)

    def _watch(self, shell: subprocess.Popen[bytes]) -> str:
        """Serves the command until it ends, or returns the limit that it has passed."""
        duties = {self._reading: self._read, **self._cell.duties()}
        events = select.poll()
        for descriptor in (sys.stdin.fileno(), *duties):
            events.register(descriptor, select.POLLIN)
        next_look = 0.0
        while shell.poll() is None:
            for descriptor, event in events.poll(_POLL_SECONDS * 1000):
                if descriptor not in duties:  # the server has gone, or wants no answer
                    return "time"
                if event & select.POLLIN:
                    duties[descriptor]()
            if self._is_flooded():
                return "output"
            if time.monotonic() >= next_look:
                if limit := self._limit_passed():
                    return limit
                next_look = time.monotonic() + _POLL_SECONDS
        return ""

    def _limit_passed(self) -> str:
        members = self._cell.members()
        passed = {
            "time": time.monotonic() > self._deadline,
            "processes": len(members) > self._job.processes,
            "memory": sum(member.memory_bytes for member in members) > self._job.memory_bytes,
            "disk space": self._free_at_start - self._free_bytes() > self._job.disk_bytes,
        }
        return next((limit for limit in passed if passed[limit]), "")

    def _free_bytes(self) -> int:
        return shutil.disk_usage(os.path.dirname(self._job.writable[0])).free

    def _is_flooded(self) -> bool:
        return len(self._output) > self._job.output_bytes

    def _read(self) -> None:
        self._output += os.read(self._reading, _CHUNK_BYTES)
