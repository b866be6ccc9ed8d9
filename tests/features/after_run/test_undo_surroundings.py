"""Undo and what no snapshot holds: permissions, ignored files, and the work of others."""

import shutil
import stat
import sys
from pathlib import Path

import pytest

from ensembra.conductor.core.run import Run
from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.repo.unkept import LARGE_DATA
from ensembra.evidence.repo.working_files import PLAIN
from ensembra.features.after_run.ignored_files import without_others_folders
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal
from tests.support.finished_runs import at_execute, files, finished
from tests.support.projects import append, cli, cli_json, git, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs permissions")


def ignored(told):
    return {row["path"]: row["change"] for row in told["ignored"]}


def test_files_and_folders_come_back_with_their_permissions(server, project):
    modes = {"a.txt": 0o600, "b.sh": 0o755, "c.txt": 0o444, "d/e.sh": 0o750, "f.txt": 0o664}
    write(project, dict.fromkeys([*modes, "loosened.txt", "replaced.txt"], "mine\n"))
    for name, mode in {**modes, "d": 0o700, "loosened.txt": 0o600, "replaced.txt": 0o640}.items():
        (project / name).chmod(mode)
    before = files(project)

    def edit(folder):
        for name in (*modes, "replaced.txt"):
            (folder / name).unlink()
        (folder / "d").rmdir()
        write(folder, {"replaced.txt": "the run's\n"})
        (folder / "loosened.txt").chmod(0o644)

    finished(server, edit)
    assert cli(project, "undo", "--yes").returncode == 0
    assert files(project) == before
    assert "Nothing to undo" in cli(project, "undo").stdout


def test_permissions_that_the_user_set_afterwards_stay(server, project):
    finished(server)
    (project / "shop/cart.py").chmod(0o600)
    cli(project, "undo", "--yes")
    assert stat.S_IMODE((project / "shop/cart.py").stat().st_mode) == 0o600


@pytest.mark.parametrize("by_the_release", [False, True])
def test_ignored_files_that_the_run_changed_are_named(server, project, by_the_release):
    mine = ["dev.db", "notes.local", "later.local", "data/a/b.bin", "node_modules/x/index.js"]
    write(project, {".gitignore": "*.db\n*.local\ndata/\ndist/\nnode_modules/\n__pycache__/\n"})
    write(project, dict.fromkeys(mine, b"\0not text"))

    def edit(folder):
        append(folder)
        (folder / "dev.db").unlink()
        (folder / "data/a/b.bin").unlink()
        shutil.rmtree(folder / "node_modules")
        write(
            folder, dict.fromkeys(["notes.local", "dist/a.map", "__pycache__/a.pyc"], "the run's")
        )

    finished(server, edit)
    write(project, {"later.local": "changed after the run"})
    expected = {"dev.db": "deleted", "notes.local": "changed"}
    if by_the_release:
        shutil.rmtree(Project(str(project)).private("surroundings"))
    else:
        expected.update({"data/a/b.bin": "deleted", "node_modules/": "deleted", "dist/": "added"})
    assert ignored(cli_json(project, "undo")) == expected
    done = cli(project, "undo", "--yes")
    assert "dev.db: deleted" in done.stdout
    assert done.returncode == 1


def test_undo_of_a_cancelled_run_spares_what_is_not_its_work(server, project):
    git(project, "worktree", "add", "-q", ".claude/worktrees/other")
    write(project, {"server.log": "one\n"})
    step = at_execute(server)
    append(project)
    others = [".claude/worktrees/other/README.md", "server.log", "env/pyvenv.cfg", "env/bin/a.py"]
    write(project, {**dict.fromkeys(others, "theirs\n"), ".bashrc": ""})
    server.call("decide", run=step["run"], choice="cancel")
    told = cli_json(project, "undo", "--yes", "--all")
    assert [row["path"] for row in told["files"]] == ["shop/cart.py"]
    assert {Path(project, name).read_text() for name in others} == {"theirs\n"}


def test_undo_of_a_run_that_an_earlier_release_cancelled_spares_the_same(server, project):
    git(project, "worktree", "add", "-q", ".claude/worktrees/other")
    run = Run(Journal(Project(str(project)), at_execute(server)["run"]), hosted=False)
    append(project)
    others = {".claude/worktrees/other/README.md": "theirs\n", "server.log": "up\n", ".bashrc": ""}
    write(project, others)
    trees = Snapshots(run.project)
    everything = {name: (PLAIN, text.encode()) for name, text in others.items()}
    tree = trees.store_edited(trees.snapshot(), everything)
    run.record({"kind": "worked", "name": "stop", "facts": {"tree": tree}})
    server.call("decide", run=run.state.id, choice="cancel")
    shutil.rmtree(run.project.private("surroundings"))
    told = cli_json(project, "undo", "--yes", "--all")
    assert [row["path"] for row in told["files"]] == ["shop/cart.py"]


