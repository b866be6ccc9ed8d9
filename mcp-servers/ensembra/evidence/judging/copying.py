"""Fills a scratch copy with the project's files, its installed packages and its git history.

Nothing in the copy leads back to the project, except links to what is too large to copy. Those are
made only where the guard can keep a check from writing through them. Node and PHP load a linked
package from its real place, where it finds the new code, so such links can be replaced by copies.
"""

from __future__ import annotations

import ctypes
import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress

from ensembra.cancel import Cancel
from ensembra.evidence.judging import guard, own_packages
from ensembra.evidence.repo.paths import folders_above, pattern_of, spelled_like
from ensembra.folders import DEPENDENCIES
from ensembra.git import GitError, git, is_repository, list_files, own_folder, real_name
from ensembra.pipeline.risk.path_roles import is_cache
from ensembra.store.folders import is_link, make_link, read_link

# What is copied in well under a second.
_FEW_FILES = 3000
_FEW_BYTES = 50_000_000
_LONGEST_TEXT = 200_000
# A shorter root, such as /app, could be anything in a file of the project, such as part of a URL.
_PARTS_OF_A_TELLING_ROOT = 3

# A check makes these anew, and they may hold the new code.
_CACHES = (
    r"__pycache__|\.\w+_cache|\.cache|\.vite(?:st|-temp)?|\.turbo|\.nx|\.[tn]ox|.*\.tsbuildinfo"
)
# A build must be able to write here, so a link would be worse than nothing.
_BUILD_FOLDERS = ("target", ".next", ".nuxt", ".gradle")
# In installed packages, the folders that hold packages or that may name the project's path.
_HOLDS_PACKAGES = (
    r"(?:^|/)(?:node_modules(?:/(?:@[^/]+|\.pnpm|\.bun|\.bin))?|site-packages|[^/]+\.dist-info)$"
    r"|(?:^|/)\.(?:pnpm|bun)/[^/]*file\+[^/]*$"
    r"|^(?:bin|Scripts|[Ll]ib(?:64)?(?:/(?:python|pypy)[^/]*)?)$"
)
_PATH = r"""(?<![^\s=:;'"(<>])/[^\s:;'"()<>&|]+"""
_OF_THIS_CHECKOUT = ("HEAD", "index")
_OF_THE_REPOSITORY = ("config", "packed-refs", "shallow", "refs", "reftable", "info")


