"""`--parallel`, with the test playing the workers."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from ensembra.conductor.jobs.parallel import groups
from tests.support.client import Client
from tests.support.finished_runs import QUICK, TWO_STEPS, at_execute, files, status
from tests.support.players import Script, relay, relay_cli
from tests.support.projects import EDIT, SHOP, append, cli_json, git, make_project, write

CART, DOC = "shop/cart.py", "docs/discount.md"


def split(server, plan=TWO_STEPS):
    return at_execute(server, plan, "--parallel")


def finish(worker):
    Path(
        re.search(r"write the word done to (.*\.done)", Path(worker["brief"]).read_text())[1]
    ).write_text("done")


def work(step):
    first, second = step["workers"]
    append(first["folder"])
    write(second["folder"], {DOC: "Ten percent.\n"})
    return first, second


def executed(server, step):
    return server.call("advance", run=step["run"], executed="e1")


def left_behind(project):
    return [path.name for path in project.glob(".ensembra-workers/**/*")]


def saved_patch(project, say):
    return project / re.search(r"kept in (\S+\.patch)", say)[1]


@pytest.mark.parametrize(
    "paths, expected",
    [
        ([["a"], ["b"], ["a"]], [[1, 3], [2]]),
        ([["a"], ["b"], ["b", "a"]], [[1, 2, 3]]),
        ([["src/"], ["./SRC/x.py"], ["src2"], []], [[1, 2], [3]]),
        ([["`a\\b`"], ["a/b"]], [[1, 2]]),
        ([[name] for name in "abcdef"], [[1, 5], [2, 6], [3], [4]]),
    ],
)
def test_steps_that_share_a_file_go_to_one_worker(paths, expected):
    assert groups([{"files": named} for named in paths]) == expected


@pytest.mark.parametrize("in_git", [True, False])
def test_workers_start_from_the_current_tree_and_are_audited_as_one(tmp_path, in_git):
    project = make_project(tmp_path / "a project", commit=in_git)
    write(
        project,
        {
            "draft.txt": b"uncommitted\r\n",
            ".gitattributes": "* text=auto\n",
            CART: "# mine\n" + SHOP[CART],
        },
    )
    with Client(project) as server:
        step = split(server)
        assert {**server.call("advance", run=step["run"]), "say": ""} == {**step, "say": ""}
        for worker in step["workers"]:
            assert Path(worker["folder"], "draft.txt").read_bytes() == b"uncommitted\r\n"
            assert git(worker["folder"], "status", "--porcelain") == ""
        list(map(finish, work(step)))
        assert "ensembra-workers" not in str(cli_json(project, "scan", "discounted cart"))
        if in_git:
            assert (
                len(status(project)) == 3
                and len(git(project, "worktree", "list").splitlines()) == 1
            )
        script = Script()
        assert relay(server, executed(server, step), script)["outcome"] == "passed"
    assert (project / CART).read_text() == "# mine\n" + SHOP[CART] + EDIT
    audited = script.briefs["final:final-auditor"]
    assert (
        "+def discounted" in audited
        and "+Ten percent." in audited
        and "ensembra-workers" not in audited
    )
    assert not (project / ".ensembra-workers").exists()


def test_a_plan_that_cannot_be_split_is_executed_as_usual(server, project):
    step = split(server, {})
    assert (
        "workers" not in step
        and "No workers" in step["say"]
        and relay(server, step)["outcome"] == "passed"
    )


def test_a_worker_that_did_not_finish_falls_back_and_its_edits_are_kept(server, project):
    step = split(server)
    first, second = work(step)
    finish(first)
    assert server.call("advance", run=step["run"])["workers"] == [second]
    back = executed(server, step)
    assert back["step"] == "execute" and "workers" not in back and "plan" in back
    assert "Worker 2 did not finish" in back["say"] and "Steps left: 2." in back["say"]
    assert status(project) == [f" M {CART}"] and left_behind(project) == [".gitignore"]
    write(second["folder"], {"late.txt": "It was still running.\n"})
    assert status(project) == [f" M {CART}"]
    git(project, "apply", saved_patch(project, back["say"]))
    assert relay(server, executed(server, step))["outcome"] == "passed"
    assert (project / DOC).read_text() == "Ten percent.\n" and not (
        project / ".ensembra-workers"
    ).exists()


@pytest.mark.parametrize("rival", ["the other worker", "the user"])
def test_a_conflict_applies_none_of_that_workers_edits(server, project, rival):
    step = split(server)
    first, second = work(step)
    write(second["folder"], {"README.md": "The second worker's.\n"})
    write(project if rival == "the user" else first["folder"], {"README.md": "The rival's.\n"})
    finish(first), finish(second)
    say = executed(server, step)["say"]
    assert "Worker 2 is in conflict with another change to README.md" in say
    assert (project / "README.md").read_text() == "The rival's.\n" and not (project / DOC).exists()
    assert "+The second worker's." in saved_patch(project, say).read_text()


def test_edits_to_different_lines_of_a_file_are_joined(server, project):
    step = split(server)
    list(map(finish, work(step)))
    write(project, {CART: "# meanwhile\n" + SHOP[CART]})
    assert executed(server, step)["step"] == "dispatch"
    assert (project / CART).read_text() == "# meanwhile\n" + SHOP[CART] + EDIT


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and permissions")
def test_deletions_modes_links_commits_and_planned_ignored_files_come_back(server, project):
    write(project, {".gitignore": "docs/\n"})
    step = split(server)
    first, second = work(step)
    folder = Path(first["folder"])
    (folder / "README.md").unlink()
    (folder / "shop/utils.py").chmod(0o755)
    (folder / "link").symlink_to("shop")
    write(folder, {"logo.bin": b"\0\xff"})
    git(folder, "commit", "-qam", "Against the brief")
    expected = {
        **files(folder),
        **{k: v for k, v in files(second["folder"]).items() if k.startswith("docs")},
    }
    finish(first), finish(second)
    executed(server, step)
    assert files(project) == expected


def test_a_worktree_that_was_deleted_deletes_nothing(server, project):
    step = split(server)
    first, second = work(step)
    finish(first), finish(second)
    shutil.rmtree(first["folder"])
    Path(first["folder"]).mkdir()
    assert "Steps left: 1." in executed(server, step)["say"] and status(project) == [f"?? {DOC}"]


def test_a_worktree_that_git_cannot_read_is_kept_whole(server, project):
    step = split(server)
    first, second = work(step)
    make_project(Path(second["folder"], "vendored"))
    finish(first), finish(second)
    kept = re.search(r"They are kept in (.*)", executed(server, step)["say"])[1]
    assert (
        Path(kept, DOC).exists()
        and Path(kept, "vendored", CART).exists()
        and status(project) == [f" M {CART}"]
    )


def test_a_step_that_names_no_file_comes_after_the_workers(server, project):
    step = split(server, {"steps": [*TWO_STEPS["steps"], {"action": "Tidy up.", "files": []}]})
    list(map(finish, work(step)))
    assert "Steps left: 3." in executed(server, step)["say"] and len(status(project)) == 2


def test_a_plan_revised_meanwhile_goes_back_to_the_main_model(server, project):
    step = split(server)
    list(map(finish, work(step)))
    server.call("decide", run=step["run"], choice="revise", note="Round down.")
    back = executed(server, step)
    assert "was revised" in back["say"] and "Round down." in back["plan"]


@pytest.mark.parametrize("ending", ["resume", "cancel"])
def test_a_killed_server_loses_nothing_and_leaves_no_worktree(server, project, ending):
    step = split(server)
    list(map(finish, work(step)))
    server.process.kill()
    with Client(project) as again:
        if ending == "resume":
            assert (
                relay(again, again.call("advance", resume=True), edit=lambda *_: None)["outcome"]
                == "passed"
            )
        else:
            say = again.call("decide", choice="cancel")["say"]
            assert status(project) == []
            git(project, "apply", *project.glob(".claude/ensembra/runs/*/worker-*.patch"))
            assert saved_patch(project, say).exists()
    assert status(project) == [f" M {CART}", f"?? {DOC}"] and set(left_behind(project)) <= {
        ".gitignore"
    }


def test_the_worktrees_of_a_run_whose_journal_is_gone_are_swept(server, project):
    old = split(server)
    shutil.rmtree(project / ".claude")
    assert split(server)["workers"] and not Path(old["workers"][0]["folder"]).exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_in_place_of_the_workers_folder_is_not_followed(server, project, tmp_path):
    write(tmp_path / "outside", {".gitignore": "*\n"})
    (project / ".ensembra-workers").symlink_to(tmp_path / "outside")
    step = split(server)
    assert "could not be made" in step["say"] and list(files(tmp_path / "outside")) == [
        ".gitignore"
    ]


def test_the_command_line_prints_the_folders_and_resume_applies_them(project):
    start = cli_json(project, "run", "--parallel", *QUICK.split())
    step = relay_cli(project, start, Script({"plan": TWO_STEPS}), until=["execute"])
    assert all(worker["folder"] in step["say"] for worker in work(step))
    assert relay_cli(project, cli_json(project, "resume"))["outcome"] == "passed"
    assert (
        status(project) == [f" M {CART}", f"?? {DOC}"]
        and not (project / ".ensembra-workers").exists()
    )
    assert len(cli_json(project, "undo", "--yes")["files"]) == 2 and status(project) == []


def kept_files(say):
    """Returns the text of each file in the places that the reply names, by its path there."""
    places = map(Path, re.findall(r"is kept in (.*)", say))
    found = ((place, path) for place in places for path in place.rglob("*") if path.is_file())
    return {path.relative_to(place).as_posix(): path.read_text() for place, path in found}


def test_what_a_worker_makes_under_an_ignore_rule_is_applied_or_kept(server, project):
    write(project, {".gitignore": "lib/\ndist/\n.env\n", ".env": "mine"})
    step = split(server)
    first, second = work(step)
    made = ["lib/tax.py", "lib/rates.dat", ".env", "dist/a.js", "node_modules/x/index.js"]
    write(first["folder"], dict.fromkeys(made, "theirs"))
    finish(first)
    finish(second)
    say = executed(server, step)["say"]
    assert (project / "lib/tax.py").read_text() == "theirs"
    assert (project / "lib/rates.dat").read_text() == "theirs"
    assert (project / ".env").read_text() == "mine"
    assert kept_files(say) == {".env": "theirs", "dist/a.js": "theirs"}
    assert "node_modules/" in say


def test_a_stopped_workers_ignored_files_are_kept(server, project):
    write(project, {".gitignore": "lib/\n"})
    step = split(server)
    write(step["workers"][0]["folder"], {"lib/tax.py": "vat = 20\n", "lib/rates.dat": "20"})
    say = server.call("decide", run=step["run"], choice="cancel")["say"]
    assert "+vat = 20" in saved_patch(project, say).read_text()
    assert kept_files(say) == {"lib/rates.dat": "20"}
    assert not (project / "lib").exists()


def test_a_folder_that_is_no_worktree_any_more_is_kept(server, project):
    step = split(server)
    _, second = work(step)
    Path(second["folder"], ".git").unlink()
    assert kept_files(executed(server, step)["say"])[DOC] == "Ten percent.\n"


def test_what_a_late_worker_writes_is_kept(server, project):
    step = split(server)
    _, second = work(step)
    executed(server, step)
    write(second["folder"], {"late.txt": "Still running."})
    told = [server.call("advance", run=step["run"])["say"] for _ in range(2)]
    assert kept_files("\n".join(told)) == {"late.txt": "Still running."}


def test_a_run_can_be_set_aside_once_no_worker_is_out(server, project):
    step = split(server)
    assert server.refusal("decide", choice="aside").code == "cannot-set-aside"
    finish(work(step)[0])
    assert executed(server, step)["step"] == "execute"
    assert "set aside" in server.call("decide", choice="aside")["say"]
