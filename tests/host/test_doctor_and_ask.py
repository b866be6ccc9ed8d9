"""/ensembra:doctor and /ensembra:ask in the real Claude Code."""

from tests.support.anthropic import call, scripted
from tests.support.main_model import TOOL, Claude
from tests.support.players import Script
from tests.support.projects import ROOT


def test_doctor_needs_no_permission(host):
    seen = host.ask("/ensembra:doctor", scripted([call(TOOL + "report", kind="doctor")]), [ROOT])
    assert (
        '"doctor"' in seen.main[0].new_text
        and "sub-agents of this session" in seen.main[1].new_text
    )
    assert not seen.result["permission_denials"]


def test_a_question_reaches_the_roles_sub_agent(host):
    script = Script({"consult": {"answer": "It can go negative."}})
    claude = Claude(
        host.project, script, call(TOOL + "security_deliberate", prompt="is the total safe?")
    )
    seen = host.ask("/ensembra:ask security is the total safe?", claude, [ROOT])
    assert claude.steps[-1]["answer"] == "It can go negative." and script.calls == [
        "consult:security"
    ]
    assert not seen.result["permission_denials"]
