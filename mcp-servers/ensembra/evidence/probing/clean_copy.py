"""A scratch copy without secrets, fenced files or history, in which one confined command runs."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ensembra.cancel import Cancel
from ensembra.errors import EnsembraError
from ensembra.evidence.judging.copying import Copier
from ensembra.evidence.judging.scratch import Scratch
from ensembra.evidence.probing import installers, toolchains
from ensembra.evidence.probing.environments import managed_python
from ensembra.evidence.probing.jail.job import Job, is_inside
from ensembra.evidence.repo.paths import full_path, is_behind_symlink
from ensembra.evidence.repo.working_files import Entry
from ensembra.fences import Fences
from ensembra.folders import DEPENDENCIES
from ensembra.process import run_program
from ensembra.redact import is_secret_file

_SECONDS = 60
_SYSTEM_PATH = {"PATH": os.defpath}
# Of the variables that lead tools to a scratch copy, those that hold nothing of the user's.
_LEADING = r"PYTHON(?:PATH|DONTWRITEBYTECODE)|ENSEMBRA_(?:\w+_ROOT|CHANGED_FILES)|UV_NO_SYNC"


class _CleanCopier(Copier):
    def __init__(self, root: str, folder: str, cancel: Cancel) -> None:
        super().__init__(root, folder, cancel)
        self._can_link = sys.platform == "linux"  # the sandbox guards the links
        self._fences = Fences(root)
        self.linked: list[str] = []  # the installed packages that are too many to copy
        self.interpreters: list[str] = []  # those of the project's virtual environments

    def is_withheld(self, path: str) -> bool:
        is_sign_in = installers.is_composers_sign_in(full_path(self._root, path))
        return is_sign_in or is_secret_file(path) or bool(self._fences.reason(path))

    def _copy_entry(self, entry: os.DirEntry[str], path: str) -> None:
        is_plain_folder = entry.is_dir(follow_symlinks=False) and not _is_secret_folder(entry)
        if is_plain_folder or _holds_an_installation(entry):
            super()._copy_entry(entry, path)
        elif self.is_withheld(path):
            return
        elif entry.is_symlink():  # even one that is called `vendor` may lead anywhere
            self._copy_file(entry, os.path.join(self._folder, path))
        else:
            super()._copy_entry(entry, path)

    def _copy_packages(self, source: str, target: str, inner: str, should_link: bool) -> None:
        python = os.path.realpath(os.path.join(source, "bin", "python"))
        if not inner and re.match("python|pypy", os.path.basename(python)):
            self.interpreters.append(python)
        super()._copy_packages(source, target, inner, should_link)
        if not inner:
            private = installers.private_parts(source)
            self.linked = [path for path in self.linked if path not in private]
            installers.remove_private_parts(target)

    def _copy_file(self, entry: os.DirEntry[str], target: str, is_installed: bool = False) -> None:
        if entry.path.endswith("/.bundle/config") and entry.is_file(follow_symlinks=False):
            settings = installers.without_sign_ins(Path(entry.path).read_bytes())
            Path(target).write_bytes(self.relocated_content(settings))
        # Packages bring the certificates of authorities, and some cannot be loaded without them.
        elif not is_secret_file(entry.name) or (is_installed and entry.name.endswith(".pem")):
            super()._copy_file(entry, target, is_installed)

    def _copy_ignored(self, entry: os.DirEntry[str], path: str) -> None:
        """Leaves out what is too large to copy, since a link would show all that is in it."""
        can_link = self._can_link
        self._can_link = False
        try:
            super()._copy_ignored(entry, path)
        finally:
            self._can_link = can_link

    def _link(self, source: str, target: str) -> None:
        if source.endswith("/vendor/composer"):  # its loader finds the project from its real place
            self._copy_packages(source, target, "composer", should_link=False)
            return
        super()._link(source, target)
        self.linked.append(source)

    def _copy_history(self) -> None:
        """Leaves the history out, since it holds every secret that was ever committed."""


def _is_secret_folder(entry: os.DirEntry[str]) -> bool:
    """Returns whether a folder is such as `.env`. One called `credentials` is often code."""
    return entry.name.startswith(".") and is_secret_file(entry.name)


def _holds_an_installation(entry: os.DirEntry[str]) -> bool:
    if not entry.is_dir():
        return False
    folder = os.path.realpath(entry.path)
    is_environment = os.path.exists(os.path.join(folder, "pyvenv.cfg"))
    return is_environment or os.path.basename(folder) in DEPENDENCIES


class CleanCopy(Scratch):
    _copier: _CleanCopier

    def __init__(self, root: str, changed: Iterable[str], cancel: Cancel) -> None:
        super().__init__(root, changed, 0, cancel)
        self._copier = _CleanCopier(root, self.folder, cancel)

    def remove(self) -> None:
        try:
            super().remove()
        except RecursionError:  # a probe has nested folders deeper than Python follows
            for words in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                run_program([*words, self._home], os.sep, _SECONDS, Cancel(), env=_SYSTEM_PATH)

    def show(self, entries: Mapping[str, Entry]) -> None:
        """Makes the changed files hold one side's content."""
        shown = {path: entries[path] for path in entries if not self._copier.is_withheld(path)}
        if not self.put(shown):
            raise EnsembraError(
                "no-sandbox", "The changed files could not be put in a copy. Audit by reading."
            )
        for path in shown:  # so that a build tool compiles them, and is seen to read them
            if not is_behind_symlink(self.folder, path):
                with suppress(OSError):
                    os.utime(full_path(self.folder, path), follow_symlinks=False)

    def with_twins(self, paths: Sequence[str]) -> list[str]:
        """Returns the paths, and the places where the copy has them installed as a package."""
        return [*paths, *(twin for path in paths for twin in self._copier.twins.get(path, ()))]

    def make_job(self, command: str, seconds: float) -> Job:
        """Sets up the folders of a command, and returns it with all that it may reach."""
        env = toolchains.make_environment(self._temporary)
        env = {name: self._copier.relocated(value) for name, value in env.items()}
        leading = self._environment(command)
        env.update({name: leading[name] for name in leading if re.fullmatch(_LEADING, name)})
        startup, *inherited = env["PYTHONPATH"].split(os.pathsep)
        own = [
            path for path in inherited if is_inside(path, self.folder) or not os.path.isabs(path)
        ]
        env["PYTHONPATH"] = os.pathsep.join([startup, *own])
        in_folders = {os.path.dirname(path): path for path in self._changed if path.endswith(".py")}
        managed = {managed_python(self._root, path) for path in in_folders.values()} - {""}
        readable = toolchains.readable(self._root, [*self._copier.interpreters, *managed])
        readable += [os.path.realpath(startup), self._list_of_changed, *self._copier.linked]
        writable = [os.path.dirname(self.folder), self._temporary]
        return Job(self._copier.relocated(command), self.folder, env, readable, writable, seconds)
