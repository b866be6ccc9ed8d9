"""Undo of small files that git ignores, such as local settings."""

import shutil
import stat
import sys
from pathlib import Path

import pytest

from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.store.project import Project, home
from tests.support.finished_runs import at_execute, files, finished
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


def refused(told):
    return [row["path"] for row in told["refused"]]


def test_they_come_back_with_their_permissions(server, project):
    before = files(project)

    def edit(folder):
        overwrite(".env")(folder)
        (folder / "local_settings.py").rename(folder / "settings.py")
        shutil.rmtree(folder / "private")
        shutil.rmtree(folder / ".idea")

    finished(server, edit)
    assert cli(project, "undo", "--yes").returncode == 0
    assert files(project) == before
    assert "Nothing to undo" in cli(project, "undo").stdout


def test_one_that_was_edited_since_stays(server, project):
    finished(server, overwrite(".env"))
    write(project, {".env": "# later\n", "local_settings.py": "# later\n"})
    assert refused(cli_json(project, "undo", "--yes")) == [".env"]
    assert {(project / name).read_text() for name in MINE[:2]} == {"# later\n"}


def test_what_an_editor_may_have_changed_needs_all(server, project):
    finished(server, overwrite(".idea/workspace.xml"))
    assert refused(cli_json(project, "undo", "--yes")) == [".idea/workspace.xml"]
    cli(project, "undo", "--yes", "--all")
    assert WORDS in (project / ".idea/workspace.xml").read_text()


def test_a_change_before_a_cancel_may_be_the_users(server, project):
    step = at_execute(server)
    overwrite(".env")(project)
    server.call("decide", run=step["run"], choice="cancel")
    assert refused(cli_json(project, "undo", "--yes")) == [".env"]


def test_no_repository_or_journal_holds_them_and_only_the_user_can_read_the_copies(server, project):
    finished(server, overwrite(".env"))
    trees = Snapshots(Project(str(project)))
    assert WORDS.encode() not in trees.git("cat-file", "--batch", "--batch-all-objects")
    folders = [Path(home()), project / ".claude"]
    stored = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in stored if WORDS.encode() in path.read_bytes()]
    copies = [path for path in stored if path.name.endswith("ignored")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in copies} == {0o600}


def test_the_next_run_clears_the_copies_away_and_the_first_can_still_be_undone(server, project):
    first = finished(server, overwrite(".env"))
    finished(server, lambda folder: write(folder, {"other.py": "x = 1\n"}))
    assert not Path(Project(str(project)).private("before-edits", first)).exists()
    assert cli(project, "undo", first, "--yes").returncode == 0
    assert WORDS in (project / ".env").read_text()
