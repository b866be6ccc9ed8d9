"""Publish with the user's hooks, Git LFS, partial clones and ignored files."""

import os
import subprocess
import sys

import pytest

from tests.support.client import Client
from tests.support.finished_runs import add_remote, choosing, finished, head, status
from tests.support.players import Script
from tests.support.projects import LAUNCH, append, cli, cli_json, git, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs permissions and sh")
CART = "shop/cart.py"


def hook(project, name, body, folder=".git/hooks"):
    write(project / folder, {name: f"#!/bin/sh\n{body}\n"})
    (project / folder / name).chmod(0o755)


def component(name):
    return os.environ.get(f"ENSEMBRA_TEST_{name}") or pytest.skip(f"needs ENSEMBRA_TEST_{name}")


def test_hooks_that_did_not_run_are_named(server, project):
    add_remote(project)
    finished(server)
    for name in ("pre-commit", "pre-push"):
        hook(project, name, "exit 1")
    told = cli_json(project, "publish", "--yes", "--push")
    assert told["hooks_not_run"] == ["pre-commit", "pre-push"]
    assert "Your pre-commit hook did not run." in told["say"]
    assert "Your pre-push hook did not run." in told["say"]


def test_hooks_see_the_commit_and_the_push_as_git_would_show_them(server, project, tmp_path):
    remote = add_remote(project)
    start = head(project)
    write(project, {"README.md": "Staged.\n"})
    git(project, "add", "README.md")
    finished(server)
    log = tmp_path / "log"
    git(project, "config", "core.hooksPath", ".git/my hooks")
    for name, body in {
        "pre-commit": f"git diff --cached --name-only >> {log}",
        "commit-msg": 'printf "\\nChange-Id: 1\\n" >> "$1"',
        "post-commit": f"git rev-parse HEAD >> {log}",
        "pre-push": f'echo "$@" $GIT_DIR >> {log}; cat >> {log}',
    }.items():
        hook(project, name, body, ".git/my hooks")
    told = cli_json(project, "publish", "--yes", "--hooks", "--push")
    assert told["hooks_run"] == ["pre-commit", "commit-msg", "post-commit", "pre-push"]
    update = f"refs/heads/main {head(remote)} refs/heads/main {start}"
    assert log.read_text().splitlines() == [CART, told["commit"], f"origin {remote}", update]
    assert "Change-Id: 1" in git(project, "log", "-1")
    assert status(project) == ["M  README.md"]


@pytest.mark.parametrize(
    "name, body, code",
    [
        ("pre-commit", "exit 1", "hook-refused"),
        ("commit-msg", "exit 1", "hook-refused"),
        ("pre-commit", f"echo '# new' >> {CART}", "hook-changed-files"),
        ("pre-commit", "echo > extra.py; git add extra.py", "hook-changed-files"),
    ],
)
def test_a_hook_that_refuses_or_rewrites_stops_the_commit(server, project, name, body, code):
    finished(server)
    start = head(project)
    hook(project, name, f"echo Line 3 is too long. >&2; {body}")
    refused = cli_json(project, "publish", "--yes", "--hooks", "--branch", "side")
    assert refused["code"] == code
    assert "Line 3 is too long." in refused["error"]
    assert git(project, "branch") == "* main\n"
    assert head(project) == start
    assert git(project, "diff", "--cached") == ""


def test_only_the_user_can_choose_to_run_hooks(server, project):
    remote = add_remote(project)
    start = head(project)
    finished(server)
    hook(project, "pre-commit", "true")
    hook(project, "pre-push", "echo Not today.; exit 1")
    step = server.call("report", kind="publish", words="--hooks")
    assert step["choices"] == ["publish", "publish --hooks"]
    with Client(project, choosing("commit with hooks", "push with hooks")) as asking:
        say = asking.call("report", kind="publish")["say"]
    assert "Your pre-commit hook ran." in say
    assert "Not today." in say
    assert head(remote) == start
    assert "pre-push hook did not run" in server.call("decide", choice="publish --push")["say"]


