"""A sub-agent's figures, with the host's hooks and transcripts played by the test."""

import json
from datetime import date, timedelta
from pathlib import Path

import pytest

from ensembra.pipeline import usage
from ensembra.store.project import home
from ensembra.store.runs import daily_usage
from tests.support.players import Script
from tests.support.projects import cli, cli_json, configure, events

SEAT = "mcp__plugin_ensembra_engine__seat"
USAGE = {
    "input_tokens": 10,
    "cache_read_input_tokens": 7_000,
    "cache_creation_input_tokens": 900,
    "output_tokens": 90,
}


class Agent:
    def __init__(self, server, folder, dispatch):
        self.server = server
        self.dispatch = dispatch
        self.id = dispatch["ticket"][-8:]
        self.session = folder / "session.jsonl"
        self.transcript = folder / f"session/subagents/agent-{self.id}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)

    def write(self, message_id, stop_reason="tool_use", usage=USAGE, said="Here."):
        blocks = [{"type": "text", "text": said}, {"type": "tool_use", "id": message_id}]
        with self.transcript.open("a") as file:
            for block in blocks:
                message = {
                    "id": message_id,
                    "model": "claude-haiku-5-5",
                    "content": [block],
                    "usage": usage,
                    "stop_reason": stop_reason,
                }
                file.write(json.dumps({"type": "assistant", "message": message}) + "\n")

    def answer(self):
        ticket = self.dispatch["ticket"]
        answer = Script().answer(**self.server.call("seat", ticket=ticket))
        self.server.call(
            "hook",
            event="tool",
            tool=SEAT,
            tool_use="answer",
            ticket=ticket,
            agent_id=self.id,
            agent_type=self.dispatch["agent"],
            transcript=str(self.session),
            model="claude-haiku-5-5",
        )
        meta = {"claudecode/toolUseId": "answer"}
        self.server.call("seat", ticket=ticket, answer=answer, _meta=meta)


@pytest.fixture
def agent(server, tmp_path):
    """The only seat of a run."""
    step = server.call("start", arguments="source-analysis --depth quick the cart")
    (dispatch,) = step["agents"]
    return Agent(server, tmp_path, dispatch)


def only_call(server, project):
    server.call("hook", event="turn")
    (by,) = cli_json(project, "show")["calls"]
    return by


def test_a_transcript_replaces_the_estimate_everywhere(server, project, agent):
    agent.write("reading")
    agent.write("answer")
    agent.answer()
    done = server.call("advance")
    assert "1 call, 16,000 tokens (14,000 read from the cache)." in done["say"]
    assert "off Claude" not in done["say"]
    report = (project / done["documents"][0]).read_text()
    assert "| 16,000 | 20 | 14,000 | 1,800 | 180 |" in report
    assert "claude-haiku-5-5" in report
    assert [by["tokens_in"] for by in daily_usage.today()] == [15_820]
    assert " 16k tokens" in cli(project, "status").stdout
    totals = cli_json(project, "report", "daily")["providers"]["claude"]
    assert (totals["calls"], totals["tokens_in"], totals["cache_read"]) == (1, 15_820, 14_000)


@pytest.mark.parametrize("is_edited", [False, True])
def test_usage_that_comes_after_the_end_corrects_a_report_that_nobody_has_edited(
    server, project, agent, is_edited
):
    agent.write("answer")
    agent.answer()
    report = project / server.call("advance")["documents"][0]
    if is_edited:
        report.write_text(f"Mine.\n{report.read_text()}")
    agent.write("goodbye")
    assert only_call(server, project)["requests"] == 2
    assert ("16,000 tokens" in report.read_text()) != is_edited
    assert len(list(report.parent.iterdir())) == 1
    server.call("hook", event="turn")
    assert len(events(project, agent.dispatch["ticket"].partition(".")[0], "used")) == 2


@pytest.mark.parametrize("content", [None, b"", b'{"type": "assistant", "message": \xff\n[]\n'])
def test_without_a_readable_transcript_the_figure_says_that_it_is_an_estimate(
    server, project, agent, content
):
    if content is not None:
        agent.transcript.write_bytes(content)
    agent.answer()
    assert "1 call, about " in server.call("advance")["say"]
    by = only_call(server, project)
    assert by["estimated"] and by["model"] == "claude-haiku-5-5"


def test_a_transcript_that_lacks_the_answer_is_not_taken_until_it_has_it(server, project, agent):
    agent.write("reading")
    agent.answer()
    assert only_call(server, project)["estimated"]
    agent.write("answer")
    assert not only_call(server, project)["estimated"]


def test_output_that_the_host_had_not_counted_yet_is_estimated(server, project, agent):
    agent.write("answer", None, {**USAGE, "output_tokens": 1}, said="word " * 800)
    agent.answer()
    by = only_call(server, project)
    assert by["estimated"] and by["tokens_in"] == 7_910 and by["tokens_out"] > 1_000


def test_a_budget_counts_what_was_really_used(server, tmp_path):
    configure({"budget.run.claude_tokens": 500_000})
    step = server.call("start", arguments="source-analysis the cart")
    assert "will pause" not in step["say"]
    for dispatch in step["agents"]:
        if dispatch["agent"] != "ensembra:scribe":
            agent = Agent(server, tmp_path, dispatch)
            agent.write("answer", usage={**USAGE, "cache_read_input_tokens": 499_000})
            agent.answer()
    step = server.call("advance")
    assert step["step"] == "ask" and "about" not in step["say"]


def test_a_correction_counts_in_the_period_of_its_call():
    estimate = {"link": "claude", "agent": "a", "tokens_in": 9_100}
    real = {**estimate, "tokens_in": 50_900}
    other = {"link": "gemini", "tokens_in": 5}
    journal = [
        {"kind": "answered", "at": 99, "by": estimate},
        {"kind": "used", "at": 101, "by": real},
        {"kind": "answered", "at": 102, "by": other},
    ]
    assert usage.calls_between(journal, 0, 100) == [real]
    assert usage.calls_between(journal, 100, 200) == [other]


def test_a_correction_after_midnight_takes_nothing_from_the_new_days_budget():
    daily_usage.add({"link": "claude", "agent": "a", "tokens_in": 9_100})
    daily_usage.add({"link": "gemini", "tokens_in": 4})
    (file,) = Path(home("spent")).iterdir()
    file.rename(file.with_name(f"{date.today() - timedelta(days=1)}.jsonl"))
    daily_usage.add({"link": "claude", "agent": "a", "tokens_in": 50_900})
    daily_usage.add({"link": "gemini", "tokens_in": 5})
    assert [by["tokens_in"] for by in daily_usage.today()] == [5]
