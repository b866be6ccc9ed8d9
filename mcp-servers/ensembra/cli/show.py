"""`ensembra show [run] [--html | --sarif] [--output FILE]`"""

from __future__ import annotations

import json
import os

from ensembra.cli.console import report, show
from ensembra.cli.parser import Parser
from ensembra.errors import EnsembraError
from ensembra.features.show import PAGE_FILE, as_json, as_page, as_sarif, as_text, opened
from ensembra.store.files import write_atomic
from ensembra.store.project import Project


def main(words: list[str], wants_json: bool) -> int:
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
    path = _output_path(args.output) if args.output not in (None, "", "-") else ""
    with opened(Project(os.getcwd()), args.run) as journal:
        if args.html:
            if not args.output:
                path = journal.file(PAGE_FILE)
            text = as_page(journal)
        elif args.sarif:
            text = json.dumps(as_sarif(journal), indent=2)
        elif wants_json:
            text = json.dumps(as_json(journal))
        else:
            text = as_text(journal)
    if path:
        write_atomic(path, text)
        report(wants_json, {"run": journal.id, "path": path}, path)
    else:
        show(text)
    return 0


def _output_path(given: str) -> str:
    """Returns the whole path, and refuses one at which anything but a plain file would be lost."""
    path = os.path.abspath(given)
    if os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise EnsembraError(
            "not-a-file",
            f"{given} is a folder, a link or a device. Give --output the name of a file.",
        )
    return path
