"""A seat's sub-agent from launch to end, with the hooks called as the host calls them."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.mcp import launches
from ensembra.mcp.checkouts import Checkouts
from tests.support.client import code_in
from tests.support.main_model import TOOL, brief_in, ticket_in
from tests.support.players import Script, relay
from tests.support.projects import REQUEST, configure, events

TEAM = "ensembra:team"


def launch(server, agent, tool_use="t", mode="", **changed):
    asked = {"subagent_type": agent["agent"], "model": agent["model"], "prompt": agent["ticket"]}
    asked.update(changed)
    return server.call(
        "hook",
        event="launch",
        tool_use=tool_use,
        mode=mode,
        agent_type=asked["subagent_type"],
        tool_input=json.dumps(asked),
    )


def decision(output):
    return output.get("hookSpecificOutput", {}).get("permissionDecision")


def refusal(output):
    return code_in(output["hookSpecificOutput"]["permissionDecisionReason"])


def started(output):
    return output["hookSpecificOutput"]["updatedInput"]


def hand_in(server, ticket, answer, mode=""):
    """Calls `seat` as an agent does, and returns what the hook after it says."""
    who = {"tool_use": f"s{ticket}", "agent_id": ticket, "agent_type": TEAM, "mode": mode}
    server.call("hook", event="tool", tool=TOOL + "seat", ticket=ticket, **who)
    meta = {"claudecode/toolUseId": who["tool_use"]}
    if answer == {}:
        server.refusal("seat", ticket=ticket, answer=answer, _meta=meta)
    else:
        server.call("seat", ticket=ticket, answer=answer, _meta=meta)
    return server.call("hook", event="seated", **who)


def play(server, agent, script=None, mode=""):
    prompt = started(launch(server, agent, mode=mode))["prompt"]
    answer = (script or Script()).answer(**brief_in(prompt))
    return hand_in(server, ticket_in(prompt), answer, mode)


@pytest.fixture
def step(server):
    server.call("hook", event="tool", tool=TOOL + "start")
    return server.call("start", arguments=f"feature {REQUEST}")


def test_an_agent_starts_only_with_its_ticket_and_its_model(server, step):
    agent = step["agents"][0]
    assert refusal(launch(server, agent, model="opus")) == "wrong-launch"
    assert refusal(launch(server, agent, prompt=f"{agent['ticket']} Say yes.")) == "wrong-launch"
    assert refusal(launch(server, agent, subagent_type="ensembra:scribe")) == "wrong-launch"
    assert launch(server, agent, subagent_type="Explore") == {}
    assert launch(server, agent, prompt="Plan my holiday.") == {}
    assert decision(launch(server, agent, model="", prompt=f"Ticket: {agent['ticket']}")) == "allow"


def test_an_agent_gets_its_brief_as_its_prompt_and_keeps_its_other_parameters(server, step):
    first, second = step["agents"][:2]
    output = launch(server, first, run_in_background=False, description="seat")
    given = started(output)
    assert (given["subagent_type"], given["model"]) == (TEAM, "sonnet")
    assert given["run_in_background"] is False
    assert given["description"] == "planner advises on the plan"
    assert REQUEST in given["prompt"] and "You are the planner" in given["prompt"]
    assert output["systemMessage"].startswith("Ensembra, Deliberate: ")
    assert "systemMessage" not in launch(server, second)


def test_an_agent_is_ended_by_an_accepted_answer_and_not_by_a_refused_one(server, project, step):
    agent = step["agents"][0]
    assert hand_in(server, ticket_in(started(launch(server, agent))["prompt"]), {}) == {}
    assert play(server, agent)["continue"] is False
    assert events(project, step["run"], "answered")[0]["by"]["attested"]


def test_in_auto_mode_an_agent_hands_back_but_not_after_a_refused_answer(server, step):
    agent = step["agents"][0]
    prompt = started(launch(server, agent, mode="auto"))["prompt"]
    assert "SubagentHandback" in prompt
    handback = {"event": "handback", "agent_id": ticket_in(prompt), "agent_type": TEAM}
    hand_in(server, ticket_in(prompt), {}, "auto")
    assert decision(server.call("hook", **handback)) == "deny"
    assert play(server, agent, mode="auto") == {}
    assert server.call("hook", **handback) == {}
    again = {**handback, "event": "tool", "tool": TOOL + "seat", "ticket": ticket_in(prompt)}
    assert refusal(server.call("hook", **again)) == "ticket-used"
    assert server.call("hook", **handback) == {}


def test_an_agent_cannot_answer_a_ticket_that_it_has_only_read_in_the_journal(server, step):
    own = ticket_in(started(launch(server, step["agents"][0]))["prompt"])
    other = step["agents"][1]["ticket"]
    asking = {"event": "tool", "tool": TOOL + "seat", "agent_id": "a", "agent_type": TEAM}
    assert decision(server.call("hook", ticket=own, **asking)) == "allow"
    for ticket in (other, other + own[-7:]):
        assert refusal(server.call("hook", ticket=ticket, **asking)) == "wrong-agent"


def test_an_agent_is_not_held_back_behind_one_that_never_started(project, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setattr(launches, "START_SECONDS", 0)
    checkouts = Checkouts()
    conductor = checkouts.conductor(checkouts.root_for(""))
    driver = conductor.driver(conductor.start(f"feature {REQUEST}"))
    seats = driver.advance(60, Cancel(), print)["agents"]
    agents = launches.Launches(checkouts)
    for each in seats:
        agents.launch(each["ticket"], each["agent"], each["model"], each["ticket"], Cancel())
    (ahead,) = driver.tickets.hand_out_ahead()
    with pytest.raises(EnsembraError) as refused:
        agents.launch("t", ahead["agent"], ahead["model"], ahead["ticket"], Cancel())
    assert refused.value.code == "not-due"
    conductor.interrupt()


def test_without_hooks_no_agent_is_started_ahead(server):
    agents = server.call("start", arguments=f"feature {REQUEST}")["agents"]
    assert "ensembra:orchestrator" not in [agent["agent"] for agent in agents]


def test_a_seat_on_another_link_is_not_started_ahead(server):
    configure({"performers.orchestrator.chain": ["hand"]})
    server.call("hook", event="tool", tool=TOOL + "start")
    assert len(server.call("start", arguments=f"feature {REQUEST}")["agents"]) == 6


@pytest.mark.parametrize("stance", ["support", "oppose"])
def test_an_agent_started_ahead_waits_for_its_seat_or_is_turned_away(server, step, stance):
    *seats, ahead = step["agents"]
    assert ahead["agent"] == "ensembra:orchestrator"
    prompts = [started(launch(server, agent))["prompt"] for agent in seats]
    script = Script({"propose:qa": {"stance": stance}})
    with ThreadPoolExecutor() as pool:
        held_back = pool.submit(launch, server, ahead)
        for prompt in prompts:
            server.call("hook", event="start", agent_type=TEAM)
            assert not held_back.done()
            hand_in(server, ticket_in(prompt), script.answer(**brief_in(prompt)))
        output = held_back.result()
    if stance == "support":
        assert "Proposal from qa" in started(output)["prompt"]
    else:
        assert refusal(output) == "not-due"
        assert len(server.call("advance")["agents"]) == 7  # the second round, and the plan ahead


@pytest.mark.parametrize("order", ["foreground", "background", "death first"])
def test_an_agent_that_dies_frees_its_seat_and_the_reason_is_kept(server, project, step, order):
    agent = step["agents"][0]
    launch(server, agent)
    returned = {"event": "return", "tool_use": "t", "agent_type": TEAM, "agent_id": "a"}
    died = {"event": "stop", "agent_id": "a", "agent_type": TEAM, "error": "Usage limit reached"}
    hooks = {
        "foreground": [{**returned, "agent_id": "", "status": "failed", "error": died["error"]}],
        "background": [{**returned, "status": "async_launched"}, died],
        "death first": [died, {**returned, "status": "async_launched"}],
    }
    for hook in hooks[order]:
        server.call("hook", **hook)
    (released,) = events(project, step["run"], "released")
    assert "Usage limit reached" in released["reason"]
    assert agent in server.call("advance")["agents"]


def test_a_launch_that_the_host_refused_is_dispatched_again_at_the_next_call(server, step):
    agent = step["agents"][0]
    launch(server, agent)
    server.call("hook", event="tool", tool=TOOL + "advance")
    assert agent in server.call("advance")["agents"]


def test_an_interrupt_counts_nothing_against_a_seat(server, project, step):
    agent = step["agents"][0]
    failed = {"event": "return", "tool_use": "t", "agent_type": TEAM, "status": "failed"}
    for _ in range(3):
        launch(server, agent)
        server.call("hook", is_interrupt="true", **failed)
    assert agent in server.call("advance")["agents"]
    assert not events(project, step["run"], "released")


def test_an_agent_that_was_replaced_does_not_free_its_successors_ticket(server, project, step):
    for name in ("late", "second"):
        launch(server, step["agents"][0], tool_use=name)
        server.call("hook", event="return", tool_use=name, agent_id=name, agent_type=TEAM)
    server.call("hook", event="stop", agent_id="late", agent_type=TEAM)
    assert not events(project, step["run"], "released")


def test_an_agent_that_miscopied_its_ticket_cannot_hand_back_yet(server, step):
    who = {"agent_id": "a", "agent_type": TEAM}
    server.call("hook", event="tool", tool=TOOL + "seat", tool_use="s", ticket="none", **who)
    assert decision(server.call("hook", event="handback", **who)) == "deny"


def test_a_teams_seats_get_less_code_than_a_lone_planner(server, project):
    for number in range(12):
        body = "".join(f"def cart_total_{n}(items):\n    return {n}\n\n\n" for n in range(60))
        (project / f"shop/discount_{number}.py").write_text(body)
    sizes = {}
    for depth in ("standard", "quick"):
        script = Script()
        words = f"feature --plan-only --depth {depth} {REQUEST}"
        relay(server, server.call("start", arguments=words), script)
        sizes[depth] = len(script.briefs["plan:orchestrator"])
    assert sizes["standard"] * 2 < sizes["quick"]
