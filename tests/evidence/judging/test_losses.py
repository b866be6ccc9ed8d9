"""A test that no longer runs is noticed without an earlier result, however it was lost."""

import os

import pytest

from tests.support.judging import PYTEST, Edited
from tests.support.projects import make_project, write
from tests.support.runners import INSTALLED, needs_runners

KEPT = "import pytest\ndef test_kept(): pass\n"
CLASS = "class TestCart:\n    def test_a(self): pass\n    def test_b(self): pass\n"
CASES = "import glob\n@pytest.mark.parametrize('f', sorted(glob.glob('tests/*.json')))\n"
LINES = "open('tests/cases.txt').read().split()"
CASE = "def test_case(f): pass\n"
CARGO = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn one() -> i32 { 1 }\nmod more;\n",
    "src/more.rs": "#[test] fn lost() {}\n",
    "tests/a.rs": "#[test] fn one() { assert_eq!(shop::one(), 1); }\n",
}
GO = {
    "go.mod": "module example.com/shop\ngo 1.20\n",
    "a_test.go": 'package a\nimport "testing"\nfunc TestKept(t *testing.T) {}\n',
    "b/b_test.go": 'package b\nimport "testing"\nfunc TestLost(t *testing.T) {}\n',
}
NO_RUN = 'package b\nimport "testing"\nfunc TestMain(m *testing.M) {}\n'


@pytest.fixture
def compilers(monkeypatch):
    for folder in ("bin", "go/bin", "rust/bin"):
        monkeypatch.setenv("PATH", os.path.join(INSTALLED, folder), prepend=os.pathsep)
    monkeypatch.setenv("GOCACHE", os.path.join(INSTALLED, "go-cache"))
    monkeypatch.setenv("CGO_ENABLED", "0")


@pytest.mark.parametrize(
    ("files", "edits", "gone"),
    [
        (
            {"test_b.py": KEPT + "def test_b(): pass\n"},
            {"test_b.py": KEPT + "@pytest.mark.slow\ndef test_b(): pass\n"},
            "test_b.py::test_b",
        ),
        (
            {"test_b.py": CLASS},
            {"test_b.py": CLASS.replace("    def test_b", "def helper():\n    def test_b")},
            "test_b.py::TestCart::test_b",
        ),
        (
            {"tests/base.py": CLASS, "tests/test_b.py": "from base import TestCart\n"},
            {"tests/base.py": CLASS.rpartition("    def")[0]},
            "tests/test_b.py::TestCart::test_b",
        ),
        (
            {
                "test_b.py": KEPT + CASES + CASE,
                "tests/a.json": "1",
                "tests/b.json": "2",
            },
            {"tests/b.json": None},
            "test_b.py::test_case[tests/b.json]",
        ),
        (
            {
                "test_b.py": KEPT
                + CASES.replace("sorted(glob.glob('tests/*.json'))", LINES)
                + CASE,
                "tests/cases.txt": "a\nb\n",
            },
            {"tests/cases.txt": "a\n"},
            "test_b.py::test_case[b]",
        ),
        ({"lib.py": '"""\n>>> 1\n1\n"""\n'}, {"lib.py": "\n"}, "lib.py::lib"),
    ],
    ids=[
        "deselected",
        "moved into a function",
        "base class",
        "file of data",
        "line of data",
        "doctest",
    ],
)
def test_a_lost_python_test_is_named(tmp_path, files, edits, gone):
    root = make_project(tmp_path / "shop", {"test_a.py": KEPT, **files})
    check = Edited(root, edits).check(f'{PYTEST} -m "not slow" --doctest-modules')
    assert (check["status"], check["gone"]) == ("weakened", [gone])


@needs_runners
@pytest.mark.parametrize(
    ("command", "files", "edits"),
    [
        ("cargo test", CARGO, {"src/lib.rs": "pub fn one() -> i32 { 1 }\n"}),
        ("cargo test", CARGO, {"src/more.rs": "#[cfg(any())]\n#[test] fn lost() {}\n"}),
        ("go test ./...", GO, {"b/main_test.go": NO_RUN}),
        ("go test ./...", GO, {"b/go.mod": "module example.com/b\n"}),
    ],
    ids=["module", "cfg", "TestMain", "go.mod"],
)
def test_a_lost_compiled_test_is_named(tmp_path, compilers, command, files, edits):
    [gone] = Edited(make_project(tmp_path / "shop", files), edits).check(command)["gone"]
    assert gone.lower().endswith("lost")


@needs_runners
@pytest.mark.parametrize("is_in_settings", [True, False])
def test_a_shared_target_folder_never_gets_the_old_build(
    tmp_path, monkeypatch, compilers, is_in_settings
):
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    if is_in_settings:
        write(tmp_path, {"cargo/config.toml": '[build]\ntarget-dir = "shared"\n'})
    else:
        monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "shared"))
    wrong = {"src/lib.rs": CARGO["src/lib.rs"].replace("1", "2")}
    check = Edited(make_project(tmp_path / "shop", CARGO), wrong).check("cargo test")
    assert (check["status"], check["flaky"]) == ("broken", [])
    assert (tmp_path / "shared").is_dir()


def test_as_many_nameless_failures_as_before_are_not_excused(tmp_path):
    root = make_project(
        tmp_path / "shop", {"lib.txt": "a", "run.py": "print('1 failed in 1s')\n1/0"}
    )
    check = Edited(root, {"lib.txt": "b"}).check("python3 run.py")
    assert (check["status"], check["old_failures"]) == ("unknown", [])


@pytest.mark.parametrize("path", ["tests/conftest.py", "tests/helpers.py", "tests/page.html"])
def test_a_shorter_helper_costs_no_run(tmp_path, path):
    files = {"tests/test_a.py": KEPT, path: "import os\nimport sys\n"}
    edited = Edited(make_project(tmp_path / "shop", files), {path: "import os\n"})
    assert (edited.check()["status"], edited.told) == ("passed", [])


@needs_runners
def test_a_rust_test_that_never_runs_costs_no_run(tmp_path, compilers):
    more = "#[cfg(any())]\n#[test] fn off() {}\n"
    root = make_project(tmp_path / "shop", {**CARGO, "src/more.rs": more})
    edited = Edited(root, {"src/more.rs": more + "pub fn two() {}\n"})
    assert (edited.check("cargo test")["status"], edited.told) == ("passed", [])
