"""The forms in which git takes and gives paths and contents."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from ensembra.git import GitError

Git = Callable[..., bytes]  # git's words, and `stdin`
Listing = dict[str, tuple[str, str]]  # by path: mode and object id


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def joined(rows: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{row}\0" for row in rows))


def listing(run: Git, tree: str, *paths: str) -> Listing:
    rows = (row.partition("\t") for row in split(run("ls-tree", "-r", "-z", tree, "--", *paths)))
    return {path: (about[:6], about.rpartition(" ")[2]) for about, _, path in rows}


def blobs(run: Git, ids: Iterable[str]) -> dict[str, bytes]:
    """Raw contents, which no filter has seen."""
    wanted = list(dict.fromkeys(ids))
    output = (
        run("cat-file", "--batch", stdin="".join(f"{name}\n" for name in wanted).encode())
        if wanted
        else b""
    )
    found, at = {}, 0
    for name in wanted:
        start = output.index(b"\n", at) + 1
        size = output[at:start].split()[-1]
        if not size.isdigit():
            raise GitError(
                f"git lacks the object {name}. If this is a partial clone, fetch its contents first."
            )
        found[name], at = output[start : start + int(size)], start + int(size) + 1
    return found
