"""What a released version stored still opens and goes on.

The files in released/ are never regenerated. Their keys are dummies.
"""

import hashlib
import json
import os
import shutil
import tarfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.client import Client
from tests.support.players import Script, finding, relay, relay_cli, whole_brief
from tests.support.projects import EDIT, REQUEST, SHOP, append, cli, cli_json, events, git, write

RELEASED = Path(__file__).parent / "released"
ARCHIVES = RELEASED / "format-1-edits"  # its README says what each archive holds
CART = "shop/cart.py"
CHECK = "git diff --check"
HOLE = "A negative price makes the cart pay out."
OBJECTION = "Over 100 percent goes negative."


class Left(NamedTuple):
    """A run as the release left it."""

    project: Path
    run: str


@pytest.fixture
def unpack(tmp_path):
    """Returns a function that puts one archive's project and the user's folder in place."""

    def unpack(name):
        folder = tmp_path.resolve() / "unpacked"
        with tarfile.open(ARCHIVES / f"{name}.tar.gz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
        project = folder / "project"
        home = Path(os.environ["ENSEMBRA_HOME"])
        shutil.copytree(folder / "home", home)
        # The release's own rule for the name, so that a change to today's would show.
        private_name = hashlib.blake2b(os.fsencode(project), digest_size=8).hexdigest()
        shutil.copytree(folder / "private", home / "projects" / private_name)
        (journal,) = project.glob(".claude/ensembra/runs/*/journal.jsonl")
        return Left(project, journal.parent.name)

    return unpack


def hand_in(left, script, **more):
    """Says that the edits are done, and returns the step at which the run then ends."""
    with Client(left.project) as server:
        step = server.call("advance", run=left.run)
        assert step["step"] == "execute"
        step = server.call("advance", run=left.run, executed=step["id"], **more)
        return relay(server, step, script, until=["execute"])


def answer_open_tickets(left, server, script):
    """Answers the tickets that the release gave out, as its sub-agents would."""
    answered = [event["call"] for event in events(left.project, left.run, "answered")]
    tickets = events(left.project, left.run, "ticketed")
    for event in [event for event in tickets if event["call"] not in answered]:
        answer = script.answer(*whole_brief(server, event["ticket"]))
        server.call("seat", ticket=event["ticket"], answer=answer)


def diff_after_undo(project):
    assert cli(project, "undo", "--yes").returncode == 0
    return git(project, "diff", "HEAD")


def what_git_would_take(project):
    """Returns the text of everything that `git add --all` adds."""
    git(project, "add", "--all")
    return git(project, "diff", "--cached")


def test_journals_settings_and_lessons_open_whole_and_a_paused_run_goes_on(project):
    shutil.copytree(RELEASED / "format-1" / "home", os.environ["ENSEMBRA_HOME"])
    shutil.copytree(RELEASED / "format-1" / "project", project / ".claude" / "ensembra")
    runs = {row["outcome"]: row["run"] for row in cli_json(project, "status")["runs"]}
    assert set(runs) == {"passed", "planned"}
    assert "1 rework" in cli_json(project, "show", runs["passed"])["headline"]
    assert cli_json(project, "config", "get", "gate.proceed")["value"] == 75
    assert [lesson["symbol"] for lesson in cli_json(project, "lessons")["lessons"]] == ["total"]
    assert relay_cli(project, cli_json(project, "resume", runs["planned"]))["outcome"] == "passed"


@pytest.mark.parametrize(
    "name, outcome, shown, findings",
    [
        ("passed", "passed", CHECK, []),
        ("before-edit", None, REQUEST, []),
        ("after-edit", None, REQUEST, []),
        ("sent-back-by-finding", None, OBJECTION, [OBJECTION]),
        ("sent-back-by-check", None, CHECK, []),
        ("waiting-for-auditors", None, REQUEST, []),
        ("review-unreviewed", "unreviewed", "No answer from the final auditor", []),
        ("security-audit-finished", "reported", HOLE, [HOLE]),
        ("security-audit-waiting", None, "security-audit", []),
    ],
)
def test_each_run_is_listed_and_shown(unpack, tmp_path, name, outcome, shown, findings):
    project, run = unpack(name)
    rows = cli_json(project, "status")["runs"]
    assert [(row["run"], row["outcome"]) for row in rows] == [(run, outcome)]
    assert shown in " ".join(cli(project, "show", run).stdout.split())
    page = tmp_path / "run.html"
    assert cli(project, "show", run, "--html", "-o", page).returncode == 0
    assert shown in page.read_text(encoding="utf-8")
    (sarif,) = json.loads(cli(project, "show", run, "--sarif").stdout)["runs"]
    assert [result["message"]["text"] for result in sarif["results"]] == findings


def test_grants_and_trust_still_hold(unpack):
    project = unpack("passed").project
    listing = cli_json(project, "allow")
    assert listing["destinations"] == ["codex"]
    assert listing["checks"] == [CHECK]
    assert listing["refused"] == ["gemini"]
    assert cli_json(project, "config", "check")["accepted"] is True


def test_a_passed_run_is_undone(unpack):
    project = unpack("passed").project
    assert (project / CART).read_text() == SHOP[CART] + EDIT
    assert diff_after_undo(project) == ""


def test_a_passed_run_is_published(unpack):
    project, run = unpack("passed")
    assert cli_json(project, "publish", "--yes")["files"] == [CART]
    assert git(project, "show", f"HEAD:{CART}") == SHOP[CART] + EDIT
    assert f"Ensembra run {run}: Passed" in git(project, "log", "-1", "--format=%B")


@pytest.mark.parametrize("name, edit", [("before-edit", EDIT), ("after-edit", "")])
def test_a_run_in_execute_is_checked_audited_and_can_be_undone(unpack, name, edit):
    left = unpack(name)
    append(left.project, edit)
    script = Script()
    assert hand_in(left, script)["outcome"] == "passed"
    assert script.count("propose") == 0
    assert "+def discounted" in script.briefs["final:final-auditor"]
    assert CHECK in script.briefs["final:final-auditor"]
    assert diff_after_undo(left.project) == ""


def test_a_run_in_execute_still_holds_the_working_tree(unpack):
    project, run = unpack("before-edit")
    refused = cli_json(project, "run", "feature", REQUEST)
    assert refused["code"] == "another-run-editing"
    assert run in refused["error"]


def test_a_journal_that_was_cleaned_away_comes_back_from_the_releases_copy(unpack):
    project = unpack("after-edit").project
    git(project, "clean", "-fdxq")
    assert relay_cli(project, cli_json(project, "resume"))["outcome"] == "passed"


def test_a_run_that_a_finding_sent_back_passes_once_mended(unpack):
    left = unpack("sent-back-by-finding")
    write(left.project, {CART: SHOP[CART] + EDIT.replace("- percent", "- min(percent, 100)")})
    script = Script()
    done = hand_in(left, script)
    assert done["outcome"] == "passed"
    assert "1 rework" in done["say"]
    assert OBJECTION in script.briefs["audit:qa"]
    assert diff_after_undo(left.project) == ""


def test_a_finding_that_the_release_sent_back_can_be_disputed(unpack):
    script = Script()
    dispute = {"finding": "F1", "reason": "The form allows no more than 100."}
    done = hand_in(unpack("sent-back-by-finding"), script, disputes=[dispute])
    assert done["outcome"] == "passed"
    assert dispute["reason"] in script.briefs["final:final-auditor"]


def test_a_run_that_a_check_sent_back_passes_once_mended(unpack):
    left = unpack("sent-back-by-check")
    write(left.project, {CART: SHOP[CART] + EDIT})
    done = hand_in(left, Script())
    assert done["outcome"] == "passed"
    assert "1 rework" in done["say"]


def test_a_run_that_a_check_sent_back_does_not_pass_while_it_fails(unpack):
    left = unpack("sent-back-by-check")
    append(left.project, "# The line above still ends in spaces.\n")
    # The release did not record which findings failed, so these count as new once.
    assert hand_in(left, Script())["step"] == "execute"
    append(left.project, "# It still does.\n")
    done = hand_in(left, Script())
    assert done["outcome"] == "failed"
    assert CHECK in done["say"]


def test_the_auditors_tickets_are_still_good_and_an_answer_is_not_asked_for_again(unpack):
    left = unpack("waiting-for-auditors")
    script = Script()
    with Client(left.project) as server:
        answer_open_tickets(left, server, script)
        done = relay(server, server.call("advance", run=left.run), script)
    assert done["outcome"] == "passed"
    assert script.count("audit") == 4
    assert "+def discounted" in script.briefs["audit:qa"]


def test_a_review_that_ended_unreviewed_asks_only_for_the_missing_answer(unpack):
    project = unpack("review-unreviewed").project
    script = Script()
    assert relay_cli(project, cli_json(project, "resume"), script)["outcome"] == "passed"
    assert script.calls == ["final:final-auditor"]


def test_a_finished_security_audit_stays_out_of_git(unpack):
    project, run = unpack("security-audit-finished")
    (opened,) = events(project, run, "opened")
    day = time.strftime("%Y-%m-%d", time.localtime(opened["at"]))
    assert cli(project, "show", run, "--html").returncode == 0
    assert cli(project, "report", "--date", day, "--no-prose").returncode == 0
    taken = what_git_would_take(project)
    assert "Security audit" in taken
    assert HOLE not in taken


def test_a_security_audit_that_goes_on_keeps_its_report_out_of_git(unpack):
    left = unpack("security-audit-waiting")
    hole = finding(quote="return sum(item['cents'] for item in items)", line=5, problem=HOLE)
    script = Script({"analyse:security": {"findings": [hole]}})
    with Client(left.project) as server:
        answer_open_tickets(left, server, script)
        done = relay(server, server.call("advance", run=left.run), script)
    assert done["outcome"] == "reported"
    (report,) = done["documents"]
    assert HOLE in (left.project / report).read_text(encoding="utf-8")
    assert HOLE not in what_git_would_take(left.project)