def test_a_terminal_asks_about_the_hooks(server, project):
    import pty

    finished(server)
    hook(project, "pre-commit", "true")
    terminal, child = pty.openpty()
    os.write(terminal, b"y\ny\n")
    said = subprocess.check_output([*LAUNCH, "publish"], cwd=project, stdin=child, stderr=child)
    os.close(child)
    os.close(terminal)
    assert b"Your pre-commit hook ran." in said


def test_the_pre_commit_framework_sees_the_new_branch(server, project, monkeypatch):
    subprocess.run([component("PRE_COMMIT"), "install"], cwd=project, check=True)
    rule = "sh -c 'test $(git branch --show-current) != main'"
    hooks = f'[{{id: a, name: not on main, language: system, entry: "{rule}"}}]'
    write(project, {".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: {hooks}}}]\n"})
    git(project, "add", ".")
    git(project, "commit", "-qnm", "Add hooks")
    finished(server)
    write(project, {"README.md": "Unstaged.\n"})
    monkeypatch.setenv("PATH", "/bin", prepend=os.pathsep)  # its hook is a bash script
    assert "not on main" in cli_json(project, "publish", "--yes", "--hooks")["error"]
    assert cli_json(project, "publish", "--yes", "--hooks", "--branch", "side")["commit"]
    assert status(project) == [" M README.md"]


def test_of_huskys_hooks_only_those_with_a_script_count(server, project, monkeypatch):
    husky = component("HUSKY")
    finished(server)
    monkeypatch.setenv("PATH", component("HUSKY_PATH"))
    subprocess.run([husky], cwd=project, check=True)
    write(project, {".husky/commit-msg": "echo Name a ticket.; exit 1\n"})
    assert cli_json(project, "publish")["hooks_not_run"] == ["commit-msg"]
    assert "Name a ticket." in cli_json(project, "publish", "--yes", "--hooks")["error"]


@pytest.mark.parametrize("obstacle", ["", "no git-lfs", "object lost", "own agent"])
def test_a_push_takes_its_lfs_files_along_or_is_none(server, project, monkeypatch, obstacle):
    lfs = os.path.dirname(component("GIT_LFS"))
    remote = add_remote(project)
    git(project, "remote", "set-url", "origin", remote.as_uri())
    start = head(project)
    with monkeypatch.context() as with_lfs:
        with_lfs.setenv("PATH", lfs, prepend=os.pathsep)
        git(project, "lfs", "install")
        git(project, "lfs", "track", "*.bin")
        write(project, {"model.bin": b"\0weights"})
        git(project, "add", ".")
        git(project, "commit", "-qm", "Add a model")
    finished(server)
    if obstacle != "no git-lfs":
        monkeypatch.setenv("PATH", lfs, prepend=os.pathsep)
    if obstacle == "object lost":
        next(project.glob(".git/lfs/objects/*/*/*")).unlink()
        (project / "model.bin").unlink()
    else:
        os.utime(project / "model.bin", (1, 1))
    if obstacle == "own agent":
        git(project, "config", "lfs.customtransfer.mine.path", "false")
    told = cli_json(project, "publish", "--yes", "--push")
    uploaded = [path.read_bytes() for path in remote.glob("lfs/objects/*/*/*")]
    assert told["hooks_not_run"] == []
    if obstacle:
        assert told["code"] == ("push-failed" if obstacle == "object lost" else "lfs-not-uploaded")
        assert head(remote) == start
    else:
        assert told["left_out"] == []
        assert uploaded == [b"\0weights"]
        assert head(remote) == told["commit"]
        assert status(project) == []


