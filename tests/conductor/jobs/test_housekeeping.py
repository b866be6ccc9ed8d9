"""Old snapshots and backups go, and all that a recent or an open run needs stays."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import housekeeping
from ensembra.evidence.repo.snapshots import MANY_FILES
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal
from tests.support.client import Client
from tests.support.finished_runs import QUICK, TWO_STEPS, at_execute, finished
from tests.support.players import relay
from tests.support.projects import append, cli, cli_json, git, journal_path, write


def age(paths, days):
    for path in paths:
        then = time.time() - days * 24 * 60 * 60
        os.utime(path, (then, then))


def private(project, *names):
    return Path(Project(str(project)).private(*names))


def is_stored(project, text):
    name = subprocess.check_output(["git", "hash-object", "--stdin"], input=text.encode()).strip()
    asked = ["git", "--git-dir", private(project, "trees"), "cat-file", "-e", name]
    return subprocess.run(asked, check=False).returncode == 0


@pytest.fixture
def clean(project, monkeypatch):
    """Returns a function that cleans up a year after the given runs, with no run kept by count."""
    monkeypatch.setattr(housekeeping, "RUNS_KEPT", 0)

    def clean(*old_runs):
        age(private(project).rglob("*"), 365)
        age([journal_path(project, run) for run in old_runs], 365)
        run = Run(Journal(Project(str(project)), old_runs[0]), hosted=False)
        events = len(run.state.events)
        housekeeping.clean_if_due(run)
        assert run.state.events[events:] == []

    return clean


@pytest.mark.parametrize("files", [1, MANY_FILES], ids=["loose", "packed"])
def test_an_old_runs_snapshots_go_and_a_recent_run_can_be_undone(server, project, clean, files):
    write(project, {f"notes/{number}.txt": f"old {number}" for number in range(files)})
    old = finished(server)
    write(project, {"notes/0.txt": "recent"})
    finished(server, lambda folder: (folder / "notes/0.txt").unlink())
    assert is_stored(project, "old 0")
    clean(old)
    assert not is_stored(project, "old 0")
    git(private(project, "trees"), "fsck", "--strict")
    assert cli(project, "undo", "--yes").returncode == 0
    assert (project / "notes/0.txt").read_text() == "recent"
    for command in ("undo", "publish"):
        assert cli_json(project, command, old, "--yes")["code"] == "snapshots-expired"
    assert "Passed" in cli_json(project, "show", old)["headline"]


def test_an_old_open_or_planned_run_goes_on(server, project, clean):
    old = finished(server, lambda folder: append(folder, "# one\n"))
    planned = relay(server, server.call("start", arguments=f"--plan-only {QUICK}"))["run"]
    step = at_execute(server)
    clean(old, planned, step["run"])
    assert housekeeping.expired_runs(Project(str(project))) == [old]
    assert relay(server, step)["outcome"] == "passed"
    assert cli(project, "undo", "--yes").returncode == 0


def test_nothing_is_taken_from_under_workers(server, project, clean):
    write(project, {"notes.txt": "old"})
    old = finished(server)
    write(project, {"notes.txt": "new"})
    at_execute(server, TWO_STEPS, "--parallel")
    clean(old)
    assert is_stored(project, "old")


def test_only_old_backups_beyond_the_newest_go(server, project):
    finished(server)
    names = [f"{number:02}" for number in range(housekeeping.BACKUPS_KEPT + 2)]
    for folder, days in (("undo", 100), ("kept", 1)):
        write(private(project, folder), {f"{name}/a.txt": "" for name in names})
        for name in names:
            age([private(project, folder, name)], days + int(name))
    finished(server, lambda folder: append(folder, "# too soon\n"))
    assert sorted(os.listdir(private(project, "undo"))) == names
    age([private(project, "cleaned.json")], 8)
    finished(server, lambda folder: append(folder, "# a week later\n"))
    assert sorted(os.listdir(private(project, "undo"))) == names[:-2]
    assert sorted(os.listdir(private(project, "kept"))) == names


@pytest.mark.parametrize("fate", ["removed", "removed lately", "in use", "on another disk"])
def test_the_snapshots_of_a_removed_worktree_go(server, project, tmp_path, clean, fate):
    worktree = tmp_path / "side"
    git(project, "worktree", "add", "-q", worktree)
    with Client(worktree) as there:
        finished(there)
    write(private(worktree), {"undo/backup/a.txt": ""})
    store = private(worktree)
    if fate != "removed lately":
        age(store.rglob("*"), 365)
    if fate.startswith("removed"):
        git(project, "worktree", "remove", "--force", worktree)
    elif fate == "on another disk":
        worktree.rename(tmp_path / "unmounted")
    clean(finished(server))
    assert (store / "trees").exists() == (fate != "removed")
    assert (store / "undo/backup/a.txt").exists()
