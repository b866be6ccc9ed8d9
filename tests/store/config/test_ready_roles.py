"""The roles in examples/agents, seated as docs/your-team.md says."""

import re

import pytest

from tests.support.players import Script, objection, relay, upholding
from tests.support.projects import ROOT, append, cli, write

ROLES = sorted((ROOT / "examples" / "agents").glob("*.md"))
PAGE = (ROOT / "docs" / "your-team.md").read_text("utf-8").partition("## Ready roles")[2]


@pytest.mark.parametrize("path", ROLES, ids=lambda path: path.stem)
def test_a_ready_role_audits_with_its_own_prompt_and_can_block(server, project, path):
    role = path.stem
    assert f"examples/agents/{path.name}" in PAGE
    text = path.read_text("utf-8")
    preset = re.search(r"```json\n(.*?)```", PAGE, re.S)[1].replace("databases", role)
    write(project / ".claude/ensembra", {f"agents/{role}.md": text, "presets/review.json": preset})
    assert cli(project, "allow", "project").returncode == 0
    append(project)
    script = Script({f"audit:{role}": objection(), "final": upholding})
    done = relay(server, server.call("start", arguments="review"), script)
    assert done["outcome"] == "failed"
    assert text.rpartition("---\n")[2].strip() in script.briefs[f"audit:{role}"]


def test_a_terminal_lists_such_a_seat_under_its_own_name(project):
    text = (ROOT / "examples" / "agents" / "databases.md").read_text("utf-8")
    preset = re.search(r"```json\n(.*?)```", PAGE, re.S)[1]
    files = {"agents/databases.md": text, "presets/review.json": preset}
    write(project / ".claude/ensembra", files)
    assert cli(project, "allow", "project").returncode == 0
    append(project)
    assert re.findall(r"(?m)^  (\S+) +\d{6}-", cli(project, "review").stdout) == ["qa", "databases"]
