"""No program is started by a bare name, which could be that of a file in the project."""

import ast
import os
import shutil
import sys

import pytest

from ensembra.git import GitError, git
from tests.support.client import assert_failed
from tests.support.projects import ROOT, append, cli, write

SOURCES = sorted((ROOT / "mcp-servers").rglob("*.py"))
STARTERS = ("subprocess.", "os.system", "os.popen", "os.exec", "os.spawn", "os.posix_spawn")
needs_a_shell = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")


def starts_a_program(call):
    name = ast.unparse(call.func)
    return name.startswith(STARTERS) or name.endswith(("run_program", "Popen"))


def is_bare(command, assigned):
    """Returns whether a command, or a value that its variable is given, opens with plain text."""
    if isinstance(command, ast.Name):
        return any(is_bare(value, assigned) for value in assigned.pop(command.id, []))
    if isinstance(command, (ast.List, ast.Tuple)):
        return bool(command.elts) and is_bare(command.elts[0], assigned)
    if isinstance(command, ast.BinOp):
        return is_bare(command.left, assigned)
    if isinstance(command, ast.BoolOp):
        return any(is_bare(value, assigned) for value in command.values)
    if isinstance(command, ast.JoinedStr):
        return is_bare(command.values[0], assigned)
    if isinstance(command, ast.Starred):
        return is_bare(command.value, assigned)
    is_text = isinstance(command, ast.Constant) and isinstance(command.value, str)
    return is_text and not os.path.isabs(command.value)


def bare_calls(source):
    nodes = list(ast.walk(ast.parse(source)))
    assigned = {}
    for node in nodes:
        if isinstance(node, ast.Assign):
            assigned.setdefault(ast.unparse(node.targets[0]), []).append(node.value)
    calls = [node for node in nodes if isinstance(node, ast.Call) and starts_a_program(node)]
    return [call.lineno for call in calls if call.args and is_bare(call.args[0], dict(assigned))]


@pytest.mark.parametrize(
    "source",
    [
        'subprocess.run(["git", "status"])',
        'words = ["git"] + more\nsubprocess.Popen(words)',
        'GIT = "git"\nrun_program([GIT, "push"], root)',
        'run_program([find_program("git") or "git"], root)',
        'os.system(f"git {more}")',
    ],
)
def test_the_scan_sees_a_bare_name(source):
    assert bare_calls(source)


def test_the_source_starts_no_program_by_a_bare_name():
    found = {path.name: bare_calls(path.read_text("utf-8")) for path in SOURCES}
    assert {name: lines for name, lines in found.items() if lines} == {}


def script(path, body):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)


@needs_a_shell
@pytest.mark.parametrize("entry", [".", "", "bin"])
def test_a_git_that_came_with_the_project_is_not_run(project, tmp_path, monkeypatch, entry):
    script(project / entry / "git", f": > '{tmp_path}/ran'")
    append(project)
    monkeypatch.setenv("PATH", entry + os.pathsep + os.environ["PATH"])
    assert "shop/cart.py" in cli(project, "scan", "cart").stdout
    assert "git version" in cli(project, "doctor").stdout
    assert '"dispatch"' in cli(project, "review", "--json").stdout
    assert not (tmp_path / "ran").exists()


@needs_a_shell
def test_nor_does_git_find_a_helper_in_the_project(project, tmp_path, monkeypatch):
    script(project / "git-helper", f": > '{tmp_path}/ran'")
    monkeypatch.setenv("PATH", "." + os.pathsep + os.environ["PATH"])
    with pytest.raises(GitError):
        git(str(project), "helper")
    assert not (tmp_path / "ran").exists()


def put_first_on_path(tmp_path, monkeypatch, line):
    """Makes `git` the real one, started after a line of shell."""
    script(tmp_path / "wrapped/git", f'{line}\nexec "{shutil.which("git")}" "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path / 'wrapped'}{os.pathsep}{os.environ['PATH']}")


@needs_a_shell
def test_a_git_that_ignores_settings_in_the_environment_is_refused(project, tmp_path, monkeypatch):
    put_first_on_path(tmp_path, monkeypatch, "unset GIT_CONFIG_COUNT")
    assert_failed(cli(project, "review"), "git-too-old", "2.31")
    assert "2.31" in cli(project, "doctor").stdout


@needs_a_shell
def test_the_doctor_passes_on_gits_advice_about_another_owner(project, tmp_path, monkeypatch):
    put_first_on_path(tmp_path, monkeypatch, "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
    advice = f"git config --global --add safe.directory {project}"
    done = cli(project, "doctor")
    assert done.returncode
    assert advice in done.stdout
    assert_failed(cli(project, "review"), "dubious-ownership", advice)
