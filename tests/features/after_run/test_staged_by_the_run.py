"""Undo and publish after a run that has used `git mv`, `git rm` or `git add`."""

import subprocess

from tests.support.client import Client
from tests.support.commits import CART, MINE, blob, committed
from tests.support.finished_runs import choosing, finished, status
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


def test_undo_leaves_nothing_of_the_run_for_the_next_commit(server, project):
    finished(server, move_and_edit)
    write(project, {"mine.txt": MINE})
    git(project, "add", "mine.txt")
    assert cli(project, "undo", "--yes").returncode == 0
    assert status(project) == ["A  mine.txt"]
    assert "Nothing to undo" in cli(project, "undo").stdout


def test_undo_brings_back_what_the_user_had_staged_of_a_file(server, project):
    append(project, MINE)
    git(project, "add", CART)
    append(project, "# not staged\n")
    finished(server, edit_and_add)
    cli(project, "undo", "--yes")
    assert blob(project, f":{CART}").decode() == SHOP[CART] + MINE
    assert status(project) == [f"MM {CART}"]


def test_a_staged_version_that_git_has_cleared_away_is_not_named_again(server, project):
    append(project, MINE)
    git(project, "add", CART)
    finished(server, edit_and_add)
    git(project, "prune")
    cli(project, "undo", "--yes")
    git(project, "write-tree")
    assert (project / CART).read_text() == SHOP[CART] + MINE


def test_what_the_user_stages_while_the_form_is_open_stays(server, project):
    finished(server, move_and_edit)

    def elicit(form):
        git(project, "add", MOVED)
        return choosing("undo")(form)

    with Client(project, elicit) as asking:
        asking.call("report", kind="undo")
    assert status(project) == [f"AD {MOVED}"]


def test_after_a_commit_the_index_stays(server, project):
    finished(server, edit_and_add)
    git(project, "commit", "-qm", "By hand")
    cli(project, "undo", "--yes")
    assert status(project) == [f" M {CART}"]


def test_a_conflict_that_the_run_resolved_is_one_again(server, project):
    for branch in ("one", "two"):
        git(project, "switch", "-qc", branch, "main")
        append(project, f"{branch} = 1\n")
        git(project, "commit", "-qam", branch)
    subprocess.run(["git", "merge", "one"], cwd=project, capture_output=True)

    def resolve(folder):
        write(folder, {CART: SHOP[CART]})
        edit_and_add(folder)

    finished(server, resolve)
    cli(project, "undo", "--yes")
    assert status(project) == [f"UU {CART}"]
