"""Settings files as people save them, read through `ensembra config`."""

import json
import os
from pathlib import Path

import pytest

from ensembra.errors import EnsembraError
from ensembra.store.config.configuration import Configuration
from ensembra.store.project import Project
from tests.support.client import assert_failed
from tests.support.projects import REQUEST, cli, cli_json, configure, write

OWN = ".claude/ensembra/config.json"
SECRET = "AIzaSyD" + "x9" * 16


def user_file():
    return Path(os.environ["ENSEMBRA_HOME"], "config.json")


def got(project, key):
    found = cli_json(project, "config", "get", key)
    return found["value"], found["source"]


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbf{\r\n  "gate.proceed": 80\r\n}\r\n',
        '{"gate": {"proceed": 80}}'.encode("utf-16"),
        b'{"$schema": "x", "gate": {"//": "stricter", "proceed": 80}}',
    ],
)
def test_a_file_loads_as_people_save_it(project, content):
    write(user_file().parent, {"config.json": content})
    assert got(project, "gate.proceed") == (80, "user")


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf\r\n"])
def test_a_blank_file_is_an_empty_one(project, content):
    write(user_file().parent, {"config.json": content})
    assert got(project, "gate.proceed") == (70, "default")


@pytest.mark.parametrize(
    "content, code, named",
    [
        ('{"gate": {"procede": 80}}', "unknown-setting", "'gate.proceed'"),
        ('{"performers.tester.enabled": false}', "unknown-setting", "tester"),
        ('{"profile": "locl"}', "unknown-name", "'local'"),
        ('{"profile": {}}', "wrong-type", "profile"),
        ('{"gate.proceed": "80"}', "wrong-type", "gate.proceed"),
        ('{"gate.proceed": 80, "gate": {"proceed": 90}}', "given-twice", "gate.proceed"),
        ('{"gate.proceed": 80,}', "invalid-json", "comma"),
        ('{\n// stricter\n"gate.proceed": 80}', "invalid-json", "line 2, column 1"),
        ("{“gate.proceed”: 80}", "invalid-json", "quotes"),
        (
            '{"reuse": {"level": "off", "devices": [1]}}',
            "devices-differ-from-level",
            "reuse.devices",
        ),
        ('{"reports.folder": "../elsewhere"}', "folder-outside-project", "reports.folder"),
        ('{"reports.folder": ".claude/commands"}', "folder-read-as-instructions", "reports.folder"),
        ('{"gemini.model": "../../files"}', "bad-model-name", "gemini.model"),
        (json.dumps({"gemini": {"api_key": SECRET}}), "secret-in-settings", "gemini.api_key"),
        (json.dumps({"profile": SECRET}), "secret-in-settings", ""),
    ],
)
def test_a_broken_file_is_named_and_is_neither_ignored_nor_overwritten(
    project, content, code, named
):
    write(user_file().parent, {"config.json": content})
    for words in (
        ["config", "set", "depth", "full"],
        ["config", "reset", "--all"],
        ["run", "feature", REQUEST],
    ):
        done = cli(project, *words)
        assert_failed(done, code, user_file(), named)
        assert SECRET not in done.stderr
    assert user_file().read_text(encoding="utf-8") == content


@pytest.mark.parametrize(
    "content, code",
    [
        ("{", "invalid-json"),
        ("[]", "not-a-json-object"),
        ('{"gate.procede": 80}', "unknown-setting"),
        ('{"profile": "locl"}', "unknown-name"),
        ('{"gate.proceed": "80"}', "wrong-type"),
        ('{"gate.proceed": 50}', "out-of-bounds"),
        ('{"gate.proceed": 80, "gate": {"proceed": 90}}', "given-twice"),
        ('{"ollama.model": ""}', "bad-model-name"),
        ('{"openai.endpoint": "localhost:9"}', "unusable-address"),
        ('{"performers.qa.claude_model": "opus"}', "reserved-model"),
        ('{"performers.scribe.enabled": false}', "not-a-specialist"),
        ('{"reuse.devices": [3]}', "missing-reuse-device"),
        (json.dumps({"profile": SECRET}), "secret-in-settings"),
    ],
)
def test_a_mistake_keeps_its_code_when_its_file_is_named(project, content, code):
    write(user_file().parent, {"config.json": content})
    with pytest.raises(EnsembraError) as raised:
        Configuration(Project(str(project))).check()
    assert raised.value.code == code
    assert str(raised.value).startswith(str(user_file()))


def test_each_source_beats_the_one_before_and_is_named(project, monkeypatch):
    configure({"gate.proceed": 80, "gate.halt": 30, "ollama.endpoint": "localhost:9"})
    write(project, {OWN: '{"gate.proceed": 90}'})
    assert got(project, "gate.proceed") == (80, "user")
    assert "ensembra allow project" in cli(project, "config", "list").stdout
    cli(project, "allow", "project")
    monkeypatch.setenv("ENSEMBRA_OLLAMA_ENDPOINT", "http://127.0.0.1:9")
    keys = ("depth", "gate.halt", "gate.proceed", "ollama.endpoint")
    assert [got(project, key)[1] for key in keys] == ["default", "user", "project", "option"]


def test_a_project_cannot_name_an_endpoint(project):
    done = cli(project, "config", "set", "ollama.endpoint", "localhost:9", "--project")
    assert_failed(done, "user-only-setting", "ollama.endpoint")
    write(project, {OWN: '{"openai": {"endpoint": "http://127.0.0.1:9/v1"}}'})
    cli(project, "allow", "project")
    assert_failed(cli(project, "run", "feature", REQUEST), "user-only-setting", "openai.endpoint")


def test_devices_alone_mean_the_custom_level(project):
    configure({"reuse.devices": [1]})
    assert got(project, "reuse.level") == ("custom", "user")


@pytest.mark.parametrize("name", ["config.json.txt", "config.yaml", "settings.json"])
def test_settings_under_another_name_are_not_passed_over(project, name):
    write(project, {f".claude/ensembra/{name}": '{"profile": "local"}'})
    for words in (["config", "check"], ["config", "list"], ["doctor"]):
        done = cli(project, *words)
        assert done.returncode == 0
        assert f"{name} is not read" in " ".join(done.stdout.split())
    write(project, {OWN: "{}"})
    assert name not in cli(project, "config", "check").stdout


def test_a_stray_file_stops_neither_a_run_nor_a_save(project, server):
    write(project / ".claude/ensembra", {"config.yaml": "a: 1", "config.example.yaml": "a: 1"})
    assert cli(project, "config", "set", "gate.proceed", "80").returncode == 0
    said = str(server.call("start", arguments="source-analysis the cart"))
    assert "config.yaml is not read" in said
    assert "config.example.yaml" not in said
