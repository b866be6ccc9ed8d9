"""Every failure is one line with a code, and a bug leaves a redacted traceback behind."""

import json
import os
import re
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ensembra.store import crashes
from tests.support.client import Client, code_in
from tests.support.finished_runs import choosing
from tests.support.players import relay
from tests.support.projects import LAUNCH, REQUEST, cli, cli_json, write

SECRET = "q8Zr2LmX7vTk4Wd9"
# The real command line, with one function replaced by one that fails.
SABOTAGED = """
import importlib, os, sys
folder, module, name = os.path.dirname(sys.argv.pop(1)), sys.argv.pop(1), sys.argv.pop(1)
sys.path.insert(0, folder)
def planted(*args, **options):
    raise ValueError("first line\\nthe key is " + os.environ["SHOP_TOKEN"])
*owners, name = name.split(".")
owner = importlib.import_module("ensembra." + module)
for each in owners:
    owner = getattr(owner, each)
setattr(owner, name, planted)
from ensembra.cli.main import main
sys.exit(main())
"""
AFTER_AN_AGENT = ("mcp.launches", "Launches.note_return")
IN_STATUS = ("features.status", "rows")
IN_A_DRIVERS_THREAD = ("conductor.driver", "Driver._do_or_ask")


@pytest.fixture(autouse=True)
def secret_in_the_environment(own_environment, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)


def sabotaged(where, *words):
    return [sys.executable, "-I", "-c", SABOTAGED, LAUNCH[-1], *where, *words]


def run_sabotaged(project, where, *words):
    return subprocess.run(
        sabotaged(where, *words), cwd=project, capture_output=True, encoding="utf-8", timeout=120
    )


def crash_folder():
    return Path(os.environ["ENSEMBRA_HOME"], "crashes")


def traceback_named_in(line):
    """Returns the text of the one traceback, after checking it and the line that names it."""
    assert code_in(line) == "bug"
    assert len(line.splitlines()) == 1
    (path,) = crash_folder().iterdir()
    assert str(path) in line
    text = path.read_text()
    assert "in planted" in text
    assert SECRET not in line + text
    return text


def test_a_refusal_has_its_code_on_stderr_and_in_json(project):
    done = cli(project, "show", "--json", "000000-0000")
    told = json.loads(done.stdout)
    assert set(told) == {"error", "code"}
    assert told["code"] == "no-such-run"
    assert done.stderr == f"ensembra: {told['error']} [no-such-run]\n"
    assert done.returncode == 2
    assert not crash_folder().exists()


def test_a_refusal_reads_the_same_over_mcp(server, project):
    message = cli_json(project, "resume", "000000-0000")["error"]
    assert str(server.refusal("advance", run="000000-0000")) == f"{message} [no-such-run]"


def test_a_fault_of_the_system_is_no_bug(server, project):
    write(project, {".claude": "A file, where a folder must go."})
    assert cli_json(project, "run", "feature", REQUEST)["code"] == "os-error"
    assert server.refusal("start", arguments=f"feature {REQUEST}").code == "os-error"
    assert not crash_folder().exists()


@pytest.mark.parametrize(
    "words, code",
    [
        (["stats"], "unknown-name"),
        (["undo", "--force"], "bad-usage"),
        (["review", "--range", ""], "bad-option-value"),
        (["review", "--staged", "--range", "main"], "options-clash"),
        (["resume"], "no-runs"),
    ],
)
def test_a_mistake_on_the_command_line_has_a_code(project, words, code):
    assert cli_json(project, *words)["code"] == code


def test_a_bug_in_a_command_is_one_line_and_a_private_traceback(project):
    done = run_sabotaged(project, IN_STATUS, "status", "--json")
    assert done.returncode == 2
    assert "status.py" in traceback_named_in(done.stderr)
    told = json.loads(done.stdout)
    assert done.stderr == f"ensembra: {told['error']} [{told['code']}]\n"
    if sys.platform != "win32":
        (path,) = crash_folder().iterdir()
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_bug_in_a_tool_does_not_end_the_server(project):
    with Client(project, command=sabotaged(IN_STATUS, "serve")) as server:
        assert "report.py" in traceback_named_in(str(server.refusal("report", kind="status")))
        assert server.request("ping")["result"] == {}


