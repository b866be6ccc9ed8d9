"""Takes a Python runner's reports to Ensembra, as lines of JSON in the folder of this file."""

from __future__ import annotations

import json
import os
import re
import time

_FOLDER = os.path.dirname(__file__)
# A test may patch any of these while its result is being written.
_open = os.open
_write = os.write
_close = os.close
_encode = json.dumps


class Channel:
    """The report of one start of a runner."""

    def __init__(self, runner: str) -> None:
        with open(os.path.join(_FOLDER, "request.json"), encoding="utf-8") as file:
            self._request = json.load(file)
        self._runner = runner
        self._path = os.path.join(_FOLDER, f"{time.time_ns()}-{os.getpid()}.jsonl")
        self.is_narrowed: bool = self._request["narrows"]

    @staticmethod
    def is_wanted() -> bool:
        """Returns False for a runner that a test has started."""
        return _FOLDER in os.environ.get("PYTHONPATH", "")

    def hide(self, *names: str) -> None:
        """Gives the tests, and what they start, the environment that the user would."""
        for name in names or self._request["added"]:
            added = self._request["added"][name]
            value = os.environ.get(name, "")
            if value == added.strip(" " + os.pathsep):
                del os.environ[name]
            elif added in value:
                os.environ[name] = value.replace(added, "")

    def wants_file(self, file: str) -> bool:
        path = os.path.realpath(file)
        only = self._request["only"]
        return not only or path in only

    def wants_test(self, file: str, title: str) -> bool:
        titles = self._request["titles"].get(os.path.realpath(file))
        title = title.replace(self._request["root"] + os.sep, "")
        words = self._request["words"]
        if words and title and not set(words).intersection(re.findall(r"\w+", title)):
            return False
        return self.wants_file(file) and (not titles or title in titles)

    def begin(self) -> None:
        self._send({"runner": self._runner, "is_narrowed": self.is_narrowed})

    def add(
        self, file: str, title: str, outcome: str, message: str, detail: str, parts: list[str]
    ) -> None:
        self._send({"case": [file, title, outcome, message, detail, parts]})

    def end(self, is_complete: bool) -> None:
        self._send({"is_complete": is_complete})

    def _send(self, record: dict[str, object]) -> None:
        try:
            descriptor = _open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        except OSError:  # a report without its end counts as incomplete, and no test fails of it
            return
        _write(descriptor, _encode(record).encode() + b"\n")
        _close(descriptor)
