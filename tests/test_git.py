"""A repository's own configuration runs no program and leads nowhere outside the project."""

import sys
from contextlib import suppress

import pytest

from ensembra.git import GitError, list_files
from ensembra.git import git as guarded
from tests.support.projects import SHOP, append, cli, git, make_project, write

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
    """A program that leaves `ran` beside itself."""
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
        git(project, "config", "-f", ".git/included", name, str(value))
    git(project, "config", "include.path", "included")

    def try_all(call, failure):
        append(project)
        for command in COMMANDS:
            with suppress(failure):
                call(str(project), *command)
        return trap.with_name("ran").exists()

    assert cli(project, "scan", "--json", "cart").returncode == 0 and "shop/cart.py" in list_files(
        str(project)
    )
    assert not try_all(guarded, GitError)
    assert try_all(git, Exception), "plain git must fall into the trap, or this test shows nothing"


def test_a_nested_repository_runs_nothing_either(project, trap):
    inner = make_project(project / "inner", {"a.py": "x = 1\n", ".gitattributes": "* filter=x\n"})
    git(project, "add", "inner")
    for key in ("filter.x.clean", "core.fsmonitor"):
        git(inner, "config", key, str(trap))
    write(inner, {"a.py": "x = 2\n"})
    assert (
        "inner/a.py" in list_files(str(project))
        and guarded(str(project), "status")
        and guarded(str(project), "diff") == b""
    )
    assert not trap.with_name("ran").exists()


def test_a_filter_that_is_required_fails_rather_than_being_left_out(project):
    """Such a filter may be what encrypts the file."""
    write(project, {".gitattributes": "* filter=crypt\n"})
    git(project, "config", "filter.crypt.clean", "cat")
    git(project, "config", "filter.crypt.required", "true")
    with pytest.raises(GitError, match="crypt"):
        guarded(str(project), "add", "-A")


def test_core_worktree_does_not_move_the_project(project, tmp_path):
    write(tmp_path, {"elsewhere/private.py": "cart = 1\n"})
    git(project, "config", "core.worktree", str(tmp_path / "elsewhere"))
    assert sorted(list_files(str(project))) == sorted(SHOP)
    assert "private" not in cli(project, "scan", "--json", "cart").stdout


def test_a_git_file_that_names_another_repository_shows_none_of_its_history(project, tmp_path):
    git(project, "commit", "--amend", "-qm", "Confidential merger")
    clone = make_project(
        tmp_path / "clone", {**SHOP, ".git": f"gitdir: {project}/.git\n"}, commit=False
    )
    output = cli(clone, "scan", "--json", "cart").stdout
    assert "def total" in output and "Confidential" not in output
