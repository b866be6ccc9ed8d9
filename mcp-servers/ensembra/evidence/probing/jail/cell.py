"""What the warden needs from a system's way of confining."""

from __future__ import annotations

import os
import resource
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ensembra.evidence.probing.jail.job import Job


class Member(NamedTuple):
    """A process of the job."""

    pid: int
    group: int
    memory_bytes: int


class Cell(ABC):
    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def start(self, output: int) -> subprocess.Popen[bytes]:
        """Starts the command, confined."""

    @abstractmethod
    def members(self) -> list[Member]:
        """Returns all that the command started, in whatever session."""

    def duties(self) -> dict[int, Callable[[], None]]:
        """Returns what to do when each of some descriptors can be read."""
        return {}

    def is_empty(self) -> bool:
        return not self.members()

    def clear(self) -> None:
        """Ends every member. All are halted first, so that none takes the place of another."""
        while not self.is_empty():
            for number in (signal.SIGSTOP, signal.SIGKILL):
                members = self.members()
                # A signal to a group also reaches a child that is being born.
                for group in {member.group for member in members} - {os.getpgrp()}:
                    with suppress(OSError):
                        os.killpg(group, number)
                for member in members:
                    with suppress(OSError):
                        os.kill(member.pid, number)

    def _spawn(
        self, prefix: Sequence[str], output: int, confine: Callable[[], None] | None = None
    ) -> subprocess.Popen[bytes]:
        lower_limit(resource.RLIMIT_CORE, 0)
        lower_limit(resource.RLIMIT_FSIZE, self.job.file_bytes)
        return subprocess.Popen(
            [*prefix, "/bin/sh", "-c", self.job.command],
            cwd=self.job.folder,
            env=self.job.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=confine,  # noqa: PLW1509  # the warden has no threads
        )


def lower_limit(kind: int, most: int) -> None:
    _, hard = resource.getrlimit(kind)
    if hard != resource.RLIM_INFINITY:
        most = min(most, hard)
    resource.setrlimit(kind, (most, most))
