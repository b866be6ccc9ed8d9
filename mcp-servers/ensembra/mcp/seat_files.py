"""Tells which files a seat's sub-agent may see, and gives their lines as a brief would."""

from __future__ import annotations

import os
import re
import unicodedata
from contextlib import suppress
from functools import cache

from ensembra import folders
from ensembra.evidence.diffs import readable
from ensembra.evidence.repo import working_files
from ensembra.fences import Fences, host_folder
from ensembra.git import (
    OWN_FOLDER,
    is_repository,
    is_within,
    main_worktree,
    project_root,
    users_folder,
)
from ensembra.languages import language_of
from ensembra.redact import is_secret_file, redact, watch
from ensembra.scan.index.reader import MAX_FILE

_OF_GIT = r"(?i)/\.git/"  # git keeps git-crypt's key, and the stored form of every file
_SETTINGS_IN_A_HOME = r"(?i)\.|(?:Library|AppData|snap)/"
_INSTALLED = (
    rf"/(?:{'|'.join(folders.INSTALLED_PACKAGES)}|gems|\.cargo/(?:registry/src|git/checkouts)"
    r"|\.m2/repository|\.nuget/packages|\.pub-cache/hosted)/"
)
# All of Ensembra's folder but what the user writes and commits.
_RECORDS = rf"/{re.escape(OWN_FOLDER)}/(?!(?:config\.json|agents|presets|lessons)/)"
_LARGEST_CODE = 30_000_000  # bytes
_BLOCK = 2_000  # lines of code that are redacted at a time
_MARGIN = 500  # lines on each side of a block; the longest key has far fewer


