"""Undo of small files that git ignores, such as local settings."""

import shutil
import stat
import sys
from pathlib import Path

import pytest

from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.evidence.writing import surroundings
from ensembra.store.project import Project, home
from tests.support.commits import CART
from tests.support.finished_runs import at_execute, files, finished
from tests.support.players import Script
from tests.support.projects import append, cli, cli_json, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs permissions")
WORDS = "only on this machine"
MINE = [".env", "local_settings.py", "private/db.yml", ".idea/workspace.xml"]


@pytest.fixture(autouse=True)
def ignored_files(project):
    write(project, {".gitignore": ".env\nlocal_settings.py\nprivate/\n.idea/\n"})
    write(project, dict.fromkeys(MINE, f"# {WORDS}\r\n"))
    for name, mode in {".env": 0o600, "private/db.yml": 0o640, "private": 0o700}.items():
        (project / name).chmod(mode)


def overwrite(*names):
    def edit(folder):
        append(folder)
        write(folder, dict.fromkeys(names, "# the run's\n"))

    return edit


def planning(name):
    return Script({"plan": {"steps": [{"action": "Set the discount.", "files": [CART, name]}]}})


def copies_of(project, run):
    return Path(Project(str(project)).private("before-edits", run))


def refused(told):
    return [row["path"] for row in told["refused"]]


def test_they_come_back_with_their_permissions(server, project):
    before = files(project)

    def edit(folder):
        overwrite(".env")(folder)
        (folder / "local_settings.py").rename(folder / "settings.py")
        shutil.rmtree(folder / "private")
        shutil.rmtree(folder / ".idea")

    finished(server, edit, planning(".env"))
    assert cli(project, "undo", "--yes").returncode == 0
    assert files(project) == before
    assert "Nothing to undo" in cli(project, "undo").stdout


def test_one_that_was_edited_since_stays(server, project):
    finished(server, overwrite(".env"), planning(".env"))
    write(project, {".env": "# later\n", "local_settings.py": "# later\n"})
    assert refused(cli_json(project, "undo", "--yes")) == [".env"]
    assert {(project / name).read_text() for name in MINE[:2]} == {"# later\n"}


@pytest.mark.parametrize("name", [".env", ".idea/workspace.xml"])
def test_a_changed_one_that_the_plan_does_not_name_needs_all(server, project, name):
    finished(server, overwrite(name))
    changed = (project / name).read_text()
    assert refused(cli_json(project, "undo", "--yes")) == [name]
    assert (project / name).read_text() == changed
    cli(project, "undo", "--yes", "--all")
    assert WORDS in (project / name).read_text()


def test_a_run_that_is_set_aside_keeps_its_copies_while_another_runs(server, project):
    run = at_execute(server)["run"]
    (project / ".env").unlink()
    server.call("decide", choice="aside")
    finished(server)
    server.call("decide", run=run, choice="cancel")
    assert cli(project, "undo", run, "--yes").returncode == 0
    assert WORDS in (project / ".env").read_text()


def test_no_repository_or_journal_holds_them_and_only_the_user_can_read_the_copies(server, project):
    finished(server, overwrite(".env"))
    trees = Snapshots(Project(str(project)))
    assert WORDS.encode() not in trees.git("cat-file", "--batch", "--batch-all-objects")
    stored = [path for path in (project / ".claude").rglob("*") if path.is_file()]
    assert not [path for path in stored if WORDS.encode() in path.read_bytes()]
    copies = Path(home()).rglob("*ignored")
    assert {stat.S_IMODE(path.stat().st_mode) for path in copies} == {0o600}


def test_the_copies_go_once_the_run_can_edit_no_more(server, project):
    assert not copies_of(project, finished(server)).exists()
    unreviewed = finished(server, script=Script({"final": None}))
    assert copies_of(project, unreviewed).exists()
    server.call("decide", run=unreviewed, choice="cancel")
    assert not copies_of(project, unreviewed).exists()


def test_cleaning_removes_the_copies_of_a_run_that_is_not_kept(server, project):
    run = at_execute(server)["run"]
    surroundings.keep_only(Project(str(project)), [run])
    assert copies_of(project, run).exists()
    surroundings.keep_only(Project(str(project)), [])
    assert not copies_of(project, run).exists()
