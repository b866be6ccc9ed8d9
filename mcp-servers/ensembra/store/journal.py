"""One append-only file for each run.

Each line is sealed with the user's own key and the seal before it. A journal that came with a clone, or was
edited, can still be read, but nothing acts on it.
"""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ensembra.errors import EnsembraError
from ensembra.pipeline import fold
from ensembra.pipeline.state import State
from ensembra.pipeline.steps import Json
from ensembra.redact import redact_all
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project, digest, home
from ensembra.store.runs import BLOB, JOURNAL, RUN_ID, keep_runs_out_of_git, run_ids

MAX_JOURNAL = 50_000_000
_HEAD, _SEAL = b'{"seal":"', 32
_BODY = len(_HEAD) + _SEAL
# A third quicker than json.loads on short lines. Anything after the object breaks the seal.
_decode = json.JSONDecoder().raw_decode


class DamagedJournal(EnsembraError):
    pass


def seal_key() -> bytes:
    """Empty until this user has started a run."""
    try:
        with open(home("seal.key"), "rb") as file:
            return file.read(32)
    except FileNotFoundError:
        return b""


class Journal:
    def __init__(self, project: Project, run: str, key: bytes | None = None) -> None:
        self.project, self.id = project, run
        self._path = self.file(JOURNAL) if RUN_ID.fullmatch(run) else ""
        if not os.path.isfile(self._path):
            raise EnsembraError(f"There is no run {run[:40]!r} in {project.root}. `ensembra status` lists them.")
        self._key = seal_key() if key is None else key
        self._offset, self._seal = 0, b""
        self.genuine = bool(self._key)
        self.state: State
        self.refresh()
        if not self._offset:
            raise DamagedJournal(f"{self._path} is damaged: it has no complete line. Remove its folder.")

    @classmethod
    def create(cls, project: Project, request: str, options: Json) -> Journal:
        with Lock(home("seal.lock")):
            if not seal_key():
                write_atomic(home("seal.key"), os.urandom(32), 0o600)
        keep_runs_out_of_git(project)
        while True:
            run = f"{time.strftime('%y%m%d')}-{os.urandom(2).hex()}"
            try:
                os.mkdir(project.own("runs", run))
                break
            except FileExistsError:
                continue
        opened = {"format": fold.FORMAT, "run": run, "request": request, "options": options}
        line = _sealed(seal_key(), b"", _event("opened", opened))
        write_atomic(project.own("runs", run, JOURNAL), line)
        return cls(project, run)

    def file(self, name: str) -> str:
        return self.project.own("runs", self.id, name)

    def refresh(self) -> bool:
        """Takes in what other processes have added. A line cut short by a crash does not count."""
        try:
            size = os.stat(self._path).st_size
        except FileNotFoundError:
            raise DamagedJournal(f"The journal of run {self.id} has been deleted. Start a new run.") from None
        if size <= self._offset:
            return False
        if size > MAX_JOURNAL:
            raise DamagedJournal(f"{self._path} is damaged: it is over {MAX_JOURNAL:,} bytes.")
        with open(self._path, "rb") as file:
            file.seek(self._offset)
            lines = file.read().split(b"\n")[:-1]
        for line in lines:
            self._take(line)
        return bool(lines)

    def _take(self, line: bytes) -> None:
        try:
            event = _decode(line.decode())[0]
            if self._offset:
                fold.apply(self.state, event)
            elif event["format"] > fold.FORMAT:
                raise DamagedJournal(f"Run {self.id} was written by a newer Ensembra. Upgrade to open it.")
            else:
                self.state = State({**event, "run": self.id})
                self.genuine &= event["run"] == self.id
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
            fold.IllegalEvent,
        ) as error:
            number = len(self.state.events) + 1 if self._offset else 1
            raise DamagedJournal(
                f"{self._path} is damaged at line {number} ({error!s:.200}). Start a new run."
            ) from None
        self._seal = _digest(self._key, self._seal, line[_BODY:].rstrip(b"\r"))
        self.genuine &= line[:_BODY] == _HEAD + self._seal
        self._offset += len(line) + 1

    def require_genuine(self) -> None:
        if not self.genuine:
            raise EnsembraError(
                f"Run {self.id} was not written by your Ensembra, or has been edited. It can only be read."
            )

    def append(self, kind: str, **fields: Any) -> Json:
        """Raises `IllegalEvent`, and writes nothing, if the event cannot come now."""
        event = _event(kind, fields)
        with Lock(self.file("write.lock")):
            self.refresh()
            self.require_genuine()
            fold.check(self.state, event)
            line = _sealed(self._key, self._seal, event)
            with open(self._path, "r+b") as file:
                file.truncate(self._offset)
                file.seek(self._offset)
                file.write(line)
                file.flush()
                if kind == "answered":  # the one thing that would cost money to get again
                    os.fsync(file.fileno())
            self._take(line[:-1])
        return self.state.events[-1]

    def put(self, value: Any) -> str:
        """Keeps something bulky beside the journal, under its hash, so that the seal covers it too.

        Packed, it is also out of the way of searches and formatters that run over the project.
        """
        data = json.dumps(redact_all(value)).encode()
        name = digest(data, 24)
        if not os.path.exists(self.file(name + BLOB)):
            write_atomic(self.file(name + BLOB), zlib.compress(data, 1))
        return name

    def get(self, name: str) -> Any:
        data = b""
        with open(self.file(name + BLOB), "rb") as file, suppress(zlib.error):
            data = zlib.decompressobj().decompress(file.read(MAX_JOURNAL), MAX_JOURNAL)
        if digest(data, 24) != name:
            raise DamagedJournal(f"{file.name} has been changed. Cancel the run, and start a new one.")
        return json.loads(data)


def recent_states(project: Project, count: int) -> Iterator[State]:
    """The user's own runs among the newest, leaving out damaged ones and answered questions to one role."""
    key = seal_key()
    for run in run_ids(project)[:count]:
        with suppress(EnsembraError):
            journal = Journal(project, run, key)
            if journal.genuine and not (journal.state.mode == "consult" and journal.state.ending):
                yield journal.state


def _event(kind: str, fields: Json) -> Json:
    event: Json = redact_all({"kind": kind, "at": round(time.time(), 3), **fields})
    return event


def _digest(key: bytes, before: bytes, body: bytes) -> bytes:
    return digest(before + body, _SEAL, key).encode()


def _sealed(key: bytes, before: bytes, event: Json) -> bytes:
    body = b'",' + json.dumps(event, separators=(",", ":")).encode()[1:]
    return _HEAD + _digest(key, before, body) + body + b"\n"
