"""The day's model calls over all of the user's projects, since a provider's quota knows no project."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress

from ensembra.json_schema import Json
from ensembra.store.project import home


def _path() -> str:
    return home("spent", time.strftime("%Y-%m-%d.jsonl"))


def add(by: Json) -> None:
    os.makedirs(home("spent"), exist_ok=True)
    entry = {name: by.get(name, 0) for name in ("link", "tokens_in", "tokens_out", "estimated")}
    with open(_path(), "a", encoding="utf-8") as file:
        file.write(
            f"\n{json.dumps(entry)}"
        )  # the break comes first, so a line cut short spoils no other


def today() -> list[Json]:
    entries = []
    with suppress(FileNotFoundError), open(_path(), encoding="utf-8") as file:
        for line in file:
            with suppress(ValueError):
                entries.append(json.loads(line))
    return entries
