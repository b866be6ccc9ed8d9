"""`ensembra status [words]`"""

from __future__ import annotations

import os

from ensembra.cli.console import report
from ensembra.features import status
from ensembra.store.project import Project


def main(words: list[str], as_json: bool) -> int:
    wanted, limit = _parsed(words) if words else ([], status.SHOWN)
    rows = status.rows(Project(os.getcwd()), wanted, limit)
    report(as_json, {"runs": rows}, status.table(rows, wanted))
    return 0


def _parsed(words: list[str]) -> tuple[list[str], int]:
    from ensembra.cli.parser import Parser  # a fifth of the plain command's time

    parser = Parser("status")
    parser.add_argument(
        "words", nargs="*", help="show only runs whose id, request, preset or outcome has them all"
    )
    parser.add_argument("--limit", type=int, default=status.SHOWN, help="how many runs to show")
    args = parser.parse_args(words)
    return args.words, args.limit
