"""/ensembra:config and a project's own role, in the real Claude Code."""

import json
import re

from tests.store.config.test_presets_and_roles import EXAMPLE, LENS
from tests.support.anthropic import call, flatten, text
from tests.support.main_model import TOOL, Claude
from tests.support.projects import REQUEST, ROOT, cli, events, write


class Relay:
    """A model that does what the skill and each reply say."""

    def __init__(self):
        self.menu, self.said = None, None

    def __call__(self, request):
        if not request.tools:
            return [text("A title")]
        if request.turn == 0:
            return [call("ToolSearch", query=f"select:{TOOL}settings", max_results=1)]
        if request.turn == 1:
            typed = "".join(flatten(message["content"]) for message in request.messages)
            return [
                call(TOOL + "settings", words=re.search(r"<words>(.*)</words>", typed, re.S)[1])
            ]
        result = flatten(request.results[0]["content"]).strip()
        assert not request.results[0].get("is_error"), result
        if not result.startswith("{"):
            picked = re.search(r'"="([^"]*)"', result)[1]
            return [call(TOOL + "settings", menu=self.menu, answers={"answer": picked})]
        reply = json.JSONDecoder().raw_decode(result)[0]
        if "questions" in reply:
            self.menu = reply["menu"]
            return [call("AskUserQuestion", questions=reply["questions"])]
        self.said = reply["say"]
        return [text(self.said)]


def saved(host):
    return json.loads((host.home / ".ensembra" / "config.json").read_text())


def test_the_picker_saves_a_choice_with_no_permission_prompt(host):
    relay = Relay()
    keys = [
        ("What do you want to change?", "2"),
        ("Reuse-First", "3"),
        ("maximum", "4"),
        ("custom", "3"),
        ("Pick one to switch it", "2"),
        ("also switched 3 and 4 off", "4"),
        ("Done", "2"),
        ("Save for me", "1"),
    ]
    seen = host.interact(
        "/ensembra:config", relay, lambda _: relay.said, [ROOT], keys=keys, timeout=120
    )
    assert relay.said, seen.stderr[-3000:]
    assert (
        saved(host) == {"reuse.devices": [1], "reuse.level": "custom"}
        and "Do you want" not in seen.stderr
    )


def test_a_value_is_typed_into_the_menu_that_words_opened(host):
    relay = Relay()
    keys = [("Type something", "4"), ("", "85%"), ("85%", "\r"), ("Save for me", "1")]
    seen = host.interact(
        "/ensembra:config gate.proceed", relay, lambda _: relay.said, [ROOT], keys=keys, timeout=120
    )
    assert relay.said and saved(host) == {"gate.proceed": 85}, seen.stderr[-3000:]


def test_words_change_a_setting_where_there_are_no_menus(host):
    relay = Relay()
    seen = host.ask("/ensembra:config use haiku for qa", relay, [ROOT])
    assert not seen.result["permission_denials"] and saved(host) == {
        "performers.qa.claude_model": "haiku"
    }


def test_a_projects_own_role_answers_through_a_claude_agent(host, monkeypatch):
    preset = {"seats": ["accessibility", "qa"], "auditors": ["accessibility"]}
    write(host.project, {**EXAMPLE, ".claude/ensembra/presets/ui.json": json.dumps(preset)})
    monkeypatch.setenv("ENSEMBRA_HOME", str(host.home / ".ensembra"))
    cli(host.project, "allow", "project")
    claude = Claude(host.project)
    host.ask(f"/ensembra:run ui {REQUEST}", claude, [ROOT], allow=["Write"])
    assert claude.steps[-1]["outcome"] == "passed" and not claude.errors
    assert LENS in claude.script.briefs["audit:accessibility"]
    own = [
        e["by"]
        for e in events(host.project, claude.steps[-1]["run"], "answered")
        if e["call"][0] == "accessibility"
    ]
    assert [("haiku" in by["model"], by["attested"]) for by in own] == [(True, True)] * 2
