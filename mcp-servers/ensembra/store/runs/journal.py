"""One append-only file for each run. One that is not `genuine` can be read, but not acted on."""

from __future__ import annotations

import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ensembra.errors import EnsembraError
from ensembra.pipeline import fold
from ensembra.pipeline.model.state import State
from ensembra.redact import redact_all, watch
from ensembra.store.files import Lock, write_atomic
from ensembra.store.project import Project, digest
from ensembra.store.runs import migrations
from ensembra.store.runs.ids import BLOB, JOURNAL, RUN_ID, keep_runs_out_of_git, run_ids
from ensembra.store.runs.seal import Seal, ensure_seal_key, seal_key

if TYPE_CHECKING:  # building the records' classes would slow the start of every command
    from ensembra.json_schema import Json
    from ensembra.pipeline.model.events import Event, Opened
    from ensembra.pipeline.model.facts import Stored
    from ensembra.pipeline.model.records import Options

MAX_JOURNAL = 50_000_000
_BLOB_NAME_LENGTH = 24
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError, fold.IllegalEvent)


class DamagedJournal(EnsembraError):
    def __init__(self, message: str) -> None:
        super().__init__("damaged-journal", message)


class Journal:
    def __init__(self, project: Project, run: str, key: bytes | None = None) -> None:
        watch(project.root)
        self.project = project
        self.id = run
        self._path = self.file(JOURNAL) if RUN_ID.fullmatch(run) else ""
        if not os.path.isfile(self._path):
            raise EnsembraError(
                "no-such-run",
                f"There is no run {run[:40]!r} in {project.root}. `ensembra status` lists them.",
            )
        self._seal = Seal(seal_key() if key is None else key)
        self._offset = 0  # how many bytes have been folded into the state
        self.genuine = True
        self.state: State
        self.refresh()
        if not self._offset:
            raise DamagedJournal(
                f"{self._path} is damaged: it has no complete line. Remove its folder."
            )

    @classmethod
    def create(cls, project: Project, request: str, options: Options) -> Journal:
        watch(project.root)
        key = ensure_seal_key()
        keep_runs_out_of_git(project)
        run = _make_run_folder(project)
        opened: Opened = {
            "kind": "opened",
            "at": _now(),
            "format": migrations.FORMAT,
            "run": run,
            "request": request,
            "options": options,
        }
        write_atomic(project.own("runs", run, JOURNAL), Seal(key).line(redact_all(opened)))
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
        """Folds whole lines into the state."""
        if not lines:
            return
        self.genuine &= self._seal.take(lines.replace(b"\r\n", b"\n"))
        # Our own events were checked when they were written, and later rules must not reopen that.
        apply = fold.apply_unchecked if self.genuine else fold.apply
        has_begun = bool(self._offset)
        try:
            for stored in _parse(lines, all_at_once=self.genuine):
                if has_begun:
                    apply(self.state, migrations.upgrade_event(stored))
                else:
                    self._begin(stored)
                    has_begun = True
        except _MISSHAPEN as error:
            line = len(self.state.events) + 1 if has_begun else 1
            raise DamagedJournal(
                f"{self._path} is damaged at line {line} ({error!s:.200}). Start a new run."
            ) from None
        self._offset += len(lines)

    def _begin(self, opened: Opened) -> None:
        if opened["format"] > migrations.FORMAT:
            raise EnsembraError(
                "newer-journal",
                f"Run {self.id} was written by a newer Ensembra. Upgrade to open it.",
            )
        self.state = State({**opened, "run": self.id})
        self.genuine &= opened["run"] == self.id

    def require_genuine(self) -> None:
        if not self.genuine:
            raise EnsembraError(
                "unverified-journal",
                f"Run {self.id} was not written by your Ensembra, or has been edited. It can only "
                "be read.",
            )

    def append(self, event: Event, visit: int) -> None:
        """Writes the event, redacted. Raises `IllegalEvent` instead if it cannot come now."""
        stamp: Json = {"kind": event["kind"], "at": _now(), "visit": visit}
        watch(self.project.root)  # the work may have written a secret file
        stamped = redact_all({**stamp, **event})
        with Lock(self.file("write.lock")):
            self.refresh()
            self.require_genuine()
            fold.check(self.state, stamped)
            line = self._seal.line(stamped)
            with open(self._path, "r+b") as file:
                file.truncate(self._offset)
                file.seek(self._offset)
                file.write(line)
                file.flush()
                if event["kind"] == "answered":  # the one thing that would cost money to get again
                    os.fsync(file.fileno())
            self._take(line)

    def put(self, value: object) -> Stored:
        """Keeps something bulky beside the journal, under its hash, so that the seal covers it too.

        Packed, it is also out of the way of searches and formatters that run over the project.
        """
        watch(self.project.root)
        data = json.dumps(redact_all(value)).encode()
        name = digest(data, _BLOB_NAME_LENGTH)
        if not os.path.exists(self.file(name + BLOB)):
            write_atomic(self.file(name + BLOB), zlib.compress(data, 1))
        return name

    def get(self, name: Stored) -> Any:
        data = b""
        with open(self.file(name + BLOB), "rb") as file, suppress(zlib.error):
            data = zlib.decompressobj().decompress(file.read(MAX_JOURNAL), MAX_JOURNAL)
        if digest(data, _BLOB_NAME_LENGTH) != name:
            raise DamagedJournal(
                f"{file.name} has been changed. Cancel the run, and start a new one."
            )
        return json.loads(data)


def recent_states(project: Project, count: int) -> Iterator[State]:
    """Yields the user's own runs among the newest, but no answered question to one role."""
    key = seal_key()
    for run in run_ids(project)[:count]:
        with suppress(EnsembraError):
            journal = Journal(project, run, key)
            if journal.genuine and (journal.state.mode.has_preset or not journal.state.ending):
                yield journal.state


def _make_run_folder(project: Project) -> str:
    """Makes the folder of a new run, and returns its id."""
    while True:
        run = f"{time.strftime('%y%m%d')}-{os.urandom(2).hex()}"
        with suppress(FileExistsError):
            os.mkdir(project.own("runs", run))
            return run


def _now() -> float:
    return round(time.time(), 3)


def _parse(lines: bytes, all_at_once: bool) -> Iterable[Any]:
    """Returns the stored events. All at once is faster, and one by one tells which line is bad."""
    if all_at_once:
        events: list[Any] = json.loads(b"[%b]" % lines[:-1].replace(b"\n", b","))
        return events
    return map(json.loads, lines[:-1].split(b"\n"))
