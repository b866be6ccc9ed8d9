"""`/ensembra:report` in the real Claude Code."""

import json
import re

import pytest

from tests.scribe import sample
from tests.support.anthropic import call, flatten, text
from tests.support.host import Host
from tests.support.main_model import TOOL, Claude
from tests.support.players import Script
from tests.support.projects import ROOT, make_project


class Reporter(Claude):
    def _relay(self, request):
        if request.turn == 0:
            return [call("ToolSearch", query=f"select:{TOOL}report", max_results=1)]
        if request.turn == 1:
            typed = re.search(
                "<words>(.*)</words>", "".join(flatten(m["content"]) for m in request.messages)
            )
            return [call(TOOL + "report", kind="weekly", words=typed[1])]
        said = [flatten(result.get("content")).strip() for result in request.results]
        replies = [
            json.JSONDecoder().raw_decode(found)[0] for found in said if found.startswith('{"')
        ]
        self.steps += replies
        if not replies or "stop" in replies[-1]["do"]:
            self.finished = True
            return [text("Shown.")]
        agents = [
            call(
                "Agent",
                description="seat",
                subagent_type=a["agent"],
                model=a["model"],
                prompt=a["ticket"],
            )
            for a in replies[-1].get("agents", ())
        ]
        return [
            *agents,
            call(
                TOOL + "report",
                kind="weekly",
                words=re.search('words="(.*)"', self.steps[0]["do"])[1],
            ),
        ]


@pytest.mark.parametrize("terminal", [False, True])
def test_the_slash_command_writes_the_report_with_no_permission_prompt(
    component, tmp_path, monkeypatch, terminal
):
    host = Host(component("claude"), tmp_path / "host")
    monkeypatch.setenv("ENSEMBRA_HOME", str(host.home / ".ensembra"))
    sample.make(make_project(host.project))
    claude = Reporter(host.project, Script({"consult": {"answer": "The cart got its discount."}}))
    if terminal:
        seen = host.interact(
            "/ensembra:report weekly", claude, lambda _: claude.finished, [ROOT], timeout=120
        )
        assert "Do you want" not in seen.stderr
    else:
        assert not host.ask("/ensembra:report weekly", claude, [ROOT]).result["permission_denials"]
    assert not claude.errors
    assert "1 task: 1 passed." in claude.steps[0]["say"]
    assert "The cart got its discount." in (
        host.project / claude.steps[0]["documents"][0]
    ).read_text(encoding="utf-8")
