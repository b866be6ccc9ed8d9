"""The user's say: supervised stages, the plan's file, and a pause of days."""

import json

import pytest

from tests.support.client import Client, assert_failed, refused_with
from tests.support.players import Script, relay, relay_cli
from tests.support.projects import REQUEST, append, cli, cli_json, configure, write

MINE = "# My way\n\n## Acceptance criteria\n- Half price is 500.\n- Nothing else changes.\n"


def plan_file(project, step):
    return project / ".claude/ensembra/runs" / step["run"] / "plan.md"


def test_supervised_stops_at_each_stage_and_shows_what_it_produced(project):
    forms, choices = (
        [],
        iter(["approve", "redo", "approve", "revise", "approve", "approve", "approve"]),
    )

    def user(form):
        forms.append(form["message"])
        return {"action": "accept", "content": {"choice": next(choices), "note": "Round down."}}

    script = Script({"propose:qa": {"summary": "Mind the rounding."}})
    with Client(project, elicit=user) as server:
        done = relay(
            server, server.call("start", arguments=f"bugfix --supervised {REQUEST}"), script
        )
    assert done["outcome"] == "passed" and (script.count("propose"), script.count("plan")) == (8, 2)
    assert "shop/cart.py" in forms[0] and "Mind the rounding." in forms[1] and "plan.md" in forms[3]
    assert "Round down." in script.briefs["plan:orchestrator"]


@pytest.mark.parametrize(
    "result", [{"action": "cancel"}, {"action": "decline"}, {"action": "accept"}, None]
)
def test_no_answer_is_never_a_yes(project, result):
    with Client(project, elicit=lambda form: result) as server:
        step = server.call("start", arguments=f"bugfix --supervised {REQUEST}")
        assert step["step"] == server.call("advance", run=step["run"])["step"] == "ask"
        with refused_with("unknown-name", "'approve'"):
            server.call("decide", choice="aprove")
        assert server.call("decide", choice="cancel")["outcome"] == "cancelled"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_auditors_hold_the_work_to_the_plan_as_the_user_left_it(server, project, encoding):
    script = Script()
    step = relay(
        server, server.call("start", arguments=f"bugfix {REQUEST}"), script, until=["execute"]
    )
    plan_file(project, step).write_bytes(MINE.replace("\n", "\r\n").encode(encoding))
    assert server.call("advance", run=step["run"])["plan"] == MINE
    step = server.call("decide", choice="revise", note="Keep the receipt as it is.")
    assert relay(server, step, script)["outcome"] == "passed"
    final = script.briefs["final:final-auditor"]
    assert (
        "2. Nothing else changes." in final
        and "Keep the receipt" in final
        and "Ten percent" not in final
    )


def test_plan_only_stops_and_later_notices_that_the_code_has_moved(project):
    script = Script()
    done = relay_cli(project, cli_json(project, "run", "ops", "--plan-only", REQUEST), script)
    assert done["outcome"] == "planned" and plan_file(project, done).is_file()
    append(project, "# since then\n")
    step = cli_json(project, "resume")
    assert step["step"] == "ask" and "shop/cart.py" in step["say"]
    assert (
        relay_cli(project, cli_json(project, "resume", "--choice", "proceed"), script)["outcome"]
        == "passed"
    )
    assert script.count("plan") == 1 and "+# since then" not in script.briefs["audit:qa"]


def test_a_plan_from_scratch_skips_deliberation_and_claims_no_consensus(server, project):
    write(project, {"mine.md": MINE})
    script = Script()
    step = server.call("start", arguments=f"ops --plan mine.md {REQUEST}")
    assert step["plan"] == MINE
    done = relay(server, step, script)
    assert (done["outcome"], done["consensus"], script.count("propose")) == ("passed", None, 0)


def test_the_model_cannot_read_a_file_outside_the_project_as_a_plan(server, tmp_path):
    write(tmp_path, {"private.md": "Private."})
    with refused_with("path-not-in-project", "--plan"):
        server.call("start", arguments=f"ops --plan ../private.md {REQUEST}")


@pytest.mark.fast
def test_the_command_line_prints_the_plan_and_waits(project):
    step = relay_cli(project, cli_json(project, "run", "ops", *REQUEST.split()), until=["execute"])
    assert "at execute" in cli(project, "status").stdout
    for _ in range(3):
        again = cli(project, "resume", step["run"][-4:])
        assert (
            again.returncode == 0
            and "No file has changed yet" in again.stderr
            and step["plan"] in again.stdout
        )
    append(project)
    done = relay_cli(project, cli_json(project, "resume"))
    assert done["outcome"] == "passed" and "rework" not in done["say"]
    assert cli_json(project, "status", "discount")["runs"][0]["outcome"] == "passed"
    cli(project, "undo", "--yes")
    assert "passed, undone" in cli(project, "status").stdout
    assert_failed(cli(project, "publish"), "run-undone", step["run"])
    assert cli_json(project, "status", "nothing-like-it")["runs"] == []


def test_a_seat_chained_to_the_user_stops_the_relay_until_it_is_answered(server, project):
    configure({"performers.orchestrator.chain": ["hand"]})
    step = server.call("start", arguments=f"ops --depth quick {REQUEST}")
    assert step["step"] == "wait" and "stop" in step["do"]
    ticket = step["say"].partition("ensembra seat ")[2].split()[0]
    cli(
        project,
        "seat",
        ticket,
        "--answer",
        "-",
        stdin=json.dumps(Script().answer(**cli_json(project, "seat", ticket))),
    )
    done = relay(server, server.call("advance", resume=True))
    assert done["outcome"] == "passed" and "by hand" in (project / done["documents"][0]).read_text()


def test_a_bad_revision_is_refused_before_a_run_is_opened(server, project):
    with refused_with("no-such-commit", "nowhere"):
        server.call("start", arguments="review --range nowhere")
    assert cli_json(project, "status")["runs"] == []
