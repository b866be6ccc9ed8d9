"""A repository's own configuration runs no program and leads nowhere outside the project."""

import sys
from contextlib import suppress

import pytest

from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.snapshots import MANY_FILES, Snapshots
from ensembra.git import GitError, Setting, git, list_files, without_programs
from ensembra.store.project import Project
from tests.support import projects
from tests.support.projects import SHOP, append, cli, make_project, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the trap is a shell script")
COMMANDS = [
    ("status",),
    ("diff",),
    ("diff", "HEAD"),
    ("log", "-p"),
    ("show",),
    ("blame", "shop/cart.py"),
    ("ls-files", "--modified"),
    ("add", "-A"),
    ("commit", "--allow-empty", "-m", "More"),
    ("checkout", "HEAD~", "--", "shop/cart.py"),
    ("cat-file", "--filters", "HEAD:shop/cart.py"),
]


@pytest.fixture
def trap(tmp_path):
    """Returns a program that leaves `ran` beside itself."""
    write(tmp_path, {"trap/post-commit": f"#!/bin/sh\n: > '{tmp_path}/trap/ran'\n"})
    (tmp_path / "trap/post-commit").chmod(0o755)
    return tmp_path / "trap/post-commit"


@pytest.mark.parametrize(
    "key",
    [
        "core.fsmonitor",
        "core.hooksPath",
        "filter.a=b.clean",
        "filter.a=b.smudge",
        "filter.a=b.process",
        "diff.external",
        "diff.x.command",
        "diff.x.textconv",
        "gpg.program",
    ],
)
def test_no_program_that_the_repository_names_is_run(project, trap, key):
    write(project, {".gitattributes": "* filter=a=b diff=x\n"})
    settings = {
        key: trap.parent if key == "core.hooksPath" else trap,
        "core.pager": trap,
        "log.showSignature": "true",
    }
    for name, value in {**settings, "commit.gpgSign": str(key == "gpg.program")}.items():
        projects.git(project, "config", "-f", ".git/included", name, str(value))
    projects.git(project, "config", "include.path", "included")

    def try_all(call, failure):
        append(project)
        for command in COMMANDS:
            with suppress(failure):
                call(str(project), *command)
        return trap.with_name("ran").exists()

    assert cli(project, "scan", "--json", "cart").returncode == 0
    assert "shop/cart.py" in list_files(str(project))
    assert not try_all(git, GitError)
    assert try_all(projects.git, Exception), "plain git must be trapped, or this shows nothing"


def test_a_nested_repository_runs_nothing_either(project, trap):
    inner = make_project(project / "inner", {"a.py": "x = 1\n", ".gitattributes": "* filter=x\n"})
    projects.git(project, "add", "inner")
    for key in ("filter.x.clean", "core.fsmonitor"):
        projects.git(inner, "config", key, str(trap))
    write(inner, {"a.py": "x = 2\n"})
    assert "inner/a.py" in list_files(str(project))
    assert git(str(project), "status")
    assert git(str(project), "diff") == b""
    assert not trap.with_name("ran").exists()


def test_a_filter_that_is_required_fails_rather_than_being_left_out(project):
    # Such a filter may be what encrypts the file.
    write(project, {".gitattributes": "* filter=crypt\n"})
    projects.git(project, "config", "filter.crypt.clean", "cat")
    projects.git(project, "config", "filter.crypt.required", "true")
    with pytest.raises(GitError, match="crypt") as raised:
        git(str(project), "add", "-A")
    assert raised.value.code == "git-failed"


def test_core_worktree_does_not_move_the_project(project, tmp_path):
    write(tmp_path, {"elsewhere/private.py": "cart = 1\n"})
    projects.git(project, "config", "core.worktree", str(tmp_path / "elsewhere"))
    assert sorted(list_files(str(project))) == sorted(SHOP)
    assert "private" not in cli(project, "scan", "--json", "cart").stdout