def test_the_worktrees_in_an_earlier_releases_trees_are_passed_over(project):
    git(project, "worktree", "add", "-q", "side")
    paths = ["side/README.md", ".claude/worktrees/removed/README.md", "shop/cart.py"]
    assert without_others_folders(str(project), paths) == ["shop/cart.py"]


def test_large_data_that_the_run_deleted_is_named(server, project):
    write(project, {"rows.csv": b"1" * (LARGE_DATA + 1)})

    def edit(folder):
        append(folder)
        (folder / "rows.csv").unlink()

    finished(server, edit)
    assert ignored(cli_json(project, "undo")) == {"rows.csv": "deleted"}


def test_data_that_the_run_made_large_is_named(server, project):
    write(project, {"rows.csv": "1\n"})

    def edit(folder):
        append(folder)
        write(folder, dict.fromkeys(["rows.csv", "new.csv"], b"1" * (LARGE_DATA + 1)))

    finished(server, edit)
    assert ignored(cli_json(project, "undo")) == {"rows.csv": "changed", "new.csv": "added"}


def test_a_folder_that_was_empty_before_the_run_stays(server, project):
    (project / "uploads/today").mkdir(parents=True)
    before = files(project)
    finished(server, lambda folder: write(folder, {"uploads/today/new/a.py": "x = 1\n"}))
    cli(project, "undo", "--yes")
    assert files(project) == before


def test_new_source_under_an_old_rule_is_published_and_undone(server, project):
    write(project, {".gitignore": "lib/\n", "lib/mine.py": "mine = 1\n"})

    def edit(folder):
        append(folder)
        write(folder, {"lib/tax.py": "vat = 20\n", "lib/mine.py": "mine = 2\n"})

    finished(server, edit)
    preview = cli_json(project, "publish")
    assert preview["forced"] == ["lib/tax.py"]
    assert preview["earlier"] == []
    assert "lib/mine.py" in preview["left_out"]
    assert [row["path"] for row in cli_json(project, "undo", "--yes")["refused"]] == ["lib/mine.py"]
    assert (project / "lib/mine.py").read_text() == "mine = 2\n"
    assert [path.name for path in (project / "lib").iterdir()] == ["mine.py"]


def test_permissions_come_back_after_a_change_to_every_file(server, project):
    (project / "README.md").chmod(0o600)
    before = files(project)

    def edit(folder):
        append(folder)
        for name in git(folder, "ls-files").splitlines():
            (folder / name).chmod(0o666)

    finished(server, edit)
    assert cli(project, "undo", "--yes").returncode == 0
    assert files(project) == before


def test_a_folder_that_is_still_there_gets_its_permissions_back(server, project):
    write(project, {"keys/a.txt": "a\n", "mine/b.txt": "b\n"})
    modes = {"keys": 0o700, "mine": 0o700, "shop": 0o750}
    for name, mode in modes.items():
        (project / name).chmod(mode)

    def edit(folder):
        append(folder)
        for name, mode in {"keys": 0o777, "mine": 0o777, "shop": 0o555}.items():
            (folder / name).chmod(mode)

    finished(server, edit)
    (project / "mine").chmod(0o711)
    assert "restore keys/" in cli(project, "undo").stdout
    assert cli(project, "undo", "--yes").returncode == 0
    now = {name: stat.S_IMODE((project / name).stat().st_mode) for name in modes}
    assert now == {**modes, "mine": 0o711}
    assert "Nothing to undo" in cli(project, "undo").stdout


def test_a_data_set_of_many_small_files_comes_back_after_it_was_split(server, project):
    (project / "photos").mkdir()
    for number in range(1_100):
        (project / f"photos/{number}.jpg").write_bytes(bytes(50_000))

    def edit(folder):
        append(folder)
        (folder / "train").mkdir()
        for number in range(200):
            (folder / f"photos/{number}.jpg").rename(folder / f"train/{number}.jpg")

    finished(server, edit)
    assert cli(project, "undo", "--yes").returncode == 0
    assert len(list(project.glob("photos/*.jpg"))) == 1_100
