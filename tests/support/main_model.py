"""A scripted Claude for the real host: the main thread relays, and sub-agents play a `Script`."""

import json
import re

from tests.support.anthropic import call, flatten, text
from tests.support.players import Script
from tests.support.projects import EDIT

TOOL = "mcp__plugin_ensembra_engine__"


def _objects(results):
    texts = (flatten(result.get("content")).strip() for result in results)
    return [json.JSONDecoder().raw_decode(found)[0] for found in texts if found.startswith('{"')]


class Claude:
    def __init__(self, project, script=None, first=None):
        """`first` is the slash command's tool call; by default, `start` with its arguments."""
        self.project, self.script, self.first = project, script or Script(), first
        self.steps, self.errors, self.finished = [], [], False
        self._after_edit, self._agent = None, {}

    def __call__(self, request):
        self.errors += [
            flatten(result["content"]) for result in request.results if result.get("is_error")
        ]
        if request.agent_id:
            return [self._seat(request)]
        return self._relay(request) if request.tools else [text("A title")]

    def _seat(self, request):
        ticket = re.search(r"\d{6}-\w{4}\.\w{8}", flatten(request.messages[0]["content"]))[0]
        if request.turn == 0:
            return call(TOOL + "seat", ticket=ticket)
        given = [found for found in _objects(request.results) if "brief" in found]
        answer = self.script.answer(given[0]["brief"], given[0]["schema"]) if given else None
        return text("done") if answer is None else call(TOOL + "seat", ticket=ticket, answer=answer)

    def _relay(self, request):
        if request.turn == 0:
            return [call("ToolSearch", query=f"select:{TOOL}start,{TOOL}advance", max_results=2)]
        if request.turn == 1:
            typed = re.search(
                r"<arguments>(.*)</arguments>",
                "".join(flatten(m["content"]) for m in request.messages),
                re.S,
            )
            return [self.first or call(TOOL + "start", arguments=typed[1])]
        steps = [found for found in _objects(request.results) if "step" in found]
        self.steps += steps
        # Under -p the Agent tool offers the foreground; in a terminal it does not.
        offered = "run_in_background" in request.tools["Agent"]["input_schema"]["properties"]
        self._agent = {"description": "seat", **({"run_in_background": False} if offered else {})}
        if steps:
            return self._follow(steps[-1])
        if self._after_edit:
            return [self._after_edit.pop(0)]
        return [text("Nothing to do.")]

    def _follow(self, step):
        advance = call(TOOL + "advance", run=step["run"])
        if step["step"] == "dispatch":
            agents = [
                call(
                    "Agent",
                    **self._agent,
                    subagent_type=a["agent"],
                    model=a["model"],
                    prompt=a["ticket"],
                )
                for a in step["agents"]
            ]
            return [*agents, advance]
        if step["step"] == "execute":
            path = self.project / "shop/cart.py"
            content = path.read_text() + (EDIT if "plan" in step else f"# attempt {step['id']}\n")
            self._after_edit = [
                call("Write", file_path=str(path), content=content),
                call(TOOL + "advance", run=step["run"], executed=step["id"]),
            ]
            return [call("Read", file_path=str(path))]
        if step["step"] == "wait":
            return [advance]
        self.finished = True
        return [text(step["say"])]
