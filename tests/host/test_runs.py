"""From slash command to report in the real Claude Code, under -p and in a terminal."""

import pytest

from tests.support.main_model import Claude
from tests.support.players import Script, objection
from tests.support.projects import REQUEST, ROOT, events

OPPOSE = {"stance": "oppose", "summary": "The cart already has coupons."}
# Only the edit itself is allowed in advance, so any prompt for one of our own steps would stop the
# run.
EDITS = "Write"


@pytest.fixture(params=["print", "terminal"])
def session(request, host):
    def run(script=None, prompt=f"/ensembra:run feature {REQUEST}"):
        claude = Claude(host.project, script)
        if request.param == "print":
            seen = host.ask(prompt, claude, [ROOT], allow=[EDITS])
            assert not seen.result["permission_denials"]
        else:
            seen = host.interact(
                prompt,
                claude,
                lambda _: claude.finished,
                [ROOT],
                args=["--allowedTools", EDITS],
                timeout=120,
            )
            assert "Do you want" not in seen.stderr
        assert claude.finished and not claude.errors, (claude.steps, seen.stderr[-2000:])
        return claude

    return run


def test_the_plugin_is_valid(host):
    for target in (ROOT, ROOT / ".claude-plugin" / "plugin.json"):
        done, _ = host.cli("plugin", "validate", "--strict", target)
        assert done.returncode == 0, done.stdout


def test_a_feature_is_planned_made_audited_and_documented(session, host):
    claude = session()
    done = claude.steps[-1]
    assert (done["outcome"], done["consensus"]) == ("passed", 100)
    assert "def discounted" in (host.project / "shop/cart.py").read_text()
    assert len(done["documents"]) == 3 and all(
        (host.project / path).is_file() for path in done["documents"]
    )
    answers = events(host.project, done["run"], "answered")
    assert len(answers) == len(claude.script.calls) == 10 and all(
        answer["by"]["attested"] for answer in answers
    )


def test_a_halt_leaves_the_project_alone(session, host):
    assert session(Script({"propose": OPPOSE, "sign": OPPOSE})).steps[-1]["outcome"] == "halted"
    assert "discounted" not in (host.project / "shop/cart.py").read_text()


def test_a_blocker_is_reworked(session):
    claude = session(Script({"audit:qa": [objection()]}))
    assert [step["id"] for step in claude.steps if step["step"] == "execute"] == ["e1", "e2"]
    assert claude.steps[-1]["outcome"] == "passed"


def test_an_agent_that_stops_without_answering_is_sent_once_more(session):
    claude = session(Script({"audit:qa": None}))
    assert claude.steps[-1]["outcome"] == "unreviewed" and claude.script.count("audit:qa") == 2
