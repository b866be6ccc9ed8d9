"""The runs folder, and the names of runs and tickets."""

from __future__ import annotations

import os
import re

from ensembra.errors import EnsembraError
from ensembra.store.files import write_atomic
from ensembra.store.project import Project

JOURNAL, BLOB = "journal.jsonl", ".z"
RUN_ID = re.compile(r"[0-9]{6}-[0-9a-f]{4}")


def run_ids(project: Project) -> list[str]:
    """Newest first: by the date in the id, then by the journal's last write."""
    folder = project.own("runs")
    stamps = {}
    for name in filter(RUN_ID.fullmatch, os.listdir(folder) if os.path.isdir(folder) else ()):
        try:
            stamps[name] = (name[:6], os.stat(os.path.join(folder, name, JOURNAL)).st_mtime_ns)
        except OSError:
            continue
    return sorted(stamps, key=stamps.__getitem__, reverse=True)


def whole_id(project: Project, name: str) -> str:
    """People type only the end of an id."""
    matches = (
        [name]
        if RUN_ID.fullmatch(name)
        else [run for run in run_ids(project) if run.endswith(name.lower())]
    )
    if len(matches) > 1:
        raise EnsembraError(f"{name!r} fits {', '.join(matches[:5])}. Give the whole id.")
    return matches[0] if matches else name


def new_ticket(run: str) -> str:
    """It starts with its run's id, so that `seat` needs nothing else."""
    return f"{run}.{os.urandom(4).hex()}"


def parse_ticket(text: str) -> tuple[str, str]:
    """The run and the ticket, from text that may have words around it."""
    found = re.search(rf"({RUN_ID.pattern})\.[0-9a-f]{{8}}", text[:10_000])
    if not found:
        raise EnsembraError(
            f"{text[:40]!r} is not a ticket. Use one exactly as the run's step gave it."
        )
    return found[1], found[0]


def keep_runs_out_of_git(project: Project) -> None:
    ignore = project.own("runs", ".gitignore")
    if not os.path.exists(ignore):
        write_atomic(ignore, "*\n")
