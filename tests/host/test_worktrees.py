"""A session that enters a worktree, in the real Claude Code."""

from tests.support.anthropic import call
from tests.support.main_model import TOOL, Claude
from tests.support.projects import REQUEST, ROOT, cli, events, journal_path


class Mover(Claude):
    """Enters a worktree, and then starts the run."""

    def _relay(self, request):
        if request.turn == 0:
            tools = f"select:EnterWorktree,{TOOL}start,{TOOL}advance"
            return [call("ToolSearch", query=tools, max_results=3)]
        if request.turn == 1:
            return [call("EnterWorktree", name="fix")]
        if request.turn == 2:
            return [call(TOOL + "start", arguments=f"bugfix {REQUEST}")]
        return super()._relay(request)


def test_the_run_and_its_checks_follow_the_session(host, monkeypatch):
    monkeypatch.setenv("ENSEMBRA_HOME", str(host.home / ".ensembra"))
    cli(host.project, "allow", "check", 'python3 -c "from shop.cart import discounted"')
    worktree = host.project / ".claude/worktrees/fix"
    claude = Mover(worktree)
    host.ask("Fix the cart in a worktree.", claude, [ROOT], allow=["Write", "EnterWorktree"])
    assert claude.finished and not claude.errors, claude.steps
    done = claude.steps[-1]
    assert done["outcome"] == "passed"
    assert "no checks" not in done["say"]
    assert "discounted" not in (host.project / "shop/cart.py").read_text()
    assert not journal_path(host.project, done["run"]).exists()
    answers = events(worktree, done["run"], "answered")
    assert {answer["by"]["attested"] for answer in answers} == {True}
