"""The sandbox's promise. Every attempt is aimed at a file, server or process of the test's own."""

import fcntl
import json
import os
import select
import shlex
import socket
import subprocess
import sys
import threading

import pytest

from ensembra.cancel import Cancel
from ensembra.errors import Interrupted
from ensembra.evidence.probing import sandbox, toolchains
from ensembra.evidence.probing.jail import macos
from ensembra.evidence.probing.jail.job import Ended, Job, is_inside, run_confined
from tests.support.projects import ROOT, write

pytestmark = pytest.mark.usefixtures("jail")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
every_landlock = pytest.mark.parametrize("version", [1, 2, 3, 5, 6])

STRAGGLER = """
import fcntl, os, time
lock = open("lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        open("ready", "w").close()
        time.sleep(600)
    os._exit(0)
time.sleep(600)
"""


@pytest.fixture
def inside(tmp_path):
    (tmp_path / "inside").mkdir()
    return (tmp_path / "inside").resolve()


def job_of(folder, code, **limits):
    command = shlex.join([os.path.realpath(sys.executable), "-c", code])
    readable = toolchains.readable(str(folder))
    return Job(command, str(folder), {}, readable, [str(folder)], 60)._replace(**limits)


def run(folder, code, **limits):
    return run_confined(job_of(folder, code, **limits), Cancel())


@every_landlock
def test_each_forbidden_attempt_fails_inside_and_works_outside(version):
    assert sandbox.find_flaw(version) == ""


def test_a_sandbox_that_confines_nothing_is_an_obstacle(monkeypatch):
    def unconfined(job, cancel):
        words = shlex.split(job.command)
        open(words.pop(), "w").close()  # the lock, without a straggler
        done = subprocess.run(words, cwd=job.folder, capture_output=True, text=True, check=True)
        return Ended(0, "", done.stdout)

    monkeypatch.setattr(sandbox, "run_confined", unconfined)
    assert "a script could read a file outside" in sandbox.obstacle()
    assert sandbox.obstacle()


def test_a_proof_is_remembered_only_for_the_same_machine(monkeypatch):
    assert sandbox.obstacle() == ""
    monkeypatch.setattr(sandbox, "find_flaw", lambda: "tried again")
    assert sandbox.obstacle() == ""
    monkeypatch.setattr(sys, "version", "another")
    assert "tried again" in sandbox.obstacle()


def test_another_system_is_an_obstacle(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert "Linux or macOS" in sandbox.obstacle()


@linux_only
@every_landlock
@pytest.mark.parametrize(
    "attempt",
    [
        "os.symlink(FILE, 'link'); os.chmod('link', 0)",
        "os.symlink(FILE, 'link'); open('link', 'a')",
        "os.fchmod(os.open(FILE, os.O_RDONLY), 0)",
        "os.utime(os.open(FILE, os.O_RDONLY))",
        "os.chmod(f'/proc/self/fd/{os.open(FILE, os.O_PATH)}', 0)",
        "os.chmod('../file', 0, dir_fd=os.open('.', os.O_RDONLY))",
        "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
        "os.link(FILE, 'link')",
        "os.rename(FILE, 'moved')",
        "os.remove(FILE)",
    ],
)
def test_a_file_that_may_be_read_cannot_be_changed(inside, version, attempt):
    file = inside.parent / "file"
    file.write_text("kept")
    before = file.stat().st_ctime_ns
    job = job_of(inside, f"import os; FILE = {str(file)!r}; {attempt}", newest_landlock=version)
    ended = run_confined(job._replace(readable=[*job.readable, str(file)]), Cancel())
    assert "[Errno" in ended.output
    assert (file.read_text(), file.stat().st_ctime_ns) == ("kept", before)


@every_landlock
def test_its_own_files_and_children_are_its_to_change(inside, version):
    code = """
import asyncio, os, shutil, subprocess
open("a", "w").write("abc")
os.truncate("a", 1)
os.chmod("a", 0o750)
os.utime("a", (5, 7))
os.chown("a", os.getuid(), -1)
shutil.copy2("a", "b")
os.symlink("/", "link")
os.utime("link", (1, 2), follow_symlinks=False)
child = subprocess.Popen(["/bin/sleep", "600"], start_new_session=True)
os.killpg(child.pid, 15)
asyncio.run(asyncio.sleep(0))
print(child.wait())
"""
    assert run(inside, code, newest_landlock=version) == (0, "", "-15\n")
    copied = (inside / "b").stat()
    assert (copied.st_size, copied.st_mode & 0o777, copied.st_mtime) == (1, 0o750, 7)
    assert (inside / "link").lstat().st_mtime == 2


def test_a_pair_of_sockets_cannot_send_to_a_server(inside, monkeypatch):
    monkeypatch.chdir(inside.parent)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server:
        server.bind("server")
        code = "from socket import *; socketpair(type=SOCK_DGRAM)[0].sendto(b'.', '../server')"
        assert "PermissionError" in run(inside, code).output
        assert select.select([server], [], [], 0)[0] == []


@linux_only
@pytest.mark.parametrize("version", [5, 6])
@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill(PID, 9)",
        "os.killpg(PID, 9)",
        "resource.prlimit(PID, resource.RLIMIT_CPU, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, PID, 19)",
    ],
)
def test_a_process_outside_is_left_alone(inside, version, attempt):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        code = f"import os, resource; PID = {other.pid}; {attempt}"
        assert "PermissionError" in run(inside, code, newest_landlock=version).output
    assert other.returncode == 0


