"""The figures of daily and weekly reports, at the command line and over MCP."""

import json
import re
import time
from datetime import datetime

import pytest

from tests.scribe import sample
from tests.scribe.journals import copy_to, store
from tests.scribe.runs import roll_up, run
from tests.support.client import assert_failed, refused_with
from tests.support.players import finding, objection, relay
from tests.support.projects import (
    REQUEST,
    append,
    cli,
    cli_json,
    events,
    git,
    journal_path,
    make_project,
    write,
)


def at(moment):
    return datetime.fromisoformat(moment).timestamp()


def test_a_day_has_its_tasks_figures_and_commits(server, project, monkeypatch):
    # The sample runs on for minutes, so make it noon.
    monkeypatch.setenv("TZ", f"MID{time.gmtime().tm_hour - 12}")
    sample.make(project)
    failed = run(server, {"audit:qa": objection(quote="def total(items):")})
    anew = {
        "candidates": [{"symbol": "total", "path": "shop/cart.py"}],
        "reason": "Cleaner.",
        "decision": "new",
    }
    planned = run(server, {"propose:qa": {"reuse_analysis": anew}}, f"bugfix --plan-only {REQUEST}")
    relay(server, server.call("qa_deliberate", prompt="What breaks?"))
    figures, text = roll_up(project, "daily")
    assert figures["outcomes"] == {"passed": 1, "failed": 1, "planned": 1}
    assert (figures["consensus"], figures["reworks"], len(figures["commits"])) == (94, 2, 1)
    spent = [
        e["by"]
        for path in journal_path(project, "x").parents[1].glob("*-*")
        for e in events(project, path.name, "answered")
    ]
    total = {
        link: sum(by["tokens_in"] + by["tokens_out"] for by in spent if by["link"] == link)
        for link in figures["providers"]
    }
    assert {
        link: by["tokens_in"] + by["tokens_out"] for link, by in figures["providers"].items()
    } == total
    assert sum(provider["calls"] for provider in figures["providers"].values()) == len(spent)
    assert figures["off_claude"] == 100 * (total["gemini"] + total["ollama"]) // sum(total.values())
    for fact in (
        "Taken: `format_price`",
        "Missed: `total`",
        "1 × gemini-flash failed",
        f"resume {planned['run']}",
    ):
        assert fact in text
    assert "goes negative" in text.partition("## Open items")[2]
    assert "beside total()" in text.partition("## Decisions")[2]
    linked = [
        (project / figures["documents"][0]).parent / path
        for path in re.findall(r"]\((.*?)\)", text)
    ]
    assert len(linked) == 3
    assert (project / failed["documents"][0]) in [path.resolve() for path in linked]


def test_days_are_local_and_weeks_are_iso(server, project, monkeypatch):
    recorded = events(project, run(server)["run"])
    other = make_project(project.parent / "other", commit=False)
    moments = [
        "2026-12-27T23:50",
        "2026-12-28T00:10",
        "2027-01-01T00:10",
        "2027-01-03T23:50",
        "2027-01-04T00:10",
    ]
    runs = []
    for number, moment in enumerate(moments):
        shifted = [{**event, "at": at(f"{moment}+09:00")} for event in recorded]
        runs.append(store(other, shifted, f"{moment[2:10].replace('-', '')}-{number:04}"))
    monkeypatch.setenv("TZ", "KST-9")
    for when in ("2027-01-01", "2027/1/3", "2026. 12. 28.", "2026-w53", "20270101"):
        week = cli_json(other, "report", "weekly", "--date", when)
        assert week["documents"] == [".claude/ensembra/reports/weekly/2026-W53.md"]
        assert [task["run"] for task in week["tasks"]] == runs[1:4]
    assert [
        task["run"] for task in cli_json(other, "report", "daily", "--date", "2027-01-01")["tasks"]
    ] == runs[2:3]


def test_a_run_taken_up_days_later_is_in_both_days_and_its_calls_in_one(server, project):
    recorded = events(project, run(server)["run"])
    other = make_project(project.parent / "other", commit=False)
    then = time.time() - 3 * 86400
    pause = next(n for n, event in enumerate(recorded) if event.get("name") == "prepare")
    earlier = [{**event, "at": then} for event in recorded[:pause]]
    store(other, earlier + recorded[pause:], time.strftime("%y%m%d-0001", time.localtime(then)))
    days = [
        cli_json(other, "report", "--date", time.strftime("%F", time.localtime(then + n * 86400)))
        for n in (0, 1, 3)
    ]
    assert [len(day["tasks"]) for day in days] == [1, 0, 1]
    assert [day["providers"].get("claude", {}).get("calls") for day in days] == [5, None, 3]


