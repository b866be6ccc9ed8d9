"""`ensembra config [list | get KEY | set KEY VALUE | reset KEY | undo | check | WORDS]`"""

from __future__ import annotations

import json
import os
from contextlib import suppress

from ensembra.cli.console import attended, prompt, report, show
from ensembra.features.config import subcommands
from ensembra.json_schema import Json
from ensembra.store.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensembra.features.config.menus import Menu


def main(words: list[str], as_json: bool) -> int:
    if {"-h", "--help"} & set(words):
        show(f"usage: ensembra config [COMMAND] [--json]\n\n{subcommands.USAGE}")
        return 0
    project = Project(os.getcwd())
    if not words and attended():
        result = _pick(project)
    else:
        result = subcommands.perform(project, " ".join(word or '""' for word in words))
    say = result.pop("say")
    if "value" in result and not as_json:  # so that `$(ensembra config get KEY)` is the value alone
        value = result["value"]
        show(value if isinstance(value, str) else json.dumps(value))
        show(say, aside=True)
    else:
        report(as_json, result or {"usage": say}, say)
    return 0


def _pick(project: Project) -> Json:
    from ensembra.features.config.picker import Picker

    picker = Picker(project)
    show(
        "Type an option's letter or name. Enter goes back, and `quit` leaves without saving.",
        aside=True,
    )
    while picker.result is None:
        line = None
        with suppress(KeyboardInterrupt):
            line = prompt(_drawn(picker.menu))
        if line is None:
            picker.leave()
        else:
            labels = {_letter(n): option.label for n, option in enumerate(picker.menu.options)}
            picker.answer(labels.get(line.lower(), line))
    return picker.result


def _letter(index: int) -> str:
    """Letters, since a number may be the value itself."""
    return chr(ord("a") + index % 26) + str(index // 26 or "")


def _drawn(menu: Menu) -> str:
    import shutil
    import textwrap

    columns = shutil.get_terminal_size().columns or 80  # a terminal may not know its size
    width = max(len(option.label) for option in menu.options)
    rows = [
        textwrap.fill(line, columns, break_on_hyphens=False) for line in menu.question.splitlines()
    ]
    for number, option in enumerate(menu.options):
        row = f"  {_letter(number)}) {option.label:{width}}  {option.description}"
        rows.append(
            textwrap.fill(row, columns, subsequent_indent=" " * (width + 7), break_on_hyphens=False)
        )
    return "\n".join(["", *rows])
