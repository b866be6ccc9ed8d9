"""The project's files as they are now, with their words and symbols. Only what changed is read again."""

from __future__ import annotations

import marshal
import os
import stat
import threading
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from ensembra.errors import EnsembraError
from ensembra.git import unignored_files
from ensembra.redact import redact
from ensembra.scan import kinds
from ensembra.scan.languages import language_of
from ensembra.scan.lexicon import Encoder, Lexicon
from ensembra.scan.symbols import Symbol, parse
from ensembra.scan.words import split, whole
from ensembra.store.files import write_atomic
from ensembra.store.project import Project

MAX_FILES, MAX_BYTES, MAX_FILE = 100_000, 600_000_000, 2_000_000
_Stamp = tuple[int, int, int]
_Rows = dict[str, tuple[_Stamp, Any]]  # by path; the second part is a `File`'s fields, or None if it stays out
_UNSETTLED = (0, 0, 0)
_opening = threading.Lock()
_latest: dict[str, tuple[dict[str, str], _Rows]] = {}  # one project, so that a server's memory stays flat


class File(NamedTuple):
    kind: str
    size: int
    code: str  # see `lexicon`; line for line in source files
    named: str  # the code of the path
    defined: str  # the code of the names that it defines, one a line
    outline: bytes  # symbols and imports, unpacked when they are asked for


class Index:
    """One view of the project. Nothing is read except through it, so what it left out cannot be quoted."""

    def __init__(self, project: Project) -> None:
        self.root = project.root
        with _opening:
            self.lexicon, rows = _refreshed(project)
        self.files = {path: File._make(fields) for path, (_, fields) in rows.items() if fields}
        self.sources = [(path, file) for path, file in self.files.items() if file.outline]
        self._lines: dict[str, list[str]] = {}
        self._outlines: dict[str, tuple[list[Symbol], list[str]]] = {}

    def paths(self, *wanted: str) -> list[str]:
        return [path for path, file in self.files.items() if file.kind in wanted]

    def text(self, path: str) -> str:
        """Not fit to show yet: `excerpts` redacts what it cuts. Only a key block could be cut in half."""
        text = decoded(read(self.root, path)) if path in self.files else ""
        return redact(text) if "-----BEGIN" in text or "PRIVATE KEY" in text else text

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            lines = self.text(path).removesuffix("\n").split("\n")
            # An editor may have shortened the file since its symbols were found.
            last = max((symbol.line for symbol in self._outline(path)[0]), default=0)
            self._lines[path] = lines + [""] * (last - len(lines))
        return self._lines[path]

    def symbols(self, path: str) -> list[Symbol]:
        return self._outline(path)[0]

    def written_imports(self, path: str) -> list[str]:
        return self._outline(path)[1]

    def defining(self, name: str) -> list[str]:
        """The source files that define exactly this name."""
        spelled, letter = name.encode("utf-8", "replace"), self.lexicon.letter(name)
        likely = [path for path, file in self.sources if letter in file.defined and spelled in file.outline]
        return [path for path in likely if any(symbol.name == name for symbol in self.symbols(path))]

    def mentioning(self, name: str, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that may hold the name; a few hold only another spelling of it."""
        letter = self.lexicon.letter(name)
        if letter:
            return [path for path in paths if letter in self.files[path].code]
        return [] if whole(name) in split(name) else list(paths)  # a name such as `when` is not indexed

    def _outline(self, path: str) -> tuple[list[Symbol], list[str]]:
        if path not in self._outlines:
            file, language = self.files.get(path), language_of(path)
            if file and file.outline:
                symbols, imports = marshal.loads(file.outline)
            else:
                symbols, imports = parse(language, self.text(path)) if language else ([], [])
            self._outlines[path] = list(map(Symbol._make, symbols)), imports
        return self._outlines[path]


def read(root: str, path: str) -> bytes:
    """Empty for a file that is gone, too large, not a plain file, or reached through a link."""
    full = os.path.normpath(os.path.join(root, path))
    return _contents(full) if os.path.realpath(full) == full and os.path.isfile(full) else b""


def _contents(full: str) -> bytes:
    try:
        with open(full, "rb", buffering=0) as file:
            data = file.read() if os.fstat(file.fileno()).st_size <= MAX_FILE else b""
    except OSError:
        return b""
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def _refreshed(project: Project) -> tuple[Lexicon, _Rows]:
    cache = project.private("scan.index")
    listing = unignored_files(project.root)  # git works while the cache is loaded
    letters, old = _latest.get(cache) or _load(cache)
    stamps = _stamps(project.root, listing())
    lexicon = Lexicon(letters)
    stale = {path: kinds.kind_of(path) for path, stamp in stamps.items() if path not in old or old[path][0] != stamp}
    _refuse_beyond(MAX_BYTES, sum(stamps[path][0] for path, kind in stale.items() if kind), "bytes of text")
    encoder, fresh, began = Encoder(lexicon), {}, time.time_ns()
    # Source comes first, so that its words get the characters that take the least memory.
    for path, kind in sorted(stale.items(), key=lambda item: item[1] != kinds.SOURCE):
        fields = _fields(encoder, path, kind, _contents(os.path.join(project.root, path))) if kind else None
        fresh[path] = (stamps[path] if _settled(stamps[path], began) else _UNSETTLED, fields)
    rows = {path: fresh.get(path) or old[path] for path in stamps}
    if fresh or len(rows) != len(old):
        _save(cache, letters, rows)
    _latest.clear()
    _latest[cache] = letters, rows
    return lexicon, rows


def _stamps(root: str, listed: list[str]) -> dict[str, _Stamp]:
    paths = list(filter(kinds.may_hold_text, listed))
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


def _fields(encoder: Encoder, path: str, kind: str, data: bytes) -> tuple[Any, ...] | None:
    if not kinds.is_written_by_hand(data, kind):
        return None
    named, language = encoder.in_order(os.fsencode(os.path.splitext(path)[0])), language_of(path)
    if not (language and kind == kinds.SOURCE):
        return kind, len(data), encoder.distinct(data), named, "", b""
    symbols, imports = parse(language, decoded(data))
    defined = encoder.in_order("\n".join([symbol[0] for symbol in symbols]).encode())
    return kind, len(data), encoder.in_order(data), named, defined, marshal.dumps((symbols, imports))


def _seal(payload: bytes | memoryview) -> bytes:
    """Differs if the cache was damaged, or was written by other rules than these."""
    here = os.path.dirname(__file__)
    rules = ("index.py", "kinds.py", "languages.py", "lexicon.py", "symbols.py", "words.py", "../redact.py")
    written = b"".join(_contents(os.path.join(here, name)) for name in rules)
    return zlib.crc32(payload, zlib.crc32(written, marshal.version)).to_bytes(4, "big")


def _load(cache: str) -> tuple[dict[str, str], _Rows]:
    with suppress(OSError, ValueError, EOFError), open(cache, "rb") as file:
        seal, payload = file.read(4), file.read()
        if seal == _seal(payload):
            letters, rows = marshal.loads(payload)
            return letters, rows
    return {}, {}


def _save(cache: str, letters: dict[str, str], rows: _Rows) -> None:
    """Whole or not at all, so two processes need no lock. A scan works without it."""
    payload = marshal.dumps((letters, rows))
    with suppress(OSError):
        write_atomic(cache, _seal(payload) + payload, 0o600)
