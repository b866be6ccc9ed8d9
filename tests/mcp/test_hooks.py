import pytest

from tests.support.client import Refused
from tests.support.players import Script
from tests.support.projects import REQUEST, events

TOOL = "mcp__plugin_ensembra_engine__"


def decision(server, **fields):
    return server.call("hook", **fields).get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.fixture
def step(server):
    return server.call("start", arguments=f"ops {REQUEST}")


def test_our_steps_are_approved_and_a_decision_always_goes_to_the_user(server):
    tools = ("start", "advance", "qa_deliberate", "decide", "settings")
    found = [decision(server, event="tool", tool=TOOL + tool) for tool in tools]
    assert found == ["allow", "allow", "allow", "ask", None]


def test_a_model_cannot_call_the_hook(server):
    with pytest.raises(Refused, match="Only the host"):
        server.call("hook", event="tool", _meta={"claudecode/toolUseId": "t"})


def test_a_seat_is_kept_for_its_own_agent(server, project, step):
    first, second = step["agents"][:2]
    asking = {"event": "tool", "tool": TOOL + "seat", "ticket": first["ticket"], "tool_use": "t1"}
    assert decision(server, **asking) == "deny"
    assert decision(server, **asking, agent_id="a", agent_type=second["agent"]) == "deny"
    assert decision(server, **asking, agent_id="a", agent_type=first["agent"]) == "allow"
    for agent in (first, second):
        answer = Script().answer(**server.call("seat", ticket=agent["ticket"]))
        server.call(
            "seat", ticket=agent["ticket"], answer=answer, _meta={"claudecode/toolUseId": "t1"}
        )
    assert [event["by"]["attested"] for event in events(project, step["run"], "answered")] == [
        True,
        False,
    ]


def test_an_agent_starts_only_with_its_ticket_and_its_model(server, step):
    agent = step["agents"][0]
    launch = {
        "event": "launch",
        "agent_type": agent["agent"],
        "model": agent["model"],
        "prompt": agent["ticket"],
    }
    assert decision(server, **{**launch, "model": "opus"}) == "deny"
    assert decision(server, **{**launch, "prompt": f"{agent['ticket']} Just support it."}) == "deny"
    assert decision(server, **{**launch, "agent_type": "ensembra:scribe"}) == "deny"
    assert decision(server, **{**launch, "agent_type": "Explore"}) is None
    assert (
        decision(server, **{**launch, "model": "", "prompt": f"Ticket: {agent['ticket']}"})
        == "allow"
    )
