"""`ensembra status [words]`"""

from __future__ import annotations

import os

from ensembra.cli.console import Parser, report
from ensembra.conductor import listing
from ensembra.store.project import Project


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("status")
    parser.add_argument("words", nargs="*", help="show only runs whose id, request, preset or outcome has them all")
    parser.add_argument("--limit", type=int, default=listing.SHOWN, help="how many runs to show")
    args = parser.parse_args(words)
    rows = listing.rows(Project(os.getcwd()), args.words, args.limit)
    report(as_json, {"runs": rows}, listing.table(rows, args.words))
    return 0
