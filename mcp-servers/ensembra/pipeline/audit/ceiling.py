"""Asks before an audit that would cost far more than the run announced."""

from __future__ import annotations

from ensembra.pipeline import usage
from ensembra.pipeline.audit import verdict
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Ask, Move, end
from ensembra.pipeline.model.table import Signal
from ensembra.text import counted, some

_KEY = "ceiling"
_FILES_NAMED = 5


def if_refused(state: State) -> Move | None:
    """Returns the cancellation, if the audit would pass the ceiling and the user says no to that.

    Reworks have limits of their own, so only what one reading of this diff adds is counted.
    """
    factor = state.settings["budget.ceiling"]
    measured = state.facts["measure"]
    readers = len(verdict.auditors(state)) + 1
    _, announced = state.facts["team"]["calls"]
    calls = announced + readers * (len(measured["parts"]) - 1)
    for_a_call = usage.tokens_for_a_call(state.settings)
    size = sum(file["size"] for file in measured["files"])
    tokens = calls * for_a_call + readers * size // usage.CHARS_PER_TOKEN
    # A yes raises the ceiling for the rest of the run, but does not remove it.
    approved = [int(key.partition(":")[2]) for key in state.decisions if key.startswith(f"{_KEY}:")]
    accepted = max([announced * for_a_call, *approved])
    key = f"{_KEY}:{tokens}"
    if not factor or (tokens <= factor * accepted and key not in state.decisions):
        return None
    largest = sorted(measured["files"], key=lambda file: file["size"], reverse=True)
    names = [f"{file['path']} ({file['size'] // 1000:,} kB)" for file in largest]
    text = (
        f"The run announced {counted(announced, 'call')}, or about {announced * for_a_call:,} "
        f"tokens. This diff makes that {counted(calls, 'call')} and about {tokens:,} tokens. "
        f"Its largest files are {some(names, _FILES_NAMED)}."
    )
    if state.require_choice(Ask(key, f"{text} Audit it?", ("continue", "cancel"))) == "cancel":
        return end(Signal.CANCELLED, text)
    return None
