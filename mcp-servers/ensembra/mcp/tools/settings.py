"""The `settings` tool. Each menu comes ready for the host's AskUserQuestion, so the model only relays."""

from __future__ import annotations

import os

from ensembra.errors import EnsembraError
from ensembra.features.config import subcommands
from ensembra.features.config.phrases import Unclear
from ensembra.features.config.picker import Picker
from ensembra.json_schema import Json
from ensembra.mcp.session import ToolCall
from ensembra.store.project import Project
from ensembra.text import one_line, printable

MOST_OPTIONS, HEADER = 4, 12  # the host's limits
OPEN_MENUS = 8
MORE = "More…"
_ASK = (
    "Call AskUserQuestion with `questions` unchanged, then `settings` with this `menu` and the user's `answers`. "
    "If they decline, stop. Without AskUserQuestion, show the question and its options, say that "
    "`/ensembra:config list` and `/ensembra:config KEY VALUE` work here, and stop."
)
# Each menu that awaits its answer, with its picker and the page that is shown. An id is good for one answer.
_open: dict[str, tuple[Picker, int]] = {}


def settings(call: ToolCall, words: str = "", menu: str = "", answers: Json | None = None) -> Json:
    if menu or answers:
        return _answered(menu, answers or {})
    project = Project(os.getcwd())
    if not words.strip():
        return _reply(Picker(project))
    try:
        return _done(subcommands.perform(project, words))
    except Unclear as unclear:
        picker = Picker(project)
        picker.offer(unclear)
        return _reply(picker)


def _answered(menu: str, answers: Json) -> Json:
    if menu not in _open:
        raise EnsembraError(
            "That menu is closed. Use the newest `menu`, or call settings with no arguments."
        )
    given = list(answers.values())
    if len(given) != 1 or not isinstance(given[0], (str, int)):
        raise EnsembraError("answers must map the question to the user's one answer, as text.")
    picker, page = _open.pop(menu)
    text = str(given[0])
    if text.rstrip(".…").lower() == "more":
        return _reply(picker, page + 1)
    picker.answer(text)
    return _reply(picker)


def _reply(picker: Picker, page: int = 0) -> Json:
    if picker.result is not None:
        return _done(picker.result)
    name = os.urandom(3).hex()
    _open[name] = (picker, page)
    if len(_open) > OPEN_MENUS:
        del _open[next(iter(_open))]
    question = {
        "question": printable(picker.menu.question),
        "header": one_line(picker.menu.header, HEADER),
        "options": [
            {"label": label, "description": one_line(text, 600)}
            for label, text in _page(picker, page)
        ],
        "multiSelect": False,
    }
    return {"menu": name, "questions": [question], "do": _ASK}


def _page(picker: Picker, page: int) -> list[tuple[str, str]]:
    """A long menu is shown three options at a time, and the last page leads round to the first."""
    options = [(option.label, option.description) for option in picker.menu.options]
    if len(options) <= MOST_OPTIONS:
        return options
    starts = range(0, len(options), MOST_OPTIONS - 1)
    start = starts[page % len(starts)]
    end = start + starts.step
    others = ", ".join(label for label, _ in options[end:] + options[:start])
    return [*options[start:end], (MORE, f"Or type one of: {others}")]


def _done(result: Json) -> Json:
    say = printable(result["say"])
    if result.get("saved"):
        say += "\nIt applies from the next run. `/ensembra:config undo` takes back the last save."
    return {
        "say": say,
        "saved": bool(result.get("saved")),
        "do": "Show `say` in a code block, and stop.",
    }
