"""Undo, through the command line and the server."""

import os
import queue
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.client import Client, assert_failed
from tests.support.finished_runs import TWO_STEPS, at_execute, choosing, files, finished, status
from tests.support.players import Script, objection, relay
from tests.support.projects import (
    SHOP,
    append,
    cli,
    cli_json,
    git,
    journal_path,
    make_project,
    write,
)

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks and permissions")


def two_files(folder):
    append(folder)
    write(folder, {"docs/discount.md": "Ten percent.\n"})


@posix
def test_every_kind_of_change_is_put_back_exactly(server, project):
    odd = "caf\u00e9 [1]\n*.txt"
    write(
        project,
        {
            "crlf.txt": b"a\r\nb\r\n",
            "logo.bin": b"\0\xff",
            "run.sh": "true\n",
            "was_file": "x",
            odd: "1",
        },
    )
    write(
        project,
        {"was_folder/inner/a.txt": "a", ".gitattributes": "* text=auto\n", "private.txt": "mine\n"},
    )
    (project / "run.sh").chmod(0o755)
    (project / "private.txt").chmod(0o600)
    (project / "link").symlink_to("README.md")
    append(project, "# the user's own, uncommitted\n")
    before = files(project)

    def edit(folder):
        append(folder)
        write(
            folder,
            {
                "crlf.txt": b"a\nb\n",
                "logo.bin": b"\0\0",
                "new/deep/file.py": "",
                "private.txt": "run\n",
            },
        )
        (folder / "run.sh").chmod(0o644)
        (folder / "shop/utils.py").rename(folder / "shop/helpers.py")
        for name in ("link", "was_file", odd):
            (folder / name).unlink()
        (folder / "link").symlink_to("shop")
        shutil.rmtree(folder / "was_folder")
        write(folder, {"was_folder": "now a file", "was_file/inner.txt": "now a folder"})

    finished(server, edit)
    after = files(project)
    told = cli_json(project, "undo", "--yes")
    assert files(project) == before
    assert not told["refused"]
    assert Path(told["backup"], "shop/cart.py").read_bytes() == after["shop/cart.py"][0]
    assert os.readlink(Path(told["backup"], "link")) == "shop"
    again = cli(project, "undo", "--yes")
    assert again.returncode == 0
    assert "Nothing to undo" in again.stdout
    assert files(project) == before


def test_without_a_yes_it_only_shows(server, project):
    finished(server, two_files)
    after = files(project)
    shown = cli(project, "undo", stdin="y\n").stdout
    assert "restore shop/cart.py" in shown
    assert "remove docs/discount.md" in shown
    assert "--yes" in shown
    step = server.call("report", kind="undo", words="--yes")
    assert step["step"] == "ask"
    assert files(project) == after
    assert (
        "2 files put back"
        in server.call("decide", run=step["run"], choice=step["choices"][0])["say"]
    )
    assert status(project) == []


def test_a_file_edited_since_is_refused_and_other_work_is_left(server, project):
    finished(server, two_files)
    write(project, {"docs/discount.md": "My words.\n", "README.md": "Mine.\n"})
    git(project, "add", "README.md")
    done = cli(project, "undo", "--yes")
    assert done.returncode == 1
    assert "docs/discount.md: edited since" in done.stdout
    assert status(project) == ["M  README.md", "?? docs/discount.md"]
    assert (project / "docs/discount.md").read_text() == "My words.\n"


@posix
@pytest.mark.parametrize("linked", ["shop", "shop/cart.py"])
def test_nothing_is_written_through_a_link(server, project, tmp_path, linked):
    finished(server)
    outside = tmp_path / "outside"
    outside.mkdir()
    (project / linked).rename(outside / "moved")
    (project / linked).symlink_to(outside / "moved")
    before = files(outside)
    assert [r["path"] for r in cli_json(project, "undo", "--yes")["refused"]] == ["shop/cart.py"]
    assert files(outside) == before
    assert (project / linked).is_symlink()


def test_a_file_that_the_run_only_stopped_ignoring_is_kept(server, project):
    write(project, {".gitignore": "notes/\n", "notes/diary.txt": "Years of it.\n"})
    finished(server, lambda folder: write(folder, {".gitignore": "", "new.py": ""}))
    cli(project, "undo", "--yes")
    assert (project / "notes/diary.txt").exists()
    assert not (project / "new.py").exists()
    assert (project / ".gitignore").read_text() == "notes/\n"


def test_a_run_cancelled_in_mid_edit_is_undone_without_later_work(server, project):
    step = at_execute(server, TWO_STEPS)
    two_files(project)
    write(project, {"unplanned.txt": "Whose?\n"})
    assert_failed(cli(project, "undo", "--yes"), "another-run-editing", step["run"])
    server.call("decide", run=step["run"], choice="cancel")
    write(project, {"README.md": "Later.\n"})
    assert [r["path"] for r in cli_json(project, "undo", "--yes")["refused"]] == ["unplanned.txt"]
    assert status(project) == [" M README.md", "?? unplanned.txt"]
    assert cli(project, "undo", "--yes", "--all").returncode == 0
    assert status(project) == [" M README.md"]


