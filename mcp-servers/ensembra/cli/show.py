"""`ensembra show [run] [--html | --sarif] [--output FILE]`"""

from __future__ import annotations

import json
import os

from ensembra.cli.console import report, show
from ensembra.cli.parser import Parser
from ensembra.errors import EnsembraError
from ensembra.features import show as showing
from ensembra.store.files import write_atomic
from ensembra.store.project import Project


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("show")
    parser.add_argument(
        "run", nargs="?", default="", help="a run's id, or the end of it; the latest if not given"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--html", action="store_true", help="write one self-contained page, and print its path"
    )
    form.add_argument("--sarif", action="store_true", help="print the findings as SARIF 2.1.0")
    parser.add_argument("-o", "--output", metavar="FILE", help="write to this file, replacing it")
    args = parser.parse_args(words)
    path = args.output and os.path.abspath(args.output)
    if path and (os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path))):
        raise EnsembraError(
            f"{args.output} is a folder, a link or a device. Give --output the name of a file."
        )
    with showing.opened(Project(os.getcwd()), args.run) as journal:
        if args.html:
            path, text = path or journal.file(showing.PAGE_FILE), showing.as_page(journal)
        elif args.sarif:
            text = json.dumps(showing.as_sarif(journal), indent=2)
        else:
            text = json.dumps(showing.as_json(journal)) if as_json else showing.as_text(journal)
    if path:
        write_atomic(path, text)
        report(as_json, {"run": journal.id, "path": path}, path)
    else:
        show(text)
    return 0
