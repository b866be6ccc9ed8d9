"""The steps that `start` and `advance` return. The main model pays for every byte of them."""

from __future__ import annotations

from ensembra.conductor import progress
from ensembra.conductor.core.run import Run
from ensembra.conductor.jobs.plan_file import PLAN_FILE
from ensembra.json_schema import Json
from ensembra.pipeline import headline
from ensembra.pipeline.audit import findings, stages
from ensembra.pipeline.deliberation import consensus
from ensembra.pipeline.flow import consult_call
from ensembra.pipeline.model.state import State, Ticket
from ensembra.pipeline.model.steps import Ask
from ensembra.pipeline.model.table import Signal, Stage


def told(state: State, step: Json, events: list[Json]) -> Json:
    """Adds what has happened since the last reply."""
    say = "\n".join(filter(None, [*progress.lines(state, events, brief=True), step.get("say")]))
    return {"run": state.id, "step": step["step"], **step, "say": say}


def dispatch(agents: list[Json]) -> Json:
    do = "In one message: an Agent call each (subagent_type=agent, model, prompt=ticket), then advance."
    return {"step": "dispatch", "do": do, "agents": agents}


def wait(say: str = "Still working.") -> Json:
    return {"step": "wait", "say": say, "do": "Call advance again."}


def by_hand(tickets: list[Ticket]) -> Json:
    lines = [f"{ticket.call.seat} waits for you: ensembra seat {ticket.code}" for ticket in tickets]
    return {
        **wait("\n".join([*lines, "Then: /ensembra:resume"])),
        "do": "Show the user `say`, and stop.",
    }


def ask(question: Ask) -> Json:
    do = "Put this to the user and stop. Pass their own choice, and any note, to decide. Never choose for them."
    return {"step": "ask", "say": question.text, "do": do, "choices": list(question.choices)}


def plan_path(run: Run) -> str:
    return run.project.relative(run.journal.file(PLAN_FILE))


def execute(run: Run) -> Json:
    state = run.state
    edit = stages.edit_id(state)
    step = {"step": "execute", "id": edit}
    sent = state.visit.detail
    if state.visit.via is not Signal.REWORK or sent["source"] == "empty":
        say = (
            "No file has changed yet." if "source" in sent else f"The plan is in {plan_path(run)}."
        )
        do = f'Carry out the plan; do not commit. Then call advance with executed="{edit}".'
        step.update(say=say, do=do, plan=(state.plan or {})["text"])
        if state.options.get("parallel") and edit == "e1":
            from ensembra.conductor.jobs import parallel

            step.update(parallel.step(run))
        return step
    keys = ("id", "severity", "path", "line", "quote")
    blockers = [
        {**{k: b[k] for k in keys if k in b}, "problem": findings.problem(b)}
        for b in sent["blockers"]
    ]
    do = (
        f'Fix each finding, then call advance with executed="{edit}". If one is wrong, leave the code and add '
        "disputes=[{finding: id, reason}]."
    )
    if state.plan and state.plan["visit"] == state.visit.index:
        step["plan"], do = state.plan["text"], f"The user has revised the plan: follow it. {do}"
    return {
        **step,
        "say": f"Sent back with {len(blockers)} to fix.",
        "do": do,
        "findings": blockers,
    }


def done(run: Run) -> Json:
    state = run.state
    if "join" in state.facts:
        from ensembra.conductor.jobs import parallel

        parallel.tidy(run)
    documents = state.facts["write"]["documents"]
    step = {
        "step": "done",
        "say": "\n".join(headline.closing(state, documents)),
        "do": "Show the user `say` as it is, and stop.",
        "outcome": state.outcome,
        "consensus": consensus.percent(state, consensus.last_tally(state)),
        "documents": documents,
    }
    if state.outcome == Signal.PASSED:
        step["unanimous"] = consensus.approved(state)
    if state.outcome == Signal.PLANNED:
        step["say"] += f"\nThe plan, which you may edit: {plan_path(run)}"
    if state.outcome == Signal.REPORTED and not state.preset and state.mode != "consult":
        step["do"] = "Show the user `say`, then deal with the request yourself."
    consulted = state.last(Stage.CONSULT)
    answer = consulted.answers.get(consult_call(state).seat) if consulted else None
    if answer:
        by = f"{answer.by['link']} {answer.by['model']}".strip()
        step.update(
            say=f"{answer.call.role} ({by}):",
            answer=answer.body["answer"],
            do="Show `say` and `answer`.",
        )
    return step
