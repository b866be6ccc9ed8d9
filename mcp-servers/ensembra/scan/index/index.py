"""The project's files as they are now, with their words and symbols. Only what changed is read again."""

from __future__ import annotations

import itertools
import marshal
import os
import posixpath
import stat
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ensembra.errors import EnsembraError
from ensembra.git import Listing, unignored_files
from ensembra.languages import language_of
from ensembra.redact import redact
from ensembra.scan.index import exclusions
from ensembra.scan.index.lexicon import Lexicon
from ensembra.scan.index.parallel_read import digest
from ensembra.scan.index.reader import MAX_FILE, File, contents, decoded, read
from ensembra.scan.index.symbols import Parsed, Symbol, parse
from ensembra.scan.index.words import split, whole
from ensembra.store.files import write_atomic
from ensembra.store.project import Project

MAX_FILES, MAX_BYTES = 100_000, 600_000_000
_Stamp = tuple[int, int, int]
_Rows = dict[
    str, tuple[_Stamp, Any]
]  # by path; the second part is a `File`'s fields, or None if it stays out
_UNSETTLED = (0, 0, 0)
_opening = threading.Lock()


class _View(NamedTuple):
    lexicon: Lexicon
    rows: _Rows
    begun: int = 0  # a turn, from `_turns`


_turns = itertools.count(1)
_latest: dict[str, _View] = {}  # by cache file; one project, so that a server's memory stays flat


