"""Which changes a publish commits, beside the user's own."""

import shutil
import sys

import pytest

from tests.support.commits import CART, MINE, blob, committed, program
from tests.support.finished_runs import files, finished, head, status
from tests.support.players import Script
from tests.support.projects import (
    EDIT,
    SHOP,
    append,
    cli,
    cli_json,
    git,
    write,
)

pytestmark = pytest.mark.skipif(
    sys.platform == "win32", reason="needs symlinks, permissions and sh"
)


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
