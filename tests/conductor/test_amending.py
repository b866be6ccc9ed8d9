"""Runs that go on from another: amendments and milestones, and their undo and publish."""

import pytest

from tests.support.client import Client
from tests.support.players import PLAN, Script, finding, objection, relay
from tests.support.projects import REQUEST, SHOP, append, cli, cli_json, git, write

CART = "shop/cart.py"
CAP = "\n\ndef capped(percent):\n    return min(percent, 100)\n"


def first_run(server, script=None):
    return relay(server, server.call("start", arguments=f"feature {REQUEST}"), script)


def amend(server, words="cap it at 100", script=None, text=CAP, name=CART):
    step = server.call("start", arguments=f"--amend {words}")
    return relay(server, step, script, edit=lambda folder, _: append(folder, text, name))


def changed(project):
    return git(project, "status", "--porcelain", "--", "shop").splitlines()


def test_a_small_amendment_takes_three_calls_and_is_audited_on_what_changed_since(server):
    first_run(server)
    script = Script()
    assert amend(server, script=script)["outcome"] == "passed"
    assert script.calls == ["plan:orchestrator", "audit:qa", "final:final-auditor"]
    assert REQUEST in script.briefs["plan:orchestrator"]
    assert PLAN["decision"] in script.briefs["plan:orchestrator"]
    assert "+def capped" in script.briefs["audit:qa"]
    assert "+def discounted" not in script.briefs["audit:qa"]


def test_a_small_amendment_is_announced_and_reported_as_one(server, project):
    first_run(server)
    step = server.call("start", arguments="--amend cap it at 100")
    assert "feature, a small amendment with no vote, about 3 calls." in step["say"]
    done = relay(server, step, edit=lambda folder, _: append(folder, CAP))
    assert "; no vote was held" in done["say"]
    assert "standard depth" not in (project / done["documents"][0]).read_text()


def test_an_amendment_remembers_the_conversation(server):
    relay(server, server.call("start", arguments=f"ops {REQUEST}", context="No coupons."))
    script = Script()
    amend(server, script=script)
    assert "No coupons." in script.briefs["plan:orchestrator"]


def test_with_no_words_it_fixes_the_findings_that_are_left(server):
    left = {"findings": [finding(severity="low", problem="The name says nothing.")]}
    assert "/ensembra:amend" in first_run(server, Script({"final": left}))["say"]
    script = Script()
    step = relay(server, server.call("start", arguments="--amend"), script, until=["execute"])
    assert "The name says nothing." in step["plan"]
    assert script.calls == []


def test_there_must_be_something_to_amend(server):
    assert server.refusal("start", arguments="--amend more").code == "nothing-to-amend"
    first_run(server)
    assert server.refusal("start", arguments="--amend").code == "nothing-to-amend"


def test_publish_makes_one_commit_that_tells_the_whole_change(server, project):
    first_run(server, Script({"document": {"summary": "Carts take a discount."}}))
    capping = Script({"plan": {"title": "Cap it", "decision": "At 100."}})
    amend(server, script=capping, name="shop/utils.py")
    amend(server, "round down", text="# rounded\n", name="shop/__init__.py")
    write(project, {f"notes/old/{number}.txt": "mine\n" for number in range(50)})
    told = cli_json(project, "publish", "--yes")
    assert sorted(told["files"]) == ["shop/__init__.py", CART, "shop/utils.py"]
    assert "50 files in notes/old/: not part" in told["say"]
    message = git(project, "log", "-1", "--format=%B")
    assert message.startswith(f"{PLAN['title']}\n\nCarts take a discount.\n\nCap it. At 100.\n")
    assert message.count("Ensembra run") == 3
    assert (project / told["description"]).read_text().count("## Changes") == 1
    assert git(project, "rev-list", "--count", "HEAD") == "2\n"
    assert changed(project) == []


def test_an_edit_by_hand_between_the_runs_is_audited_and_outlives_an_undo(server, project):
    first_run(server)
    amend(server, name="shop/utils.py")
    append(project, "# by hand\n")
    by_hand = (project / CART).read_text()
    script = Script()
    amend(server, "once more", script, "# more\n")
    assert "+# by hand" in script.briefs["audit:qa"]
    assert cli(project, "undo", "--yes").returncode == 0
    assert (project / CART).read_text() == by_hand


def test_a_failed_run_is_audited_whole_with_its_amendment(server, project):
    assert first_run(server, Script({"audit:qa": objection()}))["outcome"] == "failed"
    script = Script()
    assert amend(server, "", script)["outcome"] == "passed"
    assert "+def discounted" in script.briefs["audit:qa"]
    assert cli_json(project, "publish", "--yes")["files"] == [CART]
    assert changed(project) == []


def test_undo_takes_back_the_amendment_and_the_first_run_can_still_be_published(server, project):
    first_run(server)
    amend(server)
    assert "--whole" in cli_json(project, "undo")["say"]
    cli(project, "undo", "--yes")
    assert cli_json(project, "publish", "--yes")["files"] == [CART]
    committed = git(project, "show", f"HEAD:{CART}")
    assert "def discounted" in committed and "def capped" not in committed


