"""Publish, through the command line and the server, with a bare repository as the remote."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.client import Client, code_in
from tests.support.finished_runs import add_remote, choosing, files, finished, head, status
from tests.support.players import Script
from tests.support.projects import (
    EDIT,
    LAUNCH,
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
CART = "shop/cart.py"
MINE = "# my own note\n"


def committed(folder):
    return git(folder, "show", "--format=", "--name-status", "--no-renames").splitlines()


def blob(folder, name):
    return subprocess.run(
        ["git", "cat-file", "blob", name], cwd=folder, capture_output=True, check=True
    ).stdout


def program(path, body):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return str(path)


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


def test_the_commit_holds_the_audited_changes_and_nothing_else(server, project):
    write(project, {"README.md": "Staged.\n", "notes.txt": "Untracked.\n"})
    git(project, "add", "README.md")

    def edit(folder):
        append(folder)
        (folder / "shop/utils.py").rename(folder / "shop/help [er]s.py")
        (folder / "link").symlink_to("README.md")
        program(folder / "run.sh", "true")

    run = finished(server, edit)
    write(project, {"later.txt": "After the audit.\n"})
    on_disk = files(project)
    told = cli_json(project, "publish", "--yes")
    assert committed(project) == [
        "A\tlink",
        "A\trun.sh",
        f"M\t{CART}",
        "A\tshop/help [er]s.py",
        "D\tshop/utils.py",
    ]
    assert [row[:6] for row in git(project, "ls-tree", "HEAD", "link", "run.sh").splitlines()] == [
        "120000",
        "100755",
    ]
    assert git(project, "diff-files", "--name-only") == ""
    assert status(project) == ["M  README.md", "?? later.txt", "?? notes.txt"]
    assert files(project) == on_disk
    message = git(project, "log", "-1", "--format=%B")
    assert message.startswith("Add a cart discount\n\n")
    assert f"Ensembra run {run}: Passed" in message
    assert "Ten percent off 1000 cents" in (project / told["description"]).read_text()
    assert "committed already" in cli(project, "publish", "--yes").stdout
    assert head(project) == told["commit"]
    git(project, "fsck", "--strict")


def test_a_preview_leaves_the_repository_as_it_is(server, project):
    finished(server)
    before = files(project / ".git")
    assert f"change {CART}" in cli(project, "publish", "--push", stdin="y\n").stdout
    assert server.call("report", kind="publish", words="--yes --push")["choices"] == ["publish"]
    assert files(project / ".git") == before


@pytest.mark.parametrize("script", [{"final": None}, {"final": {"verdict": "fail"}}])
def test_only_a_passed_run_is_published(server, project, script):
    finished(server, script=Script(script))
    assert cli_json(project, "publish", "--yes")["code"] == "run-not-passed"


def test_a_file_changed_since_the_audit_stops_it(server, project):
    finished(server)
    append(project, "import os\n")
    refused = cli_json(project, "publish", "--yes")
    assert refused["code"] == "changed-since-audit"
    assert CART in refused["error"]
    assert status(project) == [f" M {CART}"]


@pytest.mark.parametrize(
    "staged, choice, left",
    [(False, "leave", " M"), (True, "leave", "M "), (False, "include", ""), (True, "include", "")],
)
def test_the_users_earlier_changes_are_asked_about(server, project, staged, choice, left):
    write(project, {CART: MINE + SHOP[CART]})
    if staged:
        git(project, "add", CART)
    finished(server)
    start = head(project)
    refused = cli_json(project, "publish", "--yes")
    assert refused["code"] == "earlier-changes"
    assert "--earlier leave or --earlier include" in refused["error"]
    assert head(project) == start
    step = server.call("report", kind="publish")
    assert step["choices"] == ["publish --earlier leave", "publish --earlier include"]
    server.call("decide", run=step["run"], choice=f"publish --earlier {choice}")
    assert (
        blob(project, f"HEAD:{CART}").decode()
        == (MINE if choice == "include" else "") + SHOP[CART] + EDIT
    )
    assert status(project) == ([f"{left} {CART}"] if left else [])
    assert (project / CART).read_text() == MINE + SHOP[CART] + EDIT
    assert "committed already" in cli(project, "publish", "--yes").stdout


def test_changes_that_cannot_be_told_apart_are_only_committed_together(server, project):
    append(project, MINE)
    finished(server)
    refused = cli_json(project, "publish", "--yes", "--earlier", "leave")
    assert refused["code"] == "earlier-changes"
    assert "leave" not in refused["error"]
    assert cli_json(project, "publish", "--yes", "--earlier", "include")["commit"]
    assert status(project) == []


def test_a_file_that_the_run_only_stopped_ignoring_counts_as_the_users(server, project):
    write(project, {".gitignore": "notes.txt\n"})
    git(project, "commit", "-qam", "Ignore notes")
    write(project, {"notes.txt": "Private.\n"})
    finished(server, lambda folder: write(folder, {".gitignore": ""}))
    assert cli_json(project, "publish")["earlier"] == ["notes.txt"]
    cli(project, "publish", "--yes", "--earlier", "leave")
    assert committed(project) == ["M\t.gitignore"]


def test_a_file_that_git_now_ignores_is_left_out(server, project):
    finished(
        server,
        lambda folder: write(folder, {"a.py": "", ":local [1].txt": "Not for the repository."}),
    )
    write(project, {".git/info/exclude": ":local*\n"})
    assert cli_json(project, "publish", "--yes")["files"] == ["a.py"]
    assert committed(project) == ["A\ta.py"]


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


def test_a_folder_and_a_file_can_change_places(server, project):
    def edit(folder):
        shutil.rmtree(folder / "shop")
        (folder / "README.md").unlink()
        write(folder, {"shop": "Now a file.\n", "README.md/index.md": "Now a folder.\n"})

    finished(server, edit)
    assert cli_json(project, "publish", "--yes")["commit"]
    assert status(project) == []


def test_a_version_that_exists_only_in_the_index_is_not_lost(server, project):
    append(project, MINE)
    git(project, "add", CART)
    write(project, {CART: SHOP[CART]})
    finished(server)
    assert cli_json(project, "publish", "--yes")["code"] == "would-lose-staged-version"
    assert MINE in blob(project, f":{CART}").decode()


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
