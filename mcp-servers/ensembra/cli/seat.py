"""`ensembra seat TICKET [--answer FILE | --skip]`"""

from __future__ import annotations

import json
import os
import sys

from ensembra.cli.console import report
from ensembra.cli.parser import Parser
from ensembra.conductor.conductor import Conductor
from ensembra.store.files import MAX_FILE, read_text
from ensembra.store.runs.ids import parse_ticket


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("seat", "With a ticket alone, it prints the brief and the answer's schema.")
    parser.add_argument("ticket")
    one = parser.add_mutually_exclusive_group()
    one.add_argument(
        "--answer",
        metavar="FILE",
        help="a file with the JSON answer, the JSON itself, or - for stdin",
    )
    one.add_argument(
        "--skip", action="store_true", help="leave the seat empty; it never counts as a yes"
    )
    args = parser.parse_args(words)
    run, code = parse_ticket(args.ticket)
    seats = Conductor(os.getcwd(), hosted=False).driver(run).tickets
    if args.skip:
        seats.skip(code)
    elif args.answer is not None:
        seats.answer(code, _given(args.answer), attested=False)
    else:
        reply = seats.claim(code, 1, attested=False)
        report(
            as_json,
            reply,
            f"{reply['brief']}\n\n## Answer with JSON in this schema\n{json.dumps(reply['schema'])}",
        )
        return 0
    left = len(seats.open())
    then = f"Seats still open: {left}." if left else f"Go on with: ensembra resume {run}"
    report(
        as_json,
        {"run": run, "accepted": True, "open": left},
        f"{'Skipped' if args.skip else 'Accepted'}. {then}",
    )
    return 0


def _given(source: str) -> str:
    if source == "-":
        return sys.stdin.buffer.read(MAX_FILE).decode("utf-8-sig", "replace")
    return source if source.lstrip().startswith("{") else read_text(source)
