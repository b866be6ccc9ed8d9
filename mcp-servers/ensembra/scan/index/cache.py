"""Keeps the entries of a project's files up to date, and on disk. Only what changed is read."""

from __future__ import annotations

import itertools
import marshal
import os
import stat
import threading
import time
import zlib
from contextlib import suppress
from typing import NamedTuple, Optional

from ensembra.errors import EnsembraError
from ensembra.fences import Fences
from ensembra.git import Listing, unignored_files
from ensembra.scan.index import exclusions
from ensembra.scan.index.lexicon import Lexicon
from ensembra.scan.index.parallel_read import Job, read_all
from ensembra.scan.index.reader import MAX_FILE, FileFields, contents
from ensembra.store.files import write_atomic
from ensembra.store.project import Project

MAX_FILES = 100_000
MAX_BYTES = 600_000_000
# Every file, from the package's folder, whose rules decide what the cache holds.
RULE_FILES = (
    "folders.py",
    "languages/__init__.py",
    "languages/patterns.py",
    "languages/row.py",
    "languages/table.py",
    "pipeline/risk/path_roles.py",
    "redact/__init__.py",
    "redact/placeholders.py",
    "redact/secret_files.py",
    "scan/index/cache.py",
    "scan/index/exclusions.py",
    "scan/index/lexicon.py",
    "scan/index/parallel_read.py",
    "scan/index/reader.py",
    "scan/index/symbols.py",
    "scan/index/words.py",
)

# These are plain tuples, since `marshal` stores no other kind and there is one for every file.
_Stamp = tuple[int, int, int]  # a file's size, and when its content and its inode last changed
_Row = tuple[_Stamp, Optional[FileFields]]  # with None for a file that stays out

_UNSETTLED = (0, 0, 0)  # matches no file, which is therefore read again
_SECOND = 1_000_000_000  # nanoseconds
_FINE_TICK = _SECOND // 50
_COARSE_TICK = 2 * _SECOND  # of a file system that keeps only whole seconds
_SEAL_BYTES = 4


class View(NamedTuple):
    lexicon: Lexicon
    rows: dict[str, _Row]  # by path
    begun: int = 0  # the turn at which its refresh began


_turns = itertools.count(1)
_refreshing = threading.Lock()
_latest: dict[str, View] = {}  # by cache file; one project, so that a server's memory stays flat


def refresh(project: Project, listing: Listing | None) -> View:
    """Brings the cache up to date, and returns what it holds.

    Threads that ask together share one refresh, provided that it began after they asked.
    """
    cache_file = project.private("scan.index")
    asked = next(_turns)
    with _refreshing:
        if cache_file not in _latest or _latest[cache_file].begun < asked:
            begun = next(_turns)
            view = _update(project.root, cache_file, listing or unignored_files(project.root))
            _latest.clear()
            _latest[cache_file] = view._replace(begun=begun)
        return _latest[cache_file]


def _update(root: str, cache_file: str, listing: Listing) -> View:
    lexicon, old, _ = _latest.get(cache_file) or _load(cache_file)  # git works meanwhile
    stamps = _stamps(root, listing())
    if any(map(Fences(root).reason, old.keys() - stamps.keys())):
        # The lexicon has the words of a file that has since been fenced off.
        lexicon = Lexicon([])
        old = {}
        _save(cache_file, lexicon, old)
    stale = {
        path: stamp for path, stamp in stamps.items() if path not in old or old[path][0] != stamp
    }
    fresh = _read_rows(root, stale, lexicon)
    rows = {path: fresh.get(path) or old[path] for path in stamps}
    if fresh or len(rows) != len(old):
        _save(cache_file, lexicon, rows)
    return View(lexicon, rows)


def _read_rows(root: str, stamps: dict[str, _Stamp], lexicon: Lexicon) -> dict[str, _Row]:
    jobs = []
    for path, (size, _, _) in stamps.items():
        kind = exclusions.kind_of(path)
        if kind:
            jobs.append(Job(path, kind, size))
    _refuse_beyond(MAX_BYTES, sum(job.size for job in jobs), "bytes of text to read")
    began = time.time_ns()
    entries = read_all(root, jobs, lexicon)
    return {
        path: (stamp if _is_settled(stamp, began) else _UNSETTLED, entries.get(path))
        for path, stamp in stamps.items()
    }


def _stamps(root: str, listed: list[str]) -> dict[str, _Stamp]:
    """Returns the stamp of each plain file that may hold text, unless too large or fenced off."""
    paths = Fences(root).outside(filter(exclusions.may_hold_text, listed))
    _refuse_beyond(MAX_FILES, len(paths), "files")
    prefix = os.path.join(root, "")  # joined once, since every scan runs this loop on every file
    stamps = {}
    for path in paths:
        try:
            found = os.lstat(prefix + path)
        except OSError:
            continue
        if stat.S_ISREG(found.st_mode) and found.st_size <= MAX_FILE:
            stamps[path] = (found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    return stamps


def _refuse_beyond(limit: int, amount: int, unit: str) -> None:
    if amount > limit:
        raise EnsembraError(
            "project-too-large",
            f"This project has {amount:,} {unit}, and the scan takes at most {limit:,}. List the "
            "folders that you do not work on in .gitignore or .git/info/exclude.",
        )


def _is_settled(stamp: _Stamp, now: int) -> bool:
    """Returns whether another edit would be sure to change the stamp.

    A second edit within one tick of the file system's clock would leave it the same.
    """
    _, modified, inode_changed = stamp
    tick = _FINE_TICK if inode_changed % _SECOND else _COARSE_TICK
    return abs(now - modified) > tick and abs(now - inode_changed) > tick


def _seal(payload: bytes) -> bytes:
    """Returns a checksum that differs if the cache was damaged, or written by other rules."""
    package = os.path.join(os.path.dirname(__file__), "..", "..")
    rules = b"".join(contents(os.path.join(package, name)) for name in RULE_FILES)
    return zlib.crc32(payload, zlib.crc32(rules, marshal.version)).to_bytes(_SEAL_BYTES, "big")


def _load(cache_file: str) -> View:
    with suppress(OSError, ValueError, EOFError), open(cache_file, "rb") as file:
        seal = file.read(_SEAL_BYTES)
        payload = file.read()
        if seal == _seal(payload):
            known, rows = marshal.loads(payload)
            return View(Lexicon(known.split()), rows)
    return View(Lexicon([]), {})


def _save(cache_file: str, lexicon: Lexicon, rows: dict[str, _Row]) -> None:
    """Writes the cache whole or not at all, so that two processes need no lock."""
    payload = marshal.dumps((" ".join(lexicon), rows))
    with suppress(OSError):  # a scan works without it
        write_atomic(cache_file, _seal(payload) + payload, 0o600)
