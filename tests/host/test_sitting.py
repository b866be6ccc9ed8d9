"""Plan mode, the guard and an amendment in the real Claude Code."""

import json
import re

import pytest

from tests.support.anthropic import call, text
from tests.support.main_model import TOOL, Claude
from tests.support.players import Script, objection
from tests.support.projects import EDIT, REQUEST, ROOT, SHOP, git, write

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
