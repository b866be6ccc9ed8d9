"""Scripted seats, and a relay that plays the main model's part."""

import json
import re

from tests.support.projects import QUOTE, append, cli, cli_json, events

_TELLS = {
    "peer_signatures": "sign",
    "proposal": "propose",
    "steps": "plan",
    "preset": "triage",
    "terms": "terms",
    "questions": "clarify",
    "stance": "ratify",
    "lessons": "document",
    "answer": "consult",
}
PLAN = {
    "title": "Add a cart discount",
    "decision": "Add discounted() beside total().",
    "steps": [{"action": "Add discounted(items, percent).", "files": ["shop/cart.py"]}],
    "criteria": ["Ten percent off 1000 cents is 900."],
    "alternatives": ["A percent argument on total(): it would change every caller."],
}


def role_of(brief):
    return re.findall(r"^## Your task, as ([\w-]+)", brief, re.MULTILINE)[-1]


def kind_of(schema, role=""):
    fields = schema["properties"]
    if "verdict" in fields:
        return "final" if role == "final-auditor" else "audit"
    told = next((kind for field, kind in _TELLS.items() if field in fields), None)
    return told or ("analyse" if "findings" in fields else "handover")


def filled(schema, index=0):
    """The smallest valid value. The first word of each enum is the agreeable one."""
    if schema["type"] == "object":
        numbered = ("proposal", "concern", "finding")
        fields = schema["properties"]
        return {
            name: filled(fields[name], index if name in numbered else 0)
            for name in schema["required"]
        }
    if schema["type"] == "array":
        return [filled(schema["items"], n) for n in range(schema.get("minItems", 0))]
    if "enum" in schema:
        return schema["enum"][index]
    return {"string": "As asked.", "integer": 1, "boolean": False}[schema["type"]]


def finding(
    quote=QUOTE,
    severity="high",
    path="shop/cart.py",
    line=1,
    problem="Over 100 percent goes negative.",
):
    return {"path": path, "line": line, "quote": quote, "problem": problem, "severity": severity}


def objection(**fields):
    return {"verdict": "rework", "findings": [finding(**fields)]}


def upholding(brief):
    """Returns the answer of a final auditor who agrees with each blocker that it is to rule on."""
    ids = re.findall(r"^F\d+", brief.partition("Disputes to rule on")[2], re.MULTILINE)
    rulings = [{"finding": name, "reason": "It is real.", "ruling": "upheld"} for name in ids]
    return {"rulings": rulings, "verdict": "rework"} if ids else {}


class Script:
    """Agrees with everything, except as told.

    Keys are a kind of call, or "kind:role". A value is the fields to change, None to give no
    answer, a function of the brief that returns either, or a list of those to use in turn before
    agreeing again.
    """

    def __init__(self, lines=None):
        self.lines = {
            key: list(v) if isinstance(v, list) else v for key, v in (lines or {}).items()
        }
        self.calls = []
        self.briefs = {}

    def answer(self, brief, schema):
        role = role_of(brief)
        kind = kind_of(schema, role)
        self.calls.append(f"{kind}:{role}")
        self.briefs[f"{kind}:{role}"] = brief
        line = self.lines.get(f"{kind}:{role}", self.lines.get(kind, {}))
        if isinstance(line, list):
            line = line.pop(0) if line else {}
        if callable(line):
            line = line(brief)
        return (
            None if line is None else {**filled(schema), **(PLAN if kind == "plan" else {}), **line}
        )

    def count(self, prefix):
        return sum(call.startswith(prefix) for call in self.calls)


def edit_once(folder, step):
    append(folder, *([f"# attempt {step['id']}\n"] if "findings" in step else []))


def whole_brief(client, ticket):
    first = client.call("seat", ticket=ticket)
    rest = [
        client.call("seat", ticket=ticket, page=page)["brief"]
        for page in range(2, first.get("pages", 1) + 1)
    ]
    return "".join([first["brief"], *rest]), first["schema"]


def _due(client, step):
    """A step's agents, less those that a host with hooks would hold back."""
    agents = step.get("agents", [])
    if not agents or not getattr(client, "has_hooks", False):
        return agents
    issued = {event["ticket"] for event in events(client.folder, step["run"], "ticketed")}
    return [agent for agent in agents if agent["ticket"] in issued]


def relay(client, step, script=None, edit=edit_once, until=()):
    """Follows steps over MCP until the run ends, asks, or reaches a step in `until`.

    `edit` may return disputes.
    """
    script = script or Script()
    for _ in range(200):
        if step["step"] in ("done", "ask", *until):
            return step
        extra = {}
        for agent in _due(client, step):
            answer = script.answer(*whole_brief(client, agent["ticket"]))
            if answer is None:
                assert cli(client.folder, "seat", agent["ticket"], "--skip").returncode == 0
            else:
                client.call("seat", ticket=agent["ticket"], answer=answer)
        if step["step"] == "execute":
            extra = {"executed": step["id"], "disputes": edit(client.folder, step)}
        step = client.call("advance", run=step["run"], **extra)
    raise AssertionError(f"the run never ended: {step}")


def relay_cli(folder, step, script=None, edit=edit_once, until=()):
    """The same through the command line, answering each seat by hand."""
    script = script or Script()
    for _ in range(200):
        assert "error" not in step, step
        if step["step"] in ("done", "ask", *until):
            return step
        for agent in step.get("agents", ()):
            answer = script.answer(**cli_json(folder, "seat", agent["ticket"]))
            how = ["--skip"] if answer is None else ["--answer", json.dumps(answer)]
            assert cli_json(folder, "seat", agent["ticket"], *how).get("accepted")
        disputes = edit(folder, step) if step["step"] == "execute" else None
        words = [word for d in disputes or () for word in ("--dispute", d["finding"], d["reason"])]
        step = cli_json(folder, "resume", step["run"], *words)
    raise AssertionError(f"the run never ended: {step}")