def test_commits_come_from_every_branch_and_only_from_the_period(project, monkeypatch):
    git(project, "checkout", "-q", "--orphan", "side")
    for moment in (
        "2026-03-01T23:59:59",
        "2026-03-02T00:00:00",
        "2026-03-02T23:59:59",
        "2026-03-03T00:00:00",
    ):
        monkeypatch.setenv("GIT_COMMITTER_DATE", moment)
        git(project, "commit", "-q", "--allow-empty", "-m", moment)
    git(project, "checkout", "-q", "--orphan", "unborn")
    commits = cli_json(project, "report", "--date", "2026-03-02")["commits"]
    assert [commit["subject"] for commit in commits] == [
        "2026-03-02T00:00:00",
        "2026-03-02T23:59:59",
    ]


def test_an_empty_period_says_so(server, project):
    assert (
        "No tasks in 2020-W01." in cli(project, "report", "weekly", "--date", "2020-01-01").stdout
    )
    reply = server.call("report", kind="daily", words="daily --date=2020-01-01")
    assert reply["say"].startswith("No tasks on 2020-01-01.")
    assert "stop" in reply["do"]


@pytest.mark.parametrize("when", ["01/02/2027", "2027-02-30", "2027-W53", "0001-01-01", "../../x"])
def test_a_date_that_is_wrong_or_ambiguous_is_refused(server, project, when):
    refused = cli(project, "report", "weekly", "--date", when)
    assert_failed(refused, "not-a-date", when)
    assert not (project / ".claude").exists()
    with refused_with("not-a-date", when):
        server.call("report", kind="weekly", words=when)


def test_a_damaged_journal_is_named_and_an_edited_one_is_no_pass(server, project):
    recorded = events(project, run(server)["run"])
    damaged, edited = (copy_to(project, recorded, recorded[0]["at"], number) for number in (1, 2))
    append(project, "{not json\n", journal_path(project, damaged))
    journal_path(project, edited).write_text(
        journal_path(project, edited).read_text().replace("discount", "rebate")
    )
    figures, text = roll_up(project, "daily")
    assert figures["outcomes"] == {"passed": 1, "unverified": 1}
    assert figures["providers"]["claude"]["calls"] == 8
    assert figures["damaged"] == [damaged]
    assert damaged in text


def test_a_security_audit_gives_nothing_away(server, project):
    lines = {
        "analyse": {"findings": [finding("def total(items):", problem="Hole.")]},
        "document": {"next_steps": ["Hole."]},
    }
    run(server, lines, "security-audit the Hole in the cart")
    figures, text = roll_up(project, "daily")
    assert "1 finding" in text
    assert "hole" not in (text + json.dumps(figures)).lower()


@pytest.mark.parametrize(
    "preset, title",
    [("security-audit", "Security audit"), ("pentest", "Security audit"), ("bugfix", "the Hole")],
)
def test_a_run_with_no_team_yet_is_as_private_as_the_preset_it_names(
    server, project, preset, title
):
    write(project, {".claude/ensembra/presets/pentest.json": '{"extends": "security-audit"}'})
    assert server.call("start", arguments=f"{preset} the Hole")["step"] == "ask"
    figures, _ = roll_up(project, "daily")
    assert [task["title"] for task in figures["tasks"]] == [title]


BLOCKED = {"audit:qa": objection(quote="def total(items):", problem="Wrong here:\nit overflows.")}


def test_an_undone_task_is_marked_and_leaves_nothing_to_do(server, project):
    assert run(server, BLOCKED)["outcome"] == "failed"
    assert "Wrong here: it overflows." in roll_up(project, "daily")[1]
    assert cli(project, "undo", "--yes").returncode == 0
    figures, text = roll_up(project, "daily")
    (row,) = figures["tasks"]
    assert (row["since"], row["open"], row["next"], row["decisions"]) == ("undone", [], [], [])
    assert "**failed**, undone" in text
    shown = cli(project, "show").stdout
    assert "have since been undone" in shown
    assert "Next steps" not in shown


def test_what_an_amendment_has_fixed_is_no_longer_open(server, project):
    run(server, BLOCKED)
    step = relay(server, server.call("start", arguments="--amend fix it"), until=["execute"])
    assert roll_up(project, "daily")[0]["tasks"][0]["open"]
    relay(server, step, edit=lambda folder, step: append(folder, "# fixed\n"))
    rows = roll_up(project, "daily")[0]["tasks"]
    assert [(row["outcome"], row["since"], row["open"], row["next"]) for row in rows] == [
        ("failed", "amended", [], []),
        ("passed", None, [], []),
    ]
