"""The steps that `start` and `advance` return. The main model pays for every byte of them."""

from __future__ import annotations

from typing import Literal, TypedDict

from ensembra.conductor import progress
from ensembra.conductor.calls.tickets import Dispatch
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs import parallel
from ensembra.conductor.jobs.plan_file import PLAN_FILE
from ensembra.pipeline import headline
from ensembra.pipeline.audit import findings, stages
from ensembra.pipeline.deliberation import consensus, plan
from ensembra.pipeline.flow import consult_call
from ensembra.pipeline.model.events import Event
from ensembra.pipeline.model.records import Blocker, Probe, Severity
from ensembra.pipeline.model.state import State, Ticket
from ensembra.pipeline.model.steps import Ask
from ensembra.pipeline.model.table import Signal, Stage
from ensembra.text import counted

_START_WORKERS = (
    "In one message, start a general-purpose Agent for each worker that has none running, with no "
    'isolation and the prompt "Read <brief> and do what it says." Edit nothing yourself. Once all '
    'have ended, well or not, call advance with executed="e1".'
)
_OFFER_THE_PLAN = (
    "Show the user `say`, and offer `plan` unchanged as your plan. Once they approve it and plan "
    "mode has ended, do not edit yet: call advance with this `run` and resume=true."
)
_DO_THE_REST = (
    'Do what `say` leaves to do, yourself; do not commit. Then call advance with executed="e1".'
)


class ToFix(TypedDict, total=False):
    """A blocker as whoever edits gets it. A failing check or a criterion has no place."""

    id: str
    severity: Severity
    path: str
    line: int
    quote: str
    problem: str
    optional: bool  # it blocks nothing
    probe: Probe
    output: str  # what the probe printed


class Reply(TypedDict, total=False):
    """One step. CONTRACT.md says which step has which fields."""

    run: str
    step: Literal["dispatch", "execute", "wait", "ask", "done"]
    say: str  # for the user
    do: str  # for the main model
    agents: list[Dispatch]
    choices: list[str]
    id: str
    plan: str
    findings: list[ToFix]
    workers: list[parallel.Worker]
    outcome: str | None
    consensus: int | None
    unanimous: bool
    documents: list[str]
    answer: str


def with_news(state: State, reply: Reply, events: list[Event]) -> Reply:
    """Returns the reply with the run's id, and with what has happened since the last reply."""
    lines = [*progress.short_lines(state, events), reply.get("say", "")]
    return {"run": state.id, **reply, "say": "\n".join(filter(None, lines))}


def dispatch(agents: list[Dispatch]) -> Reply:
    do = (
        "In one message, in this order: an Agent call each (subagent_type=agent, model, "
        "prompt=ticket, description=its role), then advance."
    )
    return {"step": "dispatch", "do": do, "agents": agents}


def wait(say: str) -> Reply:
    return {"step": "wait", "say": say, "do": "Call advance again."}


def by_hand(tickets: list[Ticket]) -> Reply:
    lines = [f"{ticket.call.seat} waits for you: ensembra seat {ticket.id}" for ticket in tickets]
    say = "\n".join([*lines, "Then: /ensembra:resume"])
    return {"step": "wait", "say": say, "do": "Show the user `say`, and stop."}


def set_aside(state: State) -> Reply:
    say = (
        f"Run {state.id} is set aside, and its edits are still in the files. To take it up again: "
        f"/ensembra:resume {state.id} (ensembra resume {state.id})."
    )
    return {"step": "wait", "say": say, "do": "Show the user `say`, and stop."}


def ask(question: Ask) -> Reply:
    do = (
        "Put this to the user and stop. Pass their own choice, and any note, to decide. Never "
        "choose for them."
    )
    return {"step": "ask", "say": question.text, "do": do, "choices": list(question.choices)}


def plan_path(run: Run) -> str:
    return run.project.relative(run.journal.file(PLAN_FILE))


def execute(run: Run) -> Reply:
    state = run.state
    is_rework = state.visit.via is Signal.REWORK
    if is_rework and state.visit.detail["source"] != "empty":
        return _fix_findings(state)
    edit = stages.edit_id(state)
    current = state.require_plan()
    shown = [*plan.in_a_few_lines(current), f"The plan is in {plan_path(run)}."]
    work = "the plan"
    if "milestone" in current:
        work = f"only steps {', '.join(map(str, current['milestone']['steps']))} of the plan"
    reply: Reply = {
        "step": "execute",
        "id": edit,
        "say": "No file has changed yet." if is_rework else "\n".join(shown),
        "do": f'Carry out {work}; do not commit. Then call advance with executed="{edit}".',
        "plan": current["text"],
    }
    if state.options.get("parallel") and edit == "e1":
        reply.update(_for_workers(run))
    return reply


