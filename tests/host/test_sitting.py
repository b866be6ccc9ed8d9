"""Plan mode, specs, milestones, amendments and the guard in the real Claude Code."""

import json
import re

import pytest

from tests.support.anthropic import call, scripted, text
from tests.support.client import Client
from tests.support.main_model import TOOL, Claude
from tests.support.players import Script, objection, relay
from tests.support.projects import EDIT, REQUEST, ROOT, SHOP, append, cli_json, git, write

CART = "shop/cart.py"


@pytest.mark.parametrize("in_a_terminal", [False, True])
def test_plan_mode_plans_without_a_prompt_and_edits_nothing(host, in_a_terminal):
    claude = Claude(host.project)
    prompt = f"/ensembra:run feature {REQUEST}"
    if in_a_terminal:
        seen = host.interact(prompt, claude, lambda _: claude.finished, [ROOT], "plan", timeout=120)
    else:
        seen = host.ask(prompt, claude, [ROOT], mode="plan")
    assert claude.finished and not claude.errors, (claude.errors, seen.stderr[-2000:])
    assert claude.steps[-1]["outcome"] == "planned"
    assert git(host.project, "status", "--porcelain") == ""


def test_the_context_and_an_amendment_reach_the_team(host):
    start = call(TOOL + "start", arguments="ops as we said", context="We ruled out coupons.")
    first = Claude(host.project, first=start)
    host.ask("/ensembra:run ops as we said", first, [ROOT], allow=["Write"])
    assert "We ruled out coupons." in first.script.briefs["propose:planner"]
    amending = Claude(host.project)
    host.ask("/ensembra:amend cap it at 100", amending, [ROOT], allow=["Write"])
    assert amending.steps[-1]["outcome"] == "passed"
    assert len(amending.script.calls) == 3


def test_a_spec_is_planned_in_milestones_and_published_as_one_commit(host, monkeypatch):
    write(host.project, {"spec.md": "- Discounts must round down.\n"})
    steps = [{"action": f"[M{number}] Do part {number}.", "files": [CART]} for number in (1, 2)]
    met = [{"numbers": "1", "evidence": CART, "status": "met"}]
    script = Script(
        {"plan": {"steps": steps, "limits": ["Taxes."]}, "final": {"requirements": met}}
    )
    claude = Claude(host.project, script)
    host.ask("/ensembra:run ops implement @spec.md", claude, [ROOT], allow=["Write"])
    shown = [step["say"] for step in claude.steps if step["step"] == "execute"]
    assert len(shown) == 2 and "Milestone 2 of 2." in shown[1] and "Left out: Taxes." in shown[0]
    assert "1 of 1 requirement met" in claude.steps[-1]["say"]
    monkeypatch.setenv("ENSEMBRA_HOME", str(host.home / ".ensembra"))
    write(host.project, {"AGENTS.md": "Use Conventional Commits.\n"})
    assert cli_json(host.project, "publish", "--yes")["message"].startswith("chore: add a cart")
    assert git(host.project, "show", f"HEAD:{CART}") == SHOP[CART] + EDIT * 2


def test_a_run_that_was_set_aside_is_taken_up(host, monkeypatch):
    monkeypatch.setenv("ENSEMBRA_HOME", str(host.home / ".ensembra"))
    with Client(host.project) as server:
        relay(server, server.call("start", arguments=f"ops {REQUEST}"), until=["execute"])
        server.call("decide", choice="aside")
    append(host.project, "# hotfix\n", "shop/utils.py")
    claude = Claude(host.project, first=call(TOOL + "advance", resume=True))
    host.ask("/ensembra:resume", claude, [ROOT], allow=["Write"])
    assert claude.steps[-1]["outcome"] == "passed"
    assert "+# hotfix" not in claude.script.briefs["final:final-auditor"]


def test_an_agent_that_dies_of_an_api_error_is_sent_again_at_once(host):
    def overloaded(brief):
        raise ConnectionError("The mock answers this with HTTP 400.")

    claude = Claude(host.project, Script({"audit:qa": [overloaded]}))
    with pytest.raises(ConnectionError):
        host.ask(f"/ensembra:run ops {REQUEST}", claude, [ROOT], allow=["Write"])
    assert claude.steps[-1]["outcome"] == "passed"
    assert "wait" not in [step["step"] for step in claude.steps]


def test_the_plugin_costs_little_while_it_is_idle(host):
    bare, idle = (host.ask("hi", scripted(["ok"]), each).main[0].size for each in ([], [ROOT]))
    assert idle - bare < 2000


class Chat(Claude):
    """Edits a file in ordinary chat, and then does what the guard says."""

    def _relay(self, request):
        path = self.project / CART
        ticket = re.search(r"subagent_type=(\S+), model=(\S+), prompt=(\S+)", request.new_text)
        if request.turn == 0:
            return [call("Read", file_path=str(path))]
        if request.turn == 1 or "goes negative" in request.new_text:
            self.steps.append("edit")
            content = path.read_text() + (EDIT if request.turn == 1 else "# mended\n")
            return [call("Write", file_path=str(path), content=content)]
        if ticket:
            agent, model, prompt = ticket.groups()
            return [
                call("Agent", description="audit", subagent_type=agent, model=model, prompt=prompt)
            ]
        return [text("Done.")]


@pytest.mark.parametrize("in_a_terminal", [False, True])
def test_the_guard_sends_a_blocker_back_to_claude(host, in_a_terminal):
    write(host.home, {".ensembra/config.json": json.dumps({"guard": True})})
    claude = Chat(host.project, Script({"final": [objection()]}))
    if in_a_terminal:
        host.interact(
            "Add a discount",
            claude,
            lambda _: len(claude.script.calls) == 2,
            [ROOT],
            args=["--allowedTools", "Write"],
            timeout=120,
        )
    else:
        assert not host.ask("Add a discount", claude, [ROOT], allow=["Write"]).returncode
    assert claude.script.calls == ["final:final-auditor"] * 2
    assert (host.project / CART).read_text() == f"{SHOP[CART]}{EDIT}# mended\n"
