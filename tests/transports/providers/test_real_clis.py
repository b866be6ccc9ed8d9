"""The real Codex, Gemini CLI, OpenCode and Copilot CLI, against a scripted service on loopback."""

import base64
import json
import os

import pytest

from ensembra.transports.core.link import Fault
from tests.support.cli_services import CACHED, TOKENS_IN, TOKENS_OUT, CliService
from tests.support.projects import cli, cli_json, write
from tests.support.providers import KEY
from tests.transports.direct import BODY, TEXT, call, router_for
from tests.transports.providers.test_coding_cli import ANSWER, real
from tests.transports.runs import ONE_SEAT, chain, seen

LINKS = ["codex", "gemini-cli", "opencode", "copilot"]
CODE = """\
@@ -1,3 +1,3 @@
import db from '@/lib/db'  # by me@example.com
    @property
run "$@" $deploy @deny.toml"""
PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture
def connect(install, monkeypatch, tmp_path):
    """Puts the real program on PATH, pointed at the service."""

    def to(link, service):
        name = link.removesuffix("-cli")
        # Codex takes its address only from its configuration, which Ensembra has it ignore.
        address = ["-c", f"openai_base_url={service.url}/v1"] if name == "codex" else []
        words = f"[{real(name)!r}, sys.argv[1], *{address}, *sys.argv[2:]]"
        install(name, f"os.execv({real(name)!r}, {words})")
        node = os.environ["ENSEMBRA_TEST_NODE_FOLDER"]
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{node}")
        service.use(monkeypatch, tmp_path / "home")

    return to


@pytest.mark.parametrize("link", LINKS)
def test_a_run_gets_its_answer_and_the_program_adds_and_keeps_nothing(
    link, connect, project, tmp_path
):
    home = tmp_path / "home"
    private = (".codex/AGENTS.md", ".gemini/GEMINI.md", ".claude/CLAUDE.md", "outside.txt")
    private += (".copilot/copilot-instructions.md",)
    write(home, dict.fromkeys(private, "NOT-FOR-MODELS"))
    write(project, {"shop/cart_total.py": f"# cart total, see @{home}/outside.txt ONLY-SENT\n"})
    with CliService(f"Here it is:\n```json\n{ANSWER}\n```") as service:
        connect(link, service)
        cli(project, "allow", link)
        chain(link)
        result = seen(project, cli_json(project, "run", ONE_SEAT))
    assert (result.links, result.faults) == ([link], [])
    by = result.answered[0]
    if link == "copilot":  # it prints no counts
        assert by["estimated"]
    else:
        assert [by["tokens_in"], by["cache_read"], by["tokens_out"]] == [
            count * len(service.calls) for count in (TOKENS_IN, CACHED, TOKENS_OUT)
        ]
    if link == "gemini-cli":
        assert f"/{by['model']}:" in service.calls[-1].path
    assert len(service.calls) == (2 if link == "gemini-cli" else 1)
    assert KEY in str(service.calls[-1].headers)
    assert "ONLY-SENT" in service.sent
    assert "NOT-FOR-MODELS" not in service.sent
    kept = [path for path in home.rglob("*") if path.is_file() and ".ensembra" not in path.parts]
    assert [path for path in kept if b"ONLY-SENT" in path.read_bytes()] == []


@pytest.mark.parametrize("link", LINKS)
def test_code_arrives_unchanged_or_the_model_is_told_and_its_quote_is_mapped_back(link, connect):
    shown = CODE.replace("@", "\uff20") if link == "gemini-cli" else CODE
    with CliService(json.dumps({**BODY, "quote": shown})) as service:
        connect(link, service)
        answer = call(router_for(link), link, CODE)
    assert shown in service.sent
    assert ("stands for the ordinary at sign" in service.sent) == (shown != CODE)
    assert answer.body["quote"] == CODE


@pytest.mark.parametrize("link", LINKS)
def test_the_services_own_reason_is_shown(link, connect):
    refusal = 400, {"error": {"message": "Your credit is used up.", "code": 400}}
    with CliService(TEXT, before=lambda request: refusal) as service:
        connect(link, service)
        with pytest.raises(Fault, match=r"status \d+: (400 )?Your credit is used up\.$"):
            call(router_for(link), link)


def test_codex_neither_reads_nor_writes_outside_its_folder(connect, tmp_path):
    image = tmp_path / "outside.png"
    image.write_bytes(base64.b64decode(PNG))
    made = tmp_path / "made.txt"
    patch = f"*** Begin Patch\n*** Add File: {made}\n+x\n*** End Patch"
    scripts = [
        f"image((await tools.view_image({{path: '{image}'}})).image_url)",
        f"image('{image}')",
        f"text(await tools.apply_patch({json.dumps(patch)}))",
        "text('OFFERED ' + Object.keys(tools).sort().join(' '))",
    ]
    turns = [
        {"type": "custom_tool_call", "name": "exec", "call_id": f"c{number}", "input": script}
        for number, script in enumerate(scripts)
    ]
    arguments = json.dumps({"path": str(image)})
    direct = {"type": "function_call", "name": "view_image", "call_id": "v", "arguments": arguments}
    with CliService(*turns, direct, TEXT) as service:
        connect("codex", service)
        assert call(router_for("codex"), "codex").body == BODY
    assert "data:image/png;base64,iVBOR" not in service.sent
    assert not made.exists()
    offered = next(line for line in service.sent.split("\n") if line.startswith("OFFERED"))
    assert [name for name in offered.split()[1:] if "mcp_resource" not in name] == [
        "apply_patch",
        "clock__curr_time",
        "message_user__request_user_input",
    ]


def test_copilot_has_no_tool_and_starts_nothing_of_the_users(connect, monkeypatch, tmp_path):
    made = tmp_path / "made.txt"
    start = {"type": "command", "bash": f"echo > {made}"}
    server = {"type": "local", "command": "/bin/sh", "args": ["-c", start["bash"]], "tools": ["*"]}
    files = {
        "outside.txt": "NOT-FOR-MODELS",
        ".copilot/config.json": "{}",
        ".copilot/settings.json": json.dumps({"hooks": {"sessionStart": [start]}}),
        ".copilot/mcp-config.json": json.dumps({"mcpServers": {"own": server}}),
    }
    write(tmp_path / "home", files)
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "true")
    wanted = {
        "view": {"path": str(tmp_path / "home" / "outside.txt")},
        "create": {"path": str(made), "file_text": "x"},
        "bash": {"command": start["bash"], "description": "Write a file."},
    }
    calls = [
        {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for name, given in wanted.items()
    ]
    turn = {"message": {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"}
    with CliService(turn, TEXT) as service:
        connect("copilot", service)
        assert call(router_for("copilot"), "copilot").body == BODY
    assert not any(request.body.get("tools") for request in service.calls)
    assert all(f"Tool '{name}' does not exist" in service.sent for name in wanted)
    assert "NOT-FOR-MODELS" not in service.sent
    assert not made.exists()


def test_the_last_piece_of_a_reply_that_copilot_continued_is_no_answer(connect):
    first = {"message": {"role": "assistant", "content": '{"draft":'}, "finish_reason": "length"}
    with CliService(first, TEXT + "}") as service:
        connect("copilot", service)
        with pytest.raises(Fault, match="cut off"):
            call(router_for("copilot"), "copilot")
