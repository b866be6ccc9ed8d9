"""What earlier runs of the checks said, so that a tree is checked once, and how long each takes.

It is kept in the user's folder, where no clone can write. Losing it costs only time.
"""

from __future__ import annotations

import glob
import json
import os
import time
from contextlib import suppress
from typing import Any

from ensembra.conductor.checking import surroundings
from ensembra.git import list_files
from ensembra.store.files import write_atomic
from ensembra.store.project import Project, digest

# A result also depends on what no snapshot holds, such as a database, so it is not kept for long.
_RESULT_SECONDS = 4 * 3600
_NAME_LENGTH = 32


class Memory:
    def __init__(self, project: Project) -> None:
        self._project = project

    def find(self, command: str, *about: object) -> Any:
        """Returns what was kept for this command and these circumstances, or None."""
        path = self._result_path(command, about)
        with suppress(OSError, ValueError), open(path, "rb") as file:
            if _is_fresh(path):
                return json.load(file)
        return None

    def keep(self, value: object, command: str, *about: object) -> None:
        write_atomic(self._result_path(command, about), json.dumps(value))

    def find_current(self, command: str, *about: object) -> Any:
        """Returns what `keep_current` kept, unless anything that a check reads has changed."""
        root = self._project.root
        about = ("current", about, self.environment(command))
        stored = self.find(command, *about)
        if stored is None or stored["ignored"] != self._ignored():
            return None
        with suppress(OSError):
            kept_at = os.stat(self._result_path(command, about)).st_mtime_ns
            if not surroundings.has_changed_since(root, stored["ignored"], kept_at):
                return stored["value"]
        return None

    def keep_current(self, value: object, command: str, *about: object) -> None:
        stored = {"value": value, "ignored": self._ignored()}
        self.keep(stored, command, "current", about, self.environment(command))

    def remove_old_results(self) -> None:
        for path in glob.glob(os.path.join(glob.escape(self._project.private("checks")), "*.json")):
            with suppress(OSError):  # another process may be doing the same
                if not _is_fresh(path):
                    os.remove(path)

    def seconds(self, command: str) -> float | None:
        """Returns how long the command last took, if it has ever run whole."""
        with suppress(OSError, ValueError), open(self._seconds_path(command), "rb") as file:
            return float(file.read())
        return None

    def keep_seconds(self, command: str, seconds: float) -> None:
        write_atomic(self._seconds_path(command), str(seconds))

    def environment(self, command: str) -> list[object]:
        return surroundings.environment(self._project.root, command)

    def _ignored(self) -> list[str]:
        return surroundings.ignored_inputs(self._project.root, list_files(self._project.root))

    def _result_path(self, command: str, about: tuple[object, ...]) -> str:
        name = digest(json.dumps([command, about]).encode(), _NAME_LENGTH)
        return self._project.private("checks", f"{name}.json")

    def _seconds_path(self, command: str) -> str:
        name = digest(json.dumps(command).encode(), _NAME_LENGTH)
        return self._project.private("checks", f"{name}.seconds")


def _is_fresh(path: str) -> bool:
    return abs(time.time() - os.stat(path).st_mtime) < _RESULT_SECONDS
