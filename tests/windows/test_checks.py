"""Finding, running and judging checks with the programs and paths of Windows."""

import importlib
import json
import os
import pkgutil
import sys
import tempfile

import pytest

import ensembra
from ensembra.cancel import Cancel
from ensembra.evidence.checks import reading
from ensembra.evidence.checks.output import relative
from ensembra.evidence.checks.runner import Selection, run_check
from ensembra.evidence.judging.scratch import Scratch
from ensembra.evidence.probing import sandbox
from ensembra.evidence.repo import working_files
from ensembra.process import is_console
from ensembra.store.folders import make_link
from tests.support.judging import Edited
from tests.support.projects import cli, make_project, write
from tests.support.runners import outcomes

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="is about Windows alone")
# Only the sandbox's own programs, and the hooks that a project's Python loads, are never imported.
NOT_ON_WINDOWS = (
    "ensembra.process.posix",
    "ensembra.evidence.probing.jail.",
    "ensembra.evidence.probing.attempts",
)
PYTHON_TESTS = """import unittest
class Cart(unittest.TestCase):
    def test_passes(self): print("한글")
    def test_fails(self): self.fail("없음")
"""
NODE_TESTS = """const test = require("node:test");
test("passes", () => {});
test("fails", () => { throw new Error("없음 " + __filename) });
"""


def check(command, folder, selection=None):
    return run_check(command, str(folder), 120, Cancel(), selection=selection)


def test_every_module_loads():
    names = [module.name for module in pkgutil.walk_packages(ensembra.__path__, "ensembra.")]
    assert "ensembra.mcp.server" in names
    for name in names:
        if not name.startswith(NOT_ON_WINDOWS):
            importlib.import_module(name)


def test_the_sandbox_says_that_it_is_not_there():
    assert "Linux or macOS" in sandbox.obstacle()


def test_the_null_device_is_no_console():
    with open(os.devnull) as null:
        assert not is_console(null)


@pytest.mark.parametrize("runner", ["pytest", "unittest discover -s tests"])
def test_python_runners_report_each_test(tmp_path, runner):
    write(
        tmp_path, {"the app/tests/test_a.py": PYTHON_TESTS, "the app/tests/test_b.py": PYTHON_TESTS}
    )
    command = f'cd "the app" && python -m {runner}'
    result = check(command, tmp_path, Selection(files=["the app/tests/test_a.py"]))
    assert result.is_narrowed and result.is_complete
    assert sorted((test.path, test.outcome) for test in result.tests.values()) == [
        ("the app/tests/test_a.py", "failed"),
        ("the app/tests/test_a.py", "passed"),
    ]
    assert "없음" in result.output


@pytest.mark.parametrize("command", ["node --test", "npm test"])
def test_nodes_runner_reports_each_test(tmp_path, monkeypatch, command):
    node = os.environ.get("ENSEMBRA_TEST_WINDOWS_NODE")
    if not node:
        pytest.skip("needs the Node that .ci/run installs")
    monkeypatch.setenv("PATH", os.path.abspath(node), prepend=os.pathsep)
    monkeypatch.setenv("NPM_CONFIG_UPDATE_NOTIFIER", "false")
    # Wine's cmd.exe cannot read the batch file that comes with npm.
    write(tmp_path, {"bin/npm.cmd": f'@node "{node}/node_modules/npm/bin/npm-cli.js" %*\r\n'})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    manifest = json.dumps({"scripts": {"test": "node --test"}})
    write(tmp_path, {"package.json": manifest, "test/a.test.js": NODE_TESTS})
    result = check(command, tmp_path)
    assert outcomes(result) == {
        "test/a.test.js::passes": "passed",
        "test/a.test.js::fails": "failed",
    }
    assert result.tests["test/a.test.js::fails"].message == "없음 test\\a.test.js"


@pytest.mark.parametrize("command", ["no-such-runner", "python -m no_such_runner"])
def test_a_runner_that_is_not_there_has_not_started(tmp_path, command):
    assert not check(command, tmp_path).started


@pytest.mark.parametrize("command", ["no-such-runner & exit 1", "cd gone & exit 1"])
def test_cmd_is_understood_without_its_english(tmp_path, monkeypatch, command):
    monkeypatch.setattr(reading, "_CANNOT_START", "nothing that cmd.exe says")
    assert not check(command, tmp_path).started
    assert check("echo 1 test failed & exit 1", tmp_path).started


