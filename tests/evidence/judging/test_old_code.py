"""A failure is old only if the scratch copy is known to have loaded the old code."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ensembra.cancel import Cancel
from ensembra.evidence.checks.opened import Watch
from ensembra.evidence.checks.runner import run_check
from ensembra.evidence.judging.scratch import Scratch
from tests.support.judging import PYTEST, SECONDS, Edited
from tests.support.projects import make_project, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sh")
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who opens a file")
TEST = "from lib import VALUE\n\n\ndef test_value():\n    assert VALUE == 1\n"
RED = "def test_red():\n    assert 0\n"


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("PYTHONPATH=. {pytest}", "broken"),
        ("sh test.sh", "unknown"),
        ("{python} other.py && sh test.sh", "unknown"),
        ("{python} -I check.py", "unknown"),
    ],
)
def test_a_command_that_drops_the_redirect_excuses_nothing(tmp_path, command, status):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    run = f"{python} -m pytest -q -p no:cacheprovider"
    files = {
        "src/lib.py": "VALUE = 1\n",
        "tests/test_lib.py": TEST,
        "test.sh": f"PYTHONPATH=. {run}\n",
        "other.py": "",
        "check.py": "import lib\nraise SystemExit(lib.VALUE - 1)\n",
    }
    root = make_project(tmp_path / "shop", files)
    packages = next((tmp_path / "env").glob("lib/*/site-packages"))
    write(packages, {"shop.pth": f"{root}/src\n{Path(pytest.__file__).parents[1]}\n"})
    edited = Edited(root, {"src/lib.py": "VALUE = 2\n"})
    assert edited.check(command.format(pytest=run, python=python))["status"] == status


def test_an_old_failure_stays_old_where_the_command_sets_the_path(tmp_path):
    root = make_project(tmp_path / "shop", {"lib.py": "", "test_red.py": RED})
    check = Edited(root, {"lib.py": "VALUE = 2\n"}).check(f"PYTHONPATH=. {PYTEST}")
    assert check["status"] == "failed"


@pytest.mark.parametrize("built", ["dist/bundle.js", "src/value.mjs", "public/app.js"])
def test_a_build_that_is_older_than_the_last_save_is_not_trusted(tmp_path, built):
    test = f"def test_value():\n    assert open({built!r}).read() == '1'\n"
    files = {".gitignore": built, "src/value.ts": "1", "test_value.py": test}
    root = make_project(tmp_path / "shop", files)
    write(root, {built: "2"})
    os.utime(root / built, (1, 1))
    assert Edited(root, {"src/value.ts": "2"}).check()["status"] == "unknown"


def test_reading_the_source_too_does_not_clear_its_build(tmp_path):
    test = (
        "def test_it():\n    int(open('a.ts').read())\n    assert int(open('dist/b.js').read())\n"
    )
    files = {".gitignore": "dist", "a.ts": "1", "test_value.py": test}
    root = make_project(tmp_path / "shop", files)
    write(root, {"dist/b.js": "0"})
    assert Edited(root, {"a.ts": "0"}).check()["status"] == "unknown"


def installed_project(tmp_path, files):
    """Returns a project that an environment beside it has installed, and that one's Python."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    files = {
        "src/lib.py": "VALUE = 1\n",
        "check.py": "import lib\nraise SystemExit(lib.VALUE - 1)\n",
        "run.sh": f"export PYTHONPATH=other\nexec {python} check.py\n",
        **files,
    }
    root = make_project(tmp_path / "shop", files)
    packages = next((tmp_path / "env").glob("lib/*/site-packages"))
    write(packages, {"shop.pth": f"{root}/src\n{Path(pytest.__file__).parents[1]}\n"})
    return root, python


def starting(start):
    test = "import os\nfrom subprocess import run\nfrom sys import executable as python\n"
    test += f"def test_it():\n    code = ({start}).returncode\n    assert not code\n"
    return {"tests/test_it.py": test}


def status_after(root, python, lib="VALUE = 2\n"):
    command = f"{python} -m pytest -q -p no:cacheprovider"
    return Edited(root, {"src/lib.py": lib}).check(command)["status"]


@pytest.mark.parametrize(
    ("start", "status"),
    [
        ("run([python, 'check.py'])", "broken"),
        ("run([python, 'check.py'], env={})", "unknown"),
        ("run([python, 'check.py'], env={**os.environ, 'PYTHONPATH': '.'})", "unknown"),
        ("run([python, '-X', 'utf8', '-I', 'check.py'])", "unknown"),
        ("run(['sh', 'run.sh'])", "unknown"),
        ("run(f'env -i {python} check.py', shell=True)", "unknown"),
        ("os.environ.clear() or run([python, 'check.py'])", "unknown"),
    ],
)
def test_a_child_that_loses_the_redirect_excuses_nothing(tmp_path, start, status):
    assert status_after(*installed_project(tmp_path, starting(start))) == status


def test_a_child_that_misses_a_deleted_module_excuses_nothing(tmp_path):
    root, python = installed_project(tmp_path, starting("run(['sh', 'run.sh'])"))
    assert status_after(root, python, lib=None) == "unknown"


