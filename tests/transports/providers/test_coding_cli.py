import json
import os
import re
import shlex
import socket
import subprocess

import pytest

from ensembra.providers import PROVIDERS
from ensembra.store.runs import daily_usage
from ensembra.transports.providers.cli_output import read_output
from tests.support.anthropic import MockAPI, text
from tests.support.client import Client
from tests.support.metered import Metered
from tests.support.players import relay_cli
from tests.support.projects import cli, cli_json, write
from tests.transports.runs import ONE_SEAT, chain, run, seen

CODING_CLIS = {name: provider.cli for name, provider in PROVIDERS.items() if provider.cli}
ANSWER = json.dumps({"findings": [], "summary": "Fine."})
KEYS = (
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "ENSEMBRA_GEMINI_API_KEY",
)


def recording(log, output):
    facts = (
        "{'args': sys.argv[1:], 'stdin': sys.stdin.read(), 'cwd': os.getcwd(), "
        "'files': os.listdir(), **os.environ}"
    )
    return f"json.dump({facts}, open({str(log)!r}, 'w'))\nprint({output!r})"


@pytest.mark.parametrize(
    ("link", "output", "keys"),
    [
        (
            "claude",
            json.dumps({"result": ANSWER, "usage": {"input_tokens": 9}}),
            ["ANTHROPIC_API_KEY"],
        ),
        ("codex", ANSWER, ["OPENAI_API_KEY"]),
        (
            "gemini-cli",
            "Loaded.\n" + json.dumps({"response": f"```json\n{ANSWER}\n```"}),
            ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        ),
        ("opencode", f"Here it is:\n{ANSWER}", list(KEYS[:4])),
    ],
)
def test_a_cli_runs_once_allowed_outside_the_project_with_only_its_own_key(
    link, output, keys, project, install, tmp_path, monkeypatch
):
    log = tmp_path / "log.json"
    token = "ghp_" + "a1B2" * 9
    install(CODING_CLIS[link].program, recording(log, output))
    for name in KEYS:
        monkeypatch.setenv(name, "dummy-1234")
    chain(link)
    cli(project, "run", ONE_SEAT)
    assert not log.exists()
    cli(project, "allow", link)
    result = seen(project, cli_json(project, "run", f"{ONE_SEAT} {token}"))
    assert result.links == ["claude-cli" if link == "claude" else link]
    assert result.answered[0]["tokens_in"]
    got = json.loads(log.read_text())
    assert "def total" in got["stdin"]
    assert token not in got["stdin"]
    assert "cart" not in " ".join(got["args"])
    assert sorted(got["files"]) == sorted(CODING_CLIS[link].files)
    assert not os.path.exists(got["cwd"])
    assert not got["cwd"].startswith(str(project))
    assert [name for name in KEYS if name in got] == keys


def test_inside_claude_code_the_claude_link_is_always_a_sub_agent(project, install):
    install("claude", "sys.exit('must not run')")
    cli(project, "allow", "claude")
    result = run(project)
    assert result.links == ["claude"]
    assert not result.faults


def test_when_the_claude_program_fails_the_seat_can_be_answered_by_hand(project, install):
    install(
        "claude", "print(json.dumps({'is_error': True, 'result': 'Not logged in'})); sys.exit(1)"
    )
    cli(project, "allow", "claude")
    result = seen(project, relay_cli(project, cli_json(project, "run", ONE_SEAT)))
    assert result.links == ["hand"]
    assert "Not logged in" in result.report


def test_a_projects_own_file_is_never_taken_for_the_program(project, monkeypatch):
    write(project, {"codex": "#!/bin/sh\n"})
    (project / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)
    cli(project, "allow", "codex")
    chain("codex", "claude")
    assert "`codex` is not on PATH" in run(project).said


def test_cancelling_ends_the_program_and_its_children(project, install):
    with socket.create_server(("127.0.0.1", 0)) as listener, Client(project) as client:
        listener.settimeout(60)
        child = f"import socket; socket.create_connection({listener.getsockname()}).recv(1)"
        install("codex", f"import subprocess; subprocess.run([sys.executable, '-c', {child!r}])")
        cli(project, "allow", "codex")
        chain("codex")
        request = client.begin("tools/call", name="start", arguments={"arguments": ONE_SEAT})
        with listener.accept()[0] as line:
            line.settimeout(60)
            client.send(method="notifications/cancelled", params={"requestId": request})
            assert line.recv(1) == b""


