"""A run's figures are what the API reported to the real Claude Code."""

import time

import pytest

from ensembra.pipeline import usage
from ensembra.store.project import Project
from ensembra.store.runs.journal import Journal
from tests.support.anthropic import Refused, call, text
from tests.support.main_model import Claude
from tests.support.metered import Metered
from tests.support.players import Script
from tests.support.projects import REQUEST, ROOT, events

PROMPT = f"/ensembra:run feature {REQUEST}"
FORCED = {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}


def run(host, claude, model=None, terminal_mode=None, env=None):
    with Metered(model or claude).reporting() as metered:
        if terminal_mode:
            host.interact(
                PROMPT,
                metered,
                lambda requests: claude.finished and time.time() - requests[-1].time > 2,
                [ROOT],
                terminal_mode,
                args=["--allowedTools", "Write"],
                timeout=120,
            )
        else:
            host.ask(PROMPT, metered, [ROOT], allow=["Write"], env=env)
    assert claude.finished, claude.steps
    return metered


def recorded(host, claude):
    state = Journal(Project(str(host.project)), claude.steps[-1]["run"]).state
    return {by["agent"]: by for by in usage.calls(state)}


def assert_true_figures(host, claude, metered):
    found = recorded(host, claude)
    assert found.keys() == metered.seats.keys()
    for agent, bill in metered.seats.items():
        assert {name: found[agent].get(name, 0) for name in bill} == dict(bill)
        assert found[agent]["model"] == metered.models[agent]
        assert not found[agent]["estimated"]
    report = (host.project / claude.steps[-1]["documents"][0]).read_text()
    assert f" {metered.tokens_of_seats:,} tokens" in report


@pytest.mark.parametrize("terminal_mode", [None, "manual", "auto"])
def test_every_seat_is_journalled_with_what_it_was_billed(host, terminal_mode):
    claude = Claude(host.project)
    metered = run(host, claude, terminal_mode=terminal_mode)
    assert_true_figures(host, claude, metered)
    assert "about" not in claude.steps[-1]["say"]


def test_the_model_is_the_one_that_the_host_was_forced_to_use(host):
    claude = Claude(host.project)
    metered = run(host, claude, env=FORCED)
    assert_true_figures(host, claude, metered)
    answers = events(host.project, claude.steps[-1]["run"], "answered")
    assert answers and all("haiku" in answer["by"]["model"] for answer in answers)


def test_a_message_of_several_blocks_counts_once(host):
    claude = Claude(host.project)

    def talkative(request):
        blocks = claude(request)
        return [text("Let me see."), *blocks] if request.agent_id else blocks

    assert_true_figures(host, claude, run(host, claude, talkative))


def test_an_agent_that_never_answers_is_counted_too(host):
    claude = Claude(host.project, Script({"audit:qa": None}))
    metered = run(host, claude)
    assert len(metered.seats) > len(events(host.project, claude.steps[-1]["run"], "answered"))
    assert_true_figures(host, claude, metered)


def test_what_an_agent_used_before_it_died_is_counted(host):
    claude = Claude(host.project)
    doomed = []

    def dying(request):
        if request.agent_id and not doomed:
            doomed.append(request.agent_id)
            return [call("Read", file_path=str(host.project / "shop/cart.py"))]
        if request.agent_id in doomed:
            raise Refused("The usage limit is reached.")
        return claude(request)

    with Metered(dying).reporting() as metered:
        host.ask(PROMPT, metered, [ROOT], allow=["Write"])
    assert recorded(host, claude)[doomed[0]]["tokens_in"] == metered.seats[doomed[0]]["tokens_in"]
