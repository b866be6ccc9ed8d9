"""Filters the system calls that reach outside in ways that Landlock does not see."""

from __future__ import annotations

import ctypes
import errno
import os
import socket
import struct
from collections.abc import Sequence

from ensembra.evidence.probing.jail import kernel, landlock

# Each machine's mark in linux/audit.h, in the order of the columns below.
MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_Table = dict[str, tuple[int, int]]
_ABSENT = -1

_FORBIDDEN: _Table = {
    "socket": (41, 198),
    "ptrace": (101, 117),
    "setpriority": (141, 140),
    "ioprio_set": (251, 30),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "semget": (64, 190),
    "semop": (65, 193),
    "semctl": (66, 191),
    "semtimedop": (220, 192),
    "msgget": (68, 186),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
    "mq_open": (240, 180),
    "mq_unlink": (241, 181),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "syslog": (103, 116),
    "unshare": (272, 97),
    "setns": (308, 268),
    "utime": (132, _ABSENT),  # libraries have long used utimensat for these three
    "utimes": (235, _ABSENT),
    "futimesat": (261, _ABSENT),
}
# Programs do without these when they hear that the kernel lacks them.
_HIDDEN: _Table = {
    "io_uring_setup": (425, 425),
    "openat2": (437, 437),
    "pidfd_send_signal": (424, 424),
    "seccomp": (317, 277),
}
_FIRST_UNKNOWN = 463  # from here on they set attributes, or are newer than this table
_ATTRIBUTES: _Table = {
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
}
# Linkers and copies need these, so the broker does them where the file is the job's own.
_ON_A_FILE: _Table = {
    "chmod": (90, _ABSENT),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, _ABSENT),
    "fchown": (93, 55),
    "lchown": (94, _ABSENT),
    "fchownat": (260, 54),
    "utimensat": (280, 88),
    "truncate": (76, 45),
}
# The first argument of these two tables names a process.
_ON_A_PROCESS: _Table = {
    "prlimit64": (302, 261),
    "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119),
    "sched_setaffinity": (203, 122),
    "sched_setattr": (314, 274),
}
_SIGNALS: _Table = {
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
}
_BY_ARGUMENT: _Table = {
    "socketpair": (53, 199),
    "ioctl": (16, 29),
    "fcntl": (72, 25),
    "open": (2, _ABSENT),
    "openat": (257, 56),
}

# From linux/filter.h and linux/seccomp.h.
_LOAD = 0x20
_AND = 0x54
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_RETURN = 0x06
_NUMBER_AT = 0
_MACHINE_AT = 4
_ARGUMENTS_AT = 16
_ALLOW = 0x7FFF0000
_ASK_BROKER = 0x7FC00000
_FAIL = 0x00050000
_REFUSE = _FAIL | errno.EPERM
_SET_FILTER = 1
_WITH_LISTENER = 8

_WHOLE = 0xFFFFFFFF
_SOCKET_TYPE = 0xF
_IOCTL_FAMILY = 0xFFFFFF00
_OF_TERMINALS_AND_PIPES = 0x5400
_SET_SIGNAL_OWNER = (8, 15)  # F_SETOWN and F_SETOWN_EX


def _numbers(table: _Table) -> dict[str, int]:
    column = list(MACHINES).index(os.uname().machine)
    return {name: row[column] for name, row in table.items() if row[column] != _ABSENT}


def calls_on_files() -> dict[int, str]:
    return {number: name for name, number in _numbers(_ON_A_FILE).items()}


def install(landlock_version: int) -> int:
    """Filters this process, and returns the descriptor on which the broker is asked."""
    code = _program(landlock_version)
    buffer = ctypes.create_string_buffer(b"".join(code))
    header = struct.pack("HP", len(code), ctypes.addressof(buffer))
    return kernel.call("syscall", _numbers(_HIDDEN)["seccomp"], _SET_FILTER, _WITH_LISTENER, header)


def _program(landlock_version: int) -> list[bytes]:
    unknown = _step(_RETURN, _FAIL | errno.ENOSYS)
    code = [
        _step(_LOAD, _MACHINE_AT),
        _step(_IF_EQUAL, MACHINES[os.uname().machine], if_so=1),
        unknown,
        _step(_LOAD, _NUMBER_AT),
        _step(_IF_AT_LEAST, _FIRST_UNKNOWN, if_not=1),
        unknown,
    ]
    for table, steps in _rules(landlock_version):
        for number in _numbers(table).values():
            code += [_step(_IF_EQUAL, number, if_not=len(steps)), *steps]
    return [*code, _step(_RETURN, _ALLOW)]


def _rules(landlock_version: int) -> list[tuple[_Table, list[bytes]]]:
    """Returns groups of calls, each with the steps that decide on it."""
    unless_itself = _by_argument(0, _WHOLE, [0], _ALLOW, _ASK_BROKER)
    # One of a pair of datagram sockets could still send to any address.
    connected = [socket.SOCK_STREAM, socket.SOCK_SEQPACKET]
    # Other requests can change a file that is open only for reading, as chattr does.
    harmless = [_OF_TERMINALS_AND_PIPES]
    rules = [
        (_FORBIDDEN, [_step(_RETURN, _REFUSE)]),
        (_HIDDEN, [_step(_RETURN, _FAIL | errno.ENOSYS)]),
        (_ATTRIBUTES, [_step(_RETURN, _FAIL | errno.ENOTSUP)]),
        (_ON_A_FILE, [_step(_RETURN, _ASK_BROKER)]),
        (_ON_A_PROCESS, unless_itself),
        (_only("socketpair"), _by_argument(1, _SOCKET_TYPE, connected, _ALLOW, _REFUSE)),
        (_only("ioctl"), _by_argument(1, _IOCTL_FAMILY, harmless, _ALLOW, _FAIL | errno.ENOTTY)),
    ]
    if landlock_version < landlock.WITH_SIGNALS:
        rules.append((_SIGNALS, unless_itself))
        rules.append((_only("fcntl"), _by_argument(1, _WHOLE, _SET_SIGNAL_OWNER, _REFUSE, _ALLOW)))
    if landlock_version < landlock.WITH_TRUNCATE:  # it checks only an open for writing
        unchecked = [os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE]
        mask = os.O_TRUNC | os.O_ACCMODE
        rules.append((_only("open"), _by_argument(1, mask, unchecked, _REFUSE, _ALLOW)))
        rules.append((_only("openat"), _by_argument(2, mask, unchecked, _REFUSE, _ALLOW)))
    return rules


def _only(name: str) -> _Table:
    return {name: _BY_ARGUMENT[name]}


def _by_argument(
    position: int, mask: int, values: Sequence[int], then: int, otherwise: int
) -> list[bytes]:
    """Returns steps that choose by whether some bits of an argument have one of the values."""
    steps = [_step(_LOAD, _ARGUMENTS_AT + 8 * position), _step(_AND, mask)]
    for value in values:
        steps += [_step(_IF_EQUAL, value, if_not=1), _step(_RETURN, then)]
    return [*steps, _step(_RETURN, otherwise)]


def _step(operation: int, value: int, if_so: int = 0, if_not: int = 0) -> bytes:
    """Returns one instruction. The last two say how many of the following to skip."""
    return struct.pack("HBBI", operation, if_so, if_not, value)
