"""The plan as Markdown. The text is the plan: what the user edits is what the auditors read."""

from __future__ import annotations

import re

from ensembra.json_schema import Json
from ensembra.pipeline.deliberation import consensus, reuse
from ensembra.pipeline.deliberation.rounds import DRAFT
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage

MAX_PLAN = 100_000
AMENDMENTS = "## Amendments by the user (these win over anything above)"
_ITEM = re.compile(r" {0,3}(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(\S.*)")
_STEP_FILES = re.compile(r"\(files: ([^\n]{1,4000})\)$")


def draft(state: State) -> Json:
    """The orchestrator's answer, or nothing if the user wrote the plan."""
    visit = state.last(Stage.PLAN)
    return (visit.body(DRAFT) if visit else None) or {}


def responses(state: State) -> list[Json]:
    """Every concern with the plan's `answer`. One that the plan passed over is dissent."""
    given = {response["concern"]: response for response in draft(state).get("responses", ())}
    silence = {"text": "The plan does not answer this.", "resolution": "dissent"}
    replies = [
        (concern, given.get(concern["id"], silence)) for concern in consensus.concerns(state)
    ]
    return [
        {**c, "answer": reply["text"], "resolution": reply["resolution"]} for c, reply in replies
    ]


def missed_reuse(state: State) -> dict[str, str]:
    """The real candidates, if any seat chose new code over them."""
    proposals = consensus.proposals(state)
    anew = any(
        body.get("reuse_analysis", {}).get("decision") == "new" for body in proposals.values()
    )
    return (
        reuse.real_candidates(proposals)
        if anew and reuse.MISSED in reuse.devices(state.settings)
        else {}
    )


def render(state: State) -> str:
    body = draft(state)
    files = dict.fromkeys(path for step in body["steps"] for path in step["files"])
    replies = responses(state)
    steps = [
        s["action"] + (f" (files: {', '.join(s['files'])})" if s["files"] else "")
        for s in body["steps"]
    ]
    blocks = [
        f"# {_line(body['title'])}",
        _listed(
            "Reuse that was missed",
            [f"`{name}` at {at}" for name, at in missed_reuse(state).items()],
        ),
        f"## Decision\n{_line(body['decision']).lstrip('#')}",
        _listed("Where your answers changed the reading", body.get("readings", [])),
        _listed("Files", list(files)),
        _listed("Steps", steps, numbered=True),
        _listed("Acceptance criteria", body["criteria"], numbered=True),
        _listed(
            "Concerns answered", [r["answer"] for r in replies if r["resolution"] == "answered"]
        ),
        _listed(
            "Dissent",
            [f"{r['role']}: {r['text']}" for r in replies if r["resolution"] == "dissent"],
        ),
        _listed("Installed skills and agents that fit", state.facts["gather"].get("skills", [])),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _line(value: str) -> str:
    return " ".join(value.split())


def _listed(title: str, items: list[str], numbered: bool = False) -> str:
    rows = [
        f"{f'{n}.' if numbered else '-'} {_line(item)}"
        for n, item in enumerate(items, 1)
        if item.strip()
    ]
    return "\n".join([f"## {title}", *rows]) if rows else ""


def amended(text: str, words: str) -> str:
    heading = "" if AMENDMENTS in text else f"\n{AMENDMENTS}\n"
    return f"{text.rstrip()}\n{heading}- {_line(words)}\n"


def parse(text: str) -> Json:
    """Any Markdown is a plan. Lists under Files, Steps and Acceptance criteria get their meaning."""
    title = ""
    lists: dict[str, list[str]] = {"files": [], "steps": [], "criteria": []}
    current: list[str] = []
    for line in text.splitlines():
        item = _ITEM.match(line)
        heading = line.strip(" #*_:").lower()
        if item and not (current and line.startswith("  ")):
            current.append(item[1].strip())
        elif line.startswith("#") or heading in (*lists, "acceptance criteria"):
            title = title or (line[2:].strip() if line.startswith("# ") else "")
            current = next(
                (items for name, items in lists.items() if name in heading.split()[:3]), []
            )
        elif current and line[:1].isspace() and line.strip():
            current[-1] += " " + line.strip()
    steps = []
    for action in lists["steps"]:
        named = _STEP_FILES.search(action)
        steps.append({"action": action, "files": named[1].split(", ") if named else []})
    listed = [entry.split("`")[1] if entry.count("`") > 1 else entry for entry in lists["files"]]
    files = list(dict.fromkeys(listed + [path for step in steps for path in step["files"]]))
    return {
        "text": text,
        "title": title,
        "files": files,
        "steps": steps,
        "criteria": lists["criteria"],
    }
