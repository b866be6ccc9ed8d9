"""The wire, as any MCP client meets it."""

import json
import queue
import random
import signal
import subprocess
import sys

import pytest

from ensembra.mcp.catalog import ROLE_TOOLS
from tests.support.client import Client
from tests.support.players import Script, relay
from tests.support.projects import LAUNCH, REQUEST, cli, write


@pytest.mark.parametrize(
    "offered, served",
    [
        *((v, v) for v in ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")),
        ("2026-07-28", "2025-11-25"),
    ],
)
def test_the_handshake(server, offered, served):
    assert server.request("server/discover")["error"]["code"] == -32601
    assert (
        server.request("initialize", protocolVersion=offered)["result"]["protocolVersion"] == served
    )


def test_the_public_tools_are_listed_and_the_hook_is_not(server):
    names = {tool["name"] for tool in server.request("tools/list")["result"]["tools"]}
    assert names == {
        "start",
        "advance",
        "seat",
        "decide",
        "settings",
        "report",
        "search",
        *ROLE_TOOLS,
    }
    assert len(ROLE_TOOLS) == 9
    assert server.request("tools/call", name="nothing")["error"]["code"] == -32602


@pytest.mark.parametrize("tool, role", ROLE_TOOLS.items())
def test_a_role_tool_asks_one_role(server, tool, role):
    script = Script({"consult": {"answer": "In total()."}})
    done = relay(
        server, server.call(tool, prompt="Where is the sum?", paths=["shop/cart.py"]), script
    )
    assert (done["answer"], script.calls) == ("In total().", [f"consult:{role}"])
    assert "def total" in script.briefs[f"consult:{role}"]


def test_a_waiting_call_blocks_no_other_and_can_be_cancelled(server):
    step = server.call("start", arguments=f"ops {REQUEST}", _meta={"progressToken": "p"})
    assert "about 7-11 calls" in server.notifications.get_nowait()["params"]["message"]
    assert "Estimate: " in server.notifications.get_nowait()["params"]["message"]
    briefs = {
        agent["ticket"]: server.call("seat", ticket=agent["ticket"]) for agent in step["agents"]
    }
    waiting = server.begin(
        "tools/call", name="advance", arguments={"run": step["run"]}, _meta={"progressToken": "q"}
    )
    assert server.request("ping")["result"] == {}
    ticket, given = briefs.popitem()
    server.call("seat", ticket=ticket, answer=Script().answer(**given))
    assert "security: support" in server.notifications.get(timeout=30)["params"]["message"]
    server.send(method="notifications/cancelled", params={"requestId": waiting})
    with pytest.raises(queue.Empty):
        server.reply(waiting, timeout=0.5)
    for ticket, given in briefs.items():
        server.call("seat", ticket=ticket, answer=Script().answer(**given))
    assert relay(server, server.call("advance", run=step["run"]))["outcome"] == "passed"


def test_tickets_that_nobody_claims_come_back(server):
    step = server.call("start", arguments=f"ops {REQUEST}")
    server.call("seat", ticket=step["agents"][0]["ticket"])
    assert server.call("advance", run=step["run"])["agents"] == step["agents"][1:]


def test_bad_input_gets_one_line_and_leaves_the_run_unharmed(server):
    step = server.call("start", arguments=f"ops {REQUEST}")
    run = step["run"]
    ticket = step["agents"][0]["ticket"]
    answer = Script().answer(**server.call("seat", ticket=ticket))

    def answering(**fields):
        return {"ticket": ticket, "answer": {**answer, **fields}}

    for tool, arguments, code, named in [
        ("start", {}, "missing-argument", "`arguments`"),
        ("start", {"arguments": 7}, "bad-argument", "arguments"),
        ("start", {"arguments": "featrue x"}, "unknown-name", "'feature'"),
        ("advance", {"runn": run}, "unknown-name", "'run'"),
        ("advance", {"run": "../../etc"}, "no-such-run", "../../etc"),
        ("advance", {"run": run, "executed": "e1"}, "not-at-execute", run),
        ("decide", {"choice": "approve"}, "no-open-question", run),
        ("decide", {"choice": "overrule"}, "not-halted", run),
        ("seat", {"ticket": f"{run}.00000000"}, "no-such-ticket", f"{run}.00000000"),
        ("seat", {"ticket": ticket, "page": 2}, "no-such-page", "1 to 1"),
        ("seat", answering(stance="yes"), "invalid-answer", "answer.stance"),
        ("seat", answering(concerns=[{"text": "x"}]), "invalid-answer", "concerns[0].blocking"),
        ("seat", {"ticket": ticket, "answer": "{"}, "invalid-answer", "JSON"),
        ("seat", answering(summary="x" * 150_000), "invalid-answer", "characters"),
    ]:
        refused = server.refusal(tool, **arguments)
        assert refused.code == code
        assert named in str(refused)
        assert "\n" not in str(refused)
    assert "'abc'" in str(server.refusal("seat", ticket="abc"))
    server.call("seat", ticket=ticket, answer=json.dumps(answer))
    assert server.refusal("seat", ticket=ticket, answer=answer).code == "ticket-used"
    relay(server, {**step, "agents": step["agents"][1:]}, until=["execute"])
    assert server.refusal("advance", run=run, executed="e2").code == "wrong-execute-id"
    disputes = [{"finding": "F1", "reason": "No."}]
    refused = server.refusal("advance", run=run, executed="e1", disputes=disputes)
    assert refused.code == "not-disputable"
    assert relay(server, server.call("advance", run=run))["outcome"] == "passed"


def test_a_brief_too_long_for_one_result_comes_in_pages(server):
    ticket = server.call("start", arguments="ops " + "word " * 35_000 + "last")["agents"][0][
        "ticket"
    ]
    pages = [server.call("seat", ticket=ticket, page=page) for page in (1, 2)]
    assert [page["pages"] for page in pages] == [2, 2]
    assert "Read page 2" in pages[0]["do"]
    assert "".join(page["brief"] for page in pages).count("word ") >= 35_000


def mutated(chance, line):
    cut = chance.randrange(len(line))
    junk = chance.choice(
        [b"null", b"[]", b"{}", b"-1e999", b"true", b'"\\ud800"', b"\xff", b"\0", b'"', b""]
    )
    return line[:cut] + junk + line[cut + chance.randrange(12) :]


def test_no_bytes_end_the_server(server):
    values = [None, True, 0, "", "x", [], [[]], {}, {"a": {}}]
    chance = random.Random(1)
    good = {
        "id": "f",
        "method": "tools/call",
        "params": {"name": "advance", "arguments": {"run": "x"}, "_meta": {}},
    }
    lines = [mutated(chance, json.dumps(good).encode()) for _ in range(400)]
    lines += [json.dumps({**good, key: value}).encode() for key in good for value in values]
    lines += [
        json.dumps({**good, "params": {**good["params"], k: v}}).encode()
        for k in good["params"]
        for v in values
    ]
    for method, key in (
        ("initialize", "capabilities"),
        ("initialize", "protocolVersion"),
        ("tools/call", "name"),
    ):
        lines += [
            json.dumps({"id": "f", "method": method, "params": {key: value}}).encode()
            for value in values
        ]
    lines += [
        json.dumps({"method": "notifications/cancelled", "params": {"requestId": v}}).encode()
        for v in values
    ]
    server.write(b"\n".join([*lines, b"[" * 100_000, b"x" * 33_000_000, b""]))
    assert server.request("ping")["result"] == {}


def test_a_json_module_in_the_project_is_never_imported(project):
    write(
        project,
        {"json.py": "raise SystemExit('planted')", "ensembra.py": "raise SystemExit('planted')"},
    )
    with Client(project) as server:
        assert server.call("start", arguments=f"ops {REQUEST}")["step"] == "dispatch"
    assert cli(project, "status").returncode == 0


def test_a_script_that_closes_its_end_still_gets_its_replies(project):
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "report", "arguments": {"kind": "status"}},
    }
    done = subprocess.run(
        [*LAUNCH, "serve"],
        cwd=project,
        input=json.dumps(call),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert "No runs yet" in json.loads(done.stdout)["result"]["content"][0]["text"]


@pytest.mark.skipif(sys.platform == "win32", reason="no signals")
def test_the_hosts_signal_ends_the_server(server):
    server.call("start", arguments=f"ops {REQUEST}")
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == 0
