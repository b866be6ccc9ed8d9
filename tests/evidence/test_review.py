"""Reviews through both doors."""

from tests.support.players import Script, objection, relay, relay_cli
from tests.support.projects import append, cli, cli_json, git, write


def test_uncommitted_work_is_reviewed_with_its_new_files(server, project):
    append(project)
    write(project, {"shop/tax.py": "RATE = 7\n"})
    script = Script()
    assert relay(server, server.call("start", arguments="review"), script)["outcome"] == "passed"
    assert "12|+def discounted" in script.briefs["audit:qa"] and "1|+RATE = 7" in script.briefs["audit:qa"]


def test_a_located_blocker_exits_with_one(project):
    append(project)
    git(project, "add", "-A")
    done = relay_cli(project, cli_json(project, "review", "--staged"), Script({"audit:qa": objection()}))
    assert done["outcome"] == "failed" and "shop/cart.py:13" in done["say"]
    assert cli(project, "resume", done["run"]).returncode == 1
