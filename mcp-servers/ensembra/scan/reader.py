"""Turns files into what the index keeps of them. A large batch is shared with helper processes."""

from __future__ import annotations

import marshal
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from ensembra.scan import kinds
from ensembra.scan.languages import language_of
from ensembra.scan.lexicon import Encoder, Lexicon
from ensembra.scan.symbols import parse

MAX_FILE = 2_000_000
Job = tuple[str, str, int]  # path, kind, size
_Entries = dict[str, Any]  # by path, a `File` as a plain tuple, or None if it stays out
_WORTH_A_PROCESS, _MOST_PROCESSES = 6_000_000, 4
# A new interpreter, since forking a threaded server can deadlock. With -I it imports nothing from the project.
_HELPER = (
    "import gc, sys; gc.disable(); jobs = sys.stdin.buffer.read(); sys.path.insert(0, sys.argv[1]); "
    "from ensembra.scan.reader import help_with; help_with(jobs)"
)


class File(NamedTuple):
    kind: str
    size: int
    code: str  # see `lexicon`; line for line in source files
    named: str  # the code of the path
    defined: str = ""  # the code of the names that it defines, one a line
    names: str = ""  # those names as they are written, with a space on each side
    imports: tuple[str, ...] = ()  # as they are written
    outline: bytes = b""  # its symbols, unpacked when they are asked for; empty unless it is source
    branches: int = 0
    commented: float = 0  # roughly, the share of its lines that are comments or docstrings


def read(root: str, path: str) -> bytes:
    """Empty for a file that is gone, too large, not a plain file, or reached through a link."""
    full = os.path.normpath(os.path.join(root, path))
    return contents(full) if os.path.realpath(full) == full and os.path.isfile(full) else b""


def contents(full: str) -> bytes:
    try:
        with open(full, "rb", buffering=0) as file:
            data = file.read() if os.fstat(file.fileno()).st_size <= MAX_FILE else b""
    except OSError:
        return b""
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def digest(root: str, jobs: list[Job], lexicon: Lexicon) -> _Entries:
    own, *others = _shares(jobs)
    with ExitStack() as stack:
        helpers = [_start(stack, root, share) for share in others]
        entries = _digested(root, own, lexicon)
        for helper, share in zip(helpers, others):
            entries.update(_collected(helper, lexicon) or _digested(root, share, lexicon))
    return entries


def _shares(jobs: list[Job]) -> list[list[Job]]:
    """Neighbours stay together, as they have most words in common. Source is first, and gets the narrowest letters."""
    ordered = sorted(jobs, key=lambda job: (job[1] != kinds.SOURCE, job[1]))
    costs = [500 + size * (2 if kind == kinds.SOURCE else 1) for _, kind, size in ordered]
    total, spent = sum(costs), -sum(costs) // 20  # a helper must start first, so the first share is the largest
    count = max(1, min(total // _WORTH_A_PROCESS, os.cpu_count() or 1, _MOST_PROCESSES))
    shares: list[list[Job]] = [[] for _ in range(count)]
    for job, cost in zip(ordered, costs):
        shares[max(0, spent) * count // total].append(job)
        spent += cost
    return shares


def _digested(root: str, jobs: list[Job], lexicon: Lexicon) -> _Entries:
    encoder = Encoder(lexicon)
    return {path: _entry(encoder, path, kind, contents(os.path.join(root, path))) for path, kind, _ in jobs}


def _entry(encoder: Encoder, path: str, kind: str, data: bytes) -> tuple[Any, ...] | None:
    if not kinds.is_written_by_hand(data, kind):
        return None
    stem = os.path.splitext(path)[0].replace("\n", " ").replace("-", "_")  # `dry-run.ts` is named after `dryRun`
    named, language = encoder.in_order(os.fsencode(stem)), language_of(path)
    if not (language and kind == kinds.SOURCE):
        return tuple(File(kind, len(data), encoder.distinct(data), named))
    symbols, imports = parse(language, decoded(data))
    names = [symbol[0] for symbol in symbols]
    code, defined = encoder.in_order(data), encoder.in_order("\n".join(names).encode())
    spaced, outline = f" {' '.join(names)} ", marshal.dumps(symbols)
    return tuple(File(kind, len(data), code, named, defined, spaced, (*imports,), outline, *_texture(data)))


def _texture(data: bytes) -> tuple[int, float]:
    comments = sum(map(data.count, (b"// ", b"# ", b"  * ", b"\n * "))) + b"".join(data.split(b'"""')[1::2]).count(
        b"\n"
    )
    return data.count(b"if ") + data.count(b"if("), min(1, comments / (data.count(b"\n") + 5))


def _start(stack: ExitStack, root: str, jobs: list[Job]) -> subprocess.Popen[bytes] | None:
    packages = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    pipe, command = subprocess.PIPE, [sys.executable, "-I", "-S", "-c", _HELPER, packages]
    with suppress(OSError):
        helper = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL))
        stack.callback(helper.kill)
        assert helper.stdin
        with helper.stdin:
            helper.stdin.write(marshal.dumps((root, jobs)))
        return helper
    return None


def help_with(jobs: bytes) -> None:
    lexicon = Lexicon([])
    root, share = marshal.loads(jobs)
    entries = _digested(root, share, lexicon)
    sys.stdout.buffer.write(marshal.dumps((" ".join(lexicon), entries)))
    sys.stdout.flush()
    os._exit(0)  # the scan is waiting, and freeing every word would only hold it up


def _collected(helper: subprocess.Popen[bytes] | None, lexicon: Lexicon) -> _Entries:
    """A helper's entries, respelled in our letters. Empty if it failed."""
    try:
        known, entries = marshal.loads(helper.stdout.read() if helper and helper.stdout else b"")
    except (EOFError, ValueError):
        return {}
    ours = lexicon.adopt(known.split())
    return {
        path: entry and (*entry[:2], *(code.translate(ours) for code in entry[2:5]), *entry[5:])
        for path, entry in entries.items()
    }
