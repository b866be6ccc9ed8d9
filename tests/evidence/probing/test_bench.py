import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.evidence.judging import copying
from ensembra.evidence.probing import bench, scripts
from ensembra.evidence.probing.jail.job import Ended
from ensembra.evidence.probing.output import outcome
from tests.support.projects import make_project, write

PYTHON = shlex.quote(os.path.realpath(sys.executable))
TOKEN = "ghp" + "_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def entries(files):
    return {path: text and ("100644", text.encode()) for path, text in files.items()}


def run(root, code, side="new", new=None, old=None, **probe):
    probe = {"file": "probe.py", "code": code, "command": f"{PYTHON} probe.py", **probe}
    with bench.opened(str(root), entries(new or {}), entries(old or {}), Cancel()) as copy:
        return copy.run(probe, side, 60)


def test_each_side_loads_its_own_code_through_an_editable_install(jail, tmp_path):
    new = {"src/lib/__init__.py": "N = 2\n", "src/lib/added.py": "#\n"}
    old = {"src/lib/__init__.py": "N = 1\n", "src/lib/added.py": None}
    root = make_project(tmp_path / "my project", {**new, ".gitignore": ".venv\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    (packages,) = root.glob(".venv/lib/*/site-packages")
    write(packages, {"lib.pth": f"{root}/src\n"})
    code = "import lib, os\nif lib.N == 2: print('FAULT: two')\nprint(len(os.listdir('src/lib')))"
    shown = [
        run(root, code, side, new, old, command=".venv/bin/python probe.py")
        for side in ("new", "old")
    ]
    assert shown == [(True, "FAULT: two\n2", True), (False, "1", True)]


def test_a_probe_leaves_nothing_for_the_next(jail, project):
    code = """
import os
marks = ["mark", "../mark", os.path.expanduser("~/mark"), os.environ["TMPDIR"] + "/mark"]
print(any(map(os.path.exists, marks)), os.path.exists("shop/cart.py"))
for mark in marks: open(mark, "w").close()
os.remove("shop/cart.py")
"""
    probe = {"file": "probe.py", "code": code, "command": f"{PYTHON} probe.py"}
    with bench.opened(str(project), {}, {}, Cancel()) as copy:
        assert [copy.run(probe, "new", 60).output for _ in range(2)] == ["False True"] * 2


def test_the_copy_is_removed_whatever_a_probe_left(jail, project):
    code = (
        "import os\nprint(os.environ['TMPDIR'])\nfor _ in range(1100): os.mkdir('d'); os.chdir('d')"
    )
    temporary = run(project, code).output
    assert os.path.isabs(temporary) and not os.path.exists(os.path.dirname(temporary))


def test_linked_packages_can_be_read_and_not_changed(jail, tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "_FEW_FILES", 0)
    files = {".gitignore": "node_modules\ndata\n", "node_modules/a/i.js": "kept", "data/.env": "x"}
    root = make_project(tmp_path / "project", files)
    command = "cat node_modules/a/i.js data/.env 2>/dev/null; echo new > node_modules/a/i.js"
    assert run(root, "", command=f"({command}) 2>/dev/null; true").output == "kept"
    assert (root / "node_modules/a/i.js").read_text() == "kept"


def test_the_copy_holds_no_secret_fenced_file_or_history(jail, tmp_path):
    fence = json.dumps({"permissions": {"deny": ["Read(private/**)"]}})
    hidden = dict.fromkeys([".env", "deploy/a.key", "private/plan.py", "node_modules/.npmrc"], "x")
    kept = {"credentials/code.py": "", ".env.example": "", ".claude/settings.json": fence}
    root = make_project(tmp_path / "project", {**hidden, **kept})
    write(tmp_path, {"elsewhere/notes": "x"})
    (root / "vendor").symlink_to(tmp_path / "elsewhere")
    code = "import os\nfor at, _, names in os.walk('.'): [print(f'{at}/{n}'[2:]) for n in names]"
    listed = run(root, code, "old", {".env": "x"}, {".env": "y"}).output.split("\n")
    assert sorted(listed) == sorted([*kept, "probe.py"])


def test_neither_the_project_nor_the_home_nor_the_environment_is_seen(jail, project, monkeypatch):
    home = os.environ["HOME"]
    write(home, {"notes": "x", ".ensembra/config.json": "{}"})
    (project / "link").symlink_to(f"{home}/notes")
    monkeypatch.setenv("DATABASE_URL", "postgres://db")
    # The project's path is spelled backwards, so that nothing leads it to the copy.
    paths = [f"{project}/shop/cart.py", f"{home}/notes", f"{home}/.ensembra/config.json", "link"]
    code = f"""
import os
for path in {[path[::-1] for path in paths]}:
    try: open(path[::-1])
    except PermissionError: print("denied")
print("DATABASE_URL" in os.environ, os.environ["HOME"] == {home!r})
"""
    assert run(project, code).output == "denied\n" * 4 + "False False"


@pytest.mark.parametrize(
    "file",
    [
        "../p.py",
        "/tmp/p.py",
        "shop/cart.py",
        "shop",
        "link/p.py",
        "link",
        ".git/p",
        "",
        "a\0",
        "gone.py",
        "shop/cart.py/p.py",
        "n" * 300,
    ],
)
def test_a_file_that_is_not_new_and_inside_is_refused(project, tmp_path, file):
    (project / "link").symlink_to(tmp_path / "home")
    with pytest.raises(EnsembraError) as raised:
        run(project, "", new={"gone.py": None}, old={"gone.py": "#"}, file=file)
    assert raised.value.code == "bad-probe"


def test_a_crash_shows_nothing_even_if_it_echoes_the_source(jail, project):
    shown = run(project, "text = ('''\nFAULT: got %s''' % (1 / 0))")
    assert not shown.shows_fault
    assert shown.output.endswith("ZeroDivisionError: division by zero\nExit code 1.")


def read(output, code=""):
    return outcome(Ended(0, "", output), {"file": "", "code": code, "command": ""}, "/copy")


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "    ",
        "\x1b[31m",
        "    probe_test.go:9: ",
        "# ",
        "test probe ... ",
        "probe.py ..",
        "5%\r",
    ],
)
def test_a_runner_may_put_something_before_the_line(prefix):
    output = "FAULT: 3\n5%" if "%" in prefix else "FAULT: 3"
    assert read(f"{prefix}FAULT: 3\n") == (True, output, True)


@pytest.mark.parametrize("ended", [Ended(1, "", "MET"), Ended(None, "time", "")])
def test_a_probe_that_crashes_or_is_stopped_has_not_finished(ended):
    assert not outcome(ended, {"file": "", "code": "", "command": ""}, "/copy").has_finished


@pytest.mark.parametrize(
    "line",
    [
        "print('FAULT: 3')",
        "no FAULT: 3",
        "Error: FAULT: 3",
        "DEFAULT: 3",
        " 4| FAULT: 3",
        "# FAULT: a",
    ],
)
def test_a_mention_is_no_fault(line):
    assert not read(line, "    # FAULT: a").shows_fault


def test_the_output_is_short_and_redacted_with_the_verdicts_first():
    noise = "noise\n" * 5000
    shown = read(f"{noise}  MET\nFAULT: {TOKEN}\x07\n{noise}/copy/a.py failed").output
    assert re.match(r"FAULT: \[REDACTED[:\w]*\]\nMET\n\[…\]\n", shown)
    assert shown.endswith("\na.py failed")
    assert len(shown) < 1600


@pytest.mark.parametrize(
    ("files", "path", "file", "command"),
    [
        (["a.py"], "a.py", "probe.py", "python3 probe.py"),
        (
            [".venv/bin/python", "my api/pyproject.toml", "my api/src/a.py"],
            "my api/src/a.py",
            "my api/probe.py",
            "cd './my api' && PYTHONPATH=$PYTHONPATH:src ../.venv/bin/python probe.py",
        ),
        (
            ["package.json", "node_modules/.bin/vitest", "test/a.spec.ts"],
            "src/a.ts",
            "test/probe.spec.ts",
            "node_modules/.bin/vitest run",
        ),
        (["node_modules/tsx/package.json"], "a.ts", "probe.ts", "node --import tsx probe.ts"),
        (["go.mod"], "pkg/a.go", "pkg/probe_test.go", "cd ./pkg && go test"),
        (["Cargo.toml", "src/lib.rs"], "src/lib.rs", "examples/probe.rs", "cargo run --offline"),
        ([".conda/bin/python"], "a.py", "probe.py", ".conda/bin/python probe.py"),
        (["my lib/a.c"], "my lib/a.h", "probe.c", "cc -w -I. '-Imy lib' probe.c './my lib/a.c' "),
        (["include/a.h"], "include/a.h", "probe.cpp", "c++ -w -I. -Iinclude probe.cpp -lm"),
        (["README.md"], "README.md", "probe.sh", "sh probe.sh"),
    ],
)
def test_the_brief_names_the_projects_own_way(tmp_path, files, path, file, command):
    root = make_project(tmp_path / "project", dict.fromkeys(files, ""))
    named = re.search("file `(.*?)`, command `(.*?)`", scripts.how_to_run(str(root), [path]))
    assert named[1] == file
    assert named[2].startswith(command)
