"""`ensembra status [words]`"""

from __future__ import annotations

import os

from ensembra.cli.console import report
from ensembra.features import status
from ensembra.store.project import Project


def main(words: list[str], as_json: bool) -> int:
    wanted, limit = _parse(words)
    rows = status.rows(Project(os.getcwd()), wanted, limit)
    report(as_json, {"runs": rows}, status.table(rows, wanted))
    return 0


def _parse(words: list[str]) -> tuple[list[str], int]:
    """Returns the words to search for, and how many runs to show."""
    if not words:
        return [], status.SHOWN
    from ensembra.cli.parser import Parser  # here, as it would be a fifth of a plain call's time

    parser = Parser("status")
    parser.add_argument(
        "words", nargs="*", help="show only runs whose id, request, preset or outcome has them all"
    )
    parser.add_argument("--limit", type=int, default=status.SHOWN, help="how many runs to show")
    args = parser.parse_args(words)
    return args.words, args.limit