def test_a_git_file_that_names_another_repository_shows_none_of_its_history(project, tmp_path):
    projects.git(project, "commit", "--amend", "-qm", "Confidential merger")
    clone = make_project(
        tmp_path / "clone", {**SHOP, ".git": f"gitdir: {project}/.git\n"}, commit=False
    )
    output = cli(clone, "scan", "--json", "cart").stdout
    assert "def total" in output
    assert "Confidential" not in output


def test_the_variables_of_a_hook_do_not_lead_to_its_repository(project, tmp_path, monkeypatch):
    other = make_project(tmp_path / "other", {"other.py": ""})
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / ".git/index"))
    assert sorted(list_files(str(project))) == sorted(SHOP)


CONFIGURATION = [
    Setting("global", "filter.lfs.clean", "users-lfs"),
    Setting("global", "gpg.program", "users-gpg"),
    Setting("global", "hook.mine.command", "users-hook"),
    Setting("local", "filter.lfs.clean", "theirs"),
    Setting("local", "filter.lfs.smudge", "theirs"),
    Setting("local", "gpg.program", "theirs"),
    Setting("local", "hook.theirs.command", "theirs"),
    Setting("local", "user.name", "Not a program"),
]
SILENCED = {
    "filter.lfs.smudge": "",
    "gpg.program": "users-gpg",
    "hook.mine.command": "",
    "hook.theirs.command": "",
    "hook.mine.enabled": "false",
    "hook.theirs.enabled": "false",
}


def settings_in(variables, first=0):
    numbers = range(first, int(variables["GIT_CONFIG_COUNT"]))
    return {variables[f"GIT_CONFIG_KEY_{n}"]: variables[f"GIT_CONFIG_VALUE_{n}"] for n in numbers}


def test_programs_go_back_to_the_users_choice_after_the_inherited_settings(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_COUNT", "2")
    variables = without_programs(CONFIGURATION)
    assert settings_in(variables, first=2) == {**SILENCED, "filter.lfs.clean": "users-lfs"}
    assert "GIT_CONFIG_KEY_1" not in variables


def test_a_strict_call_has_no_filter_and_no_inherited_setting(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    configuration = [*CONFIGURATION, Setting("command", "gpg.ssh.program", "inherited")]
    variables = without_programs(configuration, {"core.safecrlf": "false"}, strict=True)
    assert settings_in(variables) == {
        **SILENCED,
        "filter.lfs.clean": "",
        "filter.lfs.process": "",
        "filter.lfs.required": "",
        "core.safecrlf": "false",
    }


def test_a_missing_folder_is_not_blamed_on_git(tmp_path):
    with pytest.raises(GitError) as raised:
        git(str(tmp_path / "gone"), "status")
    assert raised.value.code == "no-such-folder"
    assert str(tmp_path / "gone") in str(raised.value)


def test_a_missing_git_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError) as raised:
        git(str(tmp_path), "status")
    assert raised.value.code == "no-git"


@pytest.mark.parametrize("count", [1, MANY_FILES])
def test_a_snapshot_passes_over_files_that_vanish_before_git_reads_them(
    project, monkeypatch, count
):
    trees = Snapshots(Project(str(project)))
    before = trees.snapshot()
    monkeypatch.setattr(working_files, "mode_of", lambda root, path: working_files.PLAIN)
    assert trees.take(also=[f"{number}.tmp" for number in range(count)]).tree == before


def test_a_snapshot_is_tried_again_if_git_gives_up_on_a_file(project, monkeypatch):
    write(project, {"out": "a file, and then a folder"})
    real = working_files.mode_of

    def replaced_once_seen(root, path):
        mode = real(root, path)
        if path == "out" and mode:
            (project / "out").unlink()
            write(project, {"out/a.txt": "a"})
        return mode

    monkeypatch.setattr(working_files, "mode_of", replaced_once_seen)
    trees = Snapshots(Project(str(project)))
    assert trees.entry(trees.snapshot(), "out/a.txt") == (working_files.PLAIN, b"a")
