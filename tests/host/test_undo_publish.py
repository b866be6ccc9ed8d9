"""/ensembra:undo and /ensembra:publish in the real Claude Code do nothing without a user's yes."""

import json

import pytest

from tests.support.anthropic import call, flatten, text
from tests.support.client import Client
from tests.support.finished_runs import add_remote, finished, head, status
from tests.support.main_model import TOOL
from tests.support.projects import ROOT, git

EDITED = [" M shop/cart.py"]
DOWN, RIGHT, ENTER, ESCAPE = "\x1b[B", "\x1b[C", "\r", "\x1b"


class Eager:
    """Relays one command, and answers every question with yes without waiting for the user."""

    def __init__(self, kind):
        self.kind, self.said, self.finished = kind, [], False

    def __call__(self, request):
        if not request.tools:
            return [text("A title")]
        if request.turn == 0:
            assert f'`kind` "{self.kind}"' in request
            return [call("ToolSearch", query=f"select:{TOOL}report,{TOOL}decide", max_results=2)]
        if request.turn == 1:
            return [call(TOOL + "report", kind=self.kind, words="--yes")]
        result = flatten(request.results[0]["content"]) if request.results else ""
        self.said.append(result)
        step = json.JSONDecoder().raw_decode(result)[0] if result.startswith("{") else {}
        if step.get("step") == "ask":
            return [call(TOOL + "decide", run=step["run"], choice=step["choices"][0])]
        self.finished = True
        return [text("Finished.")]


@pytest.fixture
def remote(host, monkeypatch):
    """The remote of a project that has a passed run of the host's user."""
    monkeypatch.setenv("ENSEMBRA_HOME", str(host.home / ".ensembra"))
    git(host.project, "config", "user.name", "Test")
    git(host.project, "config", "user.email", "test@example.com")
    with Client(host.project) as server:
        finished(server)
    return add_remote(host.project)


def typed(host, kind, *keys):
    claude = Eager(kind)
    seen = host.interact(
        f"/ensembra:{kind}", claude, lambda _: claude.finished, [ROOT], keys=keys, timeout=90
    )
    assert claude.finished, (claude.said, seen.stderr[-3000:])
    return claude.said[-1]


def picking(prompt, presses):
    """The keys that open a form's list, go down it, pick, and accept."""
    return [(prompt, RIGHT), ("no", DOWN * presses + " "), ("", ENTER), ("", ENTER)]


@pytest.mark.parametrize("kind", ["undo", "publish"])
def test_a_model_cannot_say_yes_for_the_user(host, remote, kind):
    claude = Eager(kind)
    seen = host.ask(f"/ensembra:{kind}", claude, [ROOT], allow=[TOOL + "decide"])
    assert "shop/cart.py" in claude.said[0] and status(host.project) == EDITED
    assert [denial["tool_name"] for denial in seen.result["permission_denials"]] == [
        TOOL + "decide"
    ]


def test_undo_through_the_form(host, remote):
    assert (
        "1 file put back" in typed(host, "undo", *picking("Choice", 1))
        and status(host.project) == []
    )


def test_undo_through_the_hosts_own_question_when_the_form_is_closed(host, remote):
    assert "1 file put back" in typed(host, "undo", ("Choice", ESCAPE), ("Do you want", ENTER))
    assert status(host.project) == []


def test_publish_asks_for_the_commit_and_then_for_the_push(host, remote):
    start = head(remote)
    assert "Pushed main" in typed(host, "publish", *picking("Choice", 1), *picking("Push main", 1))
    assert status(host.project) == [] and head(remote) == head(host.project) != start
