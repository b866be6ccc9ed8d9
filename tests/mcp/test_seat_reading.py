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


def before(server, path, who=SEAT, cwd=None):
    asked = json.dumps({"file_path": str(path)})
    return server.call(
        "hook", event="read", tool="Read", tool_input=asked, cwd=str(cwd or server.folder), **who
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
        ".claude/ensembra/reports/agents/audit.md",
        "~/.ssh/work",
        "~/.m2/settings.xml",
        "~/.nvm/v/lib/node_modules/a/.npmrc",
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


@pytest.mark.parametrize(
    "name",
    [
        ".env.example",
        "proc/readproc.c",
        ".claude/commands/ship.md",
        ".claude/ensembra/config.json",
        ".claude/ensembra/agents/qa.md",
        "~/.cargo/registry/a/lib.rs",
        "~/.cargo/registry/src/a/Cargo.toml",
        "~/.config/nvm/v/lib/node_modules/a/package.json",
        "~/.local/lib/python3.11/site-packages/a-1.dist-info/METADATA",
        "~/specs/a.md",
    ],
)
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


def test_bytes_that_are_not_utf8_are_shown_as_a_brief_shows_them(server, project):
    write(project, {"menu.py": "dish = 'café'\n".encode("latin-1")})
    asked = {"file_path": "menu.py"}
    file = after(server, "Read", asked, kind="text", first_line="1", line_count="1")["file"]
    assert file["content"] == "dish = 'caf\\xe9'"


def test_a_file_that_a_brief_takes_for_binary_is_closed(server, project):
    write(project, {"notes.txt": KEY.encode("utf-16-le")})
    assert refusal(before(server, "notes.txt")) == "closed-to-seats"


def test_a_search_shows_no_line_of_a_file_that_cannot_be_decoded(server, project):
    write(project, {"users.csv": "user,password\r\nann,swordfish\r\n".encode("utf-16")[:-1]})
    found = after(server, "Grep", {}, kind="content", content="users.csv:2:ann,swordfish")
    assert found["content"] == "users.csv:2:[a line of a file that is not text]"


def repository(path):
    root = Path(os.path.expanduser(path))
    write(root, {"README.md": "# Open\n"})
    git(root, "init", "-q")
    git(root, "add", ".")
    git(root, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Begin")
    return root


@pytest.mark.parametrize("place", [".claude/worktrees/w", ".git/trees/w"])
@pytest.mark.parametrize("checkout", ["~/.work/shop", "~/.claude/plugins/shop"])
def test_a_project_is_open_wherever_it_lies(server, checkout, place):
    root = repository(checkout)
    git(root, "worktree", "add", "-q", place)
    for path in ("README.md", root / "README.md"):
        assert before(server, path, cwd=root / place) == {}
    for path in (root / ".git/config", ".claude/ensembra/runs/r/plan.md", "~/.work/token"):
        assert refusal(before(server, path, cwd=root / place)) == "closed-to-seats"


def test_transcripts_stay_closed_in_a_project_that_is_the_hosts_folder(server):
    root = repository("~/.claude")
    assert before(server, "README.md", cwd=root) == {}
    assert refusal(before(server, "projects/p/a.jsonl", cwd=root)) == "closed-to-seats"


def test_large_code_is_read_in_parts_and_a_key_between_two_is_hidden(server, project):
    row = "int count = 0; /* of rows */\n"
    write(project, {"all.c": row * 1_998 + KEY + "int last;\n" + row * 80_000})
    assert before(server, "all.c") == {}
    asked = {"file_path": "all.c"}
    file = after(server, "Read", asked, kind="text", first_line="2000", line_count="4")["file"]
    assert file["totalLines"] == 82_004 and file["content"].split("\n")[3] == "int last;"
    assert BODY not in file["content"] and "shortend" not in file["content"]
    rows = "all.c:2001:shortend\nall.c:2003:int last;"
    found = after(server, "Grep", {}, kind="content", content=rows)["content"]
    assert "shortend" not in found and found.endswith("all.c:2003:int last;")


def test_a_minified_line_is_cut(server, project):
    write(project, {"app.js": "run(a,b);" * 20_000})
    file = after(
        server, "Read", {"file_path": "app.js"}, kind="text", first_line="1", line_count="1"
    )["file"]
    assert file["content"].startswith("run(a,b);") and len(file["content"]) < 81_000


def test_a_minified_file_that_would_outlast_the_hook_is_withheld(server, project):
    write(project, {"app.js": "run(a,b);" * 300_000 + "\nunshown();\n"})
    assert refusal(before(server, "app.js")) == "closed-to-seats"
    found = after(server, "Grep", {}, kind="content", content="app.js:2:unshown();")
    assert "unshown" not in found["content"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such folder")
def test_the_systems_folder_of_processes_is_closed(server):
    assert refusal(before(server, "/proc/version")) == "closed-to-seats"


def test_many_long_names_stay_under_what_the_host_shows_in_place(server, project):
    names = [f"src/main/java/com/example/service/internal/Thing{n}.java" for n in range(450)]
    write(project, dict.fromkeys(names, "a\n"))
    found = after(server, "Grep", {"offset": 7}, kind="files_with_matches", names=json.dumps(names))
    assert found["numFiles"] == 450 and found["appliedOffset"] == 7
    counted = after(server, "Grep", {}, kind="count", content=":1\n".join([*names, ""]))
    for text in ("\n".join(found["filenames"]), counted["content"]):
        assert text.startswith(names[0]) and text.endswith("Narrow the search.]")
        assert len(text) < 19_000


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
