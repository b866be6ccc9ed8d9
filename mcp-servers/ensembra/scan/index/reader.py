"""Turns files into what the index keeps of them."""

from __future__ import annotations

import marshal
import os
from typing import Any, NamedTuple

from ensembra.languages import Language, language_of
from ensembra.scan.index import exclusions
from ensembra.scan.index.lexicon import Encoder
from ensembra.scan.index.symbols import parse

MAX_FILE = 2_000_000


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


def entry(encoder: Encoder, root: str, path: str, kind: str) -> tuple[Any, ...] | None:
    """A `File` as a plain tuple, or None if it stays out."""
    data = contents(f"{root}/{path}")
    if not exclusions.is_written_by_hand(data, kind):
        return None
    stem = (
        os.path.splitext(path)[0].replace("\n", " ").replace("-", "_")
    )  # `dry-run.ts` is named after `dryRun`
    named, language = encoder.in_order(os.fsencode(stem)), language_of(path)
    if not (language and kind == exclusions.SOURCE):
        return tuple(File(kind, len(data), encoder.distinct(data), named))
    symbols, imports = parse(language, decoded(data))
    names = [symbol[0] for symbol in symbols]
    code, defined = encoder.in_order(data), encoder.in_order("\n".join(names).encode())
    spaced, outline = f" {' '.join(names)} ", marshal.dumps(symbols)
    branches, commented = (
        data.count(b"if ") + data.count(b"if("),
        _comments(language, data) / (code.count("\n") + 5),
    )
    return tuple(
        File(
            kind,
            len(data),
            code,
            named,
            defined,
            spaced,
            (*imports,),
            outline,
            branches,
            min(1, commented),
        )
    )


def _comments(language: Language, data: bytes) -> int:
    if language.name in ("Python", "Ruby"):
        return data.count(b"# ") + b"".join(data.split(b'"""')[1::2]).count(b"\n")
    return sum(map(data.count, (b"// ", b"  * ", b"\n * ")))
