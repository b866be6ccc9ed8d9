"""The server follows its session from one worktree to another."""

import os

import pytest

from ensembra.evidence.repo.elsewhere import changed_elsewhere
from tests.support.client import Client, assert_failed
from tests.support.players import relay
from tests.support.projects import REQUEST, append, cli, git, journal_path, make_project

TOOL = "mcp__plugin_ensembra_engine__"
START = f"bugfix --depth quick {REQUEST}"


def move(server, folder, **fields):
    server.call("hook", event="tool", tool=TOOL + "start", cwd=str(folder), **fields)


def edit_in(folder):
    return lambda launch_folder, step: append(folder)


@pytest.fixture(params=["project/.claude/worktrees/fix", "beside"])
def worktree(request, project, tmp_path):
    folder = tmp_path / request.param
    git(project, "worktree", "add", "-q", str(folder), "-b", "fix")
    return folder


def test_a_run_and_its_approved_check_are_held_in_the_sessions_worktree(server, project, worktree):
    cli(project, "allow", "check", 'python3 -c "from shop.cart import discounted"')
    move(server, worktree / "shop")
    done = relay(server, server.call("start", arguments=START), edit=edit_in(worktree))
    assert done["outcome"] == "passed"
    assert "no checks" not in done["say"]
    assert journal_path(worktree, done["run"]).exists()
    assert not (project / ".claude/ensembra").exists()


def test_other_folders_leave_the_project_as_it_is(server, project, tmp_path):
    nested = make_project(project / "nested")
    for folder in (project / "shop", nested, make_project(tmp_path / "other"), "", "${cwd}"):
        move(server, folder)
        run = server.call("start", arguments="review")["run"]
        assert journal_path(project, run).exists()


def test_a_run_is_found_after_the_session_has_moved_on(server, project, worktree):
    move(server, worktree)
    step = server.call("start", arguments=START)
    move(server, project)
    assert server.call("advance")["run"] == step["run"]
    assert_failed(cli(project, "resume", step["run"]), "run-in-other-worktree", worktree)
    assert cli(project, "show", step["run"]).returncode == 0
    with Client(project) as later:
        step = later.call("advance", run=step["run"][-4:], resume=True)
        assert relay(later, step, edit=edit_in(worktree))["outcome"] == "passed"
        assert later.call("report", kind="undo", words=step["run"])["step"] == "ask"
        later.call("decide", choice="undo", run=step["run"])
    assert git(worktree, "diff") == ""


def test_a_sub_agents_folder_holds_only_for_its_own_call(server, worktree):
    append(worktree)
    move(server, worktree, agent_id="a", tool_use="t1")
    assert "discounted" not in server.call("search", file="shop/cart.py")
    own_call = {"claudecode/toolUseId": "t1"}
    assert "discounted" in server.call("search", file="shop/cart.py", _meta=own_call)


def test_the_session_outlives_the_worktree_in_which_it_began(project, worktree):
    with Client(worktree) as server:
        git(project, "worktree", "remove", str(worktree))
        move(server, project)
        assert journal_path(project, server.call("start", arguments=START)["run"]).exists()


@pytest.mark.parametrize("git_command", [["status"], ["add", "-A"], ["commit", "-am", "More"]])
def test_recent_work_in_another_worktree_is_named(project, worktree, git_command):
    an_hour_ago = (worktree / ".git").stat().st_mtime - 3600
    assert changed_elsewhere(str(project), an_hour_ago) == ""
    append(worktree)
    git(worktree, *git_command)
    said = changed_elsewhere(str(project), an_hour_ago)
    assert f"shop/cart.py changed in the worktree {worktree}" in said
    os.utime(worktree / "shop/cart.py", (0, 0))
    assert changed_elsewhere(str(project), an_hour_ago) == ""


@pytest.mark.parametrize("place", ["two", "one/.claude/worktrees/fix"])
def test_the_session_is_followed_among_a_bare_repositorys_worktrees(project, tmp_path, place):
    bare = tmp_path / "bare.git"
    git(project, "clone", "-q", "--bare", ".", bare)
    for name in ("one", place):
        git(bare, "worktree", "add", "-q", tmp_path / name)
    with Client(tmp_path / "one") as server:
        move(server, tmp_path / place)
        move(server, bare)
        run = server.call("start", arguments=START)["run"]
    assert journal_path(tmp_path / place, run).exists()
