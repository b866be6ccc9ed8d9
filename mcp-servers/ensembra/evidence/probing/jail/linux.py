"""Confines a command with Landlock and seccomp, which need neither root nor a namespace."""

from __future__ import annotations

import os
import resource
import signal
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ensembra.evidence.probing.jail import kernel, landlock, seccomp
from ensembra.evidence.probing.jail.broker import Broker
from ensembra.evidence.probing.jail.cell import Cell, Member, lower_limit

_THREADS = 4096
# Places in /proc/PID/stat, counted from the field after the program's name.
_PARENT = 1
_GROUP = 2
_PAGES = 21


class _Process(NamedTuple):
    parent: int
    member: Member


class LinuxCell(Cell):
    def start(self, output: int) -> subprocess.Popen[bytes]:
        kernel.drop_privileges()
        kernel.set_option(kernel.ADOPT_ORPHANS, 1)  # so nothing can leave the warden's family
        known = min(landlock.version(), self.job.newest_landlock)
        rules = landlock.ruleset(self.job, known)
        # The kernel counts all the user's threads. This only holds a flood until the warden looks.
        with open("/proc/loadavg", encoding="ascii") as file:
            running = int(file.read().split()[3].partition("/")[2])
        lower_limit(resource.RLIMIT_NPROC, running + _THREADS)
        ours, theirs = socket.socketpair()

        def confine() -> None:
            kernel.set_option(kernel.PARENT_DEATH_SIGNAL, signal.SIGKILL)
            landlock.restrict(rules)
            socket.send_fds(theirs, [b"."], [seccomp.install(known)])

        with ours, theirs:
            shell = self._spawn([], output, confine)
            _, (listener,), _, _ = socket.recv_fds(ours, 1, 1)
        self._broker = Broker(listener, self.job.writable, self._is_own)
        return shell

    def duties(self) -> dict[int, Callable[[], None]]:
        return {self._broker.listener: self._broker.answer}

    def members(self) -> list[Member]:
        children: dict[int, list[Member]] = {}
        for name in filter(str.isdigit, os.listdir("/proc")):
            if process := _look_up(int(name)):
                children.setdefault(process.parent, []).append(process.member)
        family = children.pop(os.getpid(), [])
        for member in family:
            family += children.pop(member.pid, [])
        return family

    def is_empty(self) -> bool:
        """Collects the dead. The kernel knows of every child, which a look at /proc may miss."""
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return True
        return False

    def _is_own(self, target: int) -> bool:
        """Returns whether a process, a thread, or a group with a minus sign belongs to the job."""
        if target < 0:
            return any(member.group == -target for member in self.members())
        while process := _look_up(target):
            target = process.parent
            if target == os.getpid():
                return True
        return False


def _look_up(pid: int) -> _Process | None:
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        fields = file.read().rpartition(b")")[2].split()
        memory = int(fields[_PAGES]) * resource.getpagesize()
        return _Process(int(fields[_PARENT]), Member(pid, int(fields[_GROUP]), memory))
    return None