def test_a_child_that_loads_an_installed_copy_excuses_nothing(tmp_path):
    root, python = installed_project(tmp_path, starting("run(['sh', 'run.sh'])"))
    origin = json.dumps({"url": root.as_uri(), "dir_info": {}})
    packages = next((tmp_path / "env").glob("lib/*/site-packages"))
    write(packages, {"lib.py": "VALUE = 2\n", "shop-1.dist-info/direct_url.json": origin})
    assert status_after(root, python) == "unknown"


@linux
def test_a_child_in_an_environment_that_nothing_names_excuses_nothing(tmp_path):
    root, _ = installed_project(tmp_path, starting("run(['sh', 'run.sh'])"))
    assert Edited(root, {"src/lib.py": "VALUE = 2\n"}).check()["status"] == "unknown"


@linux
@pytest.mark.parametrize("script", ["cli.sh", "dist/cli.sh"])
def test_a_link_from_outside_excuses_nothing_in_any_language(tmp_path, script):
    files = {".gitignore": "dist", "cli.sh": "exit 0\n"}
    files.update(starting(f"run(['sh', '{tmp_path}/linked/{script}'])"))
    root = make_project(tmp_path / "shop", files)
    (tmp_path / "linked").symlink_to(root)
    write(root, {"dist/cli.sh": "exit 1\n"})
    assert Edited(root, {"cli.sh": "exit 1\n"}).check()["status"] == "unknown"


@linux
def test_a_reader_who_opens_the_new_code_once_leaves_a_failure_old(tmp_path, monkeypatch):
    root = make_project(tmp_path / "shop", {"lib.py": "", "test_red.py": RED})
    readers = [root / "lib.py"]
    run = Scratch._run_redirected

    def run_beside_a_reader(*arguments):
        if readers:
            readers.pop().read_text()
        return run(*arguments)

    monkeypatch.setattr(Scratch, "_run_redirected", run_beside_a_reader)
    assert Edited(root, {"lib.py": "VALUE = 2\n"}).check()["status"] == "failed"
    assert not readers


def test_without_a_watch_a_failure_that_starts_a_program_is_old(tmp_path, monkeypatch):
    monkeypatch.setattr(Watch, "__enter__", lambda watch: watch)
    root = make_project(tmp_path / "shop", {"lib.py": "", **starting("run(['false'])")})
    assert Edited(root, {"lib.py": "VALUE = 2\n"}).check()["status"] == "failed"


def test_without_a_watch_an_outside_install_excuses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(Watch, "__enter__", lambda watch: watch)
    project = installed_project(tmp_path, starting("run(['sh', 'run.sh'])"))
    assert status_after(*project) == "unknown"


@pytest.mark.parametrize("is_on_path", [True, False])
def test_a_test_in_another_language_that_starts_python_excuses_nothing(
    tmp_path, monkeypatch, is_on_path
):
    node = os.environ.get("ENSEMBRA_TEST_NODE_FOLDER")
    if not node or not (is_on_path or sys.platform == "linux"):
        pytest.skip("needs Node, and Linux to see a Python that is not on PATH")
    words = json.dumps(["-I", "-B", "check.py"])
    start = f"require('child_process').spawnSync('{tmp_path}/env/bin/python', {words})"
    test = f"require('node:test')('it', () => {{ if ({start}.status) throw Error('no') }})"
    root, python = installed_project(tmp_path, {"a.test.js": test})
    if is_on_path:
        monkeypatch.setenv("PATH", str(python.parent), prepend=os.pathsep)
    check = Edited(root, {"src/lib.py": "VALUE = 2\n"}).check(f"{node}/node --test")
    assert check["status"] == "unknown"


@pytest.mark.parametrize("start", ["run(['/bin/sh', '-c', 'exit 1'], env={})", "1 / 0"])
def test_a_failure_that_leaves_an_installed_project_alone_is_old(tmp_path, start):
    is_shown = sys.platform == "linux" or "run" not in start
    status = status_after(*installed_project(tmp_path, starting(start)))
    assert status == ("failed" if is_shown else "unknown")


def test_a_clean_child_that_cannot_reach_the_project_leaves_a_failure_old(tmp_path):
    test = "import subprocess, sys\nsubprocess.run([sys.executable, '-V'], env={})\n" + RED
    root = make_project(tmp_path / "shop", {"lib.py": "", "test_red.py": test})
    assert Edited(root, {"lib.py": "VALUE = 2\n"}).check()["status"] == "failed"


def test_a_failure_while_a_service_was_down_excuses_no_later_one(tmp_path):
    service = tmp_path / "service"
    test = TEST.replace("    assert", f"    open({str(service)!r}).close()\n    assert")
    root = make_project(tmp_path / "shop", {"lib.py": "VALUE = 1\n", "test_lib.py": test})
    earlier = run_check(PYTEST, str(root), SECONDS, Cancel())
    service.touch()
    assert Edited(root, {"lib.py": "VALUE = 22\n"}).check(old=earlier)["status"] == "broken"
