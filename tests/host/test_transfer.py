"""`/ensembra:transfer` in the real Claude Code."""

import pytest

from tests.support.main_model import Claude
from tests.support.players import Script
from tests.support.projects import ROOT, events


@pytest.mark.parametrize(("scope", "name"), [("", "project"), (" shop/cart.py", "shop-cart-py")])
def test_six_agents_write_a_handover_with_no_question_asked(scope, name, host):
    claude = Claude(host.project, Script({"handover:planner": {"summary": "Start at `total`."}}))
    seen = host.ask(f"/ensembra:transfer{scope}", claude, [ROOT])
    assert claude.finished and not claude.errors and not seen.result["permission_denials"]
    done = claude.steps[-1]
    path = done["documents"][1]
    assert done["outcome"] == "reported" and path.endswith(f"-{name}.md") and path in done["say"]
    assert "Start at `total`." in (host.project / path).read_text()
    assert [
        answer["by"]["attested"] for answer in events(host.project, done["run"], "answered")
    ] == [True] * 6
