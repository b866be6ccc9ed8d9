"""Publish in repositories of every shape, and with the programs that they name."""

import os
import re
import shlex
import sys

import pytest

from tests.support.client import Client
from tests.support.commits import CART, MINE, blob, committed, program
from tests.support.finished_runs import add_remote, finished, head, status
from tests.support.players import Script
from tests.support.projects import (
    EDIT,
    SHOP,
    append,
    cli,
    cli_json,
    git,
    make_project,
    write,
)

pytestmark = pytest.mark.skipif(
    sys.platform == "win32", reason="needs symlinks, permissions and sh"
)


@pytest.mark.parametrize("who", ["AUTHOR", "COMMITTER"])
def test_the_preview_and_the_doctor_say_how_to_give_git_an_identity(
    server, project, monkeypatch, who
):
    finished(server)
    monkeypatch.delenv(f"GIT_{who}_NAME")
    monkeypatch.delenv(f"GIT_{who}_EMAIL")
    git(project, "config", "user.useConfigOnly", "true")  # or git may guess one on this machine
    refusal = cli_json(project, "publish")
    assert refusal["code"] == "no-git-identity"
    [sign] = [each for each in cli_json(project, "doctor")["checks"] if each["name"] == "identity"]
    assert sign["status"] == "warn"
    for command in re.findall("`(.*?)`", refusal["error"]):
        assert f"`{command}`" in sign["detail"]
        git(project, *shlex.split(command)[1:])
    assert "identity" not in [each["name"] for each in cli_json(project, "doctor")["checks"]]
    assert cli_json(project, "publish", "--yes")["commit"] == head(project)


def test_changes_inside_a_submodule_are_refused(server, project):
    make_project(project / "vendor")
    git(project, "add", "vendor")
    git(project, "commit", "-qm", "Add a submodule")
    finished(server, lambda folder: append(folder / "vendor"))
    assert cli_json(project, "publish", "--yes")["code"] == "nested-repository"
    assert cli(project, "undo", "--yes").returncode == 0
    assert status(project) == []


def test_a_linked_worktree_commits_on_its_own_branch(project, tmp_path):
    git(project, "worktree", "add", "-qb", "side", tmp_path / "side")
    with Client(tmp_path / "side") as server:
        finished(server)
    assert (
        cli_json(tmp_path / "side", "publish", "--yes")["commit"]
        == head(project, "side")
        != head(project)
    )
    assert status(project) == status(tmp_path / "side") == []


@pytest.mark.parametrize("rule", ["autocrlf", "attributes", "committed with CRLF", "none"])
def test_line_endings_are_stored_as_git_add_would(server, project, rule):
    write(project, {"a.txt": b"one\r\n" if rule in ("committed with CRLF", "none") else b"one\n"})
    git(project, "add", "a.txt")
    write(project, {".gitattributes": "" if rule in ("autocrlf", "none") else "* text=auto\n"})
    git(project, "add", ".gitattributes")
    git(project, "commit", "-qm", "Add a")
    git(project, "config", "core.autocrlf", str(rule == "autocrlf"))
    write(project, {"a.txt": b"one\r\n"})
    finished(server, lambda folder: write(folder, {"a.txt": b"one\r\ntwo\r\n"}))
    assert cli_json(project, "publish", "--yes")["earlier"] == []
    assert blob(project, "HEAD:a.txt") == (
        b"one\ntwo\n" if rule in ("autocrlf", "attributes") else b"one\r\ntwo\r\n"
    )
    git(project, "add", "a.txt")
    assert status(project) == []


