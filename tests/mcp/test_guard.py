"""The guard for ordinary chat, and plan mode, through the calls that the host's hooks make."""

import json
import re

import pytest

from tests.support.main_model import TOOL
from tests.support.players import Script, objection, relay, whole_brief
from tests.support.projects import REQUEST, SHOP, append, cli_json, configure, git, write

CART = "shop/cart.py"


def edit(server, text=None, name=CART):
    server.call("hook", event="edit", cwd=str(server.folder))
    append(server.folder, *([text, name] if text else []))


def end_turn(server, script):
    """Returns the hook's output once the agents that it asks for have answered."""
    while True:
        output = server.call("hook", event="turn")
        ticket = re.search(r"prompt=(\S+)", output.get("reason", ""))
        if ticket is None:
            return output
        answer = script.answer(*whole_brief(server, ticket[1]))
        if answer:
            server.call("seat", ticket=ticket[1], answer=answer)
        else:
            who = {"agent_type": "ensembra:final-auditor", "tool_use": "t"}
            server.call("hook", event="launch", tool_input=json.dumps({"prompt": ticket[1]}), **who)
            server.call("hook", event="return", status="completed", **who)


@pytest.fixture
def guarded(server):
    configure({"guard": True})
    return server


def test_it_is_off_until_it_is_turned_on(server, project):
    edit(server)
    assert server.call("hook", event="turn") == {}
    assert not (project / ".claude").exists()


def test_one_auditor_reads_only_that_turns_change_and_no_report_is_left(guarded, project):
    append(project, "# mine, from before\n", "shop/utils.py")
    edit(guarded)
    script = Script()
    assert "Passed" in end_turn(guarded, script)["systemMessage"]
    assert script.calls == ["final:final-auditor"]
    assert "+def discounted" in script.briefs["final:final-auditor"]
    assert "+# mine" not in script.briefs["final:final-auditor"]
    assert git(project, "status", "--porcelain").splitlines() == [f" M {CART}", " M shop/utils.py"]


def test_a_turn_that_changes_no_code_costs_nothing(guarded):
    assert guarded.call("hook", event="turn") == {}
    edit(guarded, "More words.\n", "README.md")
    assert guarded.call("hook", event="turn") == {}


def test_blockers_go_back_at_most_twice(guarded):
    script = Script({"final": objection()})
    edit(guarded)
    for attempt in range(2):
        output = end_turn(guarded, script)
        assert output["decision"] == "block"
        assert "Over 100 percent goes negative." in output["reason"]
        edit(guarded, f"# attempt {attempt}\n")
    output = end_turn(guarded, script)
    assert "decision" not in output and "Failed" in output["systemMessage"]


def test_the_same_tree_is_not_audited_twice(guarded, project):
    script = Script({"final": objection()})
    edit(guarded)
    assert end_turn(guarded, script)["decision"] == "block"
    assert "blockers stand" in end_turn(guarded, script)["systemMessage"]
    write(project, {CART: SHOP[CART]})
    edit(guarded)
    assert "blockers stand" in end_turn(guarded, script)["systemMessage"]
    assert len(script.calls) == 1


def test_an_outage_blocks_nothing(guarded):
    edit(guarded)
    output = end_turn(guarded, Script({"final": None}))
    assert "decision" not in output and "has not audited" in output["systemMessage"]


def test_a_check_that_the_turn_breaks_goes_back_with_no_call(guarded, project):
    cli_json(project, "allow", "check", "python3 -c 'import shop.cart'")
    edit(guarded, "def broken(:\n")
    script = Script()
    assert "SyntaxError" in end_turn(guarded, script)["reason"]
    assert script.calls == []


def test_a_runs_own_edits_are_left_to_the_run(guarded):
    step = guarded.call("start", arguments=f"feature {REQUEST}")
    assert relay(guarded, step, edit=lambda *_: edit(guarded))["outcome"] == "passed"
    assert guarded.call("hook", event="turn") == {}


def test_an_open_run_does_not_silence_it(guarded):
    step = relay(guarded, guarded.call("start", arguments=f"feature {REQUEST}"), until=["execute"])
    edit(guarded)
    assert f"Run {step['run']} is open" in end_turn(guarded, Script())["systemMessage"]


def test_a_run_that_only_plans_does_not_take_the_turns_edits_from_it(guarded):
    edit(guarded)
    relay(guarded, guarded.call("start", arguments=f"feature --plan-only {REQUEST}"))
    assert "Passed" in end_turn(guarded, Script())["systemMessage"]


def test_it_names_the_edits_that_came_before_a_run(guarded):
    edit(guarded, "# first\n", "shop/utils.py")
    relay(guarded, guarded.call("start", arguments=f"feature {REQUEST}"))
    assert "shop/utils.py" in end_turn(guarded, Script())["systemMessage"]


def test_it_follows_a_turn_into_a_worktree(guarded, project):
    guarded.call("hook", event="edit", cwd=str(project))
    worktree = project.parent / "other"
    git(project, "worktree", "add", "-q", str(worktree))
    guarded.call("hook", event="edit", cwd=str(worktree))
    append(worktree)
    assert "Passed" in end_turn(guarded, Script())["systemMessage"]


@pytest.mark.parametrize("is_on", [True, False])
def test_a_bad_setting_is_named_to_whoever_counts_on_it(server, is_on):
    configure({"guard": is_on, "no_such_setting": 1})
    edit(server)
    assert ("no_such_setting" in str(server.call("hook", event="turn"))) is is_on


def test_it_is_offered_after_the_first_review_only(server, project):
    append(project)
    said = [relay(server, server.call("start", arguments="review"))["say"] for _ in range(2)]
    assert ["guard true" in each for each in said] == [True, False]


def set_mode(server, mode):
    server.call("hook", event="tool", tool=f"{TOOL}advance", mode=mode)
    server.has_hooks = True


def test_in_plan_mode_a_run_plans_and_changes_nothing(server, project):
    set_mode(server, "plan")
    planned = relay(server, server.call("start", arguments=f"feature {REQUEST}"))
    assert planned["outcome"] == "planned" and "Add discounted" in planned["plan"]
    assert git(project, "status", "--porcelain") == ""
    assert server.refusal("advance", resume=True).code == "plan-mode"
    assert server.refusal("start", arguments="review").code == "plan-mode"
    set_mode(server, "default")
    done = relay(server, server.call("advance", resume=True))
    assert done["outcome"] == "passed" and done["documents"]


@pytest.mark.parametrize(
    ("tool", "mode", "is_allowed"),
    [("seat", "plan", True), ("seat", "default", False), ("decide", "plan", False)],
)
def test_only_the_steps_of_planning_are_spared_a_prompt(server, tool, mode, is_allowed):
    assert bool(server.call("hook", event="prompt", tool=TOOL + tool, mode=mode)) is is_allowed


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_review_that_gave_no_verdict_does_not_stand_for_the_audit(guarded, project, is_committed):
    edit(guarded)
    if is_committed:  # so the review finds no change
        git(project, "commit", "-qam", "Add a discount")
        relay(guarded, guarded.call("start", arguments="review"))
    else:
        guarded.call("start", arguments="review")
        guarded.call("decide", choice="cancel")
    script = Script()
    end_turn(guarded, script)
    assert "+def discounted" in script.briefs["final:final-auditor"]


def test_it_leaves_the_turn_to_a_review_that_is_under_way(guarded):
    edit(guarded)
    guarded.call("start", arguments="review")
    assert guarded.call("hook", event="turn") == {}
