"""A failure is old only if the scratch copy is known to have loaded the old code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import run_check
from tests.support.judging import PYTEST, SECONDS, Edited
from tests.support.projects import make_project, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sh")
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


@pytest.mark.parametrize(
    ("start", "status"),
    [
        ("run([python, 'check.py'])", "broken"),
        ("run([python, 'check.py'], env={})", "unknown"),
        ("run([python, 'check.py'], env={**os.environ, 'PYTHONPATH': '.'})", "unknown"),
        ("run([python, '-I', 'check.py'])", "unknown"),
        ("run(f'env -i {python} check.py', shell=True)", "unknown"),
        ("os.environ.clear() or run([python, 'check.py'])", "unknown"),
    ],
)
def test_a_child_that_loses_the_redirect_excuses_nothing(tmp_path, start, status):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    test = "import os\nfrom subprocess import run\nfrom sys import executable as python\n"
    test += f"def test_it():\n    code = ({start}).returncode\n    assert not code\n"
    files = {
        "src/lib.py": "VALUE = 1\n",
        "tests/test_it.py": test,
        "check.py": "import lib\nraise SystemExit(lib.VALUE - 1)\n",
    }
    root = make_project(tmp_path / "shop", files)
    packages = next((tmp_path / "env").glob("lib/*/site-packages"))
    write(packages, {"shop.pth": f"{root}/src\n{Path(pytest.__file__).parents[1]}\n"})
    command = f"{tmp_path}/env/bin/python -m pytest -q -p no:cacheprovider"
    assert Edited(root, {"src/lib.py": "VALUE = 2\n"}).check(command)["status"] == status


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
