"""The day's model calls over all of the user's projects: a provider's quota knows no project."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ensembra.pipeline import usage
from ensembra.store.project import home

if TYPE_CHECKING:
    from ensembra.pipeline.model.records import By

_KEPT = ("link", "tokens_in", "tokens_out", "estimated", "agent")


def _todays_file() -> str:
    return home("spent", time.strftime("%Y-%m-%d.jsonl"))


def add(by: By) -> None:
    """Appends what budgets need to know of one call."""
    os.makedirs(home("spent"), exist_ok=True)
    entry = {name: by.get(name, 0) for name in _KEPT}
    with open(_todays_file(), "a", encoding="utf-8") as file:
        # The break comes first, so that a line cut short spoils no other.
        file.write(f"\n{json.dumps(entry)}")


def today() -> list[By]:
    """Returns today's calls. A line that was cut short does not count."""
    calls: list[By] = []
    with suppress(FileNotFoundError), open(_todays_file(), encoding="utf-8") as file:
        for line in file:
            with suppress(ValueError):
                calls.append(json.loads(line))
    return usage.latest(calls)
