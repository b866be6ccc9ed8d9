"""Asks before an audit that would cost far more than the run announced."""

from __future__ import annotations

from ensembra.pipeline.audit import verdict
from ensembra.pipeline.model.state import State
from ensembra.pipeline.model.steps import Ask, Move, end
from ensembra.pipeline.model.table import Signal
from ensembra.pipeline.usage import CHARS_PER_TOKEN
from ensembra.text import counted, some

_USUAL_DIFF = 40_000  # characters: some 700 changed lines with their context
_BESIDE_THE_CODE = 8_000  # characters of a brief: the role, the task and earlier answers
_SMALLEST_CAUSE = 20  # a file is named unless the largest is this many times its size
_KEY = "ceiling:"  # followed by the cost that was asked about, in percent of the announced one
# In the question itself, since a commit hook shows no more than that before it gives up.
_SETTING = "To be asked less often, raise the setting `budget.ceiling`; 0 never asks."


def _usual_size(state: State) -> int:
    _, calls = state.facts["team"]["calls"]
    reserve = len(_reserve(state))
    return _size(state, calls + reserve, len(state.preset["auditors"]) + reserve + 1, _USUAL_DIFF)


def _reserve(state: State) -> list[str]:
    """Returns who joins for a large change. That is Ensembra's own choice, so it asks nobody."""
    return state.facts["team"].get("reserve", [])


def most_slices(state: State, called_in: list[str], diff_size: int) -> int | None:
    """Returns how many slices every auditor can read under the ceiling, if there is one.

    Slicing is Ensembra's own choice, so it should not be what makes a run stop and ask.
    """
    factor: int = state.settings["budget.ceiling"]
    if not factor:
        return None
    readers = len({*state.preset["auditors"], *_reserve(state), *called_in}) + 1
    most = 1 + (factor - 1) * _announced(state, readers) // readers
    for count in range(most, 0, -1):
        if _percent(state, readers, count, diff_size) <= 100 * factor:
            return count
    return most  # the user is asked however few they are


def _announced(state: State, readers: int) -> int:
    # A run that stopped at its plan announced only the calls up to there.
    return max(state.facts["team"]["calls"][1], readers)


def _calls(state: State, readers: int, slices: int) -> int:
    return _announced(state, readers) + readers * (slices - 1)


def _percent(state: State, readers: int, slices: int, diff_size: int) -> int:
    """Returns the cost as a share of the announced one, in calls or in size, whichever is more."""
    calls = _calls(state, readers, slices)
    size = _size(state, calls, readers, diff_size)
    return round(100 * max(calls / _announced(state, readers), size / _usual_size(state)))


def _size(state: State, calls: int, readers: int, diff_size: int) -> int:
    """Returns the characters that a run's seats read, if each brief is as large as it may be."""
    scanned: int = state.settings["scan.budget"]
    return calls * (scanned + _BESIDE_THE_CODE) + readers * diff_size


def if_refused(state: State) -> Move | None:
    """Returns the cancellation, if the audit would pass the ceiling and the user says no to that.

    Reworks have limits of their own, so only one reading of this diff is counted.
    """
    measured = state.facts["measure"]
    readers = len(verdict.auditors(state)) + 1
    slices = len(measured["parts"])
    diff = sum(file["size"] for file in measured["files"])
    percent = _percent(state, readers, slices, diff)
    key = f"{_KEY}{percent}"
    if key not in state.decisions and not _is_over_the_ceiling(state, percent):
        return None
    largest = sorted(measured["files"], key=lambda file: file["size"], reverse=True)
    causes = [file for file in largest if file["size"] * _SMALLEST_CAUSE >= largest[0]["size"]]
    names = [f"{file['path']} ({file['size'] // 1000:,} kB)" for file in causes]
    _, announced = state.facts["team"]["calls"]
    text = (
        f"The run announced {counted(announced, 'call')}. This diff makes that "
        f"{counted(_calls(state, readers, slices), 'call')}, and reading it takes about "
        f"{readers * diff // CHARS_PER_TOKEN:,} tokens. "
        f"Its largest files are {some(names)}."
    )
    question = Ask(key, f"{text} {_SETTING} Audit it?", ("continue", "cancel"))
    if state.require_choice(question) == "cancel":
        return end(Signal.CANCELLED, text)
    return None


def _is_over_the_ceiling(state: State, percent: int) -> bool:
    """Returns whether a cost is too high. A yes raises the ceiling, and does not remove it."""
    factor: int = state.settings["budget.ceiling"]
    accepted = [int(key.removeprefix(_KEY)) for key in state.decisions if key.startswith(_KEY)]
    return bool(factor) and percent > factor * max([100, *accepted])