def test_no_program_of_the_repositorys_runs(server, project, tmp_path):
    remote = add_remote(project)
    ran = tmp_path / "ran"
    finished(server)
    trap = f'echo "$0" >> {ran}; cat'
    for hook in (
        "pre-commit",
        "commit-msg",
        "post-commit",
        "pre-push",
        "reference-transaction",
        "post-index-change",
    ):
        program(project / ".git/hooks" / hook, trap)
    for key in (
        "core.fsmonitor",
        "filter.x.clean",
        "filter.x.process",
        "gpg.program",
        "diff.external",
    ):
        git(project, "config", key, program(tmp_path / key, trap))
    git(project, "config", "push.gpgSign", "true")
    write(project, {".git/info/attributes": "*.md filter=x\n"})
    os.utime(project / "README.md", (1, 1))
    assert "Your pre-commit hook will not run" in cli(project, "publish").stdout
    assert cli_json(project, "publish", "--yes", "--push")["pushed"]
    assert head(remote) == head(project)
    assert not ran.exists()


@pytest.mark.parametrize(
    "key, code", [("filter.x.clean", "needs-git-filter"), ("gpg.program", "untrusted-git-setting")]
)
def test_a_commit_that_needs_such_a_program_is_refused(server, project, tmp_path, key, code):
    finished(server)
    start = head(project)
    write(project, {".git/info/attributes": "*.py filter=x\n"})
    git(project, "config", "commit.gpgSign", "true")
    git(project, "config", key, program(tmp_path / "trap", f"echo > {tmp_path}/ran"))
    assert cli_json(project, "publish", "--yes")["code"] == code
    assert head(project) == start
    assert not (tmp_path / "ran").exists()


def test_the_users_own_signing_program_signs(server, project, tmp_path):
    finished(server)
    signer = (
        "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; "
        "echo '-----BEGIN PGP SIGNATURE-----'"
    )
    git(project, "config", "--global", "gpg.program", program(tmp_path / "sign", signer))
    git(project, "config", "--global", "commit.gpgSign", "true")
    cli(project, "publish", "--yes")
    assert "gpgsig -----BEGIN" in git(project, "cat-file", "commit", "HEAD")


@pytest.mark.parametrize("obstacle", ["index.lock", "refs/heads/main.lock", "MERGE_HEAD"])
def test_a_busy_repository_is_left_as_it_was(server, project, obstacle):
    finished(server)
    start = head(project)
    write(project / ".git", {obstacle: start})
    assert cli(project, "publish", "--yes").returncode == 2
    (project / ".git" / obstacle).unlink()
    assert head(project) == start
    assert status(project) == [f" M {CART}"]


def test_the_first_commit_of_a_repository_can_be_published(tmp_path):
    folder = make_project(tmp_path / "new", commit=False)
    git(folder, "init", "-q")
    with Client(folder) as server:
        finished(server, lambda folder: write(folder, {"shop/discount.py": EDIT}))
    assert cli_json(folder, "publish", "--yes")["commit"]
    assert committed(folder) == ["A\tshop/discount.py"]


def test_a_detached_head_needs_a_new_branch(server, project):
    git(project, "switch", "-q", "--detach")
    finished(server)
    for words, code in (
        ([], "detached-head"),
        (["--branch", "main"], "branch-exists"),
        (["--branch", "a..b"], "bad-branch-name"),
    ):
        assert cli_json(project, "publish", "--yes", *words)["code"] == code
    assert cli_json(project, "publish", "--yes", "--branch", "fix/discount")["commit"] == head(
        project, "fix/discount"
    )


@pytest.mark.parametrize("mark, tag", [("--skip-worktree", "S"), ("--assume-unchanged", "h")])
def test_local_edits_that_git_was_told_to_pass_over_stay_hidden(server, project, mark, tag):
    git(project, "update-index", mark, CART)
    write(project, {CART: MINE + SHOP[CART]})
    finished(server)
    assert cli_json(project, "publish", "--yes", "--earlier", "leave")["commit"]
    assert git(project, "ls-files", "-v", CART) == f"{tag} {CART}\n"
    assert status(project) == []


def test_the_message_is_not_labelled_with_another_encoding(server, project):
    git(project, "config", "i18n.commitEncoding", "latin1")
    finished(server, script=Script({"plan": {"title": "Add a café discount"}}))
    cli(project, "publish", "--yes")
    assert git(project, "log", "-1", "--encoding=UTF-8", "--format=%s") == "Add a café discount\n"
