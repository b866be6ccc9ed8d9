"""Moves a run on from the terminal, with live progress, until it ends or needs somebody."""

from __future__ import annotations

import math
import signal

from ensembra.cancel import Cancel
from ensembra.cli.console import attended, prompt, report, show, show_error
from ensembra.conductor import decisions
from ensembra.conductor.conductor import Conductor
from ensembra.conductor.replies import Reply
from ensembra.errors import EnsembraError
from ensembra.pipeline.audit import findings
from ensembra.pipeline.model.records import Detail
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Ask
from ensembra.pipeline.model.table import Signal
from ensembra.process import wait_for_programs

BLOCKED = 1
UNDECIDED = 2
_AGENT_WIDTH = 16


def drive(conductor: Conductor, run: str, as_json: bool) -> int:
    """Drives the run, prints the step at which it stops, and returns the exit code."""
    step = _advance_until_needed(conductor, run)
    while step["step"] == "done" and (following := conductor.next_milestone(run)):
        show(step["say"], aside=True)
        run = following
        step = _advance_until_needed(conductor, run)
    state = conductor.driver(run).run.state
    report(as_json, {**step, "do": _what_to_do(step)}, _text(step, state))
    return _exit_code(state, step.get("outcome"))


def _exit_code(state: State, outcome: str | None) -> int:
    if state.mode.reviews and outcome not in (Signal.PASSED, Signal.FAILED):
        return UNDECIDED  # a hook or a CI job must never take an unfinished review for a pass
    if outcome in (Signal.FAILED, Signal.HALTED):
        return BLOCKED
    return UNDECIDED if outcome == Signal.UNREVIEWED else 0


def _advance_until_needed(conductor: Conductor, run: str) -> Reply:
    driver = conductor.driver(run)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Windows has no SIGHUP, and `nohup` means that the run is to outlast its terminal.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        while True:
            step = driver.advance(math.inf, Cancel(), lambda line: show(line, aside=True))
            question = driver.run.state.question
            if step["step"] != "ask" or question is None:
                return step
            if not _settle(conductor, run, question):
                return step
    finally:
        conductor.interrupt()
        wait_for_programs()


def _settle(conductor: Conductor, run: str, question: Ask) -> bool:
    """Answers the question, and returns whether it could. After a slip, a person is asked again."""
    if not attended():
        return _settle_unattended(conductor, run, question)
    choices = ", ".join(question.choices)
    while True:
        line = prompt(f"{question.text}\nType {choices}; words after it are the note.")
        if not line:
            return False
        choice, _, note = line.partition(" ")
        try:
            with conductor.opened(run) as held:
                decisions.decide(held, choice, note, question.key)
            return True
        except EnsembraError as error:
            show_error(error)


def _settle_unattended(conductor: Conductor, run: str, question: Ask) -> bool:
    """Gives the question its own answer for nobody being there, and returns whether it has one."""
    if not question.unattended:
        return False
    taken = f"Nobody is at the terminal, so: {question.unattended}. {question.advice}"
    show(f"{question.text}\n{taken.rstrip()}", aside=True)
    with conductor.opened(run) as held:
        decisions.decide_unattended(held, question)
    return True


def _what_to_do(step: Reply) -> str:
    """Returns how to go on with a run under way. An ended one has `headline.next_step` in `say`."""
    resume = f"ensembra resume {step['run']}"
    if step["step"] == "dispatch":
        return (
            "No provider could take these seats. For each, `ensembra seat TICKET` prints the brief "
            f"and `ensembra seat TICKET --answer FILE` hands in the answer. Then: {resume}\n"
            "To have models answer, see `ensembra doctor`."
        )
    if step["step"] == "execute":
        dispute = '\nIf a finding is wrong, add: --dispute ID "why"' if "findings" in step else ""
        return f"Make the edits, by hand or with any tool. Then: {resume}{dispute}"
    if step["step"] == "ask":
        return f"Answer with: {resume} --choice {'|'.join(step['choices'])} [--note WORDS]"
    return ""


def _text(step: Reply, state: State) -> str:
    lines = [step["say"], step.get("plan", ""), step.get("answer", "")]
    # The agent's name would not do, since a project's own role borrows the orchestrator's.
    roles = {ticket.id: call.role for call, ticket in state.visit.tickets.items()}
    for agent in step.get("agents", []):
        lines.append(f"  {roles[agent['ticket']]:{_AGENT_WIDTH}} {agent['ticket']}")
    if "findings" in step:
        lines += _what_to_fix(state.visit.detail)
    lines += [f"Also written: {path}" for path in step.get("documents", [])[1:]]
    lines.append(_what_to_do(step))
    return "\n".join(filter(None, lines))


def _what_to_fix(sent_back: Detail) -> list[str]:
    lines = []
    for blocker in sent_back["blockers"]:
        lines.append(findings.describe(blocker))
        finding = findings.as_finding(blocker)
        if finding and findings.is_reproduced(finding):
            probe = finding["probe"]
            lines += [
                f"With this in {probe['file']}, `{probe['command']}` shows it:",
                probe["code"],
            ]
            lines.append(finding["probed"]["output"])
    lesser = sent_back.get("lesser", [])
    return lines + [f"{findings.describe(finding)} (optional)" for finding in lesser]
