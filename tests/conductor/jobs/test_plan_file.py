"""A plan that the user has edited by hand is never lost."""

import pytest

from tests.support.finished_runs import QUICK
from tests.support.players import Script, relay
from tests.support.projects import append, configure, journal_path

MINE = "\nNever round in the customer's favour.\n"


def to_the_plan_stop(server, step, script):
    step = relay(server, step, script)
    while "To edit the plan first" not in step["say"]:
        step = relay(server, server.call("decide", run=step["run"], choice="approve"), script)
    return step


@pytest.mark.parametrize("choice", ["revise", "redo"])
def test_the_orchestrator_gets_the_edited_plan_and_each_version_is_kept(server, project, choice):
    configure({"supervised": True})
    step = to_the_plan_stop(server, server.call("start", arguments=QUICK), Script())
    folder = journal_path(project, step["run"]).parent
    for number, words in enumerate([MINE, "\nAnd log it.\n"], 1):
        append(folder, words, "plan.md")
        edited = (folder / "plan.md").read_text()
        script = Script()
        sent_back = server.call("decide", run=step["run"], choice=choice, note="Shorter.")
        step = to_the_plan_stop(server, sent_back, script)
        assert words.strip() in script.briefs["plan:orchestrator"]
        assert (folder / f"plan-edited-{number}.md").read_text() == edited
    assert "plan-edited-2.md" in str(server.results)


def test_an_edit_made_while_the_orchestrator_drafts_is_kept(server, project):
    configure({"supervised": True})
    step = to_the_plan_stop(server, server.call("start", arguments=QUICK), Script())
    folder = journal_path(project, step["run"]).parent
    step = to_the_plan_stop(server, server.call("decide", choice="redo"), Script())
    assert not list(folder.glob("plan-edited-*"))
    drafting = server.call("decide", choice="redo")
    append(folder, MINE, "plan.md")
    to_the_plan_stop(server, drafting, Script())
    assert MINE in (folder / "plan-edited-1.md").read_text()
