"""Starting programs and ending all that they start, on whichever system runs this."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from ensembra.cancel import Cancel
from ensembra.errors import Interrupted
from ensembra.process import Log, find_program, run_program
from tests.support.projects import ROOT, write

SECONDS = 120
WORDS = ["", "two words", "a&b|c>d", "(^!PATH!)", "C:\\ends with\\", "한글", "*.py"]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"
# The grandchild is connected to the test for as long as it lives, and its parent leaves at once.
FAMILY = {
    "grandchild.py": """import socket, sys, time
line = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
open("connected", "w").close()
time.sleep(300)
""",
    "child.py": """import subprocess, sys
subprocess.Popen([sys.executable, "grandchild.py", sys.argv[1]])
""",
    "parent.py": """import os, subprocess, sys, time
subprocess.run([sys.executable, "child.py", sys.argv[1]])
while not os.path.exists("connected"):
    time.sleep(0.02)
time.sleep(int(sys.argv[2]))
""",
}
SUPERVISOR = f"""import sys
sys.path.insert(0, {str(ROOT / "mcp-servers")!r})
from ensembra.cancel import Cancel
from ensembra.process import Log, run_program
run_program(sys.argv[1], ".", 300, Cancel(), log=Log(sys.argv[2], lambda: None))
"""
only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs cmd.exe")


class Family:
    def __init__(self, listener):
        self._listener = listener
        self._line = None

    def command(self, seconds):
        return f'"{sys.executable}" parent.py {self._listener.getsockname()[1]} {seconds}'

    def wait_for_grandchild(self):
        self._line = self._line or self._listener.accept()[0]

    def has_ended(self):
        self.wait_for_grandchild()
        self._line.settimeout(SECONDS)
        with self._line, suppress(ConnectionResetError):
            return self._line.recv(1) == b""
        return True


@pytest.fixture
def family(tmp_path):
    write(tmp_path, FAMILY)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(SECONDS)
        yield Family(listener)


def test_what_a_program_leaves_behind_is_ended(tmp_path, family):
    assert run_program(family.command(0), str(tmp_path), SECONDS, Cancel()).exit_code == 0
    assert family.has_ended()


def test_all_are_ended_when_time_runs_out(tmp_path, family):
    log = Log(str(tmp_path / "home/log"), family.wait_for_grandchild)
    assert run_program(family.command(300), str(tmp_path), 1, Cancel(), log=log).exit_code is None
    assert family.has_ended()


def test_all_are_ended_when_the_work_is_cancelled(tmp_path, family):
    cancel = Cancel()

    def cancel_once_all_run():
        family.wait_for_grandchild()
        cancel.set()

    threading.Thread(target=cancel_once_all_run).start()
    with pytest.raises(Interrupted):
        run_program(family.command(300), str(tmp_path), SECONDS, cancel)
    assert family.has_ended()


def test_all_are_ended_and_the_log_is_removed_when_we_are_killed(tmp_path, family):
    write(tmp_path, {"reports/log": ""})
    command = [sys.executable, "-c", SUPERVISOR, family.command(300), tmp_path / "reports/log"]
    with subprocess.Popen(command, cwd=tmp_path) as supervisor:
        family.wait_for_grandchild()
        supervisor.kill()
    assert family.has_ended()
    deadline = time.monotonic() + SECONDS
    while (tmp_path / "reports").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not (tmp_path / "reports").exists()


def test_input_outputs_and_the_exit_code_arrive(tmp_path):
    code = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit('no')"
    done = run_program([sys.executable, "-c", code], str(tmp_path), SECONDS, Cancel(), "한\n글")
    assert (done.exit_code, done.output, done.errors.strip()) == (1, "한\n글", "no")


def test_arguments_stay_text(tmp_path):
    words = [*WORDS, '{"a": "%PATH%"}', "two\nlines"]
    done = run_program([sys.executable, "-c", ECHO, *words], str(tmp_path), SECONDS, Cancel())
    assert json.loads(done.output) == words


@pytest.fixture
def shim(tmp_path, monkeypatch):
    """Returns a command as npm installs it: a batch file, beside a script for Git Bash."""
    folder = tmp_path / "Program Files (x86)"
    files = {"tool": "#!/bin/sh\n", "tool.cmd": '@python "%~dp0tool.py" %*\r\n', "tool.py": ECHO}
    write(folder, files)
    monkeypatch.setenv("PATH", f'"{folder}"', prepend=os.pathsep)
    return find_program("tool")


@only_on_windows
def test_arguments_stay_text_through_a_batch_file(tmp_path, shim):
    assert find_program("tool.cmd") == shim
    done = run_program([shim, *WORDS], str(tmp_path), SECONDS, Cancel())
    assert json.loads(done.output) == WORDS


@only_on_windows
@pytest.mark.parametrize("word", ['a" & echo b', "%PATH%", "two\nlines"])
def test_what_a_batch_file_would_act_on_is_refused(tmp_path, shim, word):
    with pytest.raises(OSError, match="batch file"):
        run_program([shim, word], str(tmp_path), SECONDS, Cancel())


@only_on_windows
def test_a_program_of_the_project_may_be_named_with_slashes(tmp_path):
    write(tmp_path, {"app/gradlew.bat": "@echo %*\r\n", "app/vendor/bin/unit.bat": "@echo %*\r\n"})
    command = 'cd app && ./gradlew a/b "&c/d" && vendor/bin/unit e/f'
    done = run_program(command, str(tmp_path), SECONDS, Cancel())
    assert done.output.split() == ["a/b", '"&c/d"', "e/f"]
