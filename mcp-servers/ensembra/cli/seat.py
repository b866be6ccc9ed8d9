"""`ensembra seat TICKET [--answer FILE | --skip]`"""

from __future__ import annotations

import json
import os
import sys

from ensembra.cancel import Cancel
from ensembra.cli.console import report
from ensembra.cli.parser import Parser
from ensembra.conductor.calls.tickets import Tickets
from ensembra.conductor.conductor import Conductor
from ensembra.store.files import MAX_FILE, read_text
from ensembra.store.runs.ids import parse_ticket


def main(words: list[str], as_json: bool) -> int:
    parser = Parser("seat", "With a ticket alone, it prints the brief and the answer's schema.")
    parser.add_argument("ticket")
    one_of = parser.add_mutually_exclusive_group()
    one_of.add_argument(
        "--answer",
        metavar="FILE",
        help="a file with the JSON answer, the JSON itself, or - for stdin",
    )
    one_of.add_argument(
        "--probe",
        metavar="FILE",
        help="try a probe first; it is given in the same ways as an answer",
    )
    one_of.add_argument(
        "--skip", action="store_true", help="leave the seat empty; it never counts as a yes"
    )
    args = parser.parse_args(words)
    run, ticket_id = parse_ticket(args.ticket)
    tickets = Conductor(os.getcwd(), hosted=False).driver(run).tickets
    if args.skip:
        tickets.skip(ticket_id)
        _report_open_seats("Skipped", run, tickets, as_json)
    elif args.answer is not None:
        tickets.answer(ticket_id, _read_answer(args.answer), attested=False, cancel=Cancel())
        _report_open_seats("Accepted", run, tickets, as_json)
    elif args.probe is not None:
        probed = tickets.try_probe(ticket_id, _read_answer(args.probe), Cancel())
        report(as_json, probed, f"{probed['result']}\n{probed['output']}")
    else:
        page = tickets.claim(ticket_id)
        schema = json.dumps(page["schema"])
        report(as_json, page, f"{page['brief']}\n\n## Answer with JSON in this schema\n{schema}")
    return 0


def _report_open_seats(what_happened: str, run: str, tickets: Tickets, as_json: bool) -> None:
    left = len(tickets.open())
    then = f"Seats still open: {left}." if left else f"Go on with: ensembra resume {run}"
    report(as_json, {"run": run, "accepted": True, "open": left}, f"{what_happened}. {then}")


def _read_answer(source: str) -> str:
    if source == "-":
        return sys.stdin.buffer.read(MAX_FILE).decode("utf-8-sig", "replace")
    return source if source.lstrip().startswith("{") else read_text(source)
