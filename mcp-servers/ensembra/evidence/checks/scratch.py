"""A copy of the working files for trying old code, so that the user's tree is never rewound."""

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
from ensembra.folders import DEPENDENCIES
from ensembra.git import list_files

_NOT_CODE = (PLAIN, b"))) this is code in no language (((\n")


class Scratch:
    """The copy, in which files can be replaced and approved commands run."""

    def __init__(self, folder: str, seconds: float, cancel: Cancel) -> None:
        self._folder = folder
        self._seconds = seconds
        self._cancel = cancel

    def put(self, entries: Mapping[str, Entry]) -> None:
        """Makes each path of the copy hold its entry."""
        swaps = []
        for path, wanted in entries.items():
            present = working_files.read(self._folder, path)
            if present != wanted:
                swaps.append(restore.Swap(path, present, wanted))
        restore.apply(self._folder, swaps)

    def spoil(self, paths: Iterable[str]) -> None:
        """Fills files with nonsense. A command that does not notice is not running the copy."""
        self.put(dict.fromkeys(paths, _NOT_CODE))

    def run(self, command: str, only: Sequence[str] = ()) -> Result:
        """Runs a command exactly as it was approved.

        pytest alone can be told, through its variable, to run only the test files in `only`.
        """
        # Ahead of an editable install, which would import the new code from the project.
        import_paths = [
            self._folder,
            os.path.join(self._folder, "src"),
            os.environ.get("PYTHONPATH", ""),
        ]
        pytest_options = [os.environ.get("PYTEST_ADDOPTS", "")]
        pytest_options += [shlex.quote(f"./{path}") for path in only]
        env = {
            "PYTHONPATH": os.pathsep.join(filter(None, import_paths)),
            "PYTEST_ADDOPTS": " ".join(pytest_options),
        }
        return run_check(command, self._folder, self._seconds, self._cancel, env)


@contextmanager
def scratch(root: str, seconds: float, cancel: Cancel) -> Iterator[Scratch]:
    """Makes a copy of the project that lasts for the block. Each command in it gets `seconds`."""
    folder = os.path.realpath(tempfile.mkdtemp(prefix="ensembra-"))
    try:
        _copy_files(root, folder, cancel)
        _symlink_dependencies(root, folder)
        yield Scratch(folder, seconds, cancel)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _copy_files(root: str, folder: str, cancel: Cancel) -> None:
    for path in list_files(root):
        cancel.check()
        if working_files.mode_of(root, path):
            target = os.path.join(folder, path)
            os.makedirs(os.path.dirname(target), exist_ok=True)
            shutil.copy2(os.path.join(root, path), target, follow_symlinks=False)


def _symlink_dependencies(root: str, folder: str) -> None:
    for name in DEPENDENCIES:
        installed = os.path.join(root, name)
        if os.path.isdir(installed):
            with suppress(OSError):  # it was copied, or this system allows no symlinks
                os.symlink(installed, os.path.join(folder, name), target_is_directory=True)
