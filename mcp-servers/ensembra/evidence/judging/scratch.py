"""A copy of the working files for trying old code, so that the user's tree is never rewound."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property

from ensembra.cancel import Cancel
from ensembra.evidence.checks.opened import Use, Watch
from ensembra.evidence.checks.reports import cargo
from ensembra.evidence.checks.reports.hooked import Hooks
from ensembra.evidence.checks.result import files_of_tests, is_of_a_linter
from ensembra.evidence.checks.runner import REAL_ROOT, Result, Selection, run_check
from ensembra.evidence.judging import guard, own_packages
from ensembra.evidence.judging.copying import Copier
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.paths import folders_above
from ensembra.evidence.repo.working_files import Entry
from ensembra.evidence.writing import restore
from ensembra.git import join_nul, split_nul
from ensembra.pipeline.risk.path_roles import is_built, is_product, is_source
from ensembra.process import is_program
from ensembra.redact import keyless_environment
from ensembra.store.folders import remove_folder

_STARTUP = os.path.join(os.path.dirname(__file__), "startup")
_MAKES_ITS_OWN_ENVIRONMENT = r"\b(?:tox|nox|hatch|venv |virtualenv)"
# tox passes on only the variables that it is told to. Its two formats name the section differently.
_THROUGH_TOX = [
    f"{name}.pass_env+=PYTHONPATH,PYTHONDONTWRITEBYTECODE,ENSEMBRA_*"
    for name in ("testenv", "env_run_base")
]
_COMPILED = r"\.(?:so|pyd|dll|dylib|node|wasm|class|jar|o|a|exe)$"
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
        self._new_files = os.path.join(self._home, "new")
        self._list_of_loaded = os.path.join(self._home, "loaded")
        self._list_of_places = os.path.join(self._home, "places")
        self._list_of_started = os.path.join(self._home, "started")
        # What the last run did with the project's changed or built files, and with their bytecode.
        self._use_of_source: Use = "unknown"
        self._use_of_bytecode: Use = "unknown"
        self._entries: dict[str, Entry] = {}
        self._copier = Copier(root, self.folder, cancel)

    def fill(self) -> None:
        os.mkdir(self._temporary)
        self._copier.copy_project(self._changed)
        with open(self._list_of_changed, "wb") as file:
            file.write(join_nul(self._changed))
        # The redirect compares installed files with these, since it must not open the project's.
        for path in self._changed:
            source = os.path.join(self._root, path)
            if path.endswith(".py") and os.path.isfile(source):
                target = os.path.join(self._new_files, path)
                os.makedirs(os.path.dirname(target), exist_ok=True)
                shutil.copyfile(source, target)

    def remove(self) -> None:
        remove_folder(self._home)

    def put(self, entries: Mapping[str, Entry]) -> bool:
        """Makes each path of the copy hold its entry, and returns whether that could be done."""
        self._entries.update(entries)
        swaps = []
        for path, entry in entries.items():
            wanted = (entry[0], self._copier.relocated_content(entry[1])) if entry else None
            for place in (path, *self._copier.twins.get(path, ())):
                present = working_files.read(self.folder, place)
                if present != wanted:
                    swaps.append(restore.Swap(place, present, wanted))
        return not restore.apply(self.folder, swaps)

    @cached_property
    def maybe_built(self) -> list[str]:
        """Returns the ignored files that may hold the new code.

        Their age clears none of them, since a source may have been saved again after a build.
        """
        if all(path.endswith(".py") for path in filter(is_source, self._changed)):
            return self.built_since_change  # Python is not bundled into files of other names
        return list(filter(self._may_hold_code, self._copier.ignored))

    @cached_property
    def built_since_change(self) -> list[str]:
        """Returns the ignored files whose place, name or age suggests that they hold new code."""
        edits = [_modified(self._root, path) for path in self._changed]
        first_edit = min(filter(None, edits), default=0)
        stems = set(map(_stem, filter(is_product, self._changed)))
        owners = {"", *(folder for path in self._changed for folder in folders_above(path))}
        return [
            path
            for path in filter(self._may_hold_code, self._copier.ignored)
            if _stem(path) in stems
            or _is_build_of(owners, path)
            or _modified(self._root, path) >= first_edit
        ]

    def _may_hold_code(self, path: str) -> bool:
        if re.search(_REPORTS, path):
            return False
        full = os.path.join(self._root, path)
        if is_program(full) or os.path.isdir(full):  # a folder here is a linked one
            return True
        return is_built(path) or is_source(path) or re.search(_COMPILED, path) is not None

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
        if self._copier.may_lead_back and selection and selection.tests:
            # Tests that fail in the project and pass here have not loaded the project's code.
            result = self._run(command, selection)
            if result and result.passed:
                return result
        if self._copier.may_lead_back:
            try:
                self._copier.copy_linked_packages()
            except OSError:  # such as a full disk
                return None
            if not self.put(self._entries):  # a package may hold a copy of a changed file
                return None
        return self._run(command, selection)

    @property
    def use_of_new_code(self) -> Use:
        """Returns whether anything opened the new code in the project during the last run."""
        return "opened" if self._use_of_bytecode == "opened" else self._use_of_source

    def _may_have_started_python(self, result: Result) -> bool:
        """Returns whether the last run may have started a Python that has no redirect."""
        if _listed(self._list_of_started):
            return True
        paths = files_of_tests(result)
        is_all_python = bool(paths) and all(path.endswith(".py") for path in paths)
        return not (is_all_python or is_of_a_linter(result))

    def was_redirected(self, result: Result) -> bool:
        """Returns whether the Python behind the last result was seen to import from the copy.

        A script that sets PYTHONPATH, or `python -I`, keeps the redirect from being loaded.
        """
        loaded = {path.replace(os.sep, "/") for path in _listed(self._list_of_loaded)}
        paths = files_of_tests(result)
        if self._may_have_started_python(result) and self._may_have_loaded_the_project():
            return False
        if any(path.endswith(".py") and path not in loaded for path in paths):
            return False
        if paths and all(map(is_source, paths)):
            return True
        return bool(loaded) or is_of_a_linter(result)

    def _may_have_loaded_the_project(self) -> bool:
        """Returns whether there are signs that some Python found the new code by itself."""
        if self._use_of_bytecode == "opened":
            return True
        folders = own_packages.package_folders(_listed(self._list_of_started))
        folders.update(_listed(self._list_of_places))
        # The copy has environments of its own in place of those in the project.
        copied = (self._home, os.path.join(self._root, ""))
        outside = [folder for folder in folders if not folder.startswith(copied)]
        installs = own_packages.installs_in(self._root, outside)
        return "copy" in installs or (bool(installs) and self.use_of_new_code != "not opened")

    def _run(self, command: str, selection: Selection | None) -> Result | None:
        for log in (self._list_of_loaded, self._list_of_places, self._list_of_started):
            with open(log, "wb"):
                pass
        # What the copy only links to is opened in the project by right.
        built = [p for p in self.built_since_change if not os.path.islink(f"{self.folder}/{p}")]
        with (
            Watch(os.path.join(self._root, path) for path in [*self._changed, *built]) as source,
            Watch(own_packages.bytecode_of(self._root, self._changed)) as bytecode,
        ):
            result = self._run_redirected(command, selection)
        self._use_of_source = source.use
        self._use_of_bytecode = bytecode.use
        return result

    def _run_redirected(self, command: str, selection: Selection | None) -> Result | None:
        command = Hooks(_STARTUP).within(self._copier.relocated_paths(command))
        env = self._environment(command)
        if not guard.is_available():
            return run_check(command, self.folder, self._seconds, self._cancel, env, selection)
        protected = sorted({os.path.realpath(self._root), *self._copier.protected})
        job = guard.Job(command, self.folder, self._seconds, env, selection)
        return guard.run_guarded(job, protected, self._temporary, self._cancel)

    def _environment(self, command: str) -> dict[str, str]:
        """Returns the variables that lead tools to the copy, and keep them from installing."""
        inherited = keyless_environment()
        relocated = {name: self._copier.relocated_paths(value) for name, value in inherited.items()}
        env = {name: value for name, value in relocated.items() if value != inherited[name]}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [_STARTUP, relocated.get("PYTHONPATH")]))
        env[REAL_ROOT] = self._root
        env["ENSEMBRA_COPY_ROOT"] = self.folder
        env["ENSEMBRA_CHANGED_FILES"] = self._list_of_changed
        env["ENSEMBRA_NEW_FILES"] = self._new_files
        env["ENSEMBRA_LOADED_FILES"] = self._list_of_loaded
        env["ENSEMBRA_PYTHON_PLACES"] = self._list_of_places
        env["ENSEMBRA_STARTED_PROGRAMS"] = self._list_of_started
        env["TOX_OVERRIDE"] = ";".join(filter(None, [relocated.get("TOX_OVERRIDE"), *_THROUGH_TOX]))
        env["PYTHONDONTWRITEBYTECODE"] = "1"  # two versions of a file can have one size and time
        env.update(cargo.variables_for_a_copy(self.folder, relocated))
        # An environment outside the project would be left pointing at the copy.
        env["UV_NO_SYNC"] = "1"
        if not re.search(_MAKES_ITS_OWN_ENVIRONMENT, command):
            env["PIP_DRY_RUN"] = "1"
        return env


def _listed(log: str) -> set[str]:
    with open(log, "rb") as file:
        return set(split_nul(file.read()))


def _stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def _is_build_of(owners: set[str], path: str) -> bool:
    """Returns whether a path is in a folder such as `dist`, directly inside one of the owners."""
    return any(
        os.path.dirname(folder) in owners and is_built(f"{os.path.basename(folder)}/")
        for folder in {path, *folders_above(path)}
    )


def _modified(root: str, path: str) -> float:
    try:
        return os.lstat(os.path.join(root, path)).st_mtime
    except OSError:
        return 0
