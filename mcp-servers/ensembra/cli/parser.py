"""A command's arguments, with errors of one line."""

from __future__ import annotations

import argparse
from typing import NoReturn

from ensembra.cli.main import COMMANDS
from ensembra.errors import EnsembraError

_HELP_WIDTH = 100


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, epilog: str = "") -> None:
        super().__init__(
            f"ensembra {command}",
            description=COMMANDS[command] + ". --json prints the result as JSON.",
            epilog=epilog,
            formatter_class=_formatter,
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        sentence = message[0].upper() + message[1:]
        raise EnsembraError("bad-usage", f"{sentence}. See `{self.prog} --help`.")


def _formatter(prog: str) -> argparse.HelpFormatter:
    # With no width, argparse would import shutil and the compression modules to find one.
    return argparse.RawDescriptionHelpFormatter(prog, width=_HELP_WIDTH)