def test_a_bug_in_a_drivers_thread_reaches_the_terminal_with_that_threads_frames(project):
    done = run_sabotaged(project, IN_A_DRIVERS_THREAD, "run", "feature", REQUEST)
    assert re.search(r"driver.py.*in _perform", traceback_named_in(done.stderr))


def test_a_bug_in_a_drivers_thread_reaches_the_tool_call(project):
    with Client(project, command=sabotaged(IN_A_DRIVERS_THREAD, "serve")) as server:
        refused = server.refusal("start", arguments=f"feature {REQUEST}")
    assert re.search(r"driver.py.*in _perform", traceback_named_in(str(refused)))


@pytest.mark.parametrize(
    "given",
    [
        {"event": "tool", "tool": "mcp__plugin_ensembra_engine__seat", "agent_id": "a"},
        {"event": "launch", "agent_type": "ensembra:qa", "tool_input": '{"prompt": ""}'},
    ],
)
def test_a_bug_in_a_hook_before_a_call_denies_it(project, given):
    with Client(project, command=sabotaged(("store.runs.ids", "parse_ticket"), "serve")) as server:
        output = server.call("hook", **given)["hookSpecificOutput"]
    assert output["permissionDecision"] == "deny"
    assert "hooks.py" in traceback_named_in(output["permissionDecisionReason"])


def test_a_bug_in_a_hook_after_an_agent_is_its_reply(project):
    with Client(project, command=sabotaged(AFTER_AN_AGENT, "serve")) as server:
        refused = server.refusal(
            "hook", event="return", agent_type="ensembra:qa", status="completed"
        )
    assert "hooks.py" in traceback_named_in(str(refused))


def test_a_bug_in_taking_a_forms_answer_goes_to_the_call_that_waits(server, project):
    run = relay(server, server.call("start", arguments=f"feature --supervised {REQUEST}"))["run"]
    command = sabotaged(("conductor.decisions", "decide"), "serve")
    with Client(project, choosing("approve"), command) as asking:
        assert "in take" in traceback_named_in(str(asking.refusal("advance", run=run)))
        assert asking.request("ping")["result"] == {}


def test_a_bug_in_the_servers_reader_is_one_line_in_the_hosts_log(project):
    done = run_sabotaged(project, ("mcp.jsonrpc", "Wire.requests"), "serve")
    assert "server.py" in traceback_named_in(done.stderr)


def test_the_line_comes_even_if_the_traceback_cannot_be_written(project):
    write(crash_folder().parent, {"crashes": "A file, where the folder must go."})
    done = run_sabotaged(project, IN_STATUS, "status")
    assert code_in(done.stderr) == "bug"
    assert len(done.stderr.splitlines()) == 1
    assert "ValueError" in done.stderr
    assert SECRET not in done.stderr


def test_the_line_comes_even_if_redaction_fails_and_then_says_nothing_secret(project):
    done = run_sabotaged(project, ("redact", "redact"), "scan")
    assert code_in(done.stderr) == "bug"
    assert len(done.stderr.splitlines()) == 1
    assert SECRET not in done.stderr
    assert not crash_folder().exists()


def test_only_the_newest_tracebacks_are_kept():
    write(crash_folder(), {"notes.txt": "The user's own."})
    for number in range(25):
        crashes.account_for(KeyError(number))
    kept = {path.read_text().split()[-1] for path in crash_folder().iterdir()}
    assert kept == {"own.", *map(str, range(5, 25))}


def test_the_new_traceback_is_kept_when_the_clock_was_set_back(monkeypatch):
    for number in range(20):
        crashes.account_for(KeyError(number))
    monkeypatch.setattr(time, "time_ns", lambda: 0)
    message = crashes.account_for(KeyError("late")).message
    paths = sorted(crash_folder().iterdir())
    assert len(paths) == 20
    assert str(paths[0]) in message
