"""Finds where a package of the project is also installed as a copy, as a `file:` dependency is.

If that copy was made after the edit, or is a hard link, it holds the new code.
"""

from __future__ import annotations

import filecmp
import glob
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import unquote

from ensembra.evidence.checks.reports.steps import read
from ensembra.evidence.repo.paths import folders_above

_BESIDE_A_PROGRAM = ("../lib/*/site-packages", "../Lib/site-packages")
# What installers leave to say where a package's source is.
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py", "*.dist-info/direct_url.json")
_POINTED_AT = r"(?m)(?:^|file://(?:/(?=\w:))?|['\"])((?:\w:)?[/\\][^'\"\r\n]*)"


def holding(root: str, changed: Iterable[str]) -> dict[str, dict[str, str]]:
    """Returns, by each name under which it may be installed, a package's changed files.

    Each file is given by its path from the root, and then by its path in the package.
    """
    packages: dict[str, dict[str, str]] = {}
    for path in changed:
        for folder in {"", *folders_above(path)}:
            with suppress(ValueError, LookupError, TypeError):
                name = json.loads(read(os.path.join(root, folder), "package.json"))["name"]
                for alias in (name, os.path.basename(folder)):
                    packages.setdefault(alias, {})[path] = path.removeprefix(f"{folder}/")
    return packages


def twins(root: str, installed: str, files: Mapping[str, str]) -> dict[str, str]:
    """Returns those of a package's changed files that its installed copy holds as they are now."""
    found = {}
    for path, inner in files.items():
        with suppress(OSError):
            if filecmp.cmp(os.path.join(root, path), os.path.join(installed, inner), shallow=False):
                found[path] = inner
    return found


def is_installed_at(root: str, places: Iterable[str]) -> bool:
    """Returns whether Python finds the project from one of these programs or folders."""
    folders = set(places)
    programs = list(filter(os.path.isfile, folders))
    for program in {*programs, *map(os.path.realpath, programs)}:
        folders.update(_matching(os.path.dirname(program), _BESIDE_A_PROGRAM))
    inside = os.path.join(os.path.realpath(root), "")
    return any(
        os.path.join(os.path.realpath(unquote(path)), "").startswith(inside)
        for folder in folders
        for pointer in _matching(folder, _POINTERS)
        for path in re.findall(_POINTED_AT, read(*os.path.split(pointer)))
    )


def _matching(folder: str, patterns: Iterable[str]) -> list[str]:
    start = glob.escape(folder)
    return [path for pattern in patterns for path in glob.glob(os.path.join(start, pattern))]