class SeatFiles:
    """The files as they are during one call of a tool. Every path is absolute."""

    def __init__(self, cwd: str) -> None:
        self._root = project_root(os.path.realpath(cwd))
        self._home = os.path.realpath(os.path.expanduser("~"))
        self._checkouts = [self._root]
        main = main_worktree(self._root)
        if is_repository(main) and not is_within(self._home, main):
            self._checkouts.append(main)
        self._fences_of = cache(Fences)
        self._names_in = cache(_names_in)
        self._plain_lines = cache(_plain_lines)
        self.is_binary = cache(_is_binary)
        self._largest_block = cache(self._measure_largest_block)
        self._blocks: dict[tuple[str, int], list[str]] = {}
        self.characters_redacted = 0
        watch(self._root)

    def why_closed(self, path: str) -> str:
        """Returns why a seat sees nothing of a file or a folder, or ""."""
        real = self._as_on_disk(os.path.realpath(path))
        for place in dict.fromkeys([os.path.normpath(path), real]):
            if reason := self._why_private(place) or self._why_fenced(place):
                return reason
        return self._why_the_users_own(real)

    def is_too_large(self, path: str) -> bool:
        """Returns whether redaction could outlast the hook, which would then hide nothing."""
        size = os.path.getsize(path)
        if size <= MAX_FILE:
            return False
        return size > _LARGEST_CODE or not _is_code(path) or self._largest_block(path) > MAX_FILE

    def line_count(self, path: str) -> int:
        return len(self._plain_lines(path))

    def lines(self, path: str, first: int, count: int) -> list[str]:
        """Returns lines of a file, redacted among their neighbours: part of a key looks harmless.

        Data is redacted whole, since a heading far above may be all that gives a secret away.
        """
        total = self.line_count(path)
        size = _BLOCK if _is_code(path) else total
        indexes = range(max(0, first - 1), min(first - 1 + count, total))
        return [self._block(path, at - at % size, size)[at % size] for at in indexes]

    def _block(self, path: str, start: int, size: int) -> list[str]:
        if (path, start) not in self._blocks:
            top = max(0, start - _MARGIN)
            text = "\n".join(self._plain_lines(path)[top : start + size + _MARGIN])
            self.characters_redacted += len(text)
            self._blocks[path, start] = redact(text).split("\n")[start - top :]
        return self._blocks[path, start]

    def _measure_largest_block(self, path: str) -> int:
        """Returns the most characters that are redacted at once: all of a minified file."""
        lines = self._plain_lines(path)
        return max(
            sum(map(len, lines[max(0, start - _MARGIN) : start + _BLOCK + _MARGIN]))
            for start in range(0, len(lines), _BLOCK)
        )

    def _as_on_disk(self, path: str) -> str:
        """Returns a path as it is stored. macOS and Windows also open other spellings of it."""
        folder, name = os.path.split(path)
        if not name:
            return path
        folder = self._as_on_disk(folder)
        names = self._names_in(folder)
        if name not in names:
            name = next((each for each in names if _folded(each) == _folded(name)), name)
        return os.path.join(folder, name)

    def _why_private(self, path: str) -> str:
        # A virtual environment may well be called `.env`.
        if is_secret_file(path) and not os.path.isdir(path):
            return "it is a secret file"
        as_folder = self._from_the_root(path).replace(os.sep, "/") + "/"
        # The project may be the host's folder itself, and the transcripts are still no part of it.
        records = [users_folder(), host_folder(), os.path.join(host_folder(), "projects")]
        if re.search(_RECORDS, as_folder) or any(self._is_in(path, each) for each in records):
            return "it is among the records of Ensembra or Claude Code, which hold other answers"
        if re.search(_OF_GIT, as_folder) or is_within(path, "/proc"):
            return "it belongs to git or to the system, and may hold keys"
        return ""

    def _from_the_root(self, path: str) -> str:
        """Returns a path without the folders above the project, and Ensembra's by its own name."""
        own = os.path.realpath(os.path.join(self._root, OWN_FOLDER))
        if is_within(path, own):
            return f"/{OWN_FOLDER}{path[len(own) :]}"
        if is_within(path, self._root) and is_repository(self._root):
            return path[len(self._root.rstrip(os.sep)) :]
        return path

    def _why_fenced(self, path: str) -> str:
        """Asks the project, and the worktree or other repository that holds the file."""
        for root in dict.fromkeys([self._root, project_root(os.path.dirname(path))]):
            if reason := self._fences_of(root).reason(path):
                return reason
        return ""

    def _why_the_users_own(self, real: str) -> str:
        """Closes the settings of the user's tools, but not the packages installed among them."""
        if any(is_within(real, root) for root in self._checkouts):
            return ""
        if not is_within(real, self._home) or os.path.isdir(real):
            return ""
        inside = real[len(self._home) :].replace(os.sep, "/").lstrip("/")
        if not re.match(_SETTINGS_IN_A_HOME, inside) or re.search(_INSTALLED, f"/{inside}"):
            return ""
        is_package = "/" in inside and not inside.startswith(".config/") and language_of(inside)
        return "" if is_package else "it is among the user's own settings, which may hold keys"

    def _is_in(self, path: str, folder: str) -> bool:
        """Returns whether a folder holds the path, unless the whole project is in that folder."""
        folder = os.path.realpath(folder)
        if any(is_within(root, folder) and is_within(path, root) for root in self._checkouts):
            return False
        return is_within(path, folder)


def text_of(path: str) -> str:
    return working_files.text_of(_content(path))


def _is_binary(path: str) -> bool:
    """Returns whether a brief would leave a file out. Its secrets could not be recognised."""
    return readable.is_binary(_content(path), _is_code(path))


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return readable.as_utf8(file.read())


def _plain_lines(path: str) -> list[str]:
    return text_of(path).split("\n")


def _is_code(path: str) -> bool:
    """Returns False for SQL, since a dump is data."""
    return language_of(path) is not None and not path.lower().endswith(".sql")


def _names_in(folder: str) -> set[str]:
    with suppress(OSError):
        return set(os.listdir(folder))
    return set()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
