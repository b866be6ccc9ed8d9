"""Reads a large batch of files on several cores.

This process works from the front of the list and helper processes from the back, until they meet. So nobody waits:
whatever a slow or failed helper has not delivered is read here.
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
from typing import Any

from ensembra.scan.index import exclusions
from ensembra.scan.index.lexicon import Encoder, Lexicon
from ensembra.scan.index.reader import entry

Job = tuple[str, str, int]  # path, kind, size
_Entries = dict[str, Any]  # by path, what `entry` returns
_Arrivals = deque[tuple[list[str], bytes]]  # a helper's letters as ours, and a parcel from it
_WORTH_A_PROCESS, _MOST_PROCESSES = 5_000_000, 4
_PARCEL = 16  # files
# A new interpreter, since forking a threaded server can deadlock. With -I it imports nothing from the project.
_HELPER = (
    "import gc, sys; gc.disable(); sys.path.insert(0, sys.argv[1]); "
    "from ensembra.scan.index.parallel_read import help_out; help_out()"
)


def digest(root: str, jobs: list[Job], lexicon: Lexicon) -> _Entries:
    # Files of a kind have most words in common. Source is first, and gets the narrowest letters.
    ordered = [
        job[:2] for job in sorted(jobs, key=lambda job: (job[1] != exclusions.SOURCE, job[1]))
    ]
    work = sum([500 + size * (3 if kind == exclusions.SOURCE else 1) for _, kind, size in jobs])
    helpers = min(work // _WORTH_A_PROCESS, os.cpu_count() or 1, _MOST_PROCESSES) - 1
    encoder, entries, arrivals = Encoder(lexicon), _Entries(), _Arrivals()
    with ExitStack() as stack:
        for number in range(helpers):
            _start(stack, marshal.dumps((root, ordered[-1 - number :: -helpers])), arrivals)
        for path, kind in ordered:
            while arrivals:
                entries.update(_respelled(*arrivals.popleft(), lexicon))
            if path not in entries:
                entries[path] = entry(encoder, root, path, kind)
    return entries


def _start(stack: ExitStack, order: bytes, arrivals: _Arrivals) -> None:
    packages = os.path.abspath(os.path.join(__file__, "..", "..", "..", ".."))
    pipe, command = subprocess.PIPE, [sys.executable, "-I", "-S", "-c", _HELPER, packages]
    with suppress(OSError):
        helper = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        listening = threading.Thread(target=_listen, args=(helper, order, arrivals), daemon=True)
        listening.start()
        stack.callback(listening.join)
        stack.callback(helper.kill)


def _listen(helper: subprocess.Popen[bytes], order: bytes, arrivals: _Arrivals) -> None:
    assert helper.stdin and helper.stdout
    letters = Lexicon.unused()
    with suppress(OSError, EOFError, ValueError), helper:
        with helper.stdin:
            helper.stdin.write(order)
        while True:
            arrivals.append((letters, marshal.load(helper.stdout)))


def _respelled(letters: list[str], parcel: bytes, lexicon: Lexicon) -> _Entries:
    learned, entries = marshal.loads(parcel)
    letters += map(lexicon.__getitem__, learned.split())
    return {
        path: fields
        and (*fields[:2], *[code.translate(letters) for code in fields[2:5]], *fields[5:])
        for path, fields in entries.items()
    }


def help_out() -> None:
    """Each parcel has some files' entries, and the words that were new in them."""
    root, jobs = marshal.loads(sys.stdin.buffer.read())
    lexicon = Lexicon([])
    encoder = Encoder(lexicon)
    for start in range(0, len(jobs), _PARCEL):
        known = len(lexicon)
        entries = {
            path: entry(encoder, root, path, kind) for path, kind in jobs[start : start + _PARCEL]
        }
        learned = [*islice(reversed(lexicon), len(lexicon) - known)][::-1]
        # Wrapped as bytes, it is taken from the pipe in one read.
        marshal.dump(marshal.dumps((" ".join(learned), entries)), sys.stdout.buffer)
        sys.stdout.flush()
