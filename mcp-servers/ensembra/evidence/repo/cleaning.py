"""Removes the snapshots that nothing needs any more."""

from __future__ import annotations

from collections.abc import Iterable

from ensembra.evidence.repo.snapshots import Snapshots
from ensembra.store.files import Lock
from ensembra.store.project import Project

_KEPT = "refs/kept"
# Another process may have taken a snapshot that its journal does not name yet.
_GRACE = "2.days.ago"
# Looking for deltas is what makes packing slow, and all that is wanted here is to leave things out.
_REPACK = ("repack", "-a", "-d", "-l", "-n", "-q", "--window=0", "--no-write-bitmap-index")


def keep_only(project: Project, ids: Iterable[str]) -> None:
    """Removes all but these trees, the last snapshot and what is new. Other ids are passed over."""
    trees = Snapshots(project)
    with Lock(project.private("trees.lock")):
        asked = "".join(f"{name}\n" for name in ids).encode()
        rows = trees.git("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=asked)
        found = (row.split() for row in rows.decode().splitlines())
        needed = {name for name, kind in found if kind == "tree"}
        held = set(trees.git("for-each-ref", "--format=%(objectname)", _KEPT).decode().split())
        orders = [f"delete {_KEPT}/{name}\n" for name in held - needed]
        orders += [f"create {_KEPT}/{name} {name}\n" for name in needed - held]
        trees.git("update-ref", "--stdin", stdin="".join(orders).encode())
        trees.git(*_REPACK, f"--unpack-unreachable={_GRACE}")
        trees.git("prune", f"--expire={_GRACE}")
