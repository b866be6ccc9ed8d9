"""Deny rules that the real Claude Code was given only on its command line."""

import json

import pytest

from tests.support.main_model import Claude
from tests.support.projects import ROOT, write


@pytest.mark.parametrize("in_a_terminal", [False, True])
def test_no_brief_holds_what_the_command_line_denies(host, in_a_terminal):
    files = {
        "shop/rates.txt": "ZANZIBAR = 1\n",
        "shop/wages.txt": "QUOKKA = 1\n",
        "shop/open.py": "WOMBAT = 1\n",
    }
    write(host.project, files)
    settings = json.dumps({"permissions": {"deny": ["Read(./shop/wages.txt)"]}})
    args = ["--disallowedTools", "Read(./shop/rates.txt)", "--settings", settings]
    claude = Claude(host.project)
    prompt = "/ensembra:run review --depth quick"
    if in_a_terminal:
        run = host.interact(prompt, claude, lambda _: claude.finished, [ROOT], args=args)
    else:
        run = host.ask(prompt, claude, [ROOT], args=args)
    assert any("WOMBAT" in request for request in run.subagents)
    assert not any("ZANZIBAR" in request or "QUOKKA" in request for request in run.requests)


def test_a_seat_whose_agent_is_denied_is_not_started_under_another_name(host):
    write(host.project, {"shop/open.py": "WOMBAT = 1\n"})
    claude = Claude(host.project)
    args = ["--disallowedTools", "Agent(ensembra:qa)"]
    run = host.ask("/ensembra:run review", claude, [ROOT], args=args)
    assert not run.subagents
    assert claude.steps[-1]["outcome"] == "unreviewed"
    assert "No answer from: qa" in claude.steps[-1]["say"]
