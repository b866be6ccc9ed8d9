"""Pushing, and the questions that come before a commit and a push."""

import os
import subprocess
import sys

import pytest

from tests.support.client import Client, code_in
from tests.support.commits import CART, MINE, program
from tests.support.finished_runs import add_remote, choosing, finished, head, status
from tests.support.projects import (
    LAUNCH,
    SHOP,
    cli,
    cli_json,
    git,
    write,
)

pytestmark = pytest.mark.skipif(
    sys.platform == "win32", reason="needs symlinks, permissions and sh"
)


def test_a_push_needs_a_yes_of_its_own(server, project):
    remote = add_remote(project)
    start = head(project)
    finished(server)
    assert server.refusal("decide", choice="publish --push").code == "push-before-commit"
    step = server.call("decide", choice="publish", note="yes, and push it")
    assert str(remote) in step["say"]
    assert "1 commit" in step["say"]
    assert not cli_json(project, "publish", "--yes")["pushed"]
    assert head(remote) == start != head(project)
    assert "Pushed main" in server.call("decide", run=step["run"], choice=step["choices"][0])["say"]
    assert head(remote) == head(project) == head(project, "origin/main")


@pytest.mark.parametrize("answer", ["no", "push"])
def test_forms_ask_for_the_commit_and_then_for_the_push(server, project, answer):
    remote = add_remote(project)
    start = head(project)
    finished(server)
    with Client(project, choosing("commit", answer)) as asking:
        assert asking.call("report", kind="publish", words="--branch discount")["step"] == "done"
    assert git(project, "branch", "--show-current") == "discount\n"
    assert head(project, "main") == start
    assert ("discount" in git(remote, "branch")) == (answer == "push")
    assert status(project) == []


def test_the_form_for_the_push_tells_of_the_commit(server, project):
    add_remote(project)
    finished(server)
    elicit = choosing("commit", "no")
    with Client(project, elicit) as asking:
        asking.call("report", kind="publish", words='--branch="discount"')
    assert f"as {head(project)[:10]} on discount." in elicit.seen[1]["message"]


def test_no_option_that_a_model_writes_is_a_yes(server, project):
    remote = add_remote(project)
    start = head(project)
    write(project, {CART: MINE + SHOP[CART]})
    finished(server)
    step = server.call("report", kind="publish", words="-y --earlier include --push")
    assert step["choices"] == ["publish --earlier leave", "publish --earlier include"]
    assert head(project) == start
    server.call("decide", choice=step["choices"][0])
    assert server.call("report", kind="publish", words="--push")["choices"] == ["publish --push"]
    assert head(remote) == start


def test_a_terminal_asks_twice_and_enter_is_no(server, project):
    import pty

    remote = add_remote(project)
    start = head(project)
    finished(server)
    terminal, child = pty.openpty()
    os.write(terminal, b"y\n\n")
    done = subprocess.run(
        [*LAUNCH, "publish"], cwd=project, stdin=child, stderr=child, stdout=subprocess.PIPE
    )
    os.close(child)
    os.close(terminal)
    assert b"Not pushed" in done.stdout
    assert head(remote) == start != head(project)


def test_a_branch_switched_while_the_form_is_open_gets_no_commit(server, project):
    finished(server)
    start = head(project)

    def elicit(form):
        git(project, "switch", "-qc", "other")
        return choosing("commit")(form)

    with Client(project, elicit) as asking:
        assert asking.refusal("report", kind="publish").code == "branch-exists"
    assert head(project, "main") == head(project, "other") == start


@pytest.mark.parametrize(
    "key", ["remote.origin.receivepack", "core.sshCommand", "credential.helper", "url"]
)
def test_a_push_that_would_run_the_repositorys_program_is_refused(server, project, tmp_path, key):
    add_remote(project)
    finished(server)
    trap = program(tmp_path / "trap", f"echo > {tmp_path}/ran")
    if key == "url":
        git(project, "config", "protocol.ext.allow", "always")
        git(project, "config", "remote.origin.pushurl", f"ext::{trap}")
    else:
        git(project, "config", key, trap)
    done = cli(project, "publish", "--yes", "--push")
    assert done.returncode == 1
    assert "Committed 1 file" in done.stdout
    assert code_in(done.stdout) == ("untrusted-remote" if key == "url" else "untrusted-git-setting")
    assert not (tmp_path / "ran").exists()


def test_a_remote_inside_the_project_is_refused(server, project):
    finished(server)
    git(project, "init", "-q", "--bare", "vendor/remote.git")
    git(project, "remote", "add", "origin", "vendor/remote.git")
    assert cli_json(project, "publish", "--yes", "--push")["code"] == "untrusted-remote"


def test_a_branch_named_too_late_does_not_push_the_current_one(server, project):
    remote = add_remote(project)
    start = head(project)
    finished(server)
    cli(project, "publish", "--yes")
    refused = cli_json(project, "publish", "--branch", "late", "--push")
    assert refused["code"] == "already-committed"
    assert "git switch -c late" in refused["error"]
    assert head(remote) == start


def test_a_push_is_never_forced(server, project):
    git(project, "commit", "-q", "--allow-empty", "-m", "Somebody else's")
    remote = add_remote(project)
    theirs = head(project)
    git(project, "reset", "-q", "HEAD~")
    finished(server)
    assert cli_json(project, "publish", "--yes", "--push")["code"] == "push-failed"
    assert head(remote) == theirs
