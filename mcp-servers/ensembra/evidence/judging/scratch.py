"""A copy of the working files for trying old code, so that the user's tree is never rewound."""

from __future__ import annotations

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property

from ensembra.cancel import Cancel
from ensembra.evidence.checks.runner import REAL_ROOT, Result, Selection, run_check
from ensembra.evidence.judging import guard
from ensembra.evidence.judging.copying import Copier
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.working_files import Entry
from ensembra.evidence.writing import restore
from ensembra.git import join_nul
from ensembra.pipeline.risk.path_roles import is_built, is_source
from ensembra.redact import keyless_environment

_STARTUP = os.path.join(os.path.dirname(__file__), "startup")
_MAKES_ITS_OWN_ENVIRONMENT = r"\b(?:tox|nox|hatch|venv |virtualenv)"
_COMPILED = (
    ".so",
    ".pyd",
    ".dll",
    ".dylib",
    ".node",
    ".wasm",
    ".class",
    ".jar",
    ".o",
    ".a",
    ".exe",
)
_REPORTS = r"(?:^|/)(?:coverage|htmlcov)/"


class Scratch:
    """The copy, in which files can be replaced and approved commands run."""

    def __init__(self, root: str, changed: Iterable[str], seconds: float, cancel: Cancel) -> None:
        self._root = root
        self._changed = list(changed)
        self._seconds = seconds
        self._cancel = cancel
        # Only the user may enter the outer folder. The inner one has the project's name, which
        # some tools read.
        self._home = os.path.realpath(tempfile.mkdtemp(prefix="ensembra-"))
        self._temporary = os.path.join(self._home, "tmp")
        self.folder = os.path.join(self._home, "copy", os.path.basename(root))
        self._list_of_changed = os.path.join(self._home, "changed")
        self._copier = Copier(root, self.folder, cancel)

    def fill(self) -> None:
        os.mkdir(self._temporary)
        self._copier.copy_project(self._changed)
        with open(self._list_of_changed, "wb") as file:
            file.write(join_nul(self._changed))

    def remove(self) -> None:
        shutil.rmtree(self._home, ignore_errors=True)
        for folder, names, _ in os.walk(self._home):  # a check may have left read-only folders
            for path in (os.path.join(folder, name) for name in names):
                if not os.path.islink(path):
                    with suppress(OSError):
                        os.chmod(path, stat.S_IRWXU)
        shutil.rmtree(self._home, ignore_errors=True)

    def put(self, entries: Mapping[str, Entry]) -> bool:
        """Makes each path of the copy hold its entry, and returns whether that could be done."""
        swaps = []
        for path, entry in entries.items():
            wanted = (entry[0], self._copier.relocated_content(entry[1])) if entry else None
            for place in (path, *self._copier.twins.get(path, ())):
                present = working_files.read(self.folder, place)
                if present != wanted:
                    swaps.append(restore.Swap(place, present, wanted))
        return not restore.apply(self.folder, swaps)

    @cached_property
    def built_since_change(self) -> list[str]:
        """Returns the ignored files that may have been built from the new code."""
        edits = [_modified(self._root, path) for path in self._changed]
        first_edit = min(filter(None, edits), default=0)
        return [
            path
            for path in self._copier.ignored
            if self._may_hold_code(path) and _modified(self._root, path) >= first_edit
        ]

    def _may_hold_code(self, path: str) -> bool:
        if re.search(_REPORTS, path):
            return False
        is_program = os.access(os.path.join(self._root, path), os.X_OK)  # or a linked folder
        return is_program or is_built(path) or is_source(path) or path.endswith(_COMPILED)

    @contextmanager
    def hiding(self, paths: Iterable[str]) -> Iterator[None]:
        """Takes files out of the copy for the block."""
        aside = tempfile.mkdtemp(dir=self._home)
        places = [os.path.join(self.folder, path) for path in paths]
        moves = {place: os.path.join(aside, str(number)) for number, place in enumerate(places)}
        for place, hidden in moves.items():
            with suppress(OSError):  # a check has removed it
                os.replace(place, hidden)
        yield
        for place, hidden in moves.items():
            if not os.path.lexists(place):
                with suppress(OSError):
                    os.replace(hidden, place)

    def run(self, command: str, selection: Selection | None = None) -> Result | None:
        """Runs an approved command in the copy. Returns None if that could not be done safely."""
        command = self._copier.relocated(command)
        env = self._environment(command)
        if not self._copier.protected:
            return run_check(command, self.folder, self._seconds, self._cancel, env, selection)
        job = guard.Job(command, self.folder, self._seconds, env, selection)
        return guard.run_guarded(job, sorted(self._copier.protected), self._temporary, self._cancel)

    def _environment(self, command: str) -> dict[str, str]:
        """Returns the variables that lead tools to the copy, and keep them from installing."""
        inherited = keyless_environment()
        relocated = {name: self._copier.relocated(value) for name, value in inherited.items()}
        env = {name: value for name, value in relocated.items() if value != inherited[name]}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [_STARTUP, relocated.get("PYTHONPATH")]))
        env[REAL_ROOT] = self._root
        env["ENSEMBRA_COPY_ROOT"] = self.folder
        env["ENSEMBRA_CHANGED_FILES"] = self._list_of_changed
        env["PYTHONDONTWRITEBYTECODE"] = "1"  # two versions of a file can have one size and time
        # An environment outside the project would be left pointing at the copy.
        env["UV_NO_SYNC"] = "1"
        if not re.search(_MAKES_ITS_OWN_ENVIRONMENT, command):
            env["PIP_DRY_RUN"] = "1"
        return env


def _modified(root: str, path: str) -> float:
    try:
        return os.lstat(os.path.join(root, path)).st_mtime
    except OSError:
        return 0
