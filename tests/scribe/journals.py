"""Journals of other days, made from those of real runs."""

import time

from ensembra.store.runs.seal import Seal, seal_key
from tests.support.projects import journal_path


def store(folder, events, run=None):
    """Writes the events as a run of this user's own, and returns its id."""
    run = run or events[0]["run"]
    seal = Seal(seal_key())
    lines = []
    for event in [{**events[0], "run": run}, *events[1:]]:
        lines.append(seal.line({name: value for name, value in event.items() if name != "seal"}))
        seal.take(lines[-1])
    path = journal_path(folder, run)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(lines))
    return run


def copy_to(folder, events, moment, number=0):
    """Stores the same run as if begun at another moment, and returns its id."""
    shifted = [{**event, "at": event["at"] - events[0]["at"] + moment} for event in events]
    return store(folder, shifted, f"{time.strftime('%y%m%d', time.localtime(moment))}-{number:04x}")
