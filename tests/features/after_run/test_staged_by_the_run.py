"""Undo and publish after a run that has used `git mv`, `git rm` or `git add`."""

from tests.support.commits import CART, MINE, blob, committed
from tests.support.finished_runs import at_execute, finished, status
from tests.support.players import relay
from tests.support.projects import EDIT, SHOP, append, cli, cli_json, git, write

MOVED = "shop/basket.py"


def move_and_edit(folder):
    git(folder, "mv", CART, MOVED)
    append(folder, name=MOVED)
    git(folder, "rm", "-q", "README.md")


def edit_and_add(folder):
    append(folder)
    git(folder, "add", CART)


def test_a_file_that_was_moved_and_then_edited_is_published(server, project):
    finished(server, move_and_edit)
    assert cli_json(project, "publish", "--yes")["commit"]
    assert committed(project) == ["D\tREADME.md", f"A\t{MOVED}", f"D\t{CART}"]
    assert blob(project, f"HEAD:{MOVED}").decode() == SHOP[CART] + EDIT
    assert status(project) == []


def test_undo_names_what_the_run_left_staged_and_keeps_the_index(server, project):
    finished(server, move_and_edit)
    write(project, {"mine.txt": MINE})
    git(project, "add", "mine.txt")
    index = git(project, "ls-files", "--stage", "-v")
    assert cli_json(project, "undo")["staged"] == ["README.md", MOVED, CART]
    told = cli_json(project, "undo", "--yes")
    assert told["say"].endswith(f"unstages one:\n  README.md\n  {MOVED}\n  {CART}")
    assert git(project, "ls-files", "--stage", "-v") == index
    git(project, "reset", "--", *told["staged"])
    assert status(project) == ["A  mine.txt"]
    assert cli_json(project, "undo")["staged"] == []


def test_what_was_staged_without_an_edit_is_named_too(server, project):
    write(project, {"notes.txt": MINE})

    def edit(folder):
        append(folder)
        git(folder, "rm", "-q", "--cached", "README.md")
        git(folder, "add", "notes.txt")

    finished(server, edit)
    assert cli_json(project, "undo", "--yes")["staged"] == ["README.md", "notes.txt"]


def test_what_was_committed_since_is_not_named(server, project):
    finished(server, edit_and_add)
    git(project, "commit", "-qm", "By hand")
    assert cli_json(project, "undo", "--yes")["staged"] == []
    assert status(project) == [f" M {CART}"]


def test_a_commit_while_the_run_was_set_aside_is_not_what_it_staged(server, project):
    step = at_execute(server)
    server.call("decide", choice="aside")
    write(project, {CART: MINE + SHOP[CART]})
    git(project, "commit", "-qam", "Hotfix")
    assert relay(server, server.call("advance", run=step["run"], resume=True))["step"] == "done"
    assert cli_json(project, "undo")["staged"] == []
    assert cli_json(project, "publish", "--yes")["commit"]
    assert status(project) == []


def test_a_skipped_file_that_the_run_deleted_is_its_work(server, project):
    git(project, "config", "core.sparseCheckout", "false")
    git(project, "update-index", "--skip-worktree", "README.md")
    write(project, {"README.md": MINE})

    def edit(folder):
        append(folder)
        (folder / "README.md").unlink()

    finished(server, edit)
    cli(project, "undo", "--yes")
    assert (project / "README.md").read_text() == MINE