def test_a_programs_passing_fault_is_tried_again(project, install, tmp_path):
    mark = str(tmp_path / "failed once")
    install(
        "codex",
        f"if os.path.exists({mark!r}): sys.exit(print({ANSWER!r}))\n"
        f"open({mark!r}, 'w'); sys.exit('stream disconnected')",
    )
    cli(project, "allow", "codex")
    chain("codex", "claude")
    result = run(project)
    assert result.links == ["codex"]
    assert result.faults == ["it failed with status 1: stream disconnected"]


def test_codex_keeps_its_sign_in_and_is_not_moved_to_a_key(project, install, tmp_path, monkeypatch):
    write(tmp_path / "home", {".codex/auth.json": "old"})
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-1234")
    install(
        "codex",
        "assert 'CODEX_API_KEY' not in os.environ\n"
        "os.chdir(os.environ['CODEX_HOME'])\n"
        "open('next', 'w').write(open('auth.json').read() + ' renewed')\n"
        f"os.replace('next', 'auth.json'); print({ANSWER!r})",
    )
    cli(project, "allow", "codex")
    chain("codex")
    assert run(project).links == ["codex"]
    assert (tmp_path / "home/.codex/auth.json").read_text() == "old renewed"


def test_a_call_that_fails_after_real_work_is_counted(project, install):
    used = {"claude-sonnet": {"inputTokens": 40_000, "outputTokens": 900}}
    output = json.dumps({"is_error": True, "result": "Usage limit reached", "modelUsage": used})
    install("claude", f"print({output!r}); sys.exit(1)")
    cli(project, "allow", "claude")
    cli(project, "run", ONE_SEAT)
    assert [(by["tokens_in"], by["tokens_out"]) for by in daily_usage.today()] == [(40_000, 900)]


@pytest.mark.parametrize(("routers_input", "role"), [(3_000, "unknown"), (13_000, "main")])
def test_the_model_that_only_chose_another_is_not_named(routers_input, role):
    models = {
        "lite": {"tokens": {"prompt": routers_input, "candidates": 260}},
        "pro": {"tokens": {"prompt": 12_000, "candidates": 150}, "roles": {role: {"requests": 1}}},
    }
    output = json.dumps({"response": ANSWER, "stats": {"models": models}})
    assert read_output("gemini", output).model == "pro"


def real(name):
    from tests.support.host import loopback_only

    path = os.environ.get(f"ENSEMBRA_TEST_{name.upper()}")
    if not (path and loopback_only()):
        pytest.skip(f"needs the {name} that .ci/run installs, under .ci/isolated")
    return path


@pytest.mark.parametrize("link", CODING_CLIS)
def test_each_flag_is_in_the_real_programs_help(link, tmp_path, monkeypatch):
    program = CODING_CLIS[link].program
    words = shlex.split(CODING_CLIS[link].arguments)
    command = [real(program), *[word for word in words[:1] if word.isalpha()], "--help"]
    monkeypatch.setenv("PATH", os.environ.get("ENSEMBRA_TEST_NODE_FOLDER", ""), prepend=os.pathsep)
    done = subprocess.run(
        command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )
    offered = re.findall(r"--[\w-]+", done.stdout + done.stderr)
    flags = [word.partition("=")[0] for word in words if word.startswith("--")]
    assert [flag for flag in flags if flag not in offered] == []


def test_the_real_claude_program_answers_with_no_tools_and_reads_no_file(
    project, tmp_path, monkeypatch
):
    write(tmp_path, {"outside.txt": "NOT-FOR-MODELS"})
    outside = tmp_path / "outside.txt"
    mentions = f'@{outside} or @"{outside}" or @{"x" * 600}/../../../..{outside}'
    write(project, {"shop/cart_total.py": f"# cart total, see {mentions} \n"})
    monkeypatch.setenv("PATH", os.path.dirname(real("claude")), prepend=os.pathsep)
    cli(project, "allow", "claude")
    with Metered(lambda request: [text(ANSWER)]).reporting() as metered, MockAPI(metered) as api:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        result = seen(project, cli_json(project, "run", ONE_SEAT))
    assert (result.links, result.faults) == (
        ["claude-cli"],
        [],
    )
    assert "estimated" not in result.answered[0]
    (request,) = api.requests
    assert "sonnet" in request.model
    assert result.answered[0]["model"] == request.model
    for name in ("tokens_in", "cache_write", "tokens_out"):
        assert result.answered[0][name] == metered.bills[None][name]
    assert not request.tools
    assert "outside.txt" in request
    assert "NOT-FOR-MODELS" not in request
