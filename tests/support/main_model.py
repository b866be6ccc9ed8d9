"""A scripted Claude for the real host: the main thread relays, and sub-agents play a `Script`."""

import json
import re

from tests.support.anthropic import call, flatten, text
from tests.support.players import Script
from tests.support.projects import EDIT

TOOL = "mcp__plugin_ensembra_engine__"
_EXPECTED = "not-due|Refused"  # an agent that was started ahead, and an error that a test planted
_SCHEMA = "`answer` in this schema:\n"


def _objects(results):
    texts = (flatten(result.get("content")).strip() for result in results)
    return [json.JSONDecoder().raw_decode(found)[0] for found in texts if found.startswith('{"')]


def ticket_in(prompt):
    return re.findall(r"\d{6}-\w{4}\.\w{8}(?:-\w{6})?", prompt)[-1]


def brief_in(prompt):
    """The brief and the schema in the prompt that the hook gave an agent."""
    brief, _, schema = prompt.rpartition(_SCHEMA)
    return {"brief": brief, "schema": json.JSONDecoder().raw_decode(schema)[0]}


def _calls(request):
    """The names of the tools that the model has called so far."""
    replies = (each["content"] for each in request.messages if each["role"] == "assistant")
    return [block["name"] for reply in replies for block in reply if block["type"] == "tool_use"]


class Claude:
    def __init__(self, project, script=None, first=None, edit=("shop/cart.py", EDIT)):
        """`first` is the slash command's tool call; by default, `start` with its arguments."""
        self.project, self.script, self.first = project, script or Script(), first
        self.edited, self.edit = edit
        self.steps, self.errors, self.finished = [], [], False
        self._after_edit, self._agent = None, {}

    def __call__(self, request):
        refused = [flatten(each["content"]) for each in request.results if each.get("is_error")]
        self.errors += [why for why in refused if not re.search(_EXPECTED, why)]
        if request.agent_id:
            return self._seat_turn(request)
        if request.tools:
            return self._relay(request)
        is_safety_check = "<severity>" in request.new_text  # auto mode has one for each agent
        return [text("<severity>0</severity>" if is_safety_check else "A title")]

    def _seat_turn(self, request):
        said = self._seat(request)
        is_answer = "answer" in said.get("input", {})
        if is_answer and "after `seat`, call SubagentHandback" in request:
            return [said, call("SubagentHandback", message="done")]
        return [said]

    def _seat(self, request):
        prompt = flatten(request.messages[0]["content"])
        ticket = ticket_in(prompt)
        given = [found for found in _objects(request.results) if "brief" in found]
        if _SCHEMA in prompt and request.turn == 0:
            given = [brief_in(prompt)]
        elif request.turn == 0:
            return call(TOOL + "seat", ticket=ticket)
        answer = self.script.answer(given[0]["brief"], given[0]["schema"]) if given else None
        if answer is not None:
            return call(TOOL + "seat", ticket=ticket, answer=answer)
        if "SubagentHandback" in request.tools and "SubagentHandback" not in _calls(request):
            return call("SubagentHandback", message="done")
        return text("done")

    def _first_message(self, request):
        said = "".join(flatten(message["content"]) for message in request.messages)
        typed = re.search(r"<arguments>(.*)</arguments>", said, re.S)
        first = self.first or call(TOOL + "start", arguments=typed[1])
        search = call("ToolSearch", query=f"select:{first['name']},{TOOL}advance", max_results=2)
        if "ToolSearch" not in request.tools or request.turn:
            return [first]
        if first["name"] not in request.tools:  # a real model has to load it first
            return [search]
        return [first, call("ToolSearch", query=f"select:{TOOL}advance", max_results=1)]

    def _relay(self, request):
        if _calls(request) in ([], ["ToolSearch"]):
            return self._first_message(request)
        steps = [found for found in _objects(request.results) if "step" in found]
        self.steps += steps
        # Under -p the Agent tool offers the foreground; in a terminal it does not.
        offered = "run_in_background" in request.tools["Agent"]["input_schema"]["properties"]
        self._agent = {"run_in_background": False} if offered else {}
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
                    description=a["agent"].removeprefix("ensembra:"),
                    subagent_type=a["agent"],
                    model=a["model"],
                    prompt=a["ticket"],
                )
                for a in step["agents"]
            ]
            return [*agents, advance]
        if step["step"] == "execute":
            path = self.project / self.edited
            content = path.read_text() + (
                self.edit if "plan" in step else f"# attempt {step['id']}\n"
            )
            self._after_edit = [
                call("Write", file_path=str(path), content=content),
                call(TOOL + "advance", run=step["run"], executed=step["id"]),
            ]
            return [call("Read", file_path=str(path))]
        if step["step"] == "wait":
            return [advance]
        self.finished = True
        return [text(step["say"])]
