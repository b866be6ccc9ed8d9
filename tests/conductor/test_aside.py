"""Setting a run aside for other work, and ending a run that could go on."""

import shutil

import pytest

from tests.support.players import Script, relay
from tests.support.projects import EDIT, REQUEST, SHOP, append, cli, cli_json, git, write

CART = "shop/cart.py"
HOTFIX = "# hotfix\n"


@pytest.fixture
def aside(server, project):
    """A run with half of its edits made, and a hotfix that has passed while it was set aside."""
    step = relay(server, server.call("start", arguments=f"feature {REQUEST}"), until=["execute"])
    append(project)
    assert "aside" in str(server.refusal("start", arguments="ops fix the label"))
    assert "set aside" in server.call("decide", choice="aside")["say"]

    def hotfix(folder, _):
        write(folder, {CART: HOTFIX + (folder / CART).read_text()})
        append(folder, HOTFIX, "shop/utils.py")

    fixing = server.call("start", arguments="ops fix the label")
    assert relay(server, fixing, edit=hotfix)["outcome"] == "passed"
    return step["run"]


def test_a_run_that_is_taken_up_is_audited_and_undone_without_the_hotfix(server, project, aside):
    assert server.call("advance", run=aside)["step"] == "wait"
    assert "set aside" in cli(project, "status").stdout
    assert server.refusal("advance", run=aside, executed="e1").code == "not-at-execute"
    script = Script()
    step = server.call("advance", run=aside, resume=True)
    assert relay(server, step, script, edit=lambda *_: None)["outcome"] == "passed"
    assert "+def discounted" in script.briefs["audit:qa"]
    assert f"+{HOTFIX}" not in script.briefs["audit:qa"]
    assert cli_json(project, "undo", "--yes")["run"] == aside
    assert (project / CART).read_text() == HOTFIX + SHOP[CART]
    assert HOTFIX in (project / "shop/utils.py").read_text()


def test_cancelling_it_spares_the_hotfix(project, aside):
    assert cli_json(project, "resume", aside, "--cancel")["outcome"] == "cancelled"
    cli(project, "undo", aside, "--yes", "--all")
    assert (project / CART).read_text() == HOTFIX + SHOP[CART]
    assert HOTFIX in (project / "shop/utils.py").read_text()


def test_it_can_be_cancelled_though_its_snapshots_are_gone(project, aside):
    for store in project.parent.glob("home/.ensembra/projects/*/trees"):
        shutil.rmtree(store)
    assert cli_json(project, "resume", aside, "--cancel")["outcome"] == "cancelled"


def test_its_edits_can_wait_in_a_stash(server, project):
    step = relay(server, server.call("start", arguments=f"feature {REQUEST}"), until=["execute"])
    append(project)
    assert cli_json(project, "resume", "--aside")["step"] == "wait"
    git(project, "stash")
    append(project, HOTFIX, "shop/utils.py")
    git(project, "commit", "-qam", "Hotfix")
    assert cli_json(project, "resume", step["run"])["step"] == "execute"
    git(project, "stash", "pop")
    script = Script()
    assert relay(server, server.call("advance", executed="e1"), script)["outcome"] == "passed"
    assert "+def discounted" in script.briefs["audit:qa"]
    assert HOTFIX not in script.briefs["audit:qa"]
    assert (project / CART).read_text() == SHOP[CART] + EDIT


@pytest.mark.parametrize(
    ("arguments", "lines", "outcome"),
    [
        (f"feature --plan-only {REQUEST}", {}, "planned"),
        (f"feature {REQUEST}", {"final": None}, "unreviewed"),
    ],
)
def test_a_run_that_could_be_resumed_can_be_cancelled(server, arguments, lines, outcome):
    step = relay(server, server.call("start", arguments=arguments), Script(lines))
    assert step["outcome"] == outcome
    assert server.call("decide", choice="cancel")["outcome"] == "cancelled"
    assert server.call("advance", resume=True)["outcome"] == "cancelled"


def test_a_run_in_which_no_seat_answered_leaves_no_report(server, project):
    append(project)
    step = relay(server, server.call("start", arguments="review"), Script({"audit": None}))
    assert (step["outcome"], step["documents"]) == ("unreviewed", [])
    assert git(project, "status", "--porcelain") == f" M {CART}\n"
