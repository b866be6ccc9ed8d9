"""How a check starts, shows its progress and ends."""

import os
import signal
import subprocess
import sys
import time

import pytest

from ensembra.cancel import Cancel
from ensembra.errors import Interrupted
from ensembra.evidence.checks.runner import run_check
from tests.support.projects import ROOT, write

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs signals and named pipes")
# It holds the pipe `alive` open for as long as it lives, in a process group of its own.
STUBBORN = """import os, signal, time
os.setpgid(0, 0) if os.getpid() != os.getsid(0) else None
signal.signal(signal.SIGINT, lambda *_: open("interrupted", "w").close())
alive = open("alive", "w")
print(os.environ["PYTHONPATH"], file=alive, flush=True)
time.sleep(100)
open("outlived", "w").close()
"""
PARENT = """from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import run_check
run_check("python3 stubborn.py; true", ".", 300, Cancel())
"""
WAITING = """import os, time
def test_passes(): ...
def test_fails(): assert False
def test_waits():
    open("waiting", "w").close()
    try:
        time.sleep(100)
    finally:
        open("cleaned up", "w").close()
"""


@pytest.mark.parametrize("name", ["SIGKILL", "SIGHUP"])
def test_a_check_is_interrupted_and_killed_when_its_parent_dies(tmp_path, name):
    write(tmp_path, {"stubborn.py": STUBBORN})
    os.mkfifo(tmp_path / "alive")
    env = {**os.environ, "PYTHONPATH": str(ROOT / "mcp-servers")}
    command = [sys.executable, "-c", "import signal; signal.signal(1, signal.SIG_DFL)\n" + PARENT]
    with (
        subprocess.Popen(command, cwd=tmp_path, env=env) as parent,
        (tmp_path / "alive").open() as alive,
    ):
        reports = alive.readline().split(os.pathsep)[0]
        parent.send_signal(getattr(signal, name))
        assert alive.read() == ""
    assert (tmp_path / "interrupted").exists()
    assert not (tmp_path / "outlived").exists()
    for _ in range(3000):
        if not os.path.exists(reports):
            break
        time.sleep(0.01)
    assert not os.path.exists(reports)


def test_progress_has_counts_and_a_cancelled_runner_can_clean_up(tmp_path):
    write(tmp_path, {"test_a.py": WAITING})
    cancel = Cancel()

    def cancel_at_the_last_test(progress):
        if (progress.passed, progress.failed) == (1, 1) and (tmp_path / "waiting").exists():
            cancel.set()

    with pytest.raises(Interrupted):
        run_check("python3 -m pytest", str(tmp_path), 60, cancel, {}, None, cancel_at_the_last_test)
    assert (tmp_path / "cleaned up").exists()


def test_a_check_that_runs_out_of_time_is_unfinished(tmp_path):
    result = run_check("sleep 100", str(tmp_path), 0.1, Cancel())
    assert result.started and not (result.passed or result.finished or result.is_complete)


@pytest.mark.parametrize(
    "command", ["no-such-runner", "python3 -m no_such_runner", "python3 none.py", "cd none && true"]
)
def test_a_runner_that_is_not_there_has_not_started(tmp_path, command):
    result = run_check(command, str(tmp_path), 60, Cancel())
    assert not result.started and result.tests is None


def test_a_script_that_fails_has_started(tmp_path):
    write(tmp_path, {"check.py": "import missing\n"})
    assert run_check("python3 check.py", str(tmp_path), 60, Cancel()).started
