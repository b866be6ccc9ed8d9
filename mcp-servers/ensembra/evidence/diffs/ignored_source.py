"""Finds source that an old ignore rule hides by accident, as `lib/` in a stock .gitignore does."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterable

from ensembra import folders
from ensembra.evidence.repo import working_files
from ensembra.evidence.repo.rules import ignored_by, rule_files
from ensembra.git import list_files
from ensembra.pipeline.risk.path_roles import is_built, is_source

_PROBE = "any-name-at-all"
_COMPILED_TO = r"\.(?:[cm]?js|d\.[cm]?ts)$"  # what a compiler writes into `lib` too
_IMPORT = r"(?m)^.*\b(?:import|require|include|use|using|from|source|mod|load)(?:_\w+)?\b.*$"
_STANDS_FOR_ITS_FOLDER = ("__init__", "index", "mod", "init")
_NOTICE_BYTES = 400


def may_be_work(path: str) -> bool:
    """Returns False for a place that is ignored on purpose, whatever it holds."""
    if re.search(folders.KEPT_OUT, path):
        return False
    # Under `src`, a folder named `build` or `coverage` is a part of the program.
    return not is_built(path) or re.search(folders.SOURCE_NAMED_AS_OUTPUT, path) is not None


def says_it_is_generated(root: str, path: str) -> bool:
    start = working_files.start_of(root, path, _NOTICE_BYTES)
    return (
        re.search(rb"(?i)generated (?:by|from|file)|[@-]generated|do not edit", start) is not None
    )


def in_a_library(root: str, paths: Iterable[str]) -> list[str]:
    """Returns the ignored files that are the project's source, by their place alone."""
    return _written_by_hand(root, filter(_is_in_a_library, paths))


def of_the_change(
    root: str, new: Collection[str], changed: Iterable[str], planned: Collection[str]
) -> list[str]:
    """Returns the new ignored files that a change needs, by their place, its plan or imports."""
    if not new:
        return []
    imports = [
        set(re.findall(r"[\w-]+", line))
        for path in filter(is_source, changed)
        for line in re.findall(_IMPORT, working_files.read_text(root, path))
    ]
    needed = {
        posixpath.dirname(path)
        for path in new
        if path in planned or any(_is_named_by(words, path) for words in imports)
    }
    beside = tuple(f"{folder}/" for folder in needed)  # one file there will import the next
    likely = [path for path in new if path.startswith(beside) or _is_in_a_library(path)]
    return _written_by_hand(root, likely)


def _is_in_a_library(path: str) -> bool:
    if not re.search(r"(?:^|/)libs?/", path):
        return False
    return not re.search(_COMPILED_TO, path) or re.search("(?:^|/)src/", path) is not None


def _is_named_by(words: set[str], path: str) -> bool:
    folder = posixpath.basename(posixpath.dirname(path))
    stem = _stem(path)
    return folder in words and (stem in words or stem in _STANDS_FOR_ITS_FOLDER)


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _written_by_hand(root: str, paths: Iterable[str]) -> list[str]:
    """Returns the files that no tool made, and that no rule is aimed at."""
    found = _hidden_with_their_folder(root, list(paths))
    if any(re.search(_COMPILED_TO, path) for path in found):
        found = _without_compiled_copies(root, found)
    return sorted(found)


def _hidden_with_their_folder(root: str, paths: list[str]) -> list[str]:
    """Returns the files that only a folder's rule in a .gitignore hides.

    A rule such as `local_settings.py` is meant, and so is any in the user's own excludes.
    """
    if not paths:
        return []
    rules = {name: working_files.read(root, name) for name in rule_files(paths, ".gitignore")}
    in_its_folder = {path: posixpath.join(posixpath.dirname(path), _PROBE) for path in paths}
    elsewhere = {path: f"{_PROBE}-folder/{posixpath.basename(path)}" for path in paths}
    hidden = ignored_by([*in_its_folder.values(), *elsewhere.values()], rules)
    return [
        path for path in paths if in_its_folder[path] in hidden and elsewhere[path] not in hidden
    ]


def _without_compiled_copies(root: str, paths: list[str]) -> list[str]:
    """Returns the files less the JavaScript that has a source map, or a source of its name."""
    # `src/index.js` is no sign that `src/lib/index.js` was compiled.
    suspects = [
        path
        for path in paths
        if re.search(_COMPILED_TO, path) and not re.search("(?:^|/)src/", path)
    ]
    stems = {_stem(path) for path in list_files(root) if is_source(path) and "src/" in path}
    compiled = {
        posixpath.dirname(path)
        for path in suspects
        if _stem(path) in stems or os.path.exists(os.path.join(root, f"{path}.map"))
    }
    output = tuple(f"{folder}/" for folder in compiled)
    return [path for path in paths if not path.startswith(output)]
