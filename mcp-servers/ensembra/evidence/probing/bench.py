"""Runs probes on the audited code and on the code before it, each in a fresh copy."""

from __future__ import annotations

import hashlib
import os
import posixpath
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Literal

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.evidence.probing import loading
from ensembra.evidence.probing.clean_copy import CleanCopy
from ensembra.evidence.probing.jail.job import Job, run_confined
from ensembra.evidence.probing.output import Outcome, outcome
from ensembra.evidence.repo.paths import full_path, is_behind_symlink, is_safe_name
from ensembra.evidence.repo.working_files import Entry
from ensembra.pipeline.model.records import Probe
from ensembra.store.project import home
from ensembra.text import one_line

Side = Literal["new", "old"]

_HASH_LENGTH = 16
_LONGEST_NAME_SHOWN = 100
_LONGEST_COMMAND = 50_000
_SECONDS_FOR_GO_LIBRARIES = 45  # what is compiled by then is kept
# It compiles the libraries that a module and a probe use, and runs none of their code.
_BUILD_GO_LIBRARIES = (
    "go build fmt testing/internal/testdeps $(go list -e -deps -test "
    "-f '{{if or .Standard (and .Module (not .Module.Main))}}{{.ImportPath}}{{end}}' . "
    "| grep -v -e ' ' -e '^vendor/')"
)


@contextmanager
def opened(
    root: str, new_files: Mapping[str, Entry], old_files: Mapping[str, Entry], cancel: Cancel
) -> Iterator[Bench]:
    """Yields a bench for one change. Both mappings have every changed path."""
    yield Bench(os.path.realpath(root), {"new": new_files, "old": old_files}, cancel)


class Bench:
    def __init__(self, root: str, sides: Mapping[Side, Mapping[str, Entry]], cancel: Cancel):
        self._root = root
        self._sides = sides
        self._cancel = cancel
        self._changed = sorted({*sides["new"], *sides["old"]})
        project = hashlib.sha256(os.fsencode(root)).hexdigest()[:_HASH_LENGTH]
        self._go_cache = os.path.realpath(home("probes", project, "go"))
        self._go_packages_built: set[str] = set()
        self._sources = loading.sources_by_package(root, self._changed)

    def run(self, probe: Probe, side: Side, seconds: float, about: str = "") -> Outcome:
        """Runs a probe on one side's code. Nothing that it does is left for a later one.

        `about` is the file in which the probe is to show a fault, if that is known.
        """
        path = self._checked_path(probe)
        copy = CleanCopy(self._root, self._changed, self._cancel)
        try:
            copy.fill()
            copy.show(self._sides[side])
            job = copy.make_job(probe["command"], seconds)
            if path.endswith(".go"):
                self._lend_go_cache(job, posixpath.dirname(path))
            _write(copy.folder, path, probe["code"])
            with loading.watching(copy, self._sources if side == "new" else {}, about) as loaded:
                ended = run_confined(job, self._cancel)
        finally:
            copy.remove()
        return outcome(ended, probe, copy.folder, loaded.doubt())

    def _checked_path(self, probe: Probe) -> str:
        path = posixpath.normpath(probe["file"])
        command = probe["command"]
        if not command.strip() or not _is_text(command) or len(command) > _LONGEST_COMMAND:
            raise EnsembraError(
                "bad-probe", "The probe's command is empty, too long or not text. Give a short one."
            )
        if not (_is_text(path) and is_safe_name(path)) or ".." in probe["file"].split("/"):
            raise _bad_file(probe["file"], "is not inside the project")
        if is_behind_symlink(self._root, path):
            raise _bad_file(path, "goes through a symlink")
        if path in self._changed or os.path.lexists(full_path(self._root, path)):
            raise _bad_file(path, "would replace one of the project's files")
        return path

    def _lend_go_cache(self, job: Job, folder: str) -> None:
        """Gives the job its own copy of compiled libraries, which take Go longer than a probe has.

        The kept cache is written only by the compiler, before the probe's file is in the copy.
        """
        if folder not in self._go_packages_built:
            self._go_packages_built.add(folder)
            os.makedirs(self._go_cache, mode=0o700, exist_ok=True)
            building = job._replace(
                command=f"cd {shlex.quote('./' + folder)}; {_BUILD_GO_LIBRARIES}",
                env={**job.env, "GOCACHE": self._go_cache},
                writable=[*job.writable, self._go_cache],
                seconds=_SECONDS_FOR_GO_LIBRARIES,
            )
            run_confined(building, self._cancel)
        with suppress(OSError):  # Go builds what is missing
            shutil.copytree(self._go_cache, job.env["GOCACHE"], symlinks=True)


def _write(folder: str, path: str, code: str) -> None:
    if is_behind_symlink(folder, path):
        raise _bad_file(path, "goes through a symlink")
    target = full_path(folder, path)
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(target, "xb") as file:
            file.write(code.encode("utf-8", "replace"))
        os.chmod(target, 0o700)
    except OSError as error:
        raise _bad_file(path, f"cannot be made ({error.strerror})") from None


def _is_text(value: str) -> bool:
    return "\0" not in value and value.encode("utf-8", "replace").decode() == value


def _bad_file(path: str, trouble: str) -> EnsembraError:
    return EnsembraError(
        "bad-probe",
        f"The probe's file {one_line(path, _LONGEST_NAME_SHOWN)!r} {trouble}. "
        "Name a new file, by its path from the project's root.",
    )
