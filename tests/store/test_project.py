"""Which folder is the project, and which folders are refused."""

import os
from pathlib import Path

import pytest

from ensembra.errors import EnsembraError
from ensembra.git import list_files, require_project
from ensembra.store.config import grants, trust
from ensembra.store.files import write_object
from ensembra.store.project import Project
from tests.support.client import Client, assert_failed
from tests.support.finished_runs import finished
from tests.support.projects import REQUEST, SHOP, cli, git, make_project, write


@pytest.mark.parametrize("has_dotfiles", [False, True])
def test_the_home_folder_is_refused_but_settings_and_the_doctor_work(has_dotfiles):
    home = make_project(Path.home(), {".gitignore": ".ensembra/\n"}, commit=has_dotfiles)
    for command in (["run", REQUEST], ["review"], ["scan"], ["transfer"], ["ask", "qa", "Why?"]):
        assert_failed(cli(home, *command), "not-a-project", "home folder")
    with Client(home) as client:
        assert client.refusal("search").code == "not-a-project"
    assert not (home / ".claude").exists()
    assert cli(home, "config", "set", "supervised", "true").returncode == 0
    done = cli(home, "doctor")
    assert done.returncode == 0
    assert "home folder" in done.stdout


def test_the_top_of_the_file_system_is_refused():
    with pytest.raises(EnsembraError) as raised:
        require_project(os.path.abspath(os.sep))
    assert raised.value.code == "not-a-project"


@pytest.mark.parametrize("commit", [False, True])
def test_a_folder_that_holds_the_users_own_must_ignore_it(tmp_path, monkeypatch, commit):
    folder = make_project(tmp_path / "shop", commit=commit)
    monkeypatch.setenv("ENSEMBRA_HOME", str(folder / "var/state"))
    assert_failed(cli(folder, "scan"), "not-a-project", "ENSEMBRA_HOME")
    write(folder, {".gitignore": "var/state/\n"})
    assert cli(folder, "scan").returncode == 0
    assert sorted(list_files(str(folder))) == sorted(SHOP)


def test_dotfiles_do_not_make_the_home_folder_the_project():
    home = make_project(Path.home(), {".profile": "cart=1\n"})
    folder = make_project(home / "code/shop", commit=False)
    assert Project(str(folder)).root == str(folder)
    assert "shop/cart.py" in cli(folder, "scan", "cart").stdout
    git(folder, "init", "-q")
    assert Project(str(folder / "shop")).root == str(folder)


@pytest.fixture
def linked(tmp_path):
    folder = make_project(tmp_path / "linked", {**SHOP, "tools/agents/settings.json": "{}\n"})
    (folder / ".claude").symlink_to("tools/agents")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Link")
    return folder


def test_a_run_is_undone_where_claude_links_into_the_project(linked):
    with Client(linked) as client:
        finished(client)
    assert list((linked / "tools/agents/ensembra/reports").rglob("*.md"))
    assert not [path for path in list_files(str(linked)) if "ensembra" in path]
    assert cli(linked, "undo", "--yes").returncode == 0
    assert git(linked, "diff") == ""
    assert "no change to review" in cli(linked, "review").stdout


def test_a_run_is_published_where_claude_links_into_the_project(linked):
    with Client(linked) as client:
        finished(client)
    done = cli(linked, "publish", "--yes")
    assert done.returncode == 0, done.stderr
    assert git(linked, "show", "--format=", "--name-only").split() == ["shop/cart.py"]


@pytest.mark.parametrize("target", ["..", "../home", ".", ".git/hooks"])
def test_any_other_link_is_refused(project, target):
    (project / ".claude").symlink_to(target)
    assert_failed(cli(project, "run", REQUEST), "symlink-refused")


@pytest.fixture
def second(project, tmp_path):
    git(project, "worktree", "add", "-q", str(tmp_path / "second"))
    return Project(str(tmp_path / "second"))


def test_worktrees_share_what_is_allowed_and_withdrawn(project, second):
    main = Project(str(project))
    grants.record(main, grants.CHECKS, "make test", True)
    grants.record(second, grants.CHECKS, "make lint", True)
    assert grants.allowed(second, grants.CHECKS) == ["make test", "make lint"]
    grants.record(second, grants.CHECKS, "make test", None)
    assert grants.allowed(main, grants.CHECKS) == ["make lint"]


def test_what_a_worktree_stored_for_itself_holds_until_it_is_answered_anew(project, second):
    write_object(second.private("grants.json"), {"checks": {"make test": True}})
    assert grants.allowed(second, grants.CHECKS) == ["make test"]
    grants.record(Project(str(project)), grants.CHECKS, "make test", False)
    assert grants.answers(second, grants.CHECKS) == {"make test": False}


def test_trust_covers_the_same_files_in_a_worktree_and_no_others(project, second):
    main = Project(str(project))
    for each in (main, second):
        write_object(each.own("config.json"), {"supervised": True})
    trust.accept(main)
    assert trust.accepted(second)
    write_object(second.own("config.json"), {"supervised": False})
    assert trust.accepted(second) is None
    trust.accept(second)
    assert trust.accepted(main)


def test_a_folder_that_copies_a_worktrees_git_file_gets_no_grants(project, second, tmp_path):
    grants.record(Project(str(project)), grants.CHECKS, "make test", True)
    write(tmp_path, {"copy/.git": Path(second.root, ".git").read_bytes()})
    assert grants.answers(Project(str(tmp_path / "copy")), grants.CHECKS) == {}
