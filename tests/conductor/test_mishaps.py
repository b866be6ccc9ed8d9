"""Ordinary things that happen around a run, none of which may forge a pass or leave a dead end."""

import os
import shutil

import pytest

from tests.support.client import Client, code_in, refused_with
from tests.support.players import Script, objection, relay
from tests.support.projects import (
    QUOTE,
    REQUEST,
    append,
    cli,
    cli_json,
    events,
    git,
    journal_path,
    write,
)


def run(server, script=None, options="", **how):
    return relay(server, server.call("start", arguments=f"ops {options} {REQUEST}"), script, **how)


@pytest.mark.parametrize("disputed", [True, False])
def test_a_new_fault_in_an_old_blockers_line_is_a_blocker_of_its_own(server, disputed):
    def edit(folder, step):
        append(folder, *([f"# {step['id']}\n"] if "findings" in step else []))
        sent[step["id"]] = [finding["problem"] for finding in step.get("findings", ())]
        return (
            [{"finding": "F1", "reason": "The form caps it."}]
            if disputed and step["id"] == "e2"
            else None
        )

    sent, script = (
        {},
        Script(
            {"audit": [objection(), objection(quote=QUOTE[7:], problem="It is passed to eval.")]}
        ),
    )
    assert run(server, script, edit=edit)["outcome"] == "passed"
    assert sent["e3"] == ["It is passed to eval."]


def test_an_edit_while_the_verdict_awaits_approval_is_audited(server, project):
    script = Script()
    step = run(server, script, "--supervised --depth quick")
    while "The final stage" not in step["say"]:
        step = relay(server, server.call("decide", choice="approve"), script)
    append(project, "# slipped in\n")
    while step["step"] != "done":
        step = relay(server, server.call("decide", choice="approve"), script)
    assert step["outcome"] == "passed" and "slipped in" in script.briefs["final:final-auditor"]


def test_resuming_keeps_what_the_final_auditor_found_in_another_part(server):
    def large(folder, step):
        append(folder)
        write(
            folder,
            {
                "shop/rates.py": "".join(
                    f"RATE_{n} = {n}  # in cents for each item\n" for n in range(4000)
                )
            },
        )

    script = Script({"final": [objection(), None]})
    done = run(server, script, edit=large)
    calls = script.count("final")
    assert done["outcome"] == "unreviewed" and calls > 1
    step = relay(server, server.call("advance", resume=True), script, until=["execute"])
    assert step["findings"][0]["quote"] == QUOTE and script.count("final") == calls + 1


def test_code_that_appears_while_the_checks_run_is_audited(server, project):
    cli(project, "allow", "check", "test ! -f shop/go.txt || echo 'unseen = 1' > shop/extra.py")
    script = Script()
    run(server, script, edit=lambda folder, step: write(folder, {"shop/go.txt": "go"}))
    assert "+unseen = 1" in script.briefs["final:final-auditor"]


def test_a_check_with_a_password_that_failed_before_is_not_newly_broken(server, project):
    cli(project, "allow", "check", "DATABASE_URL=postgres://app:s3cr3tpw@localhost/shop false")
    done = run(server)
    assert done["outcome"] == "passed" and "failed before" in done["say"]
    assert "s3cr3tpw" not in journal_path(project, done["run"]).read_text()


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("mishap", ["replace", "clean"])
def test_an_edit_of_the_whole_project_does_not_end_the_run(server, project, mishap, restart):
    step = run(server, until=["execute"])
    if mishap == "clean":
        git(project, "clean", "-fdxq")
    for path in [
        path for path in project.rglob("*") if path.is_file() and ".git" not in path.parts
    ]:
        if mishap == "replace" and b"total" in path.read_bytes():
            path.write_bytes(path.read_bytes().replace(b"total", b"subtotal"))
    with Client(project) as later:
        assert relay(later if restart else server, step)["outcome"] == "passed"
    assert "runs" not in git(project, "status", "--porcelain", "-uall")


def test_a_run_whose_key_is_lost_blocks_no_other(server, project):
    run(server, until=["execute"])
    os.remove(os.path.join(os.environ["ENSEMBRA_HOME"], "seal.key"))
    assert cli_json(project, "run", "ops", REQUEST)["step"] == "dispatch"


def test_a_deleted_journal_is_called_that(server, project):
    step = server.call("start", arguments=f"source-analysis {REQUEST}")
    shutil.rmtree(project / ".claude")
    with refused_with("damaged-journal", step["run"]):
        server.call("advance", run=step["run"])


def test_a_moved_project_is_told_so_and_can_cancel(project):
    with Client(project) as server:
        run(server, until=["execute"])
    moved = project.rename(project.with_name("moved"))
    append(moved)
    assert code_in(cli(moved, "resume").stderr) == "missing-snapshots"
    assert cli_json(moved, "resume", "--cancel")["outcome"] == "cancelled"


def test_a_report_that_cannot_be_written_does_not_stop_a_cancel(server, project):
    write(project, {".claude/ensembra/reports": "a file in the folder's place"})
    with refused_with("os-error", "reports"):
        run(server)
    done = server.call("decide", choice="cancel")
    assert (done["outcome"], done["documents"]) == (
        "cancelled",
        [],
    ) and "No report was written" in done["say"]


def test_a_second_window_leaves_claimed_seats_to_the_first(server, project):
    step = server.call("start", arguments=f"ops {REQUEST}")
    server.call("seat", ticket=step["agents"][0]["ticket"])
    with Client(project) as second:
        assert second.call("advance")["agents"] == step["agents"][1:]


def test_a_cancel_from_the_terminal_ends_the_servers_check(server, project):
    cli(project, "allow", "check", "sleep 900")
    step = server.call("start", arguments=f"ops {REQUEST}")
    assert cli_json(project, "resume", "--cancel")["outcome"] == "cancelled"
    assert "baseline" not in [event["name"] for event in events(project, step["run"], "worked")]


def test_a_review_of_nothing_is_not_revived_by_a_later_resume(project):
    assert "no change to review" in cli(project, "review").stdout
    asked = cli_json(project, "ask", "qa", "What is tested?")
    append(project)
    assert cli_json(project, "resume")["run"] == asked["run"]