@pytest.mark.parametrize("first_the_amendment", [False, True])
def test_undo_takes_back_all_of_it(server, project, first_the_amendment):
    first_run(server)
    amend(server)
    if first_the_amendment:
        cli(project, "undo", "--yes")
    assert cli(project, "undo", "--yes", "--whole").returncode == 0
    assert (project / CART).read_text() == SHOP[CART]


def test_undo_of_all_of_it_spares_a_file_that_was_edited_between_the_runs(server, project):
    first_run(server)
    append(project, "# by hand\n")
    amend(server)
    told = cli_json(project, "undo", "--yes", "--whole")
    assert [each["path"] for each in told["refused"]] == [CART]
    assert "# by hand" in (project / CART).read_text()


def test_undo_of_all_of_it_keeps_an_edit_elsewhere_in_the_same_file(server, project):
    first_run(server)
    write(project, {CART: "# by hand\n" + (project / CART).read_text()})
    amend(server)
    assert cli(project, "undo", "--yes", "--whole").returncode == 0
    assert (project / CART).read_text() == "# by hand\n" + SHOP[CART]


def test_work_that_was_committed_by_hand_is_not_published_again(server, project):
    first_run(server)
    git(project, "commit", "-qam", "Mine")
    amend(server)
    told = cli_json(project, "publish", "--yes")
    assert (told["files"], told["earlier"]) == ([CART], [])
    assert REQUEST not in told["message"]


def test_undo_takes_back_all_of_it_after_a_publish(server, project):
    first_run(server)
    amend(server)
    cli(project, "publish", "--yes")
    cli(project, "undo", "--yes")
    assert cli_json(project, "publish", "--yes")["code"] == "run-undone"
    assert cli(project, "undo", "--yes", "--whole").returncode == 0
    assert (project / CART).read_text() == SHOP[CART]


def test_publish_can_be_repeated_after_an_amendment_was_undone(server, project):
    first = first_run(server)["run"]
    amend(server, name="shop/utils.py")
    cli(project, "undo", "--yes")
    assert cli_json(project, "publish", "--yes")["files"] == [CART]
    again = cli_json(project, "publish", "--yes")
    assert (again["run"], again["files"]) == (first, [])


@pytest.mark.parametrize("has_edited", [False, True])
def test_a_cancelled_amendment_stops_a_publish_only_if_it_edited(server, project, has_edited):
    first_run(server)
    relay(server, server.call("start", arguments="--amend cap it"), until=["execute"])
    if has_edited:
        append(project, CAP)
    server.call("decide", choice="cancel")
    told = cli_json(project, "publish", "--yes")
    if has_edited:
        assert told["code"] == "run-not-passed"
    else:
        assert told["files"] == [CART]


def test_undo_spares_a_hotfix_where_an_amendment_took_back_a_failed_runs_lines(server, project):
    first_run(server, Script({"audit:qa": objection()}))
    relay(server, server.call("start", arguments="--amend"), until=["execute"])
    write(project, {CART: SHOP[CART]})
    run = server.call("decide", choice="aside")["run"]
    append(project, "# meanwhile\n")
    step = server.call("advance", run=run, resume=True)
    relay(server, step, edit=lambda folder, _: append(folder, CAP, "shop/utils.py"))
    told = cli_json(project, "undo", "--yes")
    assert [each["path"] for each in told["refused"]] == [CART]
    assert "# meanwhile" in (project / CART).read_text()


LONG_PLAN = {
    "steps": [
        {"action": f"[M{number}] Write part {number}.", "files": [f"shop/part{number}.py"]}
        for number in (1, 2, 3)
    ],
    "criteria": [f"[M{number}] Part {number} works." for number in (1, 2, 3)],
}


def write_the_part(folder, step):
    number = step["do"].split("only steps ")[1][0]
    write(folder, {f"shop/part{number}.py": f"PART = {number}\n"})


def test_each_milestone_is_audited_alone_and_a_restart_loses_none(project):
    script = Script({"plan": LONG_PLAN})
    with Client(project) as server:
        step = server.call("start", arguments=f"feature {REQUEST}")
        step = relay(server, step, script, until=["execute"])
        assert "Milestone 1 of 3." in step["say"]
        write_the_part(project, step)
        step = relay(server, server.call("advance", executed="e1"), script, until=["execute"])
        assert "Milestone 2 of 3." in step["say"]
    with Client(project) as server:
        done = relay(server, server.call("advance"), script, edit=write_the_part)
    assert done["outcome"] == "passed"
    assert (script.count("plan"), script.count("final"), script.count("document")) == (1, 3, 1)
    final = script.briefs["final:final-auditor"]
    assert "+PART = 3" in final and "+PART = 2" not in final
    assert "was not changed" not in final
    assert len(cli_json(project, "publish", "--yes")["files"]) == 3