def _for_workers(run: Run) -> Reply:
    """Returns the fields in which a first Execute with `--parallel` differs from a usual one."""
    facts = run.state.facts
    if "split" in facts and "instead" in facts["split"]:
        return {"say": facts["split"]["instead"]}
    if not parallel.are_out(run):
        rest = facts["join"]["rest"] if "join" in facts else ""
        return {"say": rest, "do": _DO_THE_REST} if rest else {}
    workers = parallel.unfinished_workers(run)
    lines = [f"Work is open in {counted(len(workers), 'worktree')}."]
    if not run.hosted:
        lines += [f"  {worker['folder']}  (its steps: {worker['brief']})" for worker in workers]
        lines.append("Work in those, and resume from the project's own folder.")
    return {"say": "\n".join(lines), "do": _START_WORKERS, "workers": workers}


def _fix_findings(state: State) -> Reply:
    edit = stages.edit_id(state)
    blockers = state.visit.detail["blockers"]
    reply: Reply = {"step": "execute", "id": edit}
    do = (
        f'Fix each finding, then call advance with executed="{edit}". If one is wrong, leave the '
        "code and add disputes=[{finding: id, reason}]."
    )
    if state.plan and state.plan["visit"] == state.visit.index:
        reply["plan"] = state.plan["text"]
        do = f"The user has revised the plan: follow it. {do}"
    to_fix = [_to_fix(blocker) for blocker in blockers]
    lesser = state.visit.detail.get("lesser", [])
    to_fix += [{**_to_fix(finding), "optional": True} for finding in lesser]
    say = f"Sent back with {len(blockers)} to fix."
    if lesser:
        say = (
            f"Sent back with {len(blockers)} to fix, and {counted(len(lesser), 'lesser finding')}."
        )
        do += " One marked optional needs no dispute: fix it unless it is wrong."
    if any("probe" in each for each in to_fix):
        do += " The server runs each probe again. Add its case to the project's own tests."
    return {**reply, "say": say, "do": do, "findings": to_fix}


def _to_fix(blocker: Blocker) -> ToFix:
    finding = findings.as_finding(blocker)
    if finding is None:
        return {"id": blocker["id"], "problem": findings.problem(blocker)}
    to_fix: ToFix = {
        "id": finding["id"],
        "severity": finding["severity"],
        "path": finding["path"],
        "line": finding["line"],
        "quote": finding["quote"],
        "problem": findings.problem(finding),
    }
    if findings.is_reproduced(finding):
        to_fix["probe"] = finding["probe"]
        to_fix["output"] = finding["probed"]["output"]
    return to_fix


def done(run: Run) -> Reply:
    state = run.state
    documents = state.facts["write"]["documents"]
    reply: Reply = {
        "step": "done",
        "say": "\n".join(headline.closing(state, documents, run.hosted)),
        "do": "Show the user `say` as it is, and stop.",
        "outcome": state.outcome,
        "consensus": consensus.standing_percent(state),
        "documents": documents,
    }
    if state.mode.edits and state.all(Stage.EXECUTE):
        reply["do"] = "Show the user `say` as it is, tell them briefly what you built, and stop."
    if state.outcome == Signal.PASSED:
        reply["unanimous"] = consensus.is_approved(state)
    if state.outcome == Signal.PLANNED:
        reply["say"] += f"\nThe plan, which you may edit: {plan_path(run)}"
        if state.options.get("in_plan_mode"):
            reply["plan"] = state.require_plan()["text"]
            reply["do"] = _OFFER_THE_PLAN
    if state.outcome == Signal.REPORTED and state.mode.has_preset and not state.has_team:
        reply["do"] = "Show the user `say`, then deal with the request yourself."
    consulted = state.last(Stage.CONSULT)
    answer = consulted.answers.get(consult_call(state)) if consulted else None
    if answer:
        by = f"{answer.by['link']} {answer.by['model']}".strip()
        reply["say"] = f"{answer.call.role} ({by}):"
        reply["do"] = "Show `say` and `answer`."
        reply["answer"] = answer.dialogue["answer"]
    return reply