def test_a_finding_names_no_spelling_of_the_project(tmp_path):
    said = f'a.ts(1,1): error TS2322: import("{tmp_path.as_posix()}/b").T is wrong\r\n'
    write(tmp_path, {"a.ts": "", "said": said})
    found = check("type said && exit 1", tmp_path).findings
    assert found == ['a.ts: error TS2322: import("b").T is wrong']


def test_a_link_that_leads_nowhere_makes_no_folder_outside(tmp_path):
    (tmp_path / "copy").mkdir()
    make_link(str(tmp_path / "gone"), str(tmp_path / "copy/link"), True, str(tmp_path / "copy"))
    assert not (tmp_path / "gone").exists()


def test_a_child_that_loses_the_redirect_excuses_nothing(tmp_path, monkeypatch):
    test = """import subprocess, sys
def test_it():
    code = subprocess.run([sys.executable, "-I", "check.py"]).returncode
    assert not code
"""
    packages = tmp_path / "env/Lib/site-packages"
    script = f"import site\nsite.addsitedir({str(packages)!a})\nimport lib\nassert lib.VALUE == 1\n"
    files = {"src/lib.py": "VALUE = 1\n", "test_it.py": test, "check.py": script}
    root = make_project(tmp_path / "shop", files)
    source = f"import sys\nsys.path.append({(root / 'src').as_posix()!r})\n"
    write(packages, {"__editable__shop.py": source, "shop.pth": "import __editable__shop\n"})
    monkeypatch.setenv("PATH", str(tmp_path / "env"), prepend=os.pathsep)
    assert Edited(root, {"src/lib.py": "VALUE = 2\n"}).check()["status"] == "unknown"


def test_a_finding_on_another_drive_is_read(tmp_path):
    with tempfile.TemporaryDirectory() as elsewhere:
        write(elsewhere, {"b.py": ""})
        lines = f"src\\a.py:1:1: E1 bad\r\n{elsewhere}\\b.py:1:1: E2 worse\r\n"
        write(tmp_path, {"src/a.py": "", "said": lines})
        found = check("type said && exit 1", tmp_path).findings
    assert len(found) == 2
    assert "src/a.py: E1 bad" in found


def test_a_project_is_known_in_output_however_it_is_spelled():
    text = r"D:\my app\a d:/my app/b file:///D:/my app/c 'D:\\my app\\d' D:\my app"
    assert relative(text, r"D:\my app") == "a b c 'd' ."


def test_the_projects_environment_and_wrapper_are_offered(tmp_path):
    files = {
        "pyproject.toml": "[tool.pytest.ini_options]\n",
        "tests/test_a.py": "def test_a(): ...\n",
        "java/build.gradle": "",
        "java/gradlew": "",
        "java/gradlew.bat": "",
        "java/src/test/java/ATest.java": "",
        ".gitignore": ".venv\n",
        ".venv/Scripts/python.exe": "",
        ".venv/Scripts/pytest.exe": "",
    }
    said = cli(make_project(tmp_path / "project", files), "checks").stdout
    assert r".venv\Scripts\python -m pytest" in said
    assert "./gradlew test" in said


def test_old_code_is_tried_in_a_copy_that_is_removed(project):
    spellings = [str(project), project.as_posix(), str(project).lower().replace("\\", "\\\\")]
    shows = """import json, sys
print([open(path + '/value').read() for path in json.load(open('paths')) + sys.argv[1:]])
"""
    write(
        project,
        {"value": "new", "show.py": shows, "paths": f'["{spellings[1]}", "{spellings[2]}"]'},
    )
    write(project, {".gitignore": "*.txt\n*.exe\n", "notes.txt": "", "tool.exe": "", "a.js": ""})
    scratch = Scratch(str(project), ["value", "a.js"], 120, Cancel())
    scratch.fill()
    assert scratch.put({"value": (working_files.PLAIN, b"old")})
    result = scratch.run(f'python -Xutf8 show.py "{spellings[0]}" "{spellings[1]}"')
    assert result.output == str(["old"] * 4)
    assert scratch.maybe_built == ["tool.exe"]
    scratch.remove()
    assert not os.path.exists(scratch.folder)


def test_a_file_is_read_after_its_folder_was_recased(project):
    (project / "shop").rename(project / "Shop")
    assert working_files.read(str(project), "shop/cart.py")
