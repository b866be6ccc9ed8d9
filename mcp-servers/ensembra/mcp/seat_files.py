"""Tells which files a seat's sub-agent may see, and gives their lines as a brief would."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from contextlib import suppress
from functools import cache

from ensembra.fences import Fences, host_folder
from ensembra.git import OWN_FOLDER, is_within, project_root, users_folder
from ensembra.languages import language_of
from ensembra.redact import is_secret_file, redact, watch
from ensembra.scan.index.reader import MAX_FILE

# git keeps git-crypt's key, and the stored form of every file.
_OF_GIT_OR_A_PROCESS = r"(?i)/\.git/|^/proc/"
_SETTINGS_IN_A_HOME = r"(?i)\.|(?:Library|AppData|snap)/"


class SeatFiles:
    """The files as they are during one call of a tool. Every path is absolute."""

    def __init__(self, cwd: str) -> None:
        self._root = project_root(os.path.realpath(cwd))
        self._fences_of = cache(Fences)
        self._names_in = cache(_names_in)
        self._lines: dict[str, list[str]] = {}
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
        return os.path.getsize(path) > MAX_FILE

    def lines(self, path: str) -> list[str]:
        """Returns a file's lines. It is redacted whole, as a few lines of a key look harmless."""
        if path not in self._lines:
            text = text_of(path)
            self.characters_redacted += len(text)
            self._lines[path] = redact(text).split("\n")
        return self._lines[path]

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
        as_folder = path.replace(os.sep, "/") + "/"
        records = [os.path.join(self._root, OWN_FOLDER), users_folder(), host_folder()]
        if f"/{OWN_FOLDER}/" in as_folder or any(self._is_in(path, each) for each in records):
            return "it is among the records of Ensembra or Claude Code, which hold other answers"
        if re.search(_OF_GIT_OR_A_PROCESS, as_folder):
            return "it belongs to git or to the system, and may hold keys"
        return ""

    def _why_fenced(self, path: str) -> str:
        """Asks the project, and the worktree or other repository that holds the file."""
        for root in dict.fromkeys([self._root, project_root(os.path.dirname(path))]):
            if reason := self._fences_of(root).reason(path):
                return reason
        return ""

    def _why_the_users_own(self, real: str) -> str:
        """Closes the settings of the user's tools, but not the packages installed among them."""
        home = os.path.realpath(os.path.expanduser("~"))
        if is_within(real, self._root) or not is_within(real, home):
            return ""
        inside = real[len(home) :].replace(os.sep, "/").lstrip("/")
        if not re.match(_SETTINGS_IN_A_HOME, inside) or os.path.isdir(real):
            return ""
        is_package = "/" in inside and not inside.startswith(".config/") and language_of(inside)
        return "" if is_package else "it is among the user's own settings, which may hold keys"

    def _is_in(self, path: str, folder: str) -> bool:
        """Returns whether a folder holds the path, unless the whole project is in that folder."""
        folder = os.path.realpath(folder)
        if is_within(self._root, folder) and is_within(path, self._root):
            return False
        return is_within(path, folder)


def text_of(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read()
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")


def _names_in(folder: str) -> set[str]:
    with suppress(OSError):
        return set(os.listdir(folder))
    return set()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
