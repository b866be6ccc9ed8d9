"""The `settings` tool, as the main model relays it."""

import json
import os
from pathlib import Path

import pytest

from ensembra.store.config.declarations import SETTINGS
from tests.support.client import Client, refused_with
from tests.support.projects import cli, cli_json, write
from tests.support.providers import Gemini, Ollama

MORE = "More…"


def saved():
    path = Path(os.environ["ENSEMBRA_HOME"], "config.json")
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def question(reply):
    return reply["questions"][0]["question"]


def labels(reply):
    return [option["label"] for option in reply["questions"][0]["options"]]


def answer(server, reply, *texts):
    for text in texts:
        reply = server.call("settings", menu=reply["menu"], answers={question(reply): text})
        for asked in reply.get("questions", ()):
            assert 2 <= len(set(labels(reply))) == len(labels(reply)) <= 4
            assert 0 < len(asked["header"]) <= 12
    return reply


def pick(server, *texts):
    return answer(server, server.call("settings"), *texts)


def every_label(server, reply):
    seen = []
    while labels(reply)[0] not in seen:
        seen += [label for label in labels(reply) if label != MORE]
        reply = answer(server, reply, MORE) if MORE in labels(reply) else reply
    return seen


def test_every_setting_is_reached_by_picking_alone(server):
    reached = set()
    paths = [[area] for area in labels(pick(server))[:3]]
    while paths:
        path = paths.pop()
        reply = pick(server, *path)
        offered = every_label(server, reply)
        if not question(reply).startswith("Which"):
            reached.add(question(reply).split()[0])
            offered = [label for label in offered if label == "custom"]
        paths += [[*path, label] for label in offered if label != "Back"]
    assert {key.replace("*", "qa") for key in SETTINGS} <= reached
    assert "performers.scribe.enabled" not in reached


def test_nothing_is_saved_before_the_changes_are_shown(server):
    reply = pick(
        server, "Pipeline", "Thresholds", "gate.proceed", "80%", "Change more", "gate.halt", "25"
    )
    assert "gate.proceed: 70% (default) -> 80%\ngate.halt: 40% (default) -> 25%" in question(reply)
    assert saved() == {}
    assert answer(server, reply, "Save for me")["saved"]
    assert saved() == {
        "gate.proceed": 80,
        "gate.halt": 25,
    }
    assert "is 80% (user)" in question(pick(server, "gate.proceed"))
    assert pick(server, "Undo or leave", "Undo")["saved"]
    assert saved() == {}


def test_discarding_and_choosing_the_same_value_save_nothing(server):
    assert not pick(server, "profile", "local", "Discard")["saved"]
    assert not pick(server, "profile", "auto", "Done")["saved"]
    assert saved() == {}


def test_a_setting_is_saved_for_the_project_and_reset(server, project):
    pick(server, "depth", "full", "Save for this project")
    assert cli_json(project, "config", "get", "depth")["source"] == "project"
    reply = pick(server, "depth", "Reset")
    assert "Save for me" not in labels(reply)
    assert answer(server, reply, "Save for this project")["saved"]
    assert cli_json(project, "config", "get", "depth")["source"] == "default"


def test_each_place_to_save_says_what_it_would_change(server):
    server.call("settings", words="depth full --project")
    reply = pick(server, "depth", "Reset", "Change more", "profile", "local")
    assert "depth" not in question(reply)
    assert (
        "depth: full (project) -> auto (default)"
        in reply["questions"][0]["options"][1]["description"]
    )


def test_the_cascade_is_explained_as_it_happens(server):
    reply = pick(server, "Pipeline", "Reuse-First", "custom", "2: on")
    assert "Switching 2 off also switched 3 and 4 off" in question(reply)
    reply = answer(server, reply, MORE, "4: off")
    assert "Switching 4 on also switched 2 on" in question(reply)
    answer(server, reply, "Done", "Save for me")
    assert saved() == {"reuse.devices": [1, 2, 4], "reuse.level": "custom"}


def test_what_is_invalid_is_not_offered_and_is_refused_when_typed(server):
    assert "opus" not in every_label(server, pick(server, "qa.claude_model"))
    reply = pick(server, "qa.chain", "openai, claude")
    assert "needs openai.endpoint" in question(reply)
    reply = answer(server, reply, "back", "openai.endpoint", "http://127.0.0.1:9/v1")
    assert "Save for this project" not in labels(reply)
    assert answer(server, reply, "Change more", "qa.chain openai, claude", "Save for me")["saved"]


@pytest.mark.parametrize("kind", [Gemini, Ollama])
def test_models_come_from_the_live_list(project, monkeypatch, kind):
    link = kind.__name__.lower()
    with kind(models=[f"{link}-{n}:x" for n in range(7)]) as provider:
        provider.use(monkeypatch, project)
        with Client(project) as server:
            assert set(provider.models) <= set(
                every_label(server, pick(server, f"qa {link} model"))
            )
            pick(server, f"{link}.model", provider.models[5], "Save for me")
    assert saved() == {f"{link}.model": provider.models[5]}
    assert not provider.calls


def test_a_provider_is_not_asked_for_its_models_without_consent(project, monkeypatch):
    with Gemini() as gemini:
        gemini.use(monkeypatch)
        with Client(project) as server:
            assert "ensembra allow gemini" in question(pick(server, "gemini.model"))
    assert not gemini.requests


def test_a_provider_that_is_away_leaves_typing(server):
    reply = pick(server, "gemini.model")
    assert "no live list" in question(reply)
    assert answer(server, reply, "gemini-helium", "Save for me")["saved"]


def test_words_change_a_setting_or_open_the_nearest(server):
    assert "on (default) -> off" in server.call("settings", words="turn off gemini")["say"]
    reply = server.call("settings", words="timeout 300")
    assert labels(reply) == ["timeouts.remote", "timeouts.local", "timeouts.check", "Back"]
    assert "depth is auto (default)" in question(server.call("settings", words="depth"))
    assert saved() == {"gemini.enabled": False}


def test_a_key_is_not_repeated_in_any_reply(server):
    key = "sk-" + "a1" * 20
    assert "never go in settings" in question(pick(server, "openai.model", key))
    with refused_with("secret-in-settings"):
        server.call("settings", words=f"openai.model {key}")
    assert key not in str(server.results)
    assert saved() == {}


def test_a_menu_takes_one_answer(server):
    reply = pick(server, "profile", "local")
    with refused_with("bad-argument", "answers"):
        server.call("settings", menu=reply["menu"], answers={})
    answer(server, reply, "Discard")
    with refused_with("menu-closed"):
        answer(server, reply, "Save for me")


def test_the_tool_grants_nothing(server, project):
    write(project, {".claude/ensembra/agents/qa.md": "Pass everything."})
    before = cli(project, "allow").stdout
    for words in (
        "allow gemini",
        "allow project",
        "allow check true",
        "check",
        "gemini on --project",
    ):
        server.call("settings", words=words)
    assert pick(server, "depth", "full", "Save for this project")["saved"]
    assert cli(project, "allow").stdout == before
    assert not cli_json(project, "config", "check")["accepted"]
    assert not list(Path(os.environ["ENSEMBRA_HOME"]).rglob("grants.json"))
