"""A run in a terminal with nobody there to answer its questions, and no provider."""

import json
import shlex

import pytest

from ensembra.evidence.finding import commands
from tests.support.players import Script, relay, relay_cli
from tests.support.projects import REQUEST, append, cli, cli_json, git, write

QUICK = ("feature", "--depth", "quick")
AUTOMATIC = "## Answered automatically, with nobody there to ask"


def offered(started):
    """Returns the words of each command that the run gave, without `ensembra`."""
    lines = [line for line in started.stderr.splitlines() if line.startswith("  ensembra allow")]
    return [shlex.split(line)[1:] for line in lines]


def ask_for_check(project, command):
    write(project, {".claude/ensembra/presets/feature.json": json.dumps({"checks": [command]})})
    cli(project, "allow", "project")


@pytest.mark.parametrize("command", ["git status", """echo "it's" $HOME && echo `pwd`"""])
def test_the_command_that_is_given_allows_that_check_for_the_open_run(project, command):
    ask_for_check(project, command)
    started = cli(project, "run", "--json", *QUICK, REQUEST)
    assert "so: not-now. They are not run, so the change is judged without them." in started.stderr
    assert offered(started) == [["allow", "check", command]]
    cli(project, *offered(started)[0])
    assert "1 check ran" in relay_cli(project, json.loads(started.stdout))["say"]


def test_on_windows_a_quote_inside_a_command_stays_inside(monkeypatch):
    monkeypatch.setattr(commands.sys, "platform", "win32")
    assert commands.quoted('cd "a b" && npm test') == '"cd ""a b"" && npm test"'


def test_the_projects_own_files_come_with_their_command(project):
    write(project, {".claude/ensembra/config.json": '{"reuse.level": "off"}'})
    started = cli(project, "run", *QUICK, REQUEST)
    assert "This run goes on without them." in started.stderr
    assert offered(started) == [["allow", "project"]]


def test_tests_with_no_command_come_with_the_way_to_give_one(project):
    write(project, {"web/package.json": "{}", "web/cart.test.js": "check();\n"})
    step = relay_cli(project, cli_json(project, "run", *QUICK, REQUEST), until=["execute"])
    append(project, "cart();\n", "web/cart.js")
    resumed = cli(project, "resume", step["run"])
    assert "so: continue. The change is judged without those tests." in resumed.stderr
    assert offered(resumed) == [["allow", "check", "COMMAND"]]


def test_a_risky_request_says_why_it_gets_the_team(project):
    said = cli(project, "run", *QUICK, "change the password check at login").stderr
    assert "so: standard. The specialists sit, which takes more calls." in said


def test_an_automatic_answer_is_not_reported_as_the_users(project):
    ask_for_check(project, "git status")
    done = relay_cli(project, cli_json(project, "run", *QUICK, REQUEST))
    report = (project / done["documents"][0]).read_text(encoding="utf-8")
    assert "Your decisions" not in report
    assert "→ **not-now**" in report.partition(AUTOMATIC)[2]


def test_the_same_answer_from_the_user_is_theirs(project, server):
    ask_for_check(project, "git status")
    step = server.call("start", arguments=" ".join([*QUICK, REQUEST]))
    done = relay(server, server.call("decide", run=step["run"], choice="not-now"))
    report = (project / done["documents"][0]).read_text(encoding="utf-8")
    assert AUTOMATIC not in report
    assert "→ **not-now**" in report.partition("## Your decisions")[2]


def test_a_run_by_hand_is_told_as_it_was_up_to_the_commit(project):
    reason = "total adds up whole cents, and has no place for a percentage to go."
    candidates = [{"symbol": "total", "path": "shop/cart.py"}]
    analysis = {"candidates": candidates, "reason": reason, "decision": "new"}
    script = Script({"propose": {"reuse_analysis": analysis}})
    done = relay_cli(project, cli_json(project, "run", "bugfix", REQUEST), script)
    assert done["say"].endswith("Next: `ensembra publish` or `ensembra undo`.")
    report = (project / done["documents"][0]).read_text(encoding="utf-8")
    assert f"- Considered and not reused: `total` (shop/cart.py:4). {reason}" in report
    assert "Missed" not in report
    cli(project, "publish", "--yes")
    message = " ".join(git(project, "log", "-1", "--format=%B").split())
    assert "all seats answered by hand" in message
    assert "1 model" not in message + report
