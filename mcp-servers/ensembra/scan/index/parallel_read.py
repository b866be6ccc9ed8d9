"""Reads many files on several cores.

This process works from the front of the list and helper processes from the back, until they meet.
So nobody waits: whatever a slow or failed helper has not delivered is read here. With files 1 to 9
and two helpers:

    this process reads    1 2 3 ...     and passes over each file that has arrived
    the first helper      9 7 5 3 1
    the second helper     8 6 4 2

A helper has a lexicon of its own, so its characters are not ours. It sends its files in batches,
each with the words that were new to it, in order. Suppose that we have cart=A and total=B, and a
helper's first batch has the new words "tax cart" and a file encoded as "ABA". Its A is then tax,
which we learn as C, and its B is cart, our A. So that file is "CAC" here.
"""

from __future__ import annotations

import marshal
import os
import subprocess
import sys
import threading
from collections import deque
from contextlib import ExitStack, suppress
from itertools import islice
from typing import NamedTuple, Optional

from ensembra.scan.index.exclusions import SOURCE, FileKind
from ensembra.scan.index.lexicon import Encoder, Lexicon
from ensembra.scan.index.reader import FileFields, read_entry

Entries = dict[str, Optional[FileFields]]  # by path; None for a file that stays out

# Work is counted in bytes of plain text.
_WORK_TO_OPEN = 500
_WORK_PER_SOURCE_BYTE = 3
_WORTH_A_PROCESS = 5_000_000
_MOST_PROCESSES = 4
_FILES_PER_BATCH = 16
# A new interpreter, since forking a threaded server can deadlock. With -I it imports nothing from
# the project.
_HELPER = (
    "import gc, sys; gc.disable(); sys.path.insert(0, sys.argv[1]); "
    "from ensembra.scan.index.parallel_read import serve_as_helper; serve_as_helper()"
)


class Job(NamedTuple):
    path: str
    kind: FileKind
    size: int


class _Batch(NamedTuple):
    # For `str.translate`: at each of the helper's code points, our character for the same word.
    # All batches of one helper share the list, and each adds its new words to it.
    translation: list[str]
    payload: bytes  # the new words and the entries, marshalled


def read_all(root: str, jobs: list[Job], lexicon: Lexicon) -> Entries:
    """Reads the files, teaches their words to the lexicon, and returns their entries."""
    # Files of a kind have most words in common. Source is first, and so gets the characters that
    # take the fewest bytes.
    ordered = sorted(jobs, key=lambda job: (job.kind != SOURCE, job.kind))
    helpers = _processes_for(jobs) - 1
    encoder = Encoder(lexicon)
    entries: Entries = {}
    arrived: deque[_Batch] = deque()
    with ExitStack() as cleanup:
        for number in range(helpers):
            share = [(job.path, job.kind) for job in ordered[-1 - number :: -helpers]]
            _start_helper(cleanup, marshal.dumps((root, share)), arrived)
        for path, kind, _ in ordered:
            while arrived:
                entries.update(_take_in(arrived.popleft(), lexicon))
            if path not in entries:
                entries[path] = read_entry(encoder, root, path, kind)
    return entries


def _processes_for(jobs: list[Job]) -> int:
    work = _WORK_TO_OPEN * len(jobs)
    for _, kind, size in jobs:
        work += size * _WORK_PER_SOURCE_BYTE if kind == SOURCE else size
    return min(work // _WORTH_A_PROCESS, os.cpu_count() or 1, _MOST_PROCESSES)


def _start_helper(cleanup: ExitStack, order: bytes, arrived: deque[_Batch]) -> None:
    above_package = os.path.abspath(os.path.join(__file__, "..", "..", "..", ".."))
    with suppress(OSError):
        helper = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _HELPER, above_package],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        listener = threading.Thread(target=_listen, args=(helper, order, arrived), daemon=True)
        listener.start()
        cleanup.callback(listener.join)
        cleanup.callback(helper.kill)


def _listen(helper: subprocess.Popen[bytes], order: bytes, arrived: deque[_Batch]) -> None:
    """Gives a helper its order, and queues its batches until it ends or breaks off."""
    assert helper.stdin and helper.stdout
    translation = Lexicon.reserved_characters()  # these stand for themselves
    with suppress(OSError, EOFError, ValueError), helper:
        with helper.stdin:
            helper.stdin.write(order)
        while True:
            arrived.append(_Batch(translation, marshal.load(helper.stdout)))


def _take_in(batch: _Batch, lexicon: Lexicon) -> Entries:
    """Learns the batch's new words, and returns its entries in our characters."""
    new_words, entries = marshal.loads(batch.payload)
    batch.translation.extend(map(lexicon.__getitem__, new_words.split()))
    return {
        path: _translated(fields, batch.translation) if fields else None
        for path, fields in entries.items()
    }


def _translated(fields: FileFields, translation: list[str]) -> FileFields:
    kind, size, encoded, encoded_path, encoded_names = fields[:5]
    return (
        kind,
        size,
        encoded.translate(translation),
        encoded_path.translate(translation),
        encoded_names.translate(translation),
        *fields[5:],
    )


def serve_as_helper() -> None:
    """Reads the files that standard input lists, and writes them to standard output in batches."""
    root, share = marshal.loads(sys.stdin.buffer.read())
    lexicon = Lexicon([])
    encoder = Encoder(lexicon)
    for start in range(0, len(share), _FILES_PER_BATCH):
        known = len(lexicon)
        files = share[start : start + _FILES_PER_BATCH]
        entries = {path: read_entry(encoder, root, path, kind) for path, kind in files}
        newest_first = list(islice(reversed(lexicon), len(lexicon) - known))
        payload = marshal.dumps((" ".join(reversed(newest_first)), entries))
        marshal.dump(payload, sys.stdout.buffer)  # as bytes, it is taken from the pipe in one read
        sys.stdout.flush()