@pytest.mark.parametrize(
    ("limit", "code", "limits"),
    [
        ("time", "", {"seconds": 0.2}),
        ("memory", "held = b'x' * 90_000_000", {"memory_bytes": 50_000_000}),
        ("processes", "[os.fork() for _ in range(4)]", {"processes": 8}),
        ("output", "print('x' * 200_000)", {"output_bytes": 1000}),
    ],
)
def test_it_is_stopped_at_a_limit(inside, limit, code, limits):
    ended = run(inside, f"import os, time\n{code}\ntime.sleep(600)", **limits)
    assert (ended.exit_code, ended.limit) == (None, limit)
    assert len(ended.output) <= 1000


def test_a_file_cannot_pass_the_limit_and_reserved_memory_does_not_count(inside):
    code = "import mmap; m = mmap.mmap(-1, 1 << 29); open('big', 'wb').write(bytes(50_000))"
    ended = run(inside, code, file_bytes=1000, memory_bytes=1 << 28)
    assert "File too large" in ended.output
    assert (inside / "big").stat().st_size == 1000


def wait_until_nothing_holds(lock):
    with open(lock) as file:
        fcntl.flock(file, fcntl.LOCK_EX)


def test_nothing_survives_a_cancel(inside):
    os.mkfifo(inside / "ready")
    cancel = Cancel()
    threading.Thread(target=lambda: ((inside / "ready").read_text(), cancel.set())).start()
    with pytest.raises(Interrupted):
        run_confined(job_of(inside, STRAGGLER), cancel)
    assert not sandbox._is_held(inside / "lock")


def test_nothing_survives_the_server(inside):
    os.mkfifo(inside / "ready")
    code = (
        "import json, sys; from ensembra.evidence.probing.jail.job import *; "
        "run_confined(Job(*json.loads(sys.argv[1])), Cancel())"
    )
    words = [sys.executable, "-c", code, json.dumps(job_of(inside, STRAGGLER, seconds=600))]
    with subprocess.Popen(words, cwd=ROOT / "mcp-servers") as server:
        (inside / "ready").read_text()
        assert sandbox._is_held(inside / "lock")
        server.kill()
    wait_until_nothing_holds(inside / "lock")


def test_tools_in_the_home_folder_can_be_read_and_their_tokens_cannot(tmp_path, monkeypatch):
    home = (tmp_path / "home").resolve()
    tools = [".cargo/bin/cargo", ".cargo/registry/a", ".nvm/v1/bin/node", ".nvm/v1/lib/a", "bin/go"]
    private = [".cargo/credentials.toml", ".npmrc", ".nvm/v1/etc/npmrc", "lib/notes", ".ssh/config"]
    write(home, dict.fromkeys(tools + private, ""))
    for program in (".nvm/v1/bin/node", "bin/go"):
        (home / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/.nvm/v1/bin:{home}/bin:{home}")
    allowed = toolchains.readable(str(home / "project"))
    seen = [
        name for name in tools + private if any(is_inside(f"{home}/{name}", a) for a in allowed)
    ]
    assert seen == tools


def test_a_project_inside_a_toolchain_is_left_out_of_it(tmp_path):
    store = (tmp_path / "home/.cargo/registry").resolve()
    write(store, {"project/a": "", "other/a": ""})
    allowed = toolchains.readable(str(store / "project"))
    assert [path for path in allowed if is_inside(path, str(store))] == [str(store / "other")]


def test_a_path_never_becomes_a_rule_of_the_macos_profile():
    path = '/x")) (allow default) ("'
    words = macos.command_prefix(Job("", "", {}, [path], ["/copy"], 1))
    assert f"P0={path}" in words
    assert "(allow default)" not in words[-1]