def test_a_rework_that_was_cancelled_is_undone_with_the_first_attempt(server, project):
    step = at_execute(server)
    two_files(project)
    sent = server.call("advance", run=step["run"], executed="e1")
    assert relay(server, sent, Script({"final": objection()}), until=["execute"])["id"] == "e2"
    append(project, "half a fix", "docs/discount.md")
    assert cli(project, "resume", "--cancel").returncode == 0
    assert cli(project, "undo", "--yes").returncode == 0
    assert status(project) == []


def test_work_done_before_an_audit_was_resumed_is_not_taken_for_the_runs(server, project):
    run = finished(server, script=Script({"final": None}))
    write(project, {"README.md": "Days later.\n"})
    assert relay(server, server.call("advance", run=run, resume=True))["outcome"] == "passed"
    cli(project, "undo", "--yes")
    assert status(project) == [" M README.md"]


def test_an_undo_that_was_interrupted_is_finished_by_the_next(server, project):
    finished(server, two_files)
    (project / "docs/discount.md").unlink()
    told = cli_json(project, "undo", "--yes")
    assert [f["path"] for f in told["files"]] == ["shop/cart.py"]
    assert not told["refused"]
    assert status(project) == []


def test_a_folder_that_has_gained_a_file_is_not_replaced(server, project):
    def edit(folder):
        (folder / "README.md").unlink()
        write(folder, {"README.md/index.md": "The run's.\n"})

    finished(server, edit)
    write(project, {"README.md/__pycache__/mine": "Ignored, and mine.\n"})
    assert "README.md: a link or a folder is in the way" in cli(project, "undo", "--yes").stdout
    assert (project / "README.md/__pycache__/mine").exists()


def test_a_repeat_does_not_reach_back_to_an_older_run(server, project):
    first = finished(server, lambda folder: write(folder, {"first.py": ""}))
    second = finished(server)
    assert [cli_json(project, "undo", "--yes")["run"] for _ in range(2)] == [second, second]
    assert status(project) == ["?? first.py"]
    assert cli_json(project, "undo", first, "--yes")["undone"]
    assert cli_json(project, "undo")["run"] == second


def test_a_journal_that_is_not_the_users_own_is_refused(server, project):
    run = finished(server)
    path = journal_path(project, run)
    path.write_text(path.read_text().replace("discount to", "rebate on", 1))
    for command in ("undo", "publish"):
        assert cli_json(project, command, run, "--yes")["code"] == "unverified-journal"
        assert cli_json(project, command, "--yes")["code"] == "no-editing-runs"
    assert status(project) == [" M shop/cart.py"]


def test_a_folder_without_git_is_undone_too(tmp_path):
    folder = make_project(tmp_path / "plain", commit=False)
    with Client(folder) as server:
        finished(server)
    assert cli_json(folder, "publish", "--yes")["code"] == "not-a-repository"
    cli(folder, "undo", "--yes")
    assert (folder / "shop/cart.py").read_text() == SHOP["shop/cart.py"]


@pytest.mark.parametrize(
    "result, step",
    [
        ({"action": "cancel"}, "ask"),
        ({"action": "accept"}, "ask"),
        ({"action": "accept", "content": {"choice": "yes"}}, "ask"),
        (None, "ask"),
        ({"action": "decline", "content": {"choice": "undo"}}, "done"),
        ({"action": "accept", "content": {"choice": "no"}}, "done"),
    ],
)
def test_only_an_accepted_form_is_a_yes(server, project, result, step):
    finished(server)
    with Client(project, lambda form: result) as asking:
        assert [asking.call("report", kind=kind)["step"] for kind in ("undo", "publish")] == [
            step,
            step,
        ]
    assert status(project) == [" M shop/cart.py"]


def test_a_file_edited_while_the_form_is_open_is_left(server, project):
    finished(server, two_files)

    def elicit(form):
        append(project, "# typed meanwhile\n")
        return choosing("undo")(form)

    with Client(project, elicit) as asking:
        assert "shop/cart.py: edited since" in asking.call("report", kind="undo")["say"]
    assert status(project) == [" M shop/cart.py"]
    assert "meanwhile" in (project / "shop/cart.py").read_text()


def test_a_yes_after_the_call_was_cancelled_does_nothing(server, project):
    finished(server)
    requests = queue.Queue()
    answered = queue.Queue()

    def elicit(form):
        asking.send(method="notifications/cancelled", params={"requestId": requests.get()})
        answered.put(True)
        return choosing("undo")(form)

    with Client(project, elicit) as asking:
        requests.put(asking.begin("tools/call", name="report", arguments={"kind": "undo"}))
        answered.get(timeout=60)
        asking.elicit = lambda form: {"action": "cancel"}
        assert asking.call("report", kind="undo")["step"] == "ask"
    assert status(project) == [" M shop/cart.py"]


@pytest.mark.parametrize(
    "choice, code, named",
    [
        ("undone", "unknown-name", "'undo'"),
        ("undo --force", "bad-usage", "--force"),
        ("undo --help", "bad-usage", "--all"),
        ("publish --branch", "bad-usage", "--branch"),
        ("publish --earlier both", "bad-usage", "leave"),
        ("undo 000000-0000", "no-such-run", "000000-0000"),
    ],
)
def test_a_mistyped_choice_is_refused(server, project, choice, code, named):
    finished(server)
    refused = server.refusal("decide", choice=choice)
    assert refused.code == code
    assert named in str(refused)
    assert "\n" not in str(refused)
    assert status(project) == [" M shop/cart.py"]
