"""The forms in which git takes and gives paths and contents, in any repository."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from ensembra.evidence.repo.working_files import Entry
from ensembra.git import SUBMODULE, GitError, join_nul, split_nul

ABSENT = "000000"  # the mode on that side of a difference which has no file


class Git(Protocol):
    """Runs git in one repository."""

    def __call__(self, *args: str, stdin: bytes = b"") -> bytes: ...


class StoredFile(NamedTuple):
    """A file as a tree or an index names it."""

    mode: str
    id: str


StoredFiles = dict[str, StoredFile]  # by path


class IndexRow(NamedTuple):
    path: str
    file: StoredFile
    in_conflict: bool
    tag: str  # as `ls-files -v` gives it: S for skip-worktree, and lower case for assume-unchanged

    @property
    def watched(self) -> bool:
        """Returns False if git was told not to look at the working file."""
        return self.tag == "H"


class Difference(NamedTuple):
    """One file that differs between two trees."""

    letter: str  # A added, D deleted, R renamed, M or T modified
    old_path: str
    path: str
    old: StoredFile
    new: StoredFile


def tree_files(git: Git, tree: str, *paths: str) -> StoredFiles:
    """Returns the files of a tree or a commit: those at the given paths, or else all."""
    files = {}
    for row in split_nul(git("ls-tree", "-r", "-z", tree, "--", *paths)):
        about, _, path = row.partition("\t")
        mode, _, object_id = about.split()
        files[path] = StoredFile(mode, object_id)
    return files


def index_rows(git: Git) -> list[IndexRow]:
    rows = []
    for row in split_nul(git("ls-files", "-z", "--stage", "-v")):
        about, _, path = row.partition("\t")
        tag, mode, object_id, stage = about.split()
        rows.append(IndexRow(path, StoredFile(mode, object_id), stage != "0", tag))
    return rows


def index_files(rows: Iterable[IndexRow]) -> StoredFiles:
    return {row.path: row.file for row in rows}


def differences(output: bytes) -> Iterator[Difference]:
    """Yields the rows of a diff in git's `--raw -z` format."""
    fields = iter(split_nul(output))
    for about in fields:
        old_mode, new_mode, old_id, new_id, status = about.removeprefix(":").split()
        letter = status[0]  # a score may follow
        old_path = next(fields)
        path = next(fields) if letter == "R" else old_path
        old = StoredFile(old_mode, old_id)
        yield Difference(letter, old_path, path, old, StoredFile(new_mode, new_id))


def read_both_sides(git: Git, rows: Iterable[Difference]) -> dict[str, bytes]:
    """Returns the old and the new contents of the files, by id."""
    sides = (side for row in rows for side in (row.old, row.new))
    return _read_blobs(git, (side.id for side in sides if side.mode != ABSENT))


def read_entries(git: Git, files: StoredFiles, paths: Iterable[str]) -> dict[str, Entry]:
    """Returns an entry for each path, or None if `files` lacks it.

    The content of a submodule is the id of its commit.
    """
    entries: dict[str, Entry] = dict.fromkeys(paths)
    found = {path: files[path] for path in entries if path in files}
    contents = _read_blobs(git, (file.id for file in found.values() if file.mode != SUBMODULE))
    for path, file in found.items():
        data = file.id.encode() if file.mode == SUBMODULE else contents[file.id]
        entries[path] = (file.mode, data)
    return entries


def _read_blobs(git: Git, ids: Iterable[str]) -> dict[str, bytes]:
    """Returns raw contents, which no filter has seen, by id."""
    wanted = list(dict.fromkeys(ids))
    if not wanted:
        return {}
    request = "".join(f"{object_id}\n" for object_id in wanted)
    try:
        output = git("cat-file", "--batch", stdin=request.encode())
    except GitError as error:
        if "promisor" in str(error):  # some releases of git stop here, and others say `missing`
            raise _missing_contents() from None
        raise
    # For each object there is a line that ends in its size, then its content and a line break.
    contents = {}
    header_start = 0
    for object_id in wanted:
        start = output.index(b"\n", header_start) + 1
        size = output[header_start:start].split()[-1]
        if not size.isdigit():
            raise _missing_contents()
        end = start + int(size)
        contents[object_id] = output[start:end]
        header_start = end + 1
    return contents


def _missing_contents() -> GitError:
    return GitError(
        "missing-git-object",
        "git lacks the contents of a file, and Ensembra fetches nothing. In a partial clone, "
        "run `git diff` on the same commits first, which fetches them.",
    )


def contents_of(entries: Mapping[str, Entry]) -> list[bytes]:
    """Returns the bytes of each entry that is a file, in order."""
    return [entry[1] for entry in entries.values() if entry]


def update_index(git: Git, entries: Mapping[str, Entry], ids: list[str], id_length: int) -> None:
    """Puts files into the index, and takes out the paths whose entry is None.

    `ids` are those under which `contents_of(entries)` have been stored.
    """
    no_object = "0" * id_length
    removals = []
    additions = []
    remaining_ids = iter(ids)
    for path, entry in entries.items():
        if entry:
            mode, _ = entry
            additions.append(f"{mode} {next(remaining_ids)}\t{path}")
        else:
            removals.append(f"0 {no_object}\t{path}")
    git("update-index", "-z", "--index-info", stdin=join_nul(removals + additions))
