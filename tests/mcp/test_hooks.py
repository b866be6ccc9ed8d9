import pytest

from ensembra.cancel import Cancel
from ensembra.mcp import catalog
from ensembra.mcp.checkouts import Checkouts
from ensembra.mcp.hooks import Hooks
from tests.support.client import code_in
from tests.support.players import Script
from tests.support.projects import REQUEST, events

TOOL = "mcp__plugin_ensembra_engine__"


def decision(server, **fields):
    return server.call("hook", **fields).get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.fixture
def step(server):
    return server.call("start", arguments=f"ops {REQUEST}")


def test_our_steps_are_approved_and_a_decision_always_goes_to_the_user(server):
    found = {tool: decision(server, event="tool", tool=TOOL + tool) for tool in catalog.TABLE}
    assert found == {
        **dict.fromkeys(["start", "advance", "report", "search", *catalog.ROLE_TOOLS], "allow"),
        "seat": "deny",  # it comes from no sub-agent
        "decide": "ask",
        "settings": None,
        "hook": None,
    }


def test_a_tool_without_an_entry_is_not_approved(server):
    assert server.call("hook", event="tool", tool=TOOL + "erase") == {}


def test_a_new_entry_is_not_approved_unless_it_says_so(monkeypatch):
    def hook_output(**said):
        entry = catalog.Tool("erase", lambda call, arguments: "", "Erase it all.", {}, **said)
        monkeypatch.setitem(catalog.TABLE, "erase", entry)
        return Hooks(Checkouts()).handle("", {"event": "tool", "tool": TOOL + "erase"}, Cancel())

    assert hook_output() == {}
    assert hook_output(approval="always")["hookSpecificOutput"]["permissionDecision"] == "allow"


def test_a_denial_gives_its_code(server):
    output = server.call("hook", event="tool", tool=TOOL + "seat")["hookSpecificOutput"]
    assert code_in(output["permissionDecisionReason"]) == "wrong-agent"


def test_a_model_cannot_call_the_hook(server):
    refused = server.refusal("hook", event="tool", _meta={"claudecode/toolUseId": "t"})
    assert refused.code == "hook-only"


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
