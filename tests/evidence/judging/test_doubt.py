"""An old failure or an early end hides nothing, and a mended or renumbered one blocks nothing."""

import os
import shlex
import sys

import pytest

from ensembra.evidence.checks.reading import Ended, read_result
from tests.support.judging import PYTEST, Edited
from tests.support.projects import make_project
from tests.support.runners import INSTALLED, needs_runners

PYTHON = shlex.quote(sys.executable)
UNITTEST = f"{PYTHON} -m unittest"
LIB = "def f():\n    return 1\n"
TEST = "from lib import f\ndef test_f():\n    assert f() == 1\n"
RED = "def test_red():\n    assert 0\n"
UNIT = "import unittest\nfrom lib import f\nclass T(unittest.TestCase):\n    def test_f(self):\n"
NODE = "const t = require('node:test'), a = require('assert'), lib = require('../lib.js');\n"


@pytest.fixture
def judged(tmp_path, monkeypatch):
    if INSTALLED:
        monkeypatch.setenv("PATH", os.path.join(INSTALLED, "bin"), prepend=os.pathsep)

    def judge(files, edits, command=PYTEST):
        root = make_project(tmp_path / "shop", {"lib.py": LIB, **files})
        return Edited(root, edits).check(command)

    return judge


def test_a_test_that_needs_another_file_is_compared_in_its_company(judged):
    files = {
        "lib.py": "R = {}\ndef f():\n    return R.get('k', 0)\n",
        "plug.py": "import lib\nlib.R['k'] = 1\n",
        "test_a.py": "import plug\n" + RED,
        "test_lib.py": TEST,
    }
    check = judged(files, {"plug.py": "import lib\nlib.R['K'] = 1\n"})
    assert check["new_failures"] == ["test_lib.py::test_f"]
    assert check["old_failures"] == ["test_a.py::test_red"]


@pytest.mark.parametrize(
    ("command", "script", "status"),
    [
        ("sh run", f"set -e\n{PYTEST} unit\n{PYTEST} later\n", "unknown"),
        ("sh run", f"for d in unit later; do\n{PYTEST} $d || exit 1\ndone\n", "unknown"),
        (f"{PYTHON} run", "import pytest\nexit(pytest.main(['unit']) or pytest.main())", "unknown"),
        (f"sh run && {PYTEST} later", f"{PYTEST} unit\n", "unknown"),
        ("sh run", f"#!/bin/sh\n# Only these.\nset -e\n{PYTEST} unit\n", "failed"),
    ],
    ids=["steps", "loop", "python", "chain", "one step"],
)
def test_a_red_script_vouches_only_if_its_last_step_ran(judged, command, script, status):
    files = {"run": script, "unit/test_old.py": RED, "later/test_lib.py": TEST}
    assert judged(files, {"lib.py": "def f(:\n"}, command)["status"] == status


@pytest.mark.parametrize(
    ("command", "lib"),
    [
        (PYTEST, "import os\ndef f():\n    os._exit(0)\n"),
        (UNITTEST, "import os\nos._exit(0)\n"),
    ],
    ids=["in a test", "on import"],
)
def test_a_run_that_is_newly_cut_short_is_broken(judged, command, lib):
    files = {"test_a.py": "def test_a(): ...\n", "test_lib.py": UNIT + "        f()\n"}
    assert judged(files, {"lib.py": lib}, command)["status"] == "broken"


@needs_runners
def test_a_file_that_newly_ends_node_is_broken(judged):
    files = {"lib.js": "", "test/a.test.js": NODE + "t('f', () => {});\n"}
    assert judged(files, {"lib.js": "process.exit(0);\n"}, "node --test")["status"] == "broken"


@pytest.mark.parametrize("command", [PYTEST, UNITTEST], ids=["pytest", "unittest"])
@pytest.mark.parametrize(("right", "status"), [("1,", "broken"), ("1, 2, 3", "failed")])
def test_subtests_are_compared_one_by_one(judged, command, right, status):
    if command == PYTEST and not hasattr(pytest, "Subtests"):
        pytest.skip("this pytest stops at the first failing subtest")
    test = UNIT + "        for n in (4, 3, 2, 1):\n            with self.subTest(n=n):\n"
    test += "                self.assertTrue(f(n))\n"
    files = {"lib.py": "def f(n):\n    return n in (1, 2)\n", "test_lib.py": test}
    check = judged(files, {"lib.py": f"def f(n):\n    return n in ({right})\n"}, command)
    assert check["status"] == status


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [("", "# bad\n", "broken"), ("# bad\n", "\n# bad\n", "failed"), ("", "\n", "failed")],
)
def test_findings_count_beside_an_old_failing_test(judged, before, after, status):
    lint = "if 'bad' in open('lib.py').read():\n    exit('lib.py:1: error: It is bad')\n"
    files = {"lint.py": lint, "lib.py": before + LIB, "test_lib.py": TEST + RED}
    check = judged(files, {"lib.py": after + LIB}, f"{PYTHON} lint.py; {PYTEST}")
    assert check["status"] == status


@pytest.mark.parametrize(
    ("edits", "status"),
    [
        ({}, "failed"),
        ({"test_lib.py": TEST + RED + RED.replace("red", "added")}, "broken"),
        ({"requirements.txt": ""}, "unknown"),
    ],
)
def test_a_failure_in_a_file_that_could_not_load_is_old(judged, edits, status):
    files = {"lib.py": "import nope\n" + LIB, "test_lib.py": TEST + RED, "requirements.txt": "nope"}
    assert judged(files, {"lib.py": LIB, **edits})["status"] == status


@needs_runners
@pytest.mark.parametrize(("added", "status"), [(1, "failed"), (2, "broken"), (9, "broken")])
def test_an_old_failure_stays_old_below_a_new_test_of_its_title(judged, added, status):
    test = "t('works', () => a.equal(1, %d));\n"
    files = {"lib.js": "", "test/a.test.js": NODE + test % 9}
    check = judged(files, {"test/a.test.js": NODE + test % added + test % 9}, "node --test")
    assert (check["status"], len(check["old_failures"])) == (status, 1)


@pytest.mark.parametrize(
    ("command", "printed", "is_complete"),
    [
        ("tsc -p app && tsc -p server", "app/a.ts(1,7): error TS2322: No.", False),
        ("mypy a && ruff check && mypy b", "Found 1 error in 1 file (checked 1 file)", False),
        ("ruff check a && ruff check b", "Found 1 error.", False),
        ("black --check . && ruff format --check .", "would reformat a.py", False),
        ("ruff format --check . && ruff check .", "Found 1 error.", True),
        ("ruff check . && ruff format --check .", "Would reformat: a.py", True),
        ("eslint . && tsc", "a.ts(1,7): error TS2322: No.", True),
    ],
)
def test_what_an_earlier_step_may_have_printed_does_not_show_the_last_one_ran(
    tmp_path, command, printed, is_complete
):
    ended = Ended(command, str(tmp_path), 1, printed, [], 0, 0, 60)
    assert read_result(ended).is_complete is is_complete
