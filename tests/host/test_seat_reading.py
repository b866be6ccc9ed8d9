"""What Read and Grep show to a seat, and to everyone else, in the real Claude Code."""

import json
import os

import pytest

from tests.support.anthropic import call, flatten, scripted
from tests.support.main_model import Claude
from tests.support.projects import REQUEST, ROOT, write

PASSWORD = "plain" + "wordsonly"
TOKEN = "ghp_" + "Zx81Kq0PmVb7" * 3
CELL = {"cell_type": "code", "source": [f"key = '{TOKEN}'"], "outputs": [], "metadata": {}}
FILES = {
    ".env": f"DB_PASSWORD={PASSWORD}\nOTHER=unshown\n",
    ".gitattributes": "vault/* filter=git-crypt\n",
    "vault/pay.txt": "salaries are unshown\n",
    "shop/api-1-b.py": f"import os\nkey = '{TOKEN}'\nprint('{PASSWORD}')\n",
    "book.ipynb": json.dumps({"cells": [CELL], "metadata": {}, "nbformat": 4}),
}


class Curious(Claude):
    """The first seat opens files before it answers."""

    def __init__(self, project):
        super().__init__(project)
        self.reader = None
        self.seen = None

    def _seat_turn(self, request):
        if request.turn == 0 and self.__dict__.setdefault("chosen", request) is request:
            self.reader = request.agent_id
            return list(self.calls().values())
        if request.agent_id == self.reader and request.turn == 1:
            by_id = {each["tool_use_id"]: flatten(each["content"]) for each in request.results}
            sent = next(each for each in request.messages if each["role"] == "assistant")
            self.seen = dict(zip(self.calls(), [by_id[each["id"]] for each in sent["content"]]))
            request.turn = 0
        return super()._seat_turn(request)

    def calls(self):
        journal = next(self.project.glob(".claude/ensembra/runs/*/journal.jsonl"))
        pattern = "unshown|ghp_|print"
        return {
            "secret": call("Read", file_path=str(self.project / ".env")),
            "link": call("Read", file_path="notes.txt"),
            "spelling": call("Read", file_path=" shop/../.env "),
            "fenced": call("Read", file_path="vault/pay.txt"),
            "journal": call("Read", file_path=str(journal)),
            "home": call("Read", file_path="~/.aws/config"),
            "one secret": call("Grep", pattern=".", path=".env", output_mode="content"),
            "code": call("Read", file_path="shop/api-1-b.py", offset=2, limit=2),
            "notebook": call("Read", file_path="book.ipynb"),
            "rows": call("Grep", pattern=pattern, output_mode="content", **{"-n": False, "-C": 1}),
            "parts": call(
                "Grep",
                pattern="Zx81",
                path="shop/api-1-b.py",
                output_mode="content",
                **{"-o": True},
            ),
            "names": call("Grep", pattern="unshown|print"),
            "counts": call("Grep", pattern="unshown|print", output_mode="count"),
            "glob": call("Glob", pattern="shop/api*"),
        }


@pytest.mark.parametrize("in_a_terminal", [False, True])
def test_a_seat_is_shown_no_more_than_a_brief_would_hold(host, in_a_terminal):
    write(host.project, FILES)
    write(host.home, {".aws/config": "unshown\n"})
    os.symlink(".env", host.project / "notes.txt")
    claude = Curious(host.project)
    prompt = f"/ensembra:run ops {REQUEST}"
    if in_a_terminal:
        run = host.interact(prompt, claude, lambda _: claude.seen, [ROOT], timeout=120)
    else:
        run = host.ask(prompt, claude, [ROOT], allow=["Write"])
        assert claude.steps[-1]["outcome"] == "passed"
    seen = claude.seen
    for name in ("secret", "link", "spelling", "fenced", "journal", "home", "one secret"):
        assert "[closed-to-seats]" in seen[name], seen
    assert seen["code"].startswith("2\tkey = '[REDACTED:")
    assert "\n3\tprint('[REDACTED:" in seen["code"]
    assert "key = '[REDACTED:" in seen["notebook"]
    assert "shop/api-1-b.py-1-import os\nshop/api-1-b.py:2:key = '[REDACTED:" in seen["rows"]
    assert seen["parts"].startswith("2:key = '[REDACTED:")
    assert seen["names"].startswith("Found 1 file\nshop/api-1-b.py")
    assert seen["counts"].startswith("shop/api-1-b.py:1\n\nFound 1 total")
    assert seen["glob"].startswith("shop/api-1-b.py")
    for hidden in (PASSWORD, "Zx81", "unshown"):
        assert not any(hidden in request for request in run.subagents)


def test_the_main_model_and_other_agents_read_as_before(host):
    write(
        host.project,
        {**FILES, "large.txt": ("row \1\2" * 70 + "\n") * 45_000, "raw.dat": b"\0\xff"},
    )
    read = call("Read", file_path=str(host.project / ".env"))
    others = [
        read,
        call("Grep", pattern="row", output_mode="content", head_limit=0),
        call("Read", file_path="raw.dat"),
    ]
    agent = call(
        "Agent", description="x", prompt="x", subagent_type="ensembra:qa", run_in_background=False
    )
    run = host.ask("Look", scripted([read, agent], {"test engineer": [others]}), [ROOT], timeout=50)
    assert PASSWORD in run.main[1] and PASSWORD in run.subagents[1]
    assert "large.txt:1:row " in run.subagents[1]
    assert "hook" not in run.subagents[1].new_text
