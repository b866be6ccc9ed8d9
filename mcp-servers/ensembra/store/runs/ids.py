"""The runs folder, and the names of runs and tickets."""

# Annotations are not deferred here: NamedTuple would compile each, and every command loads this.
import os
import re
from contextlib import suppress
from typing import NamedTuple

from ensembra.errors import EnsembraError
from ensembra.store.files import write_atomic
from ensembra.store.project import Project

JOURNAL = "journal.jsonl"
BLOB = ".z"  # the suffix of what is stored beside a journal
RUN_ID = re.compile(r"[0-9]{6}-[0-9a-f]{4}")  # the date, and a random end
_MOST_MATCHES_SHOWN = 5
_LONGEST_TICKET_TEXT = 10_000


class TicketName(NamedTuple):
    run: str
    ticket: str


def runs_in(folder: str) -> list[str]:
    """Returns the names in a folder that are run ids, in no order."""
    if not os.path.isdir(folder):
        return []
    return list(filter(RUN_ID.fullmatch, os.listdir(folder)))


def run_ids(project: Project) -> list[str]:
    """Returns the runs, newest first: by the date in the id, then by the journal's last write."""
    folder = project.own("runs")
    ages = {}
    for run in runs_in(folder):
        with suppress(OSError):
            last_write = os.stat(os.path.join(folder, run, JOURNAL)).st_mtime_ns
            ages[run] = (run.partition("-")[0], last_write)
    return sorted(ages, key=ages.__getitem__, reverse=True)


def whole_id(project: Project, name: str) -> str:
    """Returns the id that ends so, since people type only the end, or else the name as it is."""
    if RUN_ID.fullmatch(name):
        return name
    matches = [run for run in run_ids(project) if run.endswith(name.lower())]
    if len(matches) > 1:
        shown = ", ".join(matches[:_MOST_MATCHES_SHOWN])
        raise EnsembraError("ambiguous-run", f"{name!r} fits {shown}. Give the whole id.")
    return matches[0] if matches else name


def new_ticket(run: str) -> str:
    """Returns a ticket that starts with its run's id, so that `seat` needs nothing else."""
    return f"{run}.{os.urandom(4).hex()}"


def parse_ticket(text: str) -> TicketName:
    """Returns the ticket in text that may have words around it, and the ticket's run."""
    found = re.search(rf"({RUN_ID.pattern})\.[0-9a-f]{{8}}", text[:_LONGEST_TICKET_TEXT])
    if not found:
        raise EnsembraError(
            "not-a-ticket",
            f"{text[:40]!r} is not a ticket. Use one exactly as the run's step gave it.",
        )
    return TicketName(run=found[1], ticket=found[0])


def keep_runs_out_of_git(project: Project) -> None:
    ignore = project.own("runs", ".gitignore")
    if not os.path.exists(ignore):
        write_atomic(ignore, "*\n")
