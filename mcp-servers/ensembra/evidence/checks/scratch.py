"""A copy of the working files in which old code can be tried, so that the user's tree is never rewound."""

from __future__ import annotations

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import Result, run_check
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.working_files import PLAIN, Entry
from ensembra.evidence.writing import restore
from ensembra.git import list_files

_DEPENDENCIES = ("node_modules", ".venv", "venv", "vendor")
_NOT_CODE = (PLAIN, b"))) this is code in no language (((\n")


class Scratch:
    def __init__(self, folder: str, seconds: float, cancel: Cancel) -> None:
        self._folder, self._seconds, self._cancel = folder, seconds, cancel

    def put(self, entries: Mapping[str, Entry]) -> None:
        found = {path: working_files.read(self._folder, path) for path in entries}
        restore.apply(
            self._folder,
            [restore.Swap(p, found[p], entry) for p, entry in entries.items() if found[p] != entry],
        )

    def spoil(self, paths: Iterable[str]) -> None:
        """A command that does not notice this is not running the copy's files."""
        self.put(dict.fromkeys(paths, _NOT_CODE))

    def run(self, command: str, only: Sequence[str] = ()) -> Result:
        """The command stays exactly as approved. pytest alone can be told, through its variable, to run `only`."""
        # Ahead of an editable install, which would import the new code from the project.
        imports = [
            self._folder,
            os.path.join(self._folder, "src"),
            os.environ.get("PYTHONPATH", ""),
        ]
        options = [
            os.environ.get("PYTEST_ADDOPTS", ""),
            *(shlex.quote(f"./{path}") for path in only),
        ]
        env = {
            "PYTHONPATH": os.pathsep.join(filter(None, imports)),
            "PYTEST_ADDOPTS": " ".join(options),
        }
        return run_check(command, self._folder, self._seconds, self._cancel, env)


@contextmanager
def scratch(root: str, seconds: float, cancel: Cancel) -> Iterator[Scratch]:
    folder = os.path.realpath(tempfile.mkdtemp(prefix="ensembra-"))
    try:
        for path in list_files(root):
            cancel.check()
            if working_files.mode_of(root, path):
                os.makedirs(os.path.dirname(os.path.join(folder, path)), exist_ok=True)
                shutil.copy2(
                    os.path.join(root, path), os.path.join(folder, path), follow_symlinks=False
                )
        for name in _DEPENDENCIES:
            with suppress(OSError):  # it was copied, or this system allows no links
                if os.path.isdir(os.path.join(root, name)):
                    os.symlink(
                        os.path.join(root, name),
                        os.path.join(folder, name),
                        target_is_directory=True,
                    )
        yield Scratch(folder, seconds, cancel)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
