"""What an amendment or a milestone takes over, when the user has stepped in between the runs."""

import pytest

from tests.conductor.checking.test_schedule import GOOD, NEW_TEST, break_total, commit
from tests.conductor.test_amending import CAP, CART, LONG_PLAN, amend, first_run, write_the_part
from tests.support.players import Script, objection, relay
from tests.support.projects import REQUEST, append, cli_json, git, write


def no_edit(folder, step):
    return None


def test_a_commit_does_not_make_a_failed_runs_broken_test_an_old_failure(server, project):
    commit(project, {"tests/test_cart.py": GOOD})
    step = relay(server, server.call("start", arguments=f"ops {REQUEST}"), until=["execute"])
    break_total(project)
    assert relay(server, step, edit=no_edit)["outcome"] == "failed"
    git(project, "commit", "-qam", "Work in progress")
    assert amend(server, "")["outcome"] == "failed"


def test_the_amendment_of_a_committed_failure_is_audited_whole_and_published(server, project):
    first_run(server, Script({"audit:qa": objection()}))
    git(project, "commit", "-qam", "Work in progress")
    script = Script()
    amend(server, "", script, name="shop/utils.py")
    assert "+def discounted" in script.briefs["audit:qa"]
    assert cli_json(project, "publish", "--yes")["files"] == ["shop/utils.py"]


def fail_with(server, files):
    step = relay(server, server.call("start", arguments=f"feature {REQUEST}"), until=["execute"])
    write(server.folder, files)
    script = Script({"audit:qa": objection()})
    append(server.folder)
    assert relay(server, step, script, edit=no_edit)["outcome"] == "failed"


def mend_with(server, edit):
    step = server.call("start", arguments="--amend mend it")
    assert relay(server, step, edit=lambda folder, step: edit())["outcome"] == "passed"


@pytest.mark.parametrize("by_hand", ["", "BY_HAND = 1\n"])
def test_a_failed_runs_committed_lines_are_not_the_users_own(server, project, by_hand):
    fail_with(server, {"shop/rate.py": "RATE = 1\n", "shop/debug.py": "DEBUG = 1\n"})
    append(project, by_hand)
    git(project, "add", "shop")
    git(project, "commit", "-qm", "Work in progress")

    def mend():
        append(project, CAP)
        write(project, {"shop/rate.py": "RATE = 2\n"})
        (project / "shop/debug.py").unlink()

    mend_with(server, mend)
    published = cli_json(project, "publish", "--yes")
    assert published["files"] == [CART, "shop/debug.py", "shop/rate.py"]
    assert published["earlier"] == []
    assert git(project, "status", "--porcelain", "shop") == ""


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_users_lines_are_still_told_from_a_failed_runs(server, project, is_committed):
    name = "shop/rate.py"
    middle = "A = 1\nB = 2\nC = 3\nD = 4\n"
    write(project, {name: middle})
    git(project, "add", name)
    git(project, "commit", "-qm", "Add rates")
    write(project, {name: f"MINE = 1\n{middle}"})
    fail_with(server, {name: f"MINE = 1\n{middle}RATE = 1\n"})
    if is_committed:
        write(project, {name: f"{middle}RATE = 1\n"})
        git(project, "commit", "-qm", "Only the run's line", name)
        write(project, {name: f"MINE = 1\n{middle}RATE = 1\n"})
    mend_with(server, lambda: append(project, "CAP = 2\n", name))
    assert cli_json(project, "publish", "--yes", "--earlier", "leave")["earlier"] == [name]
    assert git(project, "show", f"HEAD:{name}").strip() == f"{middle}RATE = 1\nCAP = 2"


def test_a_commit_of_one_file_leaves_the_others_to_be_published(server, project):
    def edit_two(folder, step):
        append(folder)
        append(folder, CAP, "shop/utils.py")

    relay(server, server.call("start", arguments=f"feature {REQUEST}"), edit=edit_two)
    git(project, "commit", "-qm", "One of them", "shop/utils.py")
    amend(server, name="shop/new.py")
    assert cli_json(project, "publish", "--yes")["files"] == [CART, "shop/new.py"]


def test_the_amendment_of_a_failed_tdd_run_still_needs_its_test(server, project):
    commit(project, {"tests/test_cart.py": GOOD})
    step = server.call("start", arguments=f"feature --tdd {REQUEST}")
    assert relay(server, step)["outcome"] == "failed"
    assert amend(server, "")["outcome"] == "failed"
    assert amend(server, "", text=NEW_TEST, name="tests/test_cart.py")["outcome"] == "passed"
    assert amend(server, "add a note", text="# a note\n")["outcome"] == "passed"


@pytest.mark.parametrize("was_sent_back", [False, True])
def test_edits_that_a_cancel_left_are_audited_with_the_amendment(server, project, was_sent_back):
    if was_sent_back:
        relay(server, server.call("start", arguments=f"feature {REQUEST}"), until=["execute"])
        append(project)
        step = server.call("advance", executed="e1")
    else:
        first_run(server)
        step = server.call("start", arguments="--amend cap it")
    relay(server, step, Script({"audit:qa": objection()}), until=["execute"])
    append(project, CAP, "shop/caps.py")
    server.call("decide", choice="cancel")
    script = Script()
    amend(server, "use the cap", script, "from shop.caps import capped\n")
    assert "+def capped" in script.briefs["audit:qa"]
    assert cli_json(project, "publish", "--yes")["files"] == ["shop/caps.py", CART]


def at_the_second_milestone(server):
    step = server.call("start", arguments=f"feature {REQUEST}")
    write_the_part(
        server.folder, relay(server, step, Script({"plan": LONG_PLAN}), until=["execute"])
    )
    return relay(server, server.call("advance", executed="e1"), until=["execute"])


def test_no_milestone_is_skipped_when_finished_steps_are_cut_from_the_plan(server, project):
    step = at_the_second_milestone(server)
    path = project / f".claude/ensembra/runs/{step['run']}/plan.md"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if "[M1]" not in line))
    write_the_part(project, step)
    step = relay(server, server.call("advance", executed="e1"), until=["execute"])
    assert "- [M3] Write part 3." in step["say"]


def test_a_milestone_that_needs_no_edit_is_audited_on_the_change_before_it(server, project):
    script = Script()
    done = relay(server, at_the_second_milestone(server), script, edit=no_edit)
    assert (done["outcome"], script.count("final")) == ("passed", 2)
    assert "+PART = 1" in script.briefs["final:final-auditor"]
    assert cli_json(project, "undo", "--yes")["run"] == done["run"]
    assert (project / "shop/part1.py").exists()
    assert cli_json(project, "publish", "--yes")["files"] == ["shop/part1.py"]


@pytest.mark.parametrize(("ticked", "milestone"), [(4, 1), (7, 2), (15, 1)])
def test_a_plan_begins_at_its_first_open_milestone(server, project, ticked, milestone):
    rows = [f"- [{'x' if n <= ticked else ' '}] T{n:03} Write it.\n" for n in range(1, 16)]
    write(project, {"tasks.md": "## Phase 1: Setup\n" + "".join(rows)})
    step = relay(server, server.call("start", arguments="--plan tasks.md go"), until=["execute"])
    assert f"Milestone {milestone} of 3." in step["say"]
