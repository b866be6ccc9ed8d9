"""Moves a run on from the terminal, with live progress, until it ends or needs somebody."""

from __future__ import annotations

import signal

from ensembra.cancel import Cancel
from ensembra.cli.console import attended, prompt, report, show
from ensembra.conductor import decisions
from ensembra.conductor.conductor import Conductor
from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline.audit import findings
from ensembra.pipeline.model.steps import Ask

BLOCKED, UNDECIDED = 1, 2
_EXIT = {"failed": BLOCKED, "halted": BLOCKED, "unreviewed": UNDECIDED}


def drive(conductor: Conductor, run: str, as_json: bool) -> int:
    step = until_needed(conductor, run)
    report(as_json, {**step, "do": _next(step)}, _text(step))
    if conductor.driver(run).run.state.mode.reviews and step.get("outcome") not in (
        "passed",
        "failed",
    ):
        return UNDECIDED  # a hook or a CI job must never take an unfinished review for a pass
    return _EXIT.get(step.get("outcome", ""), 0)


def until_needed(conductor: Conductor, run: str) -> Json:
    driver = conductor.driver(run)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while True:
            step = driver.advance(float("inf"), Cancel(), lambda line: show(line, aside=True))
            question = driver.run.state.question
            if not (step["step"] == "ask" and question and _settled(conductor, run, question)):
                return step
    finally:
        conductor.interrupt()


def _settled(conductor: Conductor, run: str, question: Ask) -> bool:
    while True:
        if attended():
            line = prompt(
                f"{question.text}\nType {', '.join(question.choices)}; words after it are the note."
            )
        else:
            line = question.unattended
            if line:
                show(
                    f"{question.text}\nNobody is at the terminal, so: {line}. See `ensembra allow`.",
                    aside=True,
                )
        if not line:
            return False
        choice, _, note = line.partition(" ")
        try:
            with conductor.opened(run) as held:
                decisions.decide(held, choice, note, question.key)
            return True
        except EnsembraError as error:
            if not attended():
                raise
            show(str(error), aside=True)


def _next(step: Json) -> str:
    resume = f"ensembra resume {step['run']}"
    dispute = '\nIf a finding is wrong, add: --dispute ID "why"' if "findings" in step else ""
    return {
        "dispatch": (
            "No provider could take these seats. For each, `ensembra seat TICKET` prints the brief and "
            f"`ensembra seat TICKET --answer FILE` hands in the answer. Then: {resume}\n"
            "To have models answer, see `ensembra doctor`."
        ),
        "execute": f"Make the edits, by hand or with any tool. Then: {resume}{dispute}",
        "ask": f"Answer with: {resume} --choice {'|'.join(step.get('choices', ()))} [--note WORDS]",
    }.get(step["step"], "")


def _text(step: Json) -> str:
    lines = [step["say"], step.get("plan"), step.get("answer")]
    lines += [
        f"  {agent['agent'].partition(':')[2]:16} {agent['ticket']}"
        for agent in step.get("agents", ())
    ]
    lines += map(findings.describe, step.get("findings", ()))
    lines += [f"Also written: {path}" for path in step.get("documents", ())[1:]]
    return "\n".join(filter(None, [*lines, _next(step)]))