class Index:
    """One view of the project. Nothing is read except through it, so what it left out cannot be quoted."""

    def __init__(self, project: Project, reports: str = "", listing: Listing | None = None) -> None:
        """Ensembra's documents under `reports` are left out. They repeat the words of every earlier request,
        and a citation from an earlier handover would confirm itself. `listing` is one that was just started."""
        self.root = project.root
        self.lexicon, rows, _ = _current(project, listing)
        own = tuple(
            posixpath.normpath(f"{reports}/{name}") + "/"
            for name in ("transfer", "reports")
            if reports
        )
        self.files = {
            path: File._make(fields)
            for path, (_, fields) in rows.items()
            if fields and not (fields[0] == exclusions.DOC and path.startswith(own))
        }
        self.sources = [(path, file) for path, file in self.files.items() if file.outline]
        self._by_kind: dict[str, list[str]] = defaultdict(list)
        for path, file in self.files.items():
            self._by_kind[file.kind].append(path)
        self._lines: dict[str, list[str]] = {}
        self._symbols: dict[str, list[Symbol]] = {}

    def paths(self, *wanted: str) -> list[str]:
        return [path for kind in wanted for path in self._by_kind[kind]]

    def text(self, path: str) -> str:
        """Not fit to show yet: `excerpts` redacts what it cuts. Only a key block could be cut in half."""
        text = decoded(read(self.root, path)) if path in self.files else ""
        return redact(text) if "-----BEGIN" in text or "PRIVATE KEY" in text else text

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            lines = self.text(path).removesuffix("\n").split("\n")
            # An editor may have shortened the file since its symbols were found.
            last = self.files[path].code.count("\n") if path in self.files else 0
            self._lines[path] = lines + [""] * (last - len(lines))
        return self._lines[path]

    def symbols(self, path: str) -> list[Symbol]:
        if path not in self._symbols:
            file = self.files[path]
            rows = marshal.loads(file.outline) if file.outline else self._parsed(path)[0]
            self._symbols[path] = list(map(Symbol._make, rows))
        return self._symbols[path]

    def written_imports(self, path: str) -> Sequence[str]:
        file = self.files[path]
        return file.imports if file.outline else self._parsed(path)[1]

    def defining(self, name: str) -> list[str]:
        """The source files that define exactly this name."""
        spaced, letter = f" {name} ", self.lexicon.letter(name)
        return [
            path for path, file in self.sources if letter in file.defined and spaced in file.names
        ]

    def mentioning(self, name: str, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that may hold the name; a few hold only another spelling of it."""
        letter = self.lexicon.letter(name)
        if letter:
            return [path for path in paths if letter in self.files[path].code]
        return (
            [] if whole(name) in split(name) else list(paths)
        )  # a name such as `when` is not indexed

    def _parsed(self, path: str) -> Parsed:
        """Tests are parsed only when they are asked about."""
        language = language_of(path)
        return parse(language, "\n".join(self.lines(path))) if language else ([], [])


def _current(project: Project, listing: Listing | None) -> _View:
    """Threads that ask together share one refresh, provided that it began after they asked."""
    cache, asked = project.private("scan.index"), next(_turns)
    with _opening:
        if cache not in _latest or _latest[cache].begun < asked:
            view = _refreshed(
                project, cache, next(_turns), listing or unignored_files(project.root)
            )
            _latest.clear()
            _latest[cache] = view
        return _latest[cache]


def _refreshed(project: Project, cache: str, begun: int, listing: Listing) -> _View:
    lexicon, old, _ = _latest.get(cache) or _load(cache)  # git works meanwhile
    stamps = _stamps(project.root, listing())
    stale = {
        path: exclusions.kind_of(path)
        for path, stamp in stamps.items()
        if path not in old or old[path][0] != stamp
    }
    jobs = [(path, kind, stamps[path][0]) for path, kind in stale.items() if kind]
    _refuse_beyond(MAX_BYTES, sum(size for _, _, size in jobs), "bytes of text to read")
    began = time.time_ns()
    entries = digest(project.root, jobs, lexicon)
    fresh = {
        path: (stamps[path] if _settled(stamps[path], began) else _UNSETTLED, entries.get(path))
        for path in stale
    }
    rows = {path: fresh.get(path) or old[path] for path in stamps}
    if fresh or len(rows) != len(old):
        _save(cache, lexicon, rows)
    return _View(lexicon, rows, begun)


def _stamps(root: str, listed: list[str]) -> dict[str, _Stamp]:
    paths = list(filter(exclusions.may_hold_text, listed))
    _refuse_beyond(MAX_FILES, len(paths), "files")
    stamps, prefix = {}, os.path.join(root, "")
    for path in paths:
        try:
            found = os.lstat(prefix + path)
        except OSError:
            continue
        if stat.S_ISREG(found.st_mode) and found.st_size <= MAX_FILE:
            stamps[path] = found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return stamps


def _refuse_beyond(limit: int, amount: int, unit: str) -> None:
    if amount > limit:
        raise EnsembraError(
            f"This project has {amount:,} {unit}, and the scan takes at most {limit:,}. List the folders that you "
            "do not work on in .gitignore or .git/info/exclude."
        )


def _settled(stamp: _Stamp, now: int) -> bool:
    """A second edit within one tick of the file system's clock would leave the same stamp."""
    tick = 20_000_000 if stamp[2] % 1_000_000_000 else 2_000_000_000
    return all(abs(now - moment) > tick for moment in stamp[1:])


def _seal(payload: bytes | memoryview) -> bytes:
    """Differs if the cache was damaged, or was written by other rules than these."""
    here = os.path.dirname(__file__)
    rules = (
        "index.py",
        "exclusions.py",
        "../../pipeline/risk/path_roles.py",
        "../../languages.py",
        "lexicon.py",
        "reader.py",
        "symbols.py",
        "words.py",
        "../../redact.py",
    )
    written = b"".join(contents(os.path.join(here, name)) for name in rules)
    return zlib.crc32(payload, zlib.crc32(written, marshal.version)).to_bytes(4, "big")


def _load(cache: str) -> _View:
    with suppress(OSError, ValueError, EOFError), open(cache, "rb") as file:
        seal, payload = file.read(4), file.read()
        if seal == _seal(payload):
            known, rows = marshal.loads(payload)
            return _View(Lexicon(known.split()), rows)
    return _View(Lexicon([]), {})


def _save(cache: str, lexicon: Lexicon, rows: _Rows) -> None:
    """Whole or not at all, so two processes need no lock. A scan works without it."""
    payload = marshal.dumps((" ".join(lexicon), rows))
    with suppress(OSError):
        write_atomic(cache, _seal(payload) + payload, 0o600)
