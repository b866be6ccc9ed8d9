"""Reads a reference to code as people type one, and finds that code here or on another branch."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from ensembra.git import GitError, git, is_repository, list_files, split_nul
from ensembra.languages import NO_LANGUAGE, row_of
from ensembra.redact import is_secret_file
from ensembra.store.files import MAX_FILE

_MOST_BRANCHES = 200
_MOST_ALTERNATIVES = 64
_LONGEST_REFERENCE = 400
_OTHER_FILES = r"(?i)\.(?:json|ya?ml|toml|md|rst|txt|ini|cfg|lock|xml|csv|html|css|sql|env)$"
_LINES = r"(?::\s*L?|#L|,? lines? |\()\d+(?:[-–:,]L?\d+)*\)?"
_MARKS = "`\"'[]<>,;*"


class Citation(NamedTuple):
    path: str = ""  # a file, a folder or a pattern; empty if only a name in the code was given
    symbol: str = ""


def bare_symbol(typed: str) -> str:
    """Returns `total` for `total()`, `Cart.total(items)` or `Cart::total`."""
    names = re.findall(r"(?!\d)[\w$]+(?:-\w+)*", typed.partition("(")[0])
    return names[-1] if names else ""


def _is_a_file_name(word: str) -> bool:
    return row_of(word) is not NO_LANGUAGE or re.search(_OTHER_FILES, word) is not None


def _alternatives(pattern: str) -> Iterator[str]:
    """Yields `a.js` and `a.ts` for `a.{js,ts}`."""
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not braces:
        yield pattern
        return
    for choice in braces[1].split(","):
        yield from _alternatives(pattern.replace(braces[0], choice, 1))


def _fits_any(pattern: str, files: Iterable[str]) -> bool:
    """Returns whether a file fits the pattern, or lies in a folder that does, at any depth."""
    # Brackets are the folder names of web routes far more often than they are wildcards.
    plain = pattern.replace("**/", "*").replace("[", "[[]")
    shapes = [
        f"*/{one}{below}"
        for one in islice(_alternatives(plain), _MOST_ALTERNATIVES)
        for below in ("", "/*")
    ]
    return any(fnmatchcase(f"/{file}", shape) for file in files for shape in shapes)


def covers(root: str, path: str, files: Iterable[str]) -> bool:
    """Returns whether a cited file, folder or pattern takes in any of the files."""
    if not path:
        return False
    if os.path.lexists(os.path.join(root, path)):  # so its namesakes elsewhere are not meant
        return any(PurePosixPath(file).is_relative_to(path) for file in files)
    return _fits_any(path, files)


def holds(root: str, path: str, symbol: str = "") -> bool:
    """Returns whether the project has this file, with this name in it."""
    full = os.path.realpath(os.path.join(root, path.replace("\0", "")))
    is_inside = full.startswith(os.path.join(root, ""))
    if not is_inside or not os.path.isfile(full) or is_secret_file(path):
        return False
    if not symbol:
        return True
    with open(full, encoding="utf-8", errors="replace") as file:
        return re.search(rf"(?<!\w){re.escape(symbol)}(?!\w)", file.read(MAX_FILE)) is not None


class Code:
    """One look at a project's code. Git is asked only about what is not where it was said to be."""

    def __init__(self, root: str) -> None:
        self._root = root

    def cited_by(self, typed: str) -> Citation:
        """Returns what a reference means. Of several files, the first counts."""
        text = typed[:_LONGEST_REFERENCE].replace("\\", "/").replace("`", "").strip()
        text = re.sub(r"^\[.*\]\((.*)\)$", r"\1", text)  # a Markdown link
        start = text.partition(":")[0]
        file = start if holds(self._root, start) else ""  # `report (1).py` names no line
        text = file + re.sub(_LINES, "", text.removeprefix(file))
        text = text.replace(self._root.replace(os.sep, "/") + "/", "")
        text = re.sub(r"^[A-Za-z]:/", "/", text)
        place, *names = re.split(r"[:#]", text, maxsplit=1)
        for word in (place.strip(), *(word.strip(_MARKS) for word in place.split())):
            if word and self._is_a_path(word):
                symbol = bare_symbol("".join(names).partition(",")[0])
                return Citation(self._whole_path(posixpath.normpath(word), symbol), symbol)
        return Citation(symbol=bare_symbol(text))

    def _is_a_path(self, word: str) -> bool:
        if os.path.lexists(os.path.join(self._root, word)):
            return True
        if " " in word:  # it may as well be a sentence or a list
            return _is_a_file_name(word) and "/" in word.split()[0] and "." not in word.split()[0]
        return _is_a_file_name(word) or "/" in word

    def _whole_path(self, path: str, symbol: str) -> str:
        """Returns the project's file for a path with too few or too many folders at its start."""
        if not os.path.isabs(path) and os.path.lexists(os.path.join(self._root, path)):
            return path
        ending = f"/{path}".casefold()
        alike = [file for file in self._files if f"/{file}".casefold().endswith(ending)]
        if not alike and path.startswith(("/", "../")):
            alike = [file for file in self._files if path.endswith(f"/{file}")]
            alike.sort(key=len, reverse=True)
        return next((file for file in alike if holds(self._root, file, symbol)), path)

    @cached_property
    def _files(self) -> list[str]:
        return list_files(self._root)

    def is_here(self, code: Citation) -> bool:
        """Returns whether the working tree has the code. What cannot be looked into counts."""
        if not code.path or holds(self._root, *code):
            return True
        if holds(self._root, code.path):
            return False
        if os.path.lexists(os.path.join(self._root, code.path)):  # a folder, or a secret file
            return True
        is_one_file = _is_a_file_name(code.path) and not re.search(r"[*{]", code.path)
        return not is_one_file and covers(self._root, code.path, self._files)

    def branch_with(self, code: Citation) -> str:
        """Returns another branch that has the code, or nothing."""
        branches = list(self._other_branches)
        if code.path in self._outside_sparse_checkout:
            branches.insert(0, "HEAD")
        if not branches:
            return ""
        places = [f":(literal){code.path}"]
        if "/" not in code.path:
            places.append(f"*/{code.path}")
        wanted = ["-w", "-e", code.symbol] if code.symbol else ["-e", ""]
        found = self._ask("grep", "-l", "-F", "--no-color", *wanted, *branches, "--", *places)
        return re.sub(r"^refs/(?:heads/|remotes/)?", "", os.fsdecode(found).partition(":")[0])

    @cached_property
    def _other_branches(self) -> list[str]:
        """Returns the other local branches, the stash, and the remote ones that are not merged."""
        listing = ("for-each-ref", "--sort=-committerdate", "--format=%(refname)")
        local = self._ask(*listing, "refs/heads", "refs/stash").split()
        remote = self._ask(*listing, "--no-merged=HEAD", "refs/remotes").split()
        current = self._ask("symbolic-ref", "-q", "HEAD").strip()
        return [os.fsdecode(name) for name in local + remote if name != current][:_MOST_BRANCHES]

    @cached_property
    def _outside_sparse_checkout(self) -> set[str]:
        rows = split_nul(self._ask("ls-files", "-z", "-t"))
        return {row.removeprefix("S ") for row in rows if row.startswith("S ")}

    def _ask(self, *args: str) -> bytes:
        """Returns git's answer, which is empty where git says no by failing."""
        try:
            return git(self._root, *args) if is_repository(self._root) else b""
        except GitError:
            return b""

    def is_gone(self, code: Citation) -> bool:
        return not self.is_here(code) and not self.branch_with(code)
