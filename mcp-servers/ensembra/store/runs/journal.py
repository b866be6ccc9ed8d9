"""One append-only file for each run. One that is not `genuine` can be read, but nothing acts on it."""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ensembra.errors import EnsembraError
from ensembra.json_schema import Json
from ensembra.pipeline import fold
from ensembra.pipeline.model.state import State
from ensembra.redact import redact_all
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project, digest
from ensembra.store.runs.ids import BLOB, JOURNAL, RUN_ID, keep_runs_out_of_git, run_ids
from ensembra.store.runs.seal import Seal, made_key, seal_key

MAX_JOURNAL = 50_000_000
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError, fold.IllegalEvent)


class DamagedJournal(EnsembraError):
    pass


class Journal:
    def __init__(self, project: Project, run: str, key: bytes | None = None) -> None:
        self.project, self.id = project, run
        self._path = self.file(JOURNAL) if RUN_ID.fullmatch(run) else ""
        if not os.path.isfile(self._path):
            raise EnsembraError(
                f"There is no run {run[:40]!r} in {project.root}. `ensembra status` lists them."
            )
        self._seal, self._offset = Seal(seal_key() if key is None else key), 0
        self.genuine = True
        self.state: State
        self.refresh()
        if not self._offset:
            raise DamagedJournal(
                f"{self._path} is damaged: it has no complete line. Remove its folder."
            )

    @classmethod
    def create(cls, project: Project, request: str, options: Json) -> Journal:
        key = made_key()
        keep_runs_out_of_git(project)
        while True:
            run = f"{time.strftime('%y%m%d')}-{os.urandom(2).hex()}"
            try:
                os.mkdir(project.own("runs", run))
                break
            except FileExistsError:
                continue
        opened = {"format": fold.FORMAT, "run": run, "request": request, "options": options}
        write_atomic(project.own("runs", run, JOURNAL), Seal(key).line(_event("opened", opened)))
        return cls(project, run, key)

    def file(self, name: str) -> str:
        return self.project.own("runs", self.id, name)

    def refresh(self) -> None:
        """Takes in what other processes have added. A line cut short by a crash does not count."""
        try:
            size = os.stat(self._path).st_size
        except FileNotFoundError:
            raise DamagedJournal(
                f"The journal of run {self.id} has been deleted. Start a new run."
            ) from None
        if size <= self._offset:
            return
        if size > MAX_JOURNAL:
            raise DamagedJournal(f"{self._path} is damaged: it is over {MAX_JOURNAL:,} bytes.")
        with open(self._path, "rb") as file:
            file.seek(self._offset)
            data = file.read()
        self._take(data[: data.rfind(b"\n") + 1])

    def _take(self, lines: bytes) -> None:
        if not lines:
            return
        self.genuine &= self._seal.take(lines.replace(b"\r\n", b"\n"))
        begun = bool(self._offset)
        try:
            # Our own events were checked when they were written, and later rules must not reopen that.
            events = (
                json.loads(b"[%b]" % lines[:-1].replace(b"\n", b","))
                if self.genuine
                else _each(lines)
            )
            add = fold.record if self.genuine else fold.apply
            for event in events:
                if begun:
                    add(self.state, event)
                else:
                    self._begin(event)
                    begun = True
        except _MISSHAPEN as error:
            where = f"{self._path} is damaged at line {len(self.state.events) + 1 if begun else 1}"
            raise DamagedJournal(f"{where} ({error!s:.200}). Start a new run.") from None
        self._offset += len(lines)

    def _begin(self, opened: Json) -> None:
        if opened["format"] > fold.FORMAT:
            raise DamagedJournal(
                f"Run {self.id} was written by a newer Ensembra. Upgrade to open it."
            )
        self.state = State({**opened, "run": self.id})
        self.genuine &= opened["run"] == self.id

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
            line = self._seal.line(event)
            with open(self._path, "r+b") as file:
                file.truncate(self._offset)
                file.seek(self._offset)
                file.write(line)
                file.flush()
                if kind == "answered":  # the one thing that would cost money to get again
                    os.fsync(file.fileno())
            self._take(line)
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
            raise DamagedJournal(
                f"{file.name} has been changed. Cancel the run, and start a new one."
            )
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


def _each(lines: bytes) -> Iterator[Any]:
    return map(json.loads, lines[:-1].split(b"\n"))
