"""`ensembra config [list | get KEY | set KEY VALUE | reset KEY | undo | check | WORDS]`"""

from __future__ import annotations

import json
import os
import re
from itertools import groupby
from typing import TYPE_CHECKING

from ensembra.cli.console import attended, prompt, report, show
from ensembra.errors import EnsembraError
from ensembra.features.config import subcommands
from ensembra.features.config.outcome import Outcome
from ensembra.store.project import Project

if TYPE_CHECKING:
    from ensembra.features.config.menus import Menu

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_USUAL_COLUMNS = 80  # for a terminal that does not know its size


def main(words: list[str], as_json: bool) -> int:
    if "-h" in words or "--help" in words:
        show(f"usage: ensembra config [COMMAND] [--json]\n\n{subcommands.USAGE}")
        return 0
    project = Project(os.getcwd())
    if not words and attended():
        result = _run_picker(project)
    else:
        _refuse_lost_quotes(words)
        result = subcommands.perform(project, " ".join(word or '""' for word in words))
    say = result.pop("say")
    if "value" in result and not as_json:  # so that `$(ensembra config get KEY)` is the value alone
        value = result["value"]
        show(value if isinstance(value, str) else json.dumps(value))
        show(say, aside=True)
    else:
        report(as_json, result or {"usage": say}, say)
    return 0


def _refuse_lost_quotes(words: list[str]) -> None:
    """Raises if joining the words would approve another command than the one that was typed."""
    if not words or words[0].lower() != "checks":
        return
    for _, group in groupby(words[2:], lambda word: word == ";;"):
        command = list(group)
        if len(command) > 1 and any(map(_needs_quotes, command)):
            raise EnsembraError(
                "bad-usage",
                "Your shell has taken the quotes out of the command. Quote the whole of it, as in: "
                "ensembra config checks add \"pytest -k 'a or b'\"",
            )


def _needs_quotes(word: str) -> bool:
    """Returns whether a shell would split the word. An operator by itself is meant as one."""
    is_operator = re.fullmatch(r"\d?[|&;<>]+\d?", word)
    return not is_operator and re.search(r"[\s|&;<>()'\"]", word) is not None


def _run_picker(project: Project) -> Outcome:
    from ensembra.features.config.picker import Picker  # here, since no subcommand needs it

    picker = Picker(project)
    show(
        "Type an option's letter or name. Enter goes back, and `quit` leaves without saving.",
        aside=True,
    )
    while picker.result is None:
        answer = _ask(picker.menu)
        if answer is None:
            picker.leave()
        else:
            picker.answer(answer)
    return picker.result


def _ask(menu: Menu) -> str | None:
    """Returns a letter's label, other text as it was typed, or None if the user breaks off."""
    try:
        line = prompt(_drawn(menu))
    except KeyboardInterrupt:
        return None
    if line is None:
        return None
    labels = {_letter(index): option.label for index, option in enumerate(menu.options)}
    return labels.get(line.lower(), line)


def _letter(index: int) -> str:
    """Returns a to z, then a1 to z1, and so on. A number could be the value itself."""
    lap, place = divmod(index, len(_LETTERS))
    return f"{_LETTERS[place]}{lap or ''}"


def _drawn(menu: Menu) -> str:
    import shutil
    import textwrap

    columns = shutil.get_terminal_size().columns or _USUAL_COLUMNS
    rows = [
        textwrap.fill(line, columns, break_on_hyphens=False) for line in menu.question.splitlines()
    ]
    width = max(len(option.label) for option in menu.options)
    indent = " " * (len("  a) ") + width + len("  "))  # as far as the descriptions
    for index, option in enumerate(menu.options):
        row = f"  {_letter(index)}) {option.label:{width}}  {option.description}"
        rows.append(textwrap.fill(row, columns, subsequent_indent=indent, break_on_hyphens=False))
    return "\n".join(["", *rows])
