"""Finds the very values that the environment and the projects' secret files hold."""

from __future__ import annotations

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from ensembra import folders
from ensembra.redact.found import HIDDEN, Found, places_of
from ensembra.redact.secret_files import is_secret_file, is_template, secret_values

_SECRET_VARIABLE_ENDINGS = ("KEY", "TOKEN", "SECRET", "PASSWORD")
_SHORTEST_VARIABLE = 8
_SHORTEST_OF_LETTERS = 20  # a stand-in such as "anything" is also an ordinary word
_MOST_FOLDERS = 2_000  # the nearest to the top; before a check runs, all are looked at
_ALWAYS_LOOKED_AT = 100  # of those
_SECONDS_BETWEEN_FULL_LOOKS = 5
_NOT_ENTERED = rf"{folders.REBUILT_NAME}|\.git|\.tox|\.next|vendor|worktrees|ensembra|locales?"
_LARGEST_FILE = 500_000
_WAYS_TO_SHOW_A_BYTE = ("replace", "backslashreplace")  # in a check's output, and in a file's lines
_MOST_VALUES = 2_000  # of one file
_UNMISTAKABLE = 12  # characters; a shorter value counts only as a whole word
_SHORTEST_PART = 8  # of a value that a test runner has shortened


class _Watched:
    """The secret files of one project. A value stays known after it has left its file."""

    def __init__(self, root: str) -> None:
        self.spellings: set[str] = set()
        self._root = root
        self._stamps: dict[str, tuple[int, int]] = {}  # of the secret files
        self._templates: dict[str, str] = {}
        self._names: set[str] = set()  # of files and folders
        self._ordinary: set[str] = set()  # files whose paths need not be judged again
        self._next_full_look = 0.0

    def read_what_changed(self) -> None:
        is_full = time.monotonic() >= self._next_full_look
        self.read(_MOST_FOLDERS if is_full else _ALWAYS_LOOKED_AT)
        if is_full:
            self._next_full_look = time.monotonic() + _SECONDS_BETWEEN_FULL_LOOKS

    def read(self, most_folders: int) -> None:
        for path in {*self._secret_files(most_folders), *self._stamps}:
            with suppress(OSError):
                status = os.stat(path)
                stamp = (status.st_size, status.st_mtime_ns)
                if self._stamps.get(path) != stamp:
                    self._stamps[path] = stamp
                    for text in {_text_of(path, errors) for errors in _WAYS_TO_SHOW_A_BYTE}:
                        self._learn(text)

    def _secret_files(self, most_folders: int) -> Iterator[str]:
        queue = [self._root]
        for folder in queue:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if entry.path in self._ordinary and entry.is_file():
                        continue
                    name = entry.name
                    self._names.add(name.partition(".")[0])
                    if entry.is_dir(follow_symlinks=False):
                        if len(queue) < most_folders and not re.fullmatch(_NOT_ENTERED, name):
                            queue.append(entry.path)
                    elif is_secret_file(entry.path):
                        yield entry.path
                    elif "env" in name and is_template(name):
                        self._templates[entry.path] = _text_of(entry.path)
                    else:
                        self._ordinary.add(entry.path)

    def _learn(self, text: str) -> None:
        examples = set(re.findall(r"[\w-]+", " ".join(self._templates.values())))
        for value in sorted(secret_values(text))[:_MOST_VALUES]:
            # To hide a file's name would break the paths in the journal.
            if value not in self._names and not (value in examples and not re.search(r"\d", value)):
                self.spellings.update(_spellings(value))


_lock = threading.Lock()
_projects: dict[str, _Watched] = {}
_known: list[tuple[str, ...]] = [()]  # replaced whole, so that a search needs no lock


def exact_values(text: str, due: set[str]) -> Iterator[Found]:
    """Yields each known value. First it reads the projects in `due`, and empties that."""
    known = (*_project_values(due), *_environment_values())
    for start, value in places_of(known, text):
        end = start + len(value)
        if len(value) >= _UNMISTAKABLE or _stands_alone(text, start, end):
            yield Found(start, end, "known secret", HIDDEN)
    if known and "..." in text:
        yield from _shortened(text, [value for value in known if len(value) > _UNMISTAKABLE])


def read_every_folder(root: str) -> None:
    """Learns the values of a project's secret files, however far down they are."""
    with _lock:
        _projects.setdefault(root, _Watched(root)).read(sys.maxsize)
        _publish()


def _publish() -> None:
    _known[0] = tuple({value for each in _projects.values() for value in each.spellings})


def _stands_alone(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 2) : start]
    return not re.search(r"(?<!\\)\w\Z", before) and not re.match(r"\w", text[end : end + 1])


def _shortened(text: str, known: list[str]) -> Iterator[Found]:
    """Yields the two ends of a value whose middle was left out, as in `'abcdefgh...stuvwxyz'`."""
    for at, _ in places_of(["..."], text):
        head = re.split(r"[\s\"'=]", text[max(0, at - 100) : at])[-1]
        tail = re.split(r"[\s\"']", text[at + 3 : at + 100])[0]
        if len(head) >= _SHORTEST_PART and any(value.startswith(head) for value in known):
            yield Found(at - len(head), at, "known secret", HIDDEN)
        if len(tail) >= _SHORTEST_PART and any(value.endswith(tail) for value in known):
            yield Found(at + 3, at + 3 + len(tail), "known secret", HIDDEN)


def _project_values(due: set[str]) -> tuple[str, ...]:
    with _lock:
        if due:
            while due:
                root = due.pop()
                _projects.setdefault(root, _Watched(root)).read_what_changed()
            _publish()
        return _known[0]


def _spellings(value: str) -> set[str]:
    """Returns a value as it is, and as a program prints it in a string, an address or base64."""
    from binascii import b2a_base64
    from json import dumps
    from urllib.parse import quote

    escaped = value.replace("\\", "\\\\")
    in_address = quote(value, safe="", errors="replace")
    encoded = b2a_base64(value.encode("utf-8", "replace"), newline=False).decode()
    in_strings = {escaped, escaped.replace('"', '\\"'), dumps(value)[1:-1]}
    return {value, *in_strings, in_address, in_address.replace("%20", "+"), encoded}


def _text_of(path: str, errors: str = "replace") -> str:
    if os.path.isfile(path):
        from json import detect_encoding  # Windows PowerShell writes UTF-16

        with suppress(OSError), open(path, "rb") as file:
            data = file.read(_LARGEST_FILE)
            return data.decode(detect_encoding(data), errors).replace("\r\n", "\n")
    return ""


@cache
def _environment_values() -> tuple[str, ...]:
    """Returns the values that a check or a provider's error could repeat, whatever their shape."""
    names = [name for name in os.environ if name.upper().endswith(_SECRET_VARIABLE_ENDINGS)]
    values = [os.environ[name].strip() for name in names]
    return tuple(filter(_is_fit_to_hide, values))


def _is_fit_to_hide(value: str) -> bool:
    shortest = _SHORTEST_OF_LETTERS if value.isalpha() else _SHORTEST_VARIABLE
    return (
        len(value) >= shortest
        and "\n" not in value  # every line must stay in its place
        and not os.path.exists(value)  # a path only says where a key is
    )
