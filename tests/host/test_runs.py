"""From slash command to report in the real Claude Code, under -p and in a terminal."""

import pytest

from tests.support.anthropic import Refused
from tests.support.main_model import Claude
from tests.support.players import Script, objection
from tests.support.projects import REQUEST, ROOT, events

OPPOSE = {"stance": "oppose", "summary": "The cart already has coupons."}
# Only the edit itself is allowed in advance, so any prompt for one of our own steps would stop the
# run.
EDITS = "Write"
STARTED_AHEAD = {"orchestrator", "final-auditor", "scribe"}  # and turned away if not needed


@pytest.fixture(params=["print", "manual", "auto"])
def session(request, host):
    def run(script=None, prompt=f"/ensembra:run feature {REQUEST}"):
        claude = Claude(host.project, script)
        if request.param == "print":
            seen = host.ask(prompt, claude, [ROOT], allow=[EDITS])
            denied = {
                each["tool_input"]["description"] for each in seen.result["permission_denials"]
            }
            assert denied <= STARTED_AHEAD
        else:
            seen = host.interact(
                prompt,
                claude,
                lambda _: claude.finished,
                [ROOT],
                mode=request.param,
                args=["--allowedTools", EDITS],
                timeout=120,
            )
            assert "Do you want" not in seen.stderr
        assert claude.finished and not claude.errors, (claude.steps, seen.stderr[-2000:])
        claude.seen = seen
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
    assert len(claude.seen.subagents) == 10  # one request for each seat
    assert not any("Your task, as" in request for request in claude.seen.main if request.tools)
    assert not any("no report was delivered" in request for request in claude.seen.main)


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


def test_a_seat_that_dies_of_an_api_error_ends_the_run_with_the_reason(session):
    def refuse(brief):
        raise Refused("Your credit is used up")

    done = session(Script({"audit:qa": refuse})).steps[-1]
    assert done["outcome"] == "unreviewed" and "Your credit is used up" in done["say"]


def test_a_mention_in_a_brief_stays_text(session, host):
    (host.project / ".git/notes.txt").write_text("a private note")
    points = {"proposal": ["See @.git/notes.txt and !`cat .git/notes.txt`"]}
    claude = session(Script({"propose": points}))
    assert "@.git/notes.txt" in claude.script.briefs["plan:orchestrator"]
    assert not any("a private note" in request for request in claude.seen.requests)
