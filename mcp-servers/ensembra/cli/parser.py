"""A command's arguments, with errors of one line."""

from __future__ import annotations

import argparse
from typing import NoReturn

from ensembra.cli.main import COMMANDS
from ensembra.errors import EnsembraError


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, epilog: str = "") -> None:
        super().__init__(
            f"ensembra {command}",
            description=COMMANDS[command] + ". --json prints the result as JSON.",
            epilog=epilog,
            # With no width, argparse would import shutil and the compression modules to find one.
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=100),
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise EnsembraError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")
