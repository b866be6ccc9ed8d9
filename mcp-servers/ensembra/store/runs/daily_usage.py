"""The day's model calls over all of the user's projects: a provider's quota knows no project."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from datetime import date, timedelta
from typing import TYPE_CHECKING

from ensembra.pipeline import usage
from ensembra.store.project import home

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import By

_KEPT = ("link", "tokens_in", "tokens_out", "estimated", "agent")


def _file_of(day: date) -> str:
    return home("spent", f"{day.isoformat()}.jsonl")


def add(by: By) -> None:
    """Appends what budgets need to know of one call."""
    os.makedirs(home("spent"), exist_ok=True)
    entry = {name: by.get(name, 0) for name in _KEPT}
    with open(_file_of(date.today()), "a", encoding="utf-8") as file:
        # The break comes first, so that a line cut short spoils no other.
        file.write(f"\n{json.dumps(entry)}")


def today() -> list[By]:
    """Returns today's calls, without corrections that came after midnight to yesterday's."""
    day = date.today()
    earlier = {by["agent"] for by in _read(day - timedelta(days=1)) if by.get("agent")}
    return usage.latest(by for by in _read(day) if by.get("agent") not in earlier)


def _read(day: date) -> list[By]:
    """Returns a day's records. A line that was cut short does not count."""
    records: list[By] = []
    with suppress(FileNotFoundError), open(_file_of(day), encoding="utf-8") as file:
        for line in file:
            with suppress(ValueError):
                records.append(json.loads(line))
    return records
