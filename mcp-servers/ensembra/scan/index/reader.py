"""Turns files into what the index keeps of them."""

from __future__ import annotations

import marshal
import os
from typing import NamedTuple

from ensembra.languages import language_of
from ensembra.languages.row import Comments, Language
from ensembra.scan.index.exclusions import SOURCE, FileKind, is_written_by_hand
from ensembra.scan.index.lexicon import Encoder
from ensembra.scan.index.symbols import parse

MAX_FILE = 2_000_000
_EXTRA_LINES = 5  # so that one comment does not make a tiny file all commentary


class File(NamedTuple):
    """What the index keeps of a file. `lexicon` explains what it is to be encoded."""

    kind: FileKind
    size: int
    encoded: str  # its words, encoded; line for line in source files
    encoded_path: str  # its path, encoded
    encoded_names: str = ""  # the names that it defines, encoded, one a line
    names: str = ""  # those names as they are written, with a space on each side
    imports: tuple[str, ...] = ()  # as they are written
    outline: bytes = b""  # its symbols, unpacked when they are asked for; empty unless it is source
    branches: int = 0
    commented: float = 0  # roughly, the share of its lines that are comments or docstrings


# A `File` as a plain tuple, which `marshal` can store. `file[:]` gives one.
FileFields = tuple[FileKind, int, str, str, str, str, tuple[str, ...], bytes, int, float]


def read(root: str, path: str) -> bytes:
    """Returns a file's bytes, or none if it is gone, too large, not plain or behind a symlink."""
    full = os.path.normpath(os.path.join(root, path))
    is_direct = os.path.normcase(os.path.realpath(full)) == os.path.normcase(full)
    return contents(full) if is_direct and os.path.isfile(full) else b""


def contents(full: str) -> bytes:
    """Returns a file's bytes with Unix line ends, or none if it is unreadable or too large."""
    try:
        with open(full, "rb", buffering=0) as file:
            data = file.read() if os.fstat(file.fileno()).st_size <= MAX_FILE else b""
    except OSError:
        return b""
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def read_entry(encoder: Encoder, root: str, path: str, kind: FileKind) -> FileFields | None:
    """Reads a file, and returns what the index keeps of it, or None if it stays out."""
    data = contents(f"{root}/{path}")
    if not is_written_by_hand(data, kind):
        return None
    # With `_` for `-`, `dry-run.ts` is named after `dryRun`.
    stem = os.path.splitext(path)[0].replace("\n", " ").replace("-", "_")
    encoded_path = encoder.encode_lines(os.fsencode(stem))
    language = language_of(path)
    if language and kind == SOURCE:
        return _source_file(encoder, language, data, encoded_path)[:]
    return File(kind, len(data), encoder.encode_distinct(data), encoded_path)[:]


def _source_file(encoder: Encoder, language: Language, data: bytes, encoded_path: str) -> File:
    symbols, imports = parse(language, decoded(data))
    names = [name for name, _, _, _ in symbols]
    encoded = encoder.encode_lines(data)
    lines = encoded.count("\n")
    return File(
        kind=SOURCE,
        size=len(data),
        encoded=encoded,
        encoded_path=encoded_path,
        encoded_names=encoder.encode_lines("\n".join(names).encode()),
        names=f" {' '.join(names)} ",
        imports=tuple(imports),
        outline=marshal.dumps(symbols),
        branches=data.count(b"if ") + data.count(b"if("),
        commented=min(1, _comment_lines(language.comments, data) / (lines + _EXTRA_LINES)),
    )


def _comment_lines(comments: Comments, data: bytes) -> int:
    """Returns about how many lines are comments. Counting marks is quicker than reading lines."""
    count = sum(map(data.count, comments.block_margins))
    if comments.line:
        count += data.count(f"{comments.line} ".encode())
    if comments.docstring:
        docstrings = data.split(comments.docstring)[1::2]
        count += b"".join(docstrings).count(b"\n")
    return count
