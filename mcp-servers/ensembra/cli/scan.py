"""`ensembra scan [request]`"""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from typing import NoReturn

from ensembra.cli.console import report
from ensembra.cli.parser import Parser
from ensembra.errors import EnsembraError
from ensembra.git import Listing, unignored_files
from ensembra.store.config.configuration import Configuration
from ensembra.store.project import Project


def main(words: list[str], as_json: bool) -> NoReturn:
    args = _parser().parse_intermixed_args(words)
    if args.request == ["-"]:
        request = sys.stdin.buffer.read().decode("utf-8", "replace")
    else:
        request = " ".join(args.request)
    questions = [given for given in (request.strip(), args.symbol, args.file) if given]
    if len(questions) > 1:
        raise EnsembraError("options-clash", "Give a request, --symbol or --file, one at a time.")
    if args.limit is not None and args.limit < 1:
        raise EnsembraError("bad-option-value", "--limit must be 1 or more.")
    gc.disable()  # the index is many small objects, none of them garbage, and we end soon
    project = Project(os.getcwd())
    _answer_and_exit(project, unignored_files(project.root), request, args, as_json)


def _parser() -> Parser:
    parser = Parser("scan", "With no request and no option, it prints a summary of the project.")
    parser.add_argument(
        "request", nargs="*", help="a line, a pasted issue or a stack trace; - reads standard input"
    )
    parser.add_argument("--symbol", help="where this name is defined and used")
    parser.add_argument("--file", help="what this file defines and imports, and what imports it")
    parser.add_argument(
        "--context", action="store_true", help="print the snapshot that the seats would read"
    )
    parser.add_argument("--limit", type=int, help="how many files to list")
    return parser


def _answer_and_exit(
    project: Project, listing: Listing, request: str, args: Namespace, as_json: bool
) -> NoReturn:
    # These load while git lists the files.
    from ensembra.redact import redact, redact_all
    from ensembra.scan import search
    from ensembra.scan.context import for_request
    from ensembra.scan.index.index import Index
    from ensembra.scan.ranking.ranking import FILES, Ranking
    from ensembra.sections import render

    values = Configuration(project).settings
    index = Index(project, values["reports.folder"], listing)
    ranking = Ranking(index, request) if request.strip() else None
    if ranking is not None:
        answer = search.files(ranking, args.limit or FILES)
    elif args.symbol:
        answer = search.symbol(index, args.symbol)
    elif args.file:
        path = project.relative(args.file) if os.path.isfile(args.file) else args.file
        answer = search.file(index, path)
    else:
        answer = search.project(index)
    data = redact_all(answer.data)
    text = redact(answer.text)
    if ranking is not None and (as_json or args.context):
        items, code = for_request.items_and_code(ranking, values, values["scan.budget"])
        sections = items + code
        data["weak"] = for_request.is_weak(ranking, code)
        data["sections"] = [{"title": redact(each.title), "text": each.text} for each in sections]
        text = render(sections)
    report(as_json, data, text)
    os._exit(0)  # all is written, and freeing the index would take a tenth of the time
