"""What is written while the checks or the auditors are at work is read, or else named."""

import pytest

from ensembra.cancel import Cancel
from ensembra.conductor.measure import executed_change, measure
from tests.support.audited import audit, commit, either, fates, opened, worked
from tests.support.players import Script
from tests.support.projects import append, cli, write


def during_the_verdict(action):
    return Script({"final": [lambda brief: action() or {}]})


@either
def test_what_is_saved_while_the_checks_run_is_read_if_it_is_code_and_else_named(
    server, project, preset
):
    writer = (
        "import os\nif 'def discounted' in open('shop/cart.py').read():\n"
        "    for name in ('shop/late.py', 'templates/pay.html', 'result.json'):\n"
        "        open(name, 'w').write('1')\n"
    )
    commit(project, {"check.py": writer, "templates/base.html": ""})
    cli(project, "allow", "check", "python3 check.py")
    done, _ = audit(server, project, preset, {})
    assert fates(project, done) == {
        "shop/late.py": "read",
        "templates/pay.html": "read",
        "result.json": "written while the checks ran",
    }


def test_what_late_checks_write_is_no_change_until_somebody_edits_it(server, project):
    done, _ = audit(server, project, "ops", {})
    run = opened(project, done)
    write(project, {"result.json": "1"})
    run.state.visit.facts["verify"] = {"litter": measure.by_products_of_late_checks(run)}
    confirmed = measure.confirm(run, Cancel())
    assert confirmed["tree"] == run.state.facts["measure"]["tree"]
    assert confirmed["caveats"] == ["left out (written while the checks ran): result.json"]
    assert executed_change.edited_tree(run) == confirmed["tree"]
    write(project, {"result.json": "2"})
    assert executed_change.edited_tree(run) != confirmed["tree"]


@either
@pytest.mark.parametrize("log", ["server.log", "server.out"])
def test_a_growing_log_makes_no_verdict_stale(server, project, preset, log):
    write(project, {log: "start\n"})
    script = during_the_verdict(lambda: append(project, "GET /\n", log))
    done, _ = audit(server, project, preset, {}, script)
    assert done["outcome"] == "passed"
    assert len(worked(project, done)) == 1


@either
@pytest.mark.parametrize("path", ["requirements.txt", "settings.yaml", "shop/new.py"])
def test_an_edit_during_the_audit_is_named_and_audited(server, project, preset, path):
    script = during_the_verdict(lambda: append(project, "more\n", path))
    done, _ = audit(server, project, preset, {path: "one\n"}, script)
    confirmed = worked(project, done, "confirm")
    assert confirmed[0]["changed"] == [path]
    assert confirmed[-1]["changed"] == []
    assert "+more" in script.briefs["final:final-auditor"]


@either
def test_a_tracked_log_that_first_grows_during_the_audit_is_no_change(server, project, preset):
    commit(project, {"server.log": "start\n"})
    script = during_the_verdict(lambda: append(project, "GET /\n", "server.log"))
    done, _ = audit(server, project, preset, {}, script)
    assert done["outcome"] == "passed"
    assert len(worked(project, done)) == 1
