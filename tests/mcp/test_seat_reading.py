"""The hooks around Read and Grep, called as the host calls them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.client import code_in
from tests.support.main_model import TOOL
from tests.support.projects import REQUEST, ROOT, git, write

SEAT = {"agent_id": "a", "agent_type": "ensembra:team"}
BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2
KEY = f"-----BEGIN {'PRIVATE'} KEY-----\n{BODY}\nshortend\n-----END {'PRIVATE'} KEY-----\n"


def before(server, path, who=SEAT):
    asked = json.dumps({"file_path": str(path)})
    return server.call(
        "hook", event="read", tool="Read", tool_input=asked, cwd=str(server.folder), **who
    )


def after(server, tool, asked, **result):
    output = server.call(
        "hook",
        event="shown",
        tool=tool,
        tool_input=json.dumps(asked),
        cwd=str(server.folder),
        **SEAT,
        **result,
    )
    return output["hookSpecificOutput"]["updatedToolOutput"]


def refusal(output):
    return code_in(output["hookSpecificOutput"]["permissionDecisionReason"])


@pytest.mark.parametrize(
    "name",
    [
        "deploy/.env.local",
        "a-1-b/c:2:d.pem",
        "private/plan.md",
        ".git/git-crypt/keys/default",
        ".claude/ensembra/runs/r/journal.jsonl",
        "~/.ssh/work",
        "~/.zsh_history",
        "~/.config/fish/secrets.sh",
        "~/.claude/projects/p/agent.py",
    ],
)
def test_a_closed_file_is_refused_and_left_out_of_searches(server, project, name):
    if os.name == "nt" and ":" in name:
        pytest.skip("Windows has no such name")
    rules = {"permissions": {"deny": ["Read(private/**)"]}}
    path = project / os.path.expanduser(name)
    write(project, {".claude/settings.json": json.dumps(rules), path: "unshown\n"})
    assert refusal(before(server, path)) == "closed-to-seats"
    rows = f"{path}:1:unshown\n--\nREADME.md:1:# Shop\nof no file"
    assert (
        after(server, "Grep", {}, kind="content", content=rows)["content"] == "README.md:1:# Shop"
    )
    names = json.dumps([str(path), "README.md"])
    assert after(server, "Grep", {}, kind="files_with_matches", names=names)["numFiles"] == 1
    assert before(server, path, {}) == {}
    assert before(server, path, {"agent_id": "b", "agent_type": "Explore"}) == {}


def test_a_fence_holds_in_another_case_and_in_a_worktree(server, project):
    rules = {"permissions": {"deny": ["Read(/pay/rates.txt)"]}}
    files = {".gitattributes": "Vault.txt filter=git-crypt\n", "pay/rates.txt": "1\n"}
    write(project, {**files, ".claude/settings.json": json.dumps(rules)})
    git(project, "worktree", "add", "-q", ".claude/worktrees/w")
    write(project, {"Vault.txt": "1\n", ".claude/worktrees/w/pay/rates.txt": "1\n"})
    for name in ("VAULT.TXT", ".claude/worktrees/w/pay/rates.txt"):
        assert refusal(before(server, name)) == "closed-to-seats"


@pytest.mark.parametrize("name", [".env.example", "~/.cargo/registry/a/lib.rs", "~/specs/a.md"])
def test_other_files_are_left_to_the_hosts_own_rules(server, project, name):
    path = Path(project, os.path.expanduser(name))
    write(project, {path: "open\n"})
    assert before(server, path) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_part_of_a_key_is_hidden_and_lines_keep_their_numbers(server, project, encoding):
    write(project, {"notes.txt": f"{KEY}last\n".replace("\n", "\r\n").encode(encoding)})
    asked = {"file_path": "notes.txt"}
    file = after(server, "Read", asked, kind="text", first_line="2", line_count="4")["file"]
    assert file["startLine"] == 2 and file["content"].split("\n")[3] == "last"
    assert BODY not in file["content"] and "shortend" not in file["content"]
    found = after(server, "Grep", {}, kind="content", content="notes.txt:3:shortend")
    assert "shortend" not in found["content"]


def test_a_result_that_cannot_be_checked_is_withheld(server, project):
    write(project, {"large.txt": "row\n" * 600_000})
    assert refusal(before(server, "large.txt")) == "closed-to-seats"
    found = after(server, "Grep", {}, kind="content", content="large.txt:1:unshown")
    assert "unshown" not in found["content"]
    assert code_in(after(server, "Grep", {}, kind="new", content="unshown")["content"])


def test_a_roles_own_agent_is_held_from_when_it_takes_a_seat(server):
    agent = server.call("start", arguments=f"ops {REQUEST}")["agents"][0]
    who = {"agent_id": "r", "agent_type": agent["agent"]}
    assert before(server, ".env", who) == {}
    server.call("hook", event="tool", tool=TOOL + "seat", ticket=agent["ticket"], **who)
    assert refusal(before(server, ".env", who)) == "closed-to-seats"


def test_nothing_is_loaded_for_other_callers():
    program = (
        "import sys; from ensembra.mcp.session import Cancel, Checkouts, Hooks\n"
        "hooks = Hooks(Checkouts()); known = set(sys.modules)\n"
        "for event in ('read', 'shown'):\n"
        "    assert hooks.handle('', {'event': event, 'tool_input': '{'}, Cancel()) == {}\n"
        "assert set(sys.modules) == known and 'ensembra.mcp.seat_reading' not in known"
    )
    subprocess.run([sys.executable, "-c", program], cwd=ROOT / "mcp-servers", check=True)
