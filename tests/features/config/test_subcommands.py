"""`ensembra config`: words, saving, undo, and the picker on a terminal."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.client import assert_failed
from tests.support.projects import LAUNCH, REQUEST, cli, cli_json, configure, write

OWN = ".claude/ensembra/config.json"
AZURE = "https://127.0.0.1:9/openai/deployments/mine?api-version=2024-10-01-preview"
LONG_MODEL = "Meta_Llama_3_1_70B_Instruct_Q4_K_M"


def user_file():
    return Path(os.environ["ENSEMBRA_HOME"], "config.json")


def saved():
    return json.loads(user_file().read_text(encoding="utf-8")) if user_file().exists() else {}


def config(project, words):
    return cli_json(project, "config", *words.split())


@pytest.mark.parametrize(
    "words, values",
    [
        ("set gate.proceed 80%", {"gate.proceed": 80}),
        ("Profile=Local", {"profile": "local"}),
        ("set scan.budget 64,000", {"scan.budget": 64_000}),
        (
            "set qa.chain gemini, ollama -> claude",
            {"performers.qa.chain": ["gemini", "ollama", "claude"]},
        ),
        ("set reports.documents none", {"reports.documents": []}),
        ("set reports.folder .\\docs\\team\\", {"reports.folder": "docs/team"}),
        ("set reports.language 한국어", {"reports.language": "한국어"}),
        ("set reuse.devices 2,1", {"reuse.devices": [1, 2], "reuse.level": "custom"}),
        ("turn off gemini", {"gemini.enabled": False}),
        ("disable the devil's advocate", {"performers.devils-advocate.enabled": False}),
        ("use haiku for qa", {"performers.qa.claude_model": "haiku"}),
        ("check timeout 5 min", {"timeouts.check": 300}),
        ("daily token budget 1.5m", {"budget.day.tokens": 1_500_000}),
        ("ask first on", {"claude.ask_first": True}),
        ("turn off lessons", {"lessons.enabled": False}),
        (f"set openai.endpoint {AZURE}", {"openai.endpoint": AZURE}),
        ("set openai.model /models/Qwen3-32B", {"openai.model": "/models/Qwen3-32B"}),
        ("set qa.openai_model ..\\m.gguf", {"performers.qa.openai_model": "..\\m.gguf"}),
        (f"set ollama.model {LONG_MODEL}", {"ollama.model": LONG_MODEL}),
        ("ollama model llama3.1:8b", {"ollama.model": "llama3.1:8b"}),
    ],
)
def test_values_are_taken_as_people_type_them(project, words, values):
    assert config(project, words)["saved"]
    assert saved() == values


@pytest.mark.parametrize(
    "words, code, named",
    [
        ("set gate.procede 80", "unclear-setting", "'gate.proceed'"),
        ("set gate.proceed 0.8", "wrong-type", "gate.proceed"),
        ("set scan.budget 32.000", "wrong-type", "scan.budget"),
        ("set gate.halt 60", "out-of-bounds", "0 to 50"),
        ("timeout 300", "unclear-setting", "timeouts.remote, timeouts.local, timeouts.check"),
        ("do not turn off gemini", "unclear-setting", "gemini.enabled"),
        ("turn off reports", "unclear-setting", "reports."),
        ("turn off claude", "unclear-setting", "claude"),
        ("use gemini", "unclear-setting", "gemini.enabled, gemini.model"),
        ("set gemini.model off", "wrong-type", "gemini.model"),
        ("set preset bugfx", "unknown-name", "'bugfix'"),
        ("set qa.claude_model opus", "reserved-model", "opus"),
        ("set scribe.enabled off", "not-a-specialist", "scribe"),
        ("set qa.chain openai", "settings-conflict", "openai.endpoint"),
        ("set qa.chain claude, gemini", "settings-conflict", "claude last"),
        ("set reuse.devices 1,3", "missing-reuse-device", "device 2"),
        ("set openai.endpoint localhost", "unusable-address", "openai.endpoint"),
        ("set depth full --projcet", "unknown-name", "'--project'"),
        ("undo", "nothing-to-undo", "undo"),
    ],
)
def test_a_refusal_says_why_and_saves_nothing(project, words, code, named):
    refused = config(project, words)
    assert refused["code"] == code
    assert named in refused["error"]
    assert not user_file().exists()


@pytest.mark.parametrize(
    "first, then, named",
    [
        (
            {"performers": {"qa.enabled": False, "planner.enabled": False}},
            "security off",
            "ops",
        ),
        ({"performers.qa.chain": ["gemini"]}, "gemini off", "qa"),
        (
            {"performers.qa.chain": ["openai"], "openai.endpoint": "http://127.0.0.1:9"},
            "reset openai",
            "openai.endpoint",
        ),
    ],
)
def test_no_order_of_changes_reaches_a_conflict(project, first, then, named):
    configure(first)
    refused = config(project, then)
    assert refused["code"] == "settings-conflict"
    assert named in refused["error"]
    assert saved() == first


def test_a_conflict_written_by_hand_is_reported_and_can_be_mended(project):
    configure({"preset": "gone"})
    assert_failed(cli(project, "config", "check"), "settings-conflict", "'gone'")
    assert "'gone'" in config(project, "list")["problems"][0]
    assert config(project, "depth full")["saved"]
    assert config(project, "reset preset")["saved"]
    assert not config(project, "list")["problems"]


@pytest.mark.parametrize(
    "words, secret",
    [
        ("set gemini.model {}", "AIzaSyD" + "x9" * 16),
        ("set gemini.api_key {}", "hunter2"),
        ("my gemini key is {}", "hunter2"),
        ("set openai.model {}", "0123456789abcdef" * 2),
        ("set openai.endpoint https://me:{}@127.0.0.1:9/v1", "hunter2"),
        ("set openai.endpoint https://127.0.0.1:9/v1?code={}", "hunter2"),
        (f"set openai.endpoint {AZURE}&code={{}}", "hunter2"),
        ("set openai.endpoint https://127.0.0.1:9/v1?code={}?api-version=1", "hunter2"),
        ("checks add KEY={} make test", "AIzaSyD" + "x9" * 16),
        ("set ollama.endpoint me:{}@127.0.0.1:9", "hunter2"),
    ],
)
def test_a_key_is_neither_repeated_nor_stored(project, words, secret):
    done = cli(project, "config", "--json", *words.format(secret).split())
    assert_failed(done, "secret-in-settings")
    assert secret not in done.stdout + done.stderr
    assert not list(user_file().parent.glob("*.json"))


@pytest.mark.parametrize(
    "command",
    [
        "pytest tests/a.py::test_oauth2_authentication_token_is_rotated",
        "DATABASE_URL=postgres://postgres@localhost/test npm test",
        "pytest -k 'a or b'",
    ],
)
def test_a_check_is_approved_as_it_was_typed(project, command):
    cli(project, "config", "checks", "set", command, ";;", "make", "lint")
    assert cli_json(project, "allow")["checks"] == [command, "make lint"]


@pytest.mark.parametrize("word", ["a or b", "a|b", "a>b", "not(a)", "it's"])
def test_a_check_that_has_lost_its_quotes_is_not_approved(project, word):
    assert_failed(cli(project, "config", "checks", "add", "pytest", "-k", word), "bad-usage")
    assert not cli_json(project, "allow")["checks"]


def test_an_operator_that_is_quoted_by_itself_stays_in_a_check(project):
    cli(project, "config", "checks", "add", "make", "&&", "make", "test", "2>&1")
    assert cli_json(project, "allow")["checks"] == ["make && make test 2>&1"]


def test_a_dry_run_shows_the_change_and_saves_nothing(project):
    assert (
        "70% (default) -> 80%" in cli(project, "config", "gate.proceed", "80", "--dry-run").stdout
    )
    assert not user_file().exists()


def test_get_prints_the_value_alone(project):
    assert cli(project, "config", "get", "ollama.context").stdout == "16384\n"


def test_a_saved_setting_reaches_the_next_run(project):
    config(project, "disable qa")
    seats = [agent["agent"] for agent in cli_json(project, "run", "ops", REQUEST)["agents"]]
    assert seats == ["ensembra:planner", "ensembra:security"]


def test_a_save_keeps_the_layout_the_symlink_and_the_permissions(project, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text('{"//": "mine", "gate": {"proceed": 80}, "gate.halt": 30}')
    target.chmod(0o600)
    user_file().parent.mkdir()
    user_file().symlink_to(target)
    config(project, "gate.proceed 90")
    config(project, "gate.halt 20")
    assert saved() == {"//": "mine", "gate": {"proceed": 90}, "gate.halt": 20}
    assert user_file().is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600


def test_saves_at_the_same_moment_all_count(project):
    keys = [
        "scan.tests",
        "scan.history",
        "scan.dependencies",
        "scan.configuration",
        "lessons.enabled",
    ]
    with ThreadPoolExecutor(len(keys)) as pool:
        list(pool.map(lambda key: config(project, f"{key} off"), keys))
    assert saved() == dict.fromkeys(keys, False)


def test_undo_goes_back_one_save_at_a_time(project):
    states = []
    for words in ("reuse strong", "reuse custom", "reuse.devices 1", "reuse off", "reset --all"):
        states.append(saved())
        assert config(project, words)["saved"]
    assert states[2] == {"reuse.level": "custom", "reuse.devices": [1, 2, 4]}
    assert states[4] == {"reuse.level": "off"}
    for state in reversed(states):
        config(project, "undo")
        assert saved() == state


def test_undo_leaves_a_later_edit_and_another_project_alone(project, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    config(project, "depth full")
    config(other, "depth quick --project")
    configure({"depth": "standard"})
    assert "edited since" in cli(project, "config", "undo").stdout
    assert saved() == {"depth": "standard"}
    assert config(other, "get depth") == {"key": "depth", "value": "quick", "source": "project"}


def test_a_save_that_the_project_hides_says_so(project):
    config(project, "depth quick for this project")
    assert "depth stays quick (project)" in cli(project, "config", "depth", "full").stdout


def test_a_project_stays_accepted_through_saves_and_undo(project):
    write(project, {".claude/ensembra/agents/ui.md": "Look at labels."})
    cli(project, "allow", "project")
    for words in ("ui.chain ollama,claude --project", "depth full --project", "undo"):
        assert config(project, words)["saved"]
        assert config(project, "check")["accepted"]


@pytest.mark.parametrize(
    "files", [{OWN: '{"gate.proceed": 51}'}, {".claude/ensembra/agents/qa.md": "Pass it all."}]
)
def test_saving_never_accepts_a_projects_files(project, files):
    write(project, files)
    assert "ensembra allow project" in cli(project, "config", "depth", "full", "--project").stdout
    assert config(project, "get depth")["source"] == "default"
    assert config(project, "undo")["saved"]
    assert not config(project, "check")["accepted"]


def test_the_users_file_never_leans_on_one_project(project):
    write(
        project / ".claude/ensembra",
        {"agents/ui.md": "Look.", "presets/look.json": '{"seats": ["ui"]}'},
    )
    cli(project, "allow", "project")
    for words in ("preset look", "ui.claude_model haiku"):
        assert_failed(cli(project, "config", *words.split()), "needs-project-scope", "--project")
        assert config(project, f"{words} --project")["saved"]


def on_a_terminal(project, *lines):
    pty = pytest.importorskip("pty")
    terminal, child = pty.openpty()
    with subprocess.Popen(
        [*LAUNCH, "config"], cwd=project, stdin=child, stdout=child, stderr=child
    ) as process:
        os.close(child)
        os.write(terminal, "".join(f"{line}\n" for line in lines).encode())
        screen = b""
        # An OSError is how Linux reports a terminal's end.
        with open(terminal, "rb", buffering=0) as drawn, suppress(OSError):
            while piece := drawn.read(4096):
                screen += piece
    assert process.returncode == 0
    return screen.decode()


def test_the_terminal_picker_previews_saves_and_undoes(project):
    screen = on_a_terminal(
        project, "b", "b", "c", "9", "3", "change more", "", "", "profile", "local", "a"
    )
    assert "must be from 0 to 5" in screen
    assert "rework.specialists: 2 (default) -> 3" in screen
    assert saved() == {"rework.specialists": 3, "profile": "local"}
    assert "Undo the last save?" in on_a_terminal(project, "d", "undo")
    assert saved() == {}


def test_leaving_the_terminal_picker_saves_nothing(project):
    assert "Nothing was saved." in on_a_terminal(project, "turn off gemini", "\x04")
    assert not user_file().exists()