def test_the_plan_goes_on_once_a_failed_milestone_is_mended(server, project):
    script = Script({"plan": LONG_PLAN, "audit:qa": objection()})
    step = server.call("start", arguments=f"feature {REQUEST}")
    assert relay(server, step, script)["outcome"] == "failed"
    step = relay(server, server.call("start", arguments="--amend"), until=["execute"])
    append(project, CAP)
    step = relay(server, server.call("advance", executed="e1"), until=["execute"])
    assert "Milestone 2 of 3." in step["say"]
    assert relay(server, step, edit=write_the_part)["outcome"] == "passed"
    assert cli_json(project, "publish", "--yes")["files"] == [
        CART,
        "shop/part2.py",
        "shop/part3.py",
    ]


def test_a_review_in_between_does_not_part_a_run_from_its_amendment(server, project):
    first_run(server)
    left = {"findings": [finding(severity="low", problem="The name says nothing.")]}
    relay(server, server.call("start", arguments="review"), Script({"final": left}))
    script = Script()
    amend(server, script=script, name="shop/utils.py")
    assert "The name says nothing." in script.briefs["plan:orchestrator"]
    assert cli_json(project, "publish", "--yes")["files"] == [CART, "shop/utils.py"]


def test_what_reaches_the_first_runs_files_while_an_amendment_is_aside_is_audited(server, project):
    first_run(server)
    relay(server, server.call("start", arguments="--amend cap it"), until=["execute"])
    run = server.call("decide", choice="aside")["run"]
    append(project, "# meanwhile\n")
    script = Script()
    step = server.call("advance", run=run, resume=True)
    relay(server, step, script, edit=lambda folder, _: append(folder, CAP, "shop/utils.py"))
    assert "+# meanwhile" in script.briefs["audit:qa"]


def test_the_amendment_of_a_failed_run_is_held_to_its_spec(server, project):
    write(project, {"specs/a.md": "- It must round down.\n"})
    step = server.call("start", arguments="feature Implement @specs/a.md")
    assert relay(server, step, Script({"audit:qa": objection()}))["outcome"] == "failed"
    script = Script()
    amend(server, "", script)
    assert "[#1] It must round down." in script.briefs["final:final-auditor"]


def test_a_requirement_that_one_milestone_met_stays_met(server, project):
    write(project, {"spec.md": "- Part 1 exists.\n- Part 2 exists.\n- Part 3 exists.\n"})
    marks = [
        {"requirements": [{"numbers": number, "evidence": "It is there.", "status": "met"}]}
        for number in "123"
    ]
    step = server.call("start", arguments="feature implement @spec.md")
    done = relay(server, step, Script({"plan": LONG_PLAN, "final": marks}), edit=write_the_part)
    assert "3 of 3 requirements met" in done["say"]


def test_a_second_amendment_still_knows_the_first_request(server):
    first_run(server)
    amend(server)
    script = Script()
    amend(server, "name the limit", script, text="LIMIT = 100\n")
    assert f"{REQUEST}\n\nThen: cap it at 100" in script.briefs["plan:orchestrator"]


@pytest.mark.parametrize(
    ("status", "said"),
    [
        ("unmet", "Requirement not met: It must round down."),
        ("deferred", "1 of 2 requirements met, 1 deferred"),
        ("met", "2 of 2 requirements met"),
    ],
)
def test_every_amendment_of_a_passed_run_is_held_to_its_spec(server, project, status, said):
    def marking(numbers, status):
        mark = {"numbers": numbers, "evidence": "See the cart.", "status": status}
        return Script({"final": {"requirements": [mark]}})

    write(project, {"specs/a.md": "- It must round down.\n- It must take a percent.\n"})
    step = server.call("start", arguments="feature Implement @specs/a.md")
    assert relay(server, step, marking("1-2", "met"))["outcome"] == "passed"
    assert "2 of 2 requirements met" in amend(server)["say"]
    done = amend(server, "name the limit", marking("1", status), text="LIMIT = 100\n")
    assert said in done["say"]
    assert (done["outcome"] == "passed") == (status != "unmet")


def test_an_amendment_keeps_the_spec_and_what_was_deferred_in_it(server, project):
    write(project, {"docs/a.md": "# Cart\n- It must round.\n\n# Invoice\n- It must round.\n"})
    marks = [
        {"numbers": "1", "evidence": "See the cart.", "status": "met"},
        {"numbers": "2", "evidence": "Left out.", "status": "deferred"},
    ]
    step = server.call("start", arguments="feature Implement @docs/a.md")
    relay(server, step, Script({"final": {"requirements": marks}}))
    said = amend(server, "cap it at 100, see docs/a.md")["say"]
    assert "1 of 2 requirements met" in said


def test_a_document_that_an_amendment_only_mentions_never_becomes_a_spec(server, project):
    write(project, {"docs/a.md": "- It must round.\n", "docs/style.md": "- Names must be short.\n"})
    mark = {"numbers": "1", "evidence": "See the cart.", "status": "met"}
    step = server.call("start", arguments="feature Implement @docs/a.md")
    relay(server, step, Script({"final": {"requirements": [mark]}}))
    amend(server, "cap it at 100, see docs/style.md")
    assert "1 of 1 requirement" in amend(server, "name the limit", text="LIMIT = 100\n")["say"]
