"""Confines a command with `sandbox-exec`, under a profile that denies what it does not name."""

from __future__ import annotations

import ctypes
import os
import subprocess

from ensembra.evidence.probing.jail.cell import Cell, Member
from ensembra.evidence.probing.jail.job import Job

PROGRAM = "/usr/bin/sandbox-exec"
_BY_PATH_AND_UNLOGGED = 0x40000001  # for sandbox_check
# The arguments and the environment of other processes are under kern.proc*, which is left out.
_PROFILE = """(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(deny process-info*)
(allow process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "vm.")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.version" "kern.usrstack64" "kern.ngroups"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/") (subpath "/dev/fd"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"""


def command_prefix(job: Job) -> list[str]:
    """Returns the words before the command. Paths are parameters, so none is read as a rule."""
    grants = [("file-read* file-map-executable", path) for path in job.readable]
    grants += [("file-read* file-map-executable file-write*", path) for path in job.writable]
    words = [PROGRAM]
    profile = _PROFILE
    for number, (rights, path) in enumerate(grants):
        words += ["-D", f"P{number}={path}"]
        profile += f'(allow {rights} (subpath (param "P{number}")))\n'
    return [*words, "-p", profile]


class MacCell(Cell):
    def start(self, output: int) -> subprocess.Popen[bytes]:
        self._check = ctypes.CDLL(None).sandbox_check
        self._check.argtypes = [ctypes.c_int, ctypes.c_char_p, ctypes.c_int]
        self._shell = self._spawn(command_prefix(self.job), output)
        return self._shell

    def members(self) -> list[Member]:
        words = ["/bin/ps", "-x", "-o", "pid=,pgid=,rss=,state="]
        members = []
        for line in subprocess.check_output(words, encoding="ascii").splitlines():
            pid, group, kilobytes, state = line.split()
            if not state.startswith("Z") and self._is_member(int(pid), int(group)):
                members.append(Member(int(pid), int(group), int(kilobytes) * 1024))
        return members

    def _is_member(self, pid: int, group: int) -> bool:
        """Knows an orphan by its rights: no other may read the job's folder but not its parent."""
        if group == self._shell.pid:
            return True
        own = self.job.writable[0]
        return self._may_read(pid, own) and not self._may_read(pid, os.path.dirname(own))

    def _may_read(self, pid: int, path: str) -> bool:
        answer = self._check(pid, b"file-read-data", _BY_PATH_AND_UNLOGGED, os.fsencode(path))
        return bool(answer == 0)
