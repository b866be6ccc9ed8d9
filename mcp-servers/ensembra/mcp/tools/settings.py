"""The `settings` tool. Each menu is ready for the host's AskUserQuestion: the model only relays."""

from __future__ import annotations

import os
from typing import NamedTuple, TypedDict

from ensembra.errors import EnsembraError
from ensembra.features.config import subcommands
from ensembra.features.config.menus import Menu
from ensembra.features.config.outcome import Outcome
from ensembra.features.config.phrases import Unclear
from ensembra.features.config.picker import Picker
from ensembra.json_schema import Json
from ensembra.mcp.session import ToolCall
from ensembra.store.project import Project
from ensembra.text import one_line, printable

_MOST_OPTIONS = 4  # the host's limit
_LONGEST_HEADER = 12  # the host's limit
_LONGEST_DESCRIPTION = 600
_MOST_OPEN_MENUS = 8
_ID_BYTES = 3
_MORE = "More…"
_ASK = (
    "Call AskUserQuestion with `questions` unchanged, then `settings` with this `menu` and the "
    "user's `answers`. If they decline, stop. Without AskUserQuestion, show the question and its "
    "options, say that `/ensembra:config list` and `/ensembra:config KEY VALUE` work here, and "
    "stop."
)


class _HostOption(TypedDict):
    label: str
    description: str


class _HostQuestion(TypedDict):
    """A question as AskUserQuestion takes it."""

    question: str
    header: str
    options: list[_HostOption]
    multiSelect: bool


class _Reply(TypedDict, total=False):
    """Either a menu to put to the user, or the end."""

    menu: str  # the id to send back with the answer
    questions: list[_HostQuestion]
    say: str
    saved: bool
    do: str  # for the main model


class _OpenMenu(NamedTuple):
    picker: Picker
    page: int  # the one that is shown


# Each menu that awaits its answer, oldest first. An id is good for one answer.
_open_menus: dict[str, _OpenMenu] = {}


def settings(
    call: ToolCall, words: str = "", menu: str = "", answers: Json | None = None
) -> _Reply:
    if menu or answers:
        return _take_answer(menu, answers or {})
    return _take_words(Project(call.root), words)


def _take_words(project: Project, words: str) -> _Reply:
    """Does what the words say, or opens the picker if there are none or they are unclear."""
    if not words.strip():
        return _open_menu(Picker(project))
    try:
        return _closing(subcommands.perform(project, words))
    except Unclear as unclear:
        picker = Picker(project)
        picker.offer(unclear)
        return _open_menu(picker)


def _take_answer(menu_id: str, answers: Json) -> _Reply:
    if menu_id not in _open_menus:
        raise EnsembraError(
            "menu-closed",
            "That menu is closed. Use the newest `menu`, or call settings with no arguments.",
        )
    given = list(answers.values())
    if len(given) != 1 or not isinstance(given[0], (str, int)):
        raise EnsembraError(
            "bad-argument", "answers must map the question to the user's one answer, as text."
        )
    picker, page = _open_menus.pop(menu_id)
    text = str(given[0])
    if text.rstrip(".…").lower() == "more":
        return _open_menu(picker, page + 1)
    picker.answer(text)
    return _open_menu(picker) if picker.result is None else _closing(picker.result)


def _open_menu(picker: Picker, page: int = 0) -> _Reply:
    """Keeps the picker under a new id, and returns its menu."""
    menu_id = os.urandom(_ID_BYTES).hex()
    _open_menus[menu_id] = _OpenMenu(picker, page)
    if len(_open_menus) > _MOST_OPEN_MENUS:
        oldest = next(iter(_open_menus))
        del _open_menus[oldest]
    question: _HostQuestion = {
        "question": printable(picker.menu.question),
        "header": one_line(picker.menu.header, _LONGEST_HEADER),
        "options": _options_on_page(picker.menu, page),
        "multiSelect": False,
    }
    return {"menu": menu_id, "questions": [question], "do": _ASK}


def _options_on_page(menu: Menu, page: int) -> list[_HostOption]:
    """Returns a short menu whole, or a page of a long one. The last page leads to the first."""
    options = [_host_option(option.label, option.description) for option in menu.options]
    if len(options) <= _MOST_OPTIONS:
        return options
    per_page = _MOST_OPTIONS - 1  # leaves room for the way to the next
    starts = range(0, len(options), per_page)
    start = starts[page % len(starts)]
    end = start + per_page
    others = ", ".join(option["label"] for option in options[end:] + options[:start])
    return [*options[start:end], _host_option(_MORE, f"Or type one of: {others}")]


def _host_option(label: str, description: str) -> _HostOption:
    return {"label": label, "description": one_line(description, _LONGEST_DESCRIPTION)}


def _closing(result: Outcome) -> _Reply:
    say = printable(result["say"])
    saved = result.get("saved", False)
    if saved:
        say += "\nIt applies from the next run. `/ensembra:config undo` takes back the last save."
    return {"say": say, "saved": saved, "do": "Show `say` in a code block, and stop."}