@pytest.mark.parametrize("sparse_index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_blobless_clone_can_publish(project, tmp_path, sparse_index):
    write(project, {"far/away.txt": "Never fetched.\n"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Add more")
    remote = add_remote(project)
    git(remote, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", "--sparse", remote.as_uri(), "clone")
    clone = tmp_path / "clone"
    git(clone, "sparse-checkout", "set", sparse_index, "shop")
    with Client(clone) as server:
        finished(server)
    hook(clone, "pre-commit", "git diff --exit-code --stat")
    told = cli_json(clone, "publish", "--yes", "--hooks", "--push")
    assert told.get("pushed"), told
    assert told["left_out"] == []
    assert git(remote, "show", "--format=", "--name-only") == f"{CART}\n"
    assert status(clone) == []


def test_ignored_source_is_committed_and_what_is_left_out_is_named(server, project):
    write(project, {".gitignore": "__pycache__/\n*.dat\n"})

    def edit(folder):
        append(folder)
        write(folder, {"lib/tax.py": "vat = 20\n", "lib/rates.dat": "20"})

    finished(server, edit)
    write(project, {".git/info/exclude": "lib/\n"})
    said = cli(project, "publish", "--yes").stdout
    assert git(project, "show", "HEAD:lib/tax.py") == "vat = 20\n"
    assert "the commit holds it:\n  lib/tax.py" in said
    assert "lib/rates.dat: git ignores it" in said
    assert ".gitignore: not part of the audited change" in said


@pytest.mark.parametrize("choice, taken", [("leave", []), ("include", ["local_settings.py"])])
def test_source_that_is_ignored_by_name_needs_the_users_word(server, project, choice, taken):
    finished(server, lambda folder: write(folder, {"a.py": "", "local_settings.py": "a = 1\n"}))
    write(project, {".git/info/exclude": "local_settings.py\n"})
    assert cli_json(project, "publish", "--yes")["code"] == "ignored-source"
    assert cli_json(project, "publish", "--yes", "--ignored", choice)["files"] == ["a.py", *taken]


@pytest.mark.parametrize("with_hooks", [False, True])
def test_hooks_in_gits_configuration_count(server, project, tmp_path, monkeypatch, with_hooks):
    new_git = component("NEW_GIT")
    remote = add_remote(project)
    start = head(project)
    finished(server)
    log = tmp_path / "log"
    log.touch()
    for name, event, body in [
        ("lint", "pre-commit", "git diff --cached --name-only"),
        ("guard", "pre-push", "cat"),
        ("off", "commit-msg", "echo off"),
        ("refs", "reference-transaction", "echo refs"),
    ]:
        hook(tmp_path, name, f"{body} >> {log}", "scripts")
        git(project, "config", f"hook.{name}.command", tmp_path / "scripts" / name)
        git(project, "config", f"hook.{name}.event", event)
    git(project, "config", "hook.off.enabled", "false")
    hook(project, "pre-commit", f"echo file >> {log}")
    monkeypatch.setenv("PATH", f"{os.path.dirname(new_git)}:/bin", prepend=os.pathsep)
    told = cli_json(project, "publish", "--yes", "--push", *(["--hooks"] if with_hooks else []))
    assert told.get("pushed"), told
    assert told["hooks_run" if with_hooks else "hooks_not_run"] == ["pre-commit", "pre-push"]
    update = f"refs/heads/main {head(remote)} refs/heads/main {start}"
    assert log.read_text().splitlines() == ([CART, "file", update] if with_hooks else [])


def test_an_audited_file_that_a_program_went_on_writing_is_left_out(server, project):
    write(project, {"server.log": "one\n"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Add a log")

    def edit(folder):
        append(folder)
        write(folder, {"server.log": "one\ntwo\n"})

    def go_on_writing(brief):
        write(project, {"server.log": "one\ntwo\nthree\n"})
        return {}

    finished(server, edit, Script({"final": [go_on_writing]}))
    told = cli_json(project, "publish", "--yes")
    assert told.get("files") == [CART], told
    assert "server.log: a log" in told["say"]
    assert status(project) == [" M server.log"]


def test_work_that_is_all_left_out_is_not_called_committed(server, project):
    finished(server, lambda folder: write(folder, {"local_settings.py": "a = 1\n"}))
    write(project, {".git/info/exclude": "local_settings.py\n"})
    refused = cli_json(project, "publish", "--yes", "--ignored", "leave")
    assert refused["code"] == "nothing-to-commit"
    assert "local_settings.py (git ignores it)" in refused["error"]


def test_a_message_that_a_hook_empties_stops_the_commit(server, project):
    finished(server)
    start = head(project)
    hook(project, "commit-msg", 'echo > "$1"')
    assert cli_json(project, "publish", "--yes", "--hooks").get("code") == "empty-message"
    assert head(project) == start
