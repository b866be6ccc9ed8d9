"""The plan as Markdown. The text is the plan: what the user edits is what the auditors read."""

from __future__ import annotations

from typing import NamedTuple

from ensembra.pipeline.deliberation import consensus, layouts, milestones, reuse
from ensembra.pipeline.deliberation.rounds import DRAFT
from ensembra.pipeline.model.records import Draft, PlanText, Resolution, Step
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.table import Stage
from ensembra.text import capped, one_line

_MOST_SHOWN = 5
_LONGEST_SHOWN = 160
MAX_PLAN = 100_000
AMENDMENTS = "## Amendments by the user (these win over anything above)"


class AnsweredConcern(NamedTuple):
    role: str
    text: str
    answer: str
    resolution: Resolution


def draft(state: State) -> Draft:
    """Returns the orchestrator's answer, which is empty if the user wrote the plan."""
    visit = state.last(Stage.PLAN)
    answer = visit.answers.get(DRAFT) if visit else None
    return answer.draft if answer else {}


def responses(state: State) -> list[AnsweredConcern]:
    """Returns every concern with the plan's answer. One that the plan passed over is dissent."""
    given = {response["concern"]: response for response in draft(state).get("responses", ())}
    answered = []
    for concern in consensus.concerns(state):
        response = given.get(concern.id)
        answer = response["text"] if response else "The plan does not answer this."
        resolution = response["resolution"] if response else "dissent"
        answered.append(AnsweredConcern(concern.role, concern.text, answer, resolution))
    return answered


def missed_reuse(state: State) -> dict[str, str]:
    """Returns the place of each real candidate that was passed over with no sound reason."""
    return reuse.missed(consensus.proposals(state)) if _tells_of_reuse(state) else {}


def declined_reuse(state: State) -> dict[str, reuse.Declined]:
    """Returns each real candidate that was turned down with a sound reason."""
    return reuse.declined(consensus.proposals(state)) if _tells_of_reuse(state) else {}


def _tells_of_reuse(state: State) -> bool:
    return reuse.MISSED in reuse.devices(state.settings)


def render(state: State) -> str:
    body = draft(state)
    files = dict.fromkeys(path for step in body["steps"] for path in step["files"])
    missed = [f"`{name}` at {place}" for name, place in missed_reuse(state).items()]
    declined = [
        f"`{name}` at {each.place}: {each.reason}" for name, each in declined_reuse(state).items()
    ]
    concerns = responses(state)
    answered = [each.answer for each in concerns if each.resolution == "answered"]
    dissent = [f"{each.role}: {each.text}" for each in concerns if each.resolution == "dissent"]
    blocks = [
        f"# {_line(body['title'])}",
        _listed("Reuse that was missed", missed),
        f"## Decision\n{_line(body['decision']).lstrip('#')}",
        _listed("Where your answers changed the reading", body.get("readings", [])),
        _listed("Files", list(files)),
        _listed("Steps", [_step_as_text(step) for step in body["steps"]], numbered=True),
        _listed("Acceptance criteria", body["criteria"], numbered=True),
        _listed("Knowingly left out", body.get("limits", [])),
        _listed("Considered and not reused", declined),
        _listed("Concerns answered", answered),
        _listed("Dissent", dissent),
        _listed("Installed skills and agents that fit", state.facts["gather"].get("skills", [])),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _step_as_text(step: Step) -> str:
    if step["files"]:
        return f"{step['action']} (files: {', '.join(step['files'])})"
    return step["action"]


def _line(value: str) -> str:
    return " ".join(value.split())


def _listed(title: str, items: list[str], numbered: bool = False) -> str:
    rows = []
    for number, item in enumerate(items, 1):
        marker = f"{number}." if numbered else "-"
        if item.strip():
            rows.append(f"{marker} {_line(item)}")
    return "\n".join([f"## {title}", *rows]) if rows else ""


def amended(text: str, words: str) -> str:
    heading = "" if AMENDMENTS in text else f"\n{AMENDMENTS}\n"
    return f"{text.rstrip()}\n{heading}- {_line(words)}\n"


def limits(text: str) -> list[str]:
    """Returns what the plan says that it knowingly leaves out or gets wrong."""
    return layouts.read(text).limits


def in_a_few_lines(current: PlanText) -> list[str]:
    """Returns what the user should know of a plan before the edits begin."""
    lines = []
    if "milestone" in current:
        lines.append(f"Milestone {current['milestone']['number']} of {current['milestone']['of']}.")
    if current["title"]:
        lines.append(f"Plan: {one_line(current['title'], _LONGEST_SHOWN)}")
    steps = [f"- {_in_short(step['action'])}" for step in current["steps"]]
    left_out = [f"Left out: {_in_short(limit)}" for limit in limits(current["text"])]
    return [*lines, *capped(steps, _MOST_SHOWN), *capped(left_out, _MOST_SHOWN)]


def _in_short(text: str) -> str:
    """Returns the text on one line, cut between two words if it is long."""
    line = one_line(text, _LONGEST_SHOWN)
    if line == one_line(text) or " " not in line[_LONGEST_SHOWN // 2 :]:
        return line
    return f"{line.rpartition(' ')[0]} …"


def for_run(state: State, text: str) -> PlanText:
    """Returns what a plan's text means for this run, which may be one milestone of it."""
    fixes_findings = "earlier" in state.options and "milestone" not in state.options
    if state.options.get("parallel") or (fixes_findings and "plan" in state.options):
        return parse(text)
    whole = parse(text)
    return milestones.narrowed(whole, _milestone_due(state, whole["steps"]))


def _milestone_due(state: State, steps: list[Step]) -> int:
    """Returns the run's milestone among these steps, which an edit may have grouped anew."""
    at_the_start = layouts.read(state.options.get("plan", ""))
    if "milestone" not in state.options:
        return milestones.first_unfinished(steps, at_the_start.ticked) or 1
    number = state.options["milestone"]
    if steps == at_the_start.steps:  # two milestones may have the same words
        return number
    done = milestones.steps_before(at_the_start.steps, number)
    return min(number, milestones.first_unfinished(steps, done) or number)


def parse(text: str) -> PlanText:
    """Reads any Markdown as a plan. Lists under Files, Steps and criteria get their meaning."""
    titles = (line[2:].strip() for line in text.splitlines() if line.startswith("# "))
    layout = layouts.read(text)
    return {
        "text": text,
        "title": next(filter(None, titles), ""),
        "files": layout.files,
        "steps": layout.steps,
        "criteria": layout.criteria,
    }
