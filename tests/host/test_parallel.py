"""`--parallel` in the real Claude Code, with general-purpose sub-agents as the workers."""

import re

import pytest

from tests.support.anthropic import call, flatten, text
from tests.support.finished_runs import QUICK, TWO_STEPS, status
from tests.support.main_model import TOOL, Claude
from tests.support.players import Script
from tests.support.projects import EDIT, ROOT, SHOP

CART, DOC = "shop/cart.py", "docs/discount.md"
PROMPT = re.compile(r"Read (\S+) and do what it says")


class Foreman(Claude):
    """Starts the workers and waits for each to end. The one numbered `dying` stops half way."""

    def __init__(self, project, dying):
        super().__init__(project, Script({"plan": TWO_STEPS}))
        self.dying, self.waiting, self.worked = dying, None, {}

    def _seat(self, request):
        brief = PROMPT.search(flatten(request.messages[0]["content"]))
        if not brief:
            return super()._seat(request)
        if request.turn == 0:
            return call("Read", file_path=brief[1])
        if request.turn == 1:
            read = request.new_text
            folder, marker = (
                re.search(r"\S+/\d\n", read)[0].strip(),
                re.search(r"\S+\.done", read)[0],
            )
            edits = [call("Write", file_path=f"{folder}/{DOC}", content="Ten percent.\n")]
            if re.search(r"Your steps\W+\d+\W+\d+\W+1\. Add", read):
                path = f"{folder}/{CART}"
                edits = [
                    call("Read", file_path=path),
                    call("Write", file_path=path, content=SHOP[CART] + EDIT),
                ]
            ending = (
                []
                if folder.endswith(self.dying)
                else [call("Write", file_path=marker, content="done")]
            )
            self.worked[brief[1]] = edits + ending
        left = self.worked[brief[1]]
        return left.pop(0) if left else text(f"Worker {brief[1][-4]} has ended")

    def _relay(self, request):
        if not self.waiting:
            return super()._relay(request)
        if not all(f"Worker {number} has ended" in request for number in (1, 2)):
            return [text("Waiting for the workers.")]
        step, self.waiting = self.waiting, None
        return [call(TOOL + "advance", run=step["run"], executed=step["id"])]

    def _follow(self, step):
        if "workers" in step:
            self.waiting = step
            prompts = [f"Read {worker['brief']} and do what it says." for worker in step["workers"]]
            return [
                call("Agent", description="worker", subagent_type="general-purpose", prompt=p)
                for p in prompts
            ]
        if step["step"] == "execute":
            self._after_edit = [call(TOOL + "advance", run=step["run"], executed=step["id"])]
            return [
                call("Write", file_path=str(self.project / DOC), content="By the main model.\n")
            ]
        return super()._follow(step)


@pytest.mark.parametrize("dying", ["none", "2"])
@pytest.mark.parametrize("where", ["print", "terminal"])
def test_workers_edit_with_no_prompt_beyond_accepting_edits(host, where, dying):
    claude, prompt = Foreman(host.project, dying), f"/ensembra:run --parallel {QUICK}"
    if where == "print":
        seen = host.ask(prompt, claude, [ROOT], mode="acceptEdits", timeout=180)
        assert not seen.result["permission_denials"]
    else:
        seen = host.interact(
            prompt, claude, lambda _: claude.finished, [ROOT], mode="acceptEdits", timeout=180
        )
        assert "Do you want" not in seen.stderr
    assert claude.finished and not claude.errors, (claude.errors, claude.steps, seen.stderr[-2000:])
    assert claude.steps[-1]["outcome"] == "passed" and status(host.project) == [
        f" M {CART}",
        f"?? {DOC}",
    ]
    assert (host.project / DOC).read_text() == (
        "By the main model.\n" if dying == "2" else "Ten percent.\n"
    )
    assert not (host.project / ".ensembra-workers").exists()
    assert not any("Your own copy of the project" in request for request in seen.main)