class Copier:
    """Makes one copy, and remembers what in it is not a plain copy."""

    def __init__(self, root: str, folder: str, cancel: Cancel) -> None:
        self._root = root
        self._folder = folder
        self._cancel = cancel
        drive, _ = os.path.splitdrive(root)
        self._is_telling = bool(drive) or root.count(os.sep) >= _PARTS_OF_A_TELLING_ROOT
        self._can_link = guard.is_available()
        self._never_copied = (own_folder(root), real_name(root, ".claude/worktrees"))
        self._files: set[str] = set()
        self._folders: set[str] = set()
        self._edited: set[str] = set()  # the folders above the changed files
        self._own_packages: dict[str, dict[str, str]] = {}
        self._leading_back: list[tuple[str, str, str]] = []  # source, link and inner path
        self.twins: dict[str, list[str]] = {}  # where a changed file was installed as a copy
        self.protected: set[str] = set()  # the real folders that links in the copy lead into
        self.ignored: list[str] = []  # the ignored files that it holds, apart from packages

    def copy_project(self, changed: Sequence[str]) -> None:
        self._edited = {folder for path in changed for folder in folders_above(path)}
        self._files = {*list_files(self._root), *changed}
        self._folders = {folder for path in self._files for folder in folders_above(path)}
        self._own_packages = own_packages.holding(self._root, changed)
        self._copy_folder("")
        if is_repository(self._root):
            with suppress(GitError):  # a test that needs git then fails, and excuses nothing
                self._copy_history()

    @property
    def may_lead_back(self) -> bool:
        """Returns whether a linked package might load the project's own files."""
        return bool(self._leading_back)

    def copy_linked_packages(self) -> None:
        while self._leading_back:
            source, link, inner = self._leading_back[-1]
            os.remove(link)
            self._copy_packages(source, link, inner, should_link=False)
            self._leading_back.pop()

    def relocated_paths(self, text: str) -> str:
        """Returns a command or a variable relocated, even if it names the project by a link."""
        if os.path.exists(text):  # it may have spaces
            text = self._without_alias(text)
        return self.relocated(re.sub(_PATH, lambda path: self._without_alias(path[0]), text))

    def _without_alias(self, path: str) -> str:
        if not os.path.isabs(path) or self.relocated(path) != path:
            return path
        for end in re.finditer(r"(?<=.)(?:/|$)", path):
            real = os.path.realpath(path[: end.start()])
            if self.relocated(real) != real:
                return real + path[end.start() :]
        return path

    def relocated(self, text: str) -> str:
        """Returns the text with the copy's path wherever it has the project's."""
        pattern = rf"(?<![\w.-]){pattern_of(self._root)}(?![\w.-])"
        return re.sub(pattern, lambda found: spelled_like(found[0], self._folder), text)

    def relocated_content(self, data: bytes, is_installed: bool = False) -> bytes:
        """Returns a file's bytes as the copy must hold them."""
        if not (is_installed or self._is_telling) or b"\0" in data:
            return data
        if not re.search(os.fsencode(pattern_of(self._root)), data):
            return data
        text = data.decode("utf-8", "surrogateescape")
        return self.relocated(text).encode("utf-8", "surrogateescape")

    def _copy_folder(self, folder: str) -> None:
        os.makedirs(os.path.join(self._folder, folder), exist_ok=True)
        for entry in _entries(os.path.join(self._root, folder)):
            self._cancel.check()
            path = f"{folder}/{entry.name}".lstrip("/")
            if entry.name == ".git" or path in self._never_copied:
                continue
            with suppress(OSError):  # unreadable or gone, as it would be for a check
                self._copy_entry(entry, path)

    def _copy_entry(self, entry: os.DirEntry[str], path: str) -> None:
        target = os.path.join(self._folder, path)
        if path not in self._edited and _is_installed(entry):
            source = os.path.realpath(entry.path)
            self._copy_packages(source, target, "", self._can_link and not _is_small(source))
        elif path in self._folders and _is_folder(entry):
            self._copy_folder(path)
        elif path in self._files or is_link(entry):
            self._copy_file(entry, target)
        elif not re.fullmatch(_CACHES, entry.name):
            self._copy_ignored(entry, path)

    def _copy_ignored(self, entry: os.DirEntry[str], path: str) -> None:
        target = os.path.join(self._folder, path)
        if not _is_small(entry.path):
            if self._can_link and entry.name not in _BUILD_FOLDERS:
                self._link(entry.path, target)
                self.ignored.append(path)
        elif entry.is_dir():
            self._copy_folder(path)
        else:
            self._copy_file(entry, target)
            if not is_cache(path):
                self.ignored.append(path)

    def _copy_packages(self, source: str, target: str, inner: str, should_link: bool) -> None:
        """Copies a folder of installed packages, or only its frame, with a link to each package."""
        os.makedirs(target, exist_ok=True)
        for entry in _entries(source):
            self._cancel.check()
            path = f"{inner}/{entry.name}".lstrip("/")
            copy = os.path.join(target, entry.name)
            if not _is_folder(entry):
                self._copy_file(entry, copy, is_installed=True)
            elif re.fullmatch(_CACHES, entry.name):
                continue
            elif self._take_twins(entry.path, copy):
                self._copy_packages(entry.path, copy, path, should_link=False)
            elif _holds_packages(path, entry):
                self._copy_packages(entry.path, copy, path, should_link)
            elif should_link:
                self._link(entry.path, copy)
                if not _is_python_environment(source.removesuffix(inner)):
                    self._leading_back.append((entry.path, copy, path))
            elif not _clone(entry.path, copy):
                self._copy_packages(entry.path, copy, path, should_link)

    def _take_twins(self, package: str, copy: str) -> bool:
        """Notes the changed files of which an installed package has copies. Returns if it has."""
        name = copy.replace(os.sep, "/").rpartition("/node_modules/")[2]
        twins = own_packages.twins(self._root, package, self._own_packages.get(name, {}))
        for path, inner in twins.items():
            place = os.path.relpath(os.path.join(copy, inner), self._folder)
            self.twins.setdefault(path, []).append(place.replace(os.sep, "/"))
        return bool(twins)

    def _link(self, source: str, target: str) -> None:
        os.symlink(source, target)
        is_inside = source.startswith(os.path.join(self._root, ""))
        self.protected.add(self._root if is_inside else os.path.dirname(source))

    def _copy_file(self, entry: os.DirEntry[str], target: str, is_installed: bool = False) -> None:
        if is_link(entry):
            make_link(self._link_target(entry.path, target), target, entry.is_dir(), self._folder)
            return
        if not entry.is_file():  # a socket or a pipe
            return
        if entry.stat().st_size > _LONGEST_TEXT:
            shutil.copy2(entry.path, target)
            return
        with open(entry.path, "rb") as source, open(target, "wb") as copy:
            copy.write(self.relocated_content(source.read(), is_installed))
        shutil.copystat(entry.path, target)

    def _link_target(self, link: str, copy: str) -> str:
        """Returns where a copied link must lead: into the copy, or to the same place outside."""
        written = read_link(link)
        place = os.path.normpath(os.path.join(os.path.dirname(link), written))
        if not os.path.isabs(written):
            in_copy = os.path.normpath(os.path.join(os.path.dirname(copy), written))
            if os.path.join(in_copy, "").startswith(os.path.join(self._folder, "")):
                return written
        real = os.path.realpath(place)
        return self.relocated(real) if self.relocated(real) != real else place

    def _copy_history(self) -> None:
        """Gives the copy a repository of its own, which borrows the project's objects."""
        places = git(self._root, "rev-parse", "--git-dir", "--git-common-dir")
        own, common = (os.path.join(self._root, line) for line in os.fsdecode(places).splitlines())
        target = os.path.join(self._folder, ".git")
        os.makedirs(os.path.join(target, "objects", "info"))
        sources = [os.path.join(own, name) for name in _OF_THIS_CHECKOUT]
        sources += [os.path.join(common, name) for name in _OF_THE_REPOSITORY]
        for source in filter(os.path.exists, sources):
            copy = shutil.copytree if os.path.isdir(source) else shutil.copy2
            copy(source, os.path.join(target, os.path.basename(source)))
        with open(os.path.join(target, "objects", "info", "alternates"), "wb") as file:
            file.write(os.fsencode(os.path.join(common, "objects")) + b"\n")
        config = os.path.join(target, "config")
        git(self._root, "config", "--file", config, "core.bare", "false")
        git(self._root, "config", "--file", config, "core.worktree", self._folder)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and not is_link(entry)


def _is_installed(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir() and (entry.name in DEPENDENCIES or _is_python_environment(entry.path))


def _is_python_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in ("pyvenv.cfg", "conda-meta"))


def _holds_packages(path: str, entry: os.DirEntry[str]) -> bool:
    parent = os.path.basename(os.path.dirname(entry.path))
    return any(re.search(_HOLDS_PACKAGES, name) for name in (path, f"{parent}/{entry.name}"))


def _is_small(path: str) -> bool:
    if not os.path.isdir(path):
        return os.path.getsize(path) <= _FEW_BYTES
    files = 0
    size = 0
    waiting = [path]
    while waiting and files <= _FEW_FILES and size <= _FEW_BYTES:
        for entry in _entries(waiting.pop()):
            if not _is_folder(entry):
                files += 1
                size += entry.stat(follow_symlinks=False).st_size
            elif not re.fullmatch(_CACHES, entry.name):
                waiting.append(entry.path)
    return files <= _FEW_FILES and size <= _FEW_BYTES


def _clone(source: str, target: str) -> bool:
    """Copies a folder at no cost, as macOS can. Returns whether it could."""
    if sys.platform != "darwin":
        return False
    return bool(ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0) == 0)
