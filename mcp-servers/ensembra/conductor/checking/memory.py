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

from ensembra.evidence.finding.commands import split
from ensembra.folders import DEPENDENCIES
from ensembra.store.files import write_atomic
from ensembra.store.project import Project, digest

# A result also depends on what no snapshot holds, such as a database, so it is not kept for long.
_RESULT_SECONDS = 4 * 3600
_NAME_LENGTH = 32
_ENVIRONMENT = ("PATH", "VIRTUAL_ENV")
# Installing a package, or changing a local setting, touches one of these.
_IGNORED_INPUTS = (
    *DEPENDENCIES,
    ".env*",
    *(f"{folder}/lib/*/site-packages" for folder in DEPENDENCIES),
    *(f"{folder}/Lib/site-packages" for folder in DEPENDENCIES),
)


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

    def surroundings(self, command: str) -> list[object]:
        """Returns what a result depends on besides the tree, as far as that is cheap to see."""
        seen: list[object] = [os.environ.get(name) for name in _ENVIRONMENT]
        for folder in dict.fromkeys(["", split(command).folder]):
            start = glob.escape(os.path.join(self._project.root, folder))
            patterns = [os.path.join(start, pattern) for pattern in _IGNORED_INPUTS]
            for path in sorted(path for pattern in patterns for path in glob.glob(pattern)):
                with suppress(OSError):
                    seen.append((path, os.stat(path).st_mtime_ns))
        return seen

    def _result_path(self, command: str, about: tuple[object, ...]) -> str:
        name = digest(json.dumps([command, about]).encode(), _NAME_LENGTH)
        return self._project.private("checks", f"{name}.json")

    def _seconds_path(self, command: str) -> str:
        name = digest(json.dumps(command).encode(), _NAME_LENGTH)
        return self._project.private("checks", f"{name}.seconds")


def _is_fresh(path: str) -> bool:
    return abs(time.time() - os.stat(path).st_mtime) < _RESULT_SECONDS
