"""A project's own preset is treated by what it does, and not by its name or its stored copy."""

import json

import pytest

from ensembra.store.config import grants
from ensembra.store.project import Project
from tests.support.players import relay, relay_cli
from tests.support.projects import REQUEST, append, cli, cli_json, git, journal_path, write

PASSWORD = "Xk29fjq7Lp"
URL = f"postgres://app:{PASSWORD}@localhost/test"


def add_preset(project, name, accept=True, **fields):
    write(project, {f".claude/ensembra/presets/{name}.json": json.dumps(fields)})
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Add a preset")
    if accept:
        assert cli(project, "allow", "project").returncode == 0


@pytest.mark.parametrize("allowed_before", [False, True])
def test_a_check_with_a_secret_is_run_as_it_was_written(project, server, tmp_path, allowed_before):
    received = tmp_path / "received"
    command = f"DATABASE_URL={URL} sh -c 'echo $DATABASE_URL >> {received}'"
    add_preset(project, "db", extends="ops", checks=[command])
    # This is what a run used to store when the user said yes.
    grants.record(
        Project(str(project)), grants.CHECKS, command.replace(PASSWORD, "[REDACTED]"), True
    )
    if allowed_before:
        assert cli(project, "allow", "check", command).returncode == 0
    step = server.call("start", arguments=f"db {REQUEST}")
    if not allowed_before:
        assert step["step"] == "ask"
        step = server.call("decide", choice="allow")
    done = relay(server, step)
    assert done["outcome"] == "passed"
    assert received.read_text().split() == [URL, URL]  # once before the edit, and once after
    assert "was not run" not in done["say"]
    assert PASSWORD not in journal_path(project, done["run"]).read_text()


@pytest.mark.parametrize(
    "name, fields, is_private",
    [
        ("security-audit", {"riskiest_first": False}, True),
        ("mine", {"extends": "security-audit", "riskiest_first": False}, True),
        ("mine", {"extends": "source-analysis", "riskiest_first": True}, True),
        ("mine", {"extends": "source-analysis", "private": True}, True),
        ("mine", {"extends": "source-analysis", "riskiest_first": True, "private": False}, False),
        ("mine", {"extends": "source-analysis"}, False),
    ],
)
def test_only_private_decides_whether_findings_reach_git(project, server, name, fields, is_private):
    add_preset(project, name, **fields)
    (report,) = relay(server, server.call("start", arguments=name))["documents"]
    assert (report in git(project, "status", "--porcelain", "-uall")) is not is_private


@pytest.mark.parametrize("words", [[], ["--staged"], ["--staged", "look"]])
def test_an_own_review_preset_takes_the_options_of_a_review(project, words):
    add_preset(project, "strict", extends="review")
    append(project)
    git(project, "add", "-A")
    assert relay_cli(project, cli_json(project, "run", "strict", *words))["outcome"] == "passed"


def test_a_review_preset_that_is_not_yet_trusted_is_asked_about_and_not_refused(project, server):
    add_preset(project, "strict", accept=False, extends="review")
    append(project)
    git(project, "add", "-A")
    assert server.call("start", arguments="strict --staged")["step"] == "ask"
    assert relay(server, server.call("decide", choice="allow"))["outcome"] == "passed"


def test_a_check_is_not_offered_if_redaction_would_hide_a_command_in_it(project, server):
    command = f"DATABASE_URL=postgres://app:{PASSWORD};>marker;U=x@localhost/test true"
    add_preset(project, "db", extends="ops", checks=[command])
    done = relay(server, server.call("start", arguments=f"db {REQUEST}"))
    assert done["outcome"] == "passed"
    assert "was not run" in done["say"]
    assert not (project / "marker").exists()


def test_a_run_whose_preset_was_not_trusted_is_not_left_open(project):
    add_preset(project, "strict", accept=False, extends="review")
    assert cli_json(project, "run", "strict")["code"] == "unknown-name"
    assert cli_json(project, "resume")["outcome"] == "cancelled"
