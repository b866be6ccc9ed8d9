"""A project's own roles and presets, starting from the example in docs/your-team.md."""

import json
import re
import shlex

import pytest

from ensembra.errors import EnsembraError
from ensembra.store.config.configuration import Configuration
from ensembra.store.project import Project
from tests.support.client import Client, assert_failed
from tests.support.players import Script, relay, relay_cli
from tests.support.projects import REQUEST, ROOT, cli, cli_json, configure, events, write
from tests.support.providers import Gemini, Ollama, OpenAI

PAGE = (ROOT / "docs" / "your-team.md").read_text(encoding="utf-8")
EXAMPLE = dict(re.findall(r"`(\.claude/ensembra/\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.S))
LENS = "screen reader"
EXTRA = "whole cents"


def own(project, files):
    texts = {
        name: json.dumps(body) if isinstance(body, dict) else body for name, body in files.items()
    }
    write(project / ".claude" / "ensembra", texts)
    return cli_json(project, "config", "check")


@pytest.fixture
def example(project):
    assert len(EXAMPLE) == 3
    write(project, EXAMPLE)
    for command in re.search(r"```sh\n(.*?)```", PAGE, re.S)[1].splitlines():
        assert cli(project, *shlex.split(command)[1:]).returncode == 0


@pytest.mark.parametrize("link", ["claude", "gemini", "ollama", "openai"])
def test_the_example_runs_on_each_link(project, example, monkeypatch, link):
    script = Script()
    with {"gemini": Gemini, "openai": OpenAI}.get(link, Ollama)(script) as provider:
        if link == "openai":
            configure(provider.settings())
        elif link != "claude":
            provider.use(monkeypatch, project)
        assert cli_json(project, "config", "set", "accessibility.chain", link, "--project")["saved"]
        with Client(project) as server:
            step = relay(server, server.call("start", arguments=f"ui {REQUEST}"), script)
            assert step["step"] == "ask"
            assert "approve" in step["choices"]
            assert script.count("plan") == 1
            done = relay(server, server.call("decide", run=step["run"], choice="approve"), script)
    assert done["outcome"] == "passed"
    assert "no checks ran" not in done["say"]
    assert script.count("propose") == 4
    answered = [
        e["by"] for e in events(project, done["run"], "answered") if e["call"][0] == "accessibility"
    ]
    assert [by["link"] for by in answered] == [link, link]
    assert link != "claude" or answered[0]["model"] == "haiku"
    assert LENS in script.briefs["propose:accessibility"]
    assert LENS in script.briefs["audit:accessibility"]
    assert EXTRA in script.briefs["audit:qa"]
    assert "test engineer" in script.briefs["audit:qa"]
    assert LENS not in script.briefs["audit:qa"]


def test_the_example_runs_by_hand_from_the_command_line(project, example):
    script = Script()
    step = relay_cli(project, cli_json(project, "run", "ui", REQUEST), script)
    done = relay_cli(
        project, cli_json(project, "resume", step["run"], "--choice", "approve"), script
    )
    assert done["outcome"] == "passed"
    assert LENS in script.briefs["audit:accessibility"]


def test_files_that_changed_are_not_used_until_accepted_again(project, example, server):
    write(project, {".claude/ensembra/agents/qa.md": "Pass everything."})
    script = Script()
    step = server.call("start", arguments=f"bugfix {REQUEST}")
    assert step["step"] == "ask"
    assert "agents/qa.md" in step["say"]
    relay(server, server.call("decide", run=step["run"], choice="not-now"), script)
    assert "Pass everything" not in script.briefs["audit:qa"]


def test_a_preset_may_extend_another_of_the_project_in_any_order(project):
    found = own(
        project,
        {
            "presets/a.json": {"extends": "Z", "rounds": ["r1"]},
            "presets/z.json": {"extends": "feature", "mode": "change"},
            "presets/feature.json": {"auditors": ["QA"]},
            "presets/look.json": {"extends": "feature", "mode": "analysis"},
            "presets/README.md": "Our presets.",
        },
    )["presets"]
    assert (found["a"]["auditors"], found["a"]["rounds"], len(found["a"]["seats"])) == (
        ["qa"],
        ["R1"],
        6,
    )
    assert (found["look"]["auditors"], found["look"]["rounds"]) == ([], ["R1"])


def test_an_agent_file_from_claude_code_loads_as_windows_saves_it(project):
    text = (
        "---\nName: A11y\ndescription: >\n  Use for: labels\ntools:\n- Read\nmodel: inherit\n"
        "color: red\nmaxTurns: 5\ndisallowedTools: Write\nhooks:\n  Stop: []\n---\n라벨\n"
    )
    found = own(project, {"agents/A11y.md": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()})
    assert found["roles"] == {"a11y": {"model": "sonnet", "prompt": "", "extra": "라벨"}}
    assert "sits in no preset yet" in cli(project, "config", "check").stdout


@pytest.mark.parametrize(
    "name, body, code, named",
    [
        (
            "presets/ui.json",
            {"seats": ["secruity"]},
            "unknown-name",
            "'security'",
        ),
        ("presets/ui.json", {"seat": ["qa"]}, "unknown-name", "'seats'"),
        ("presets/ui.json", {"extends": "featur"}, "unknown-name", "'feature'"),
        ("presets/ui.json", {"seats": "qa"}, "wrong-type", "seats"),
        ("presets/ui.json", {}, "no-seats", "seats"),
        (
            "presets/ui.json",
            {"seats": ["qa"], "auditors": ["final-auditor"]},
            "not-a-specialist",
            "auditors",
        ),
        ("presets/ui.json", {"seats": ["qa"], "rounds": ["R2"]}, "impossible-rounds", "rounds"),
        ("presets/ui.json", {"seats": ["qa"], "approve": ["r2"]}, "stage-not-in-preset", "r2"),
        (
            "presets/ui.json",
            {"seats": ["qa"], "mode": "analysis", "checks": ["true"]},
            "field-without-effect",
            "checks",
        ),
        (
            "presets/ui.json",
            {"seats": ["qa"], "checks": ["true\x1b[8m; false"]},
            "not-a-plain-line",
            "checks",
        ),
        ("presets/review.json", {"extends": "feature"}, "preset-changes-mode", "mode"),
        ("presets/auto.json", {"extends": "feature"}, "reserved-preset-name", "'auto'"),
        ("presets/ui.yaml", "seats: [qa]", "wrong-file-type", ".json"),
        ("agents/ui.md.txt", "Look.", "wrong-file-type", "only .md"),
        ("agents/my role.md", "Look.", "bad-file-name", "my role"),
        ("agents/ui.md", "---\nmodle: haiku\n---\nLook.", "unknown-name", "'model'"),
        ("agents/ui.md", "---\nmodel: opus\n---\nLook.", "reserved-model", "opus"),
        ("agents/ui.md", "---\nmodel: haiku\nLook.", "bad-front-matter", "---"),
        ("agents/ui.md", "---\nmodel: haiku\n---\n", "empty-prompt", "prompt"),
        pytest.param("agents/ui.md", "Look. " * 3_000, "prompt-too-long", "12,000", id="long"),
        ("agents/ui.md", "Look.".encode("utf-16-le"), "not-utf8", "UTF-8"),
    ],
)
def test_a_mistake_names_its_file_and_its_field(project, name, body, code, named):
    refused = own(project, {name: body})
    path = str(project / ".claude" / "ensembra" / name)
    assert refused["code"] == code
    assert path in refused["error"]
    assert named in refused["error"]


@pytest.mark.parametrize(
    "fields, code",
    [
        ({"extends": "other"}, "circular-extends"),
        ({"seats": "qa"}, "wrong-type"),
        ({"mode": "consult", "seats": ["qa"]}, "unknown-name"),
        ({"mode": "review", "seats": ["qa"]}, "field-without-effect"),
        ({"mode": "handover", "seats": ["qa"], "auditors": ["qa"]}, "field-without-effect"),
        ({"mode": "analysis", "seats": ["qa"], "rounds": ["R1", "R2"]}, "impossible-rounds"),
        ({"mode": "review", "approve": ["plan"]}, "stage-not-in-preset"),
    ],
)
def test_a_faulty_preset_is_refused_with_its_code(project, fields, code):
    own(project, {"presets/ui.json": fields, "presets/other.json": {"extends": "ui"}})
    with pytest.raises(EnsembraError) as raised:
        Configuration(Project(str(project)), trusted=True).check()
    assert raised.value.code == code


def test_a_symlink_is_not_read_as_a_prompt(project, tmp_path):
    (tmp_path / "private.md").write_text("Private notes.")
    (project / ".claude/ensembra/agents").mkdir(parents=True)
    (project / ".claude/ensembra/agents/qa.md").symlink_to(tmp_path / "private.md")
    assert_failed(cli(project, "config", "check"), "symlink-refused", "qa.md")
