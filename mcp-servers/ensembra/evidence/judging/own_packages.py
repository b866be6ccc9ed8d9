"""Finds where a package of the project is also installed, so that a check may load the new code.

It may be a copy that was made after the edit, as of a `file:` dependency, or an editable install.
"""

from __future__ import annotations

import filecmp
import glob
import json
import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Literal
from urllib.parse import unquote

from ensembra.evidence.checks.reports.steps import read
from ensembra.evidence.repo.paths import folders_above

Install = Literal["editable", "copy"]

_BESIDE_A_PROGRAM = ("../lib/*/site-packages", "../Lib/site-packages", "Lib/site-packages")
_FIRST_WORD = r'"([^"]+)"|(\S+)'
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


def bytecode_of(root: str, changed: Iterable[str]) -> list[str]:
    """Returns the cached files that Python would open in place of the changed ones."""
    prefix = os.environ.get("PYTHONPYCACHEPREFIX")
    found = []
    for path in changed:
        folder, name = os.path.split(os.path.join(root, path))
        if name.endswith(".py"):
            pattern = [glob.escape(name.removesuffix(".py")) + ".*.pyc"]
            found += _matching(os.path.join(folder, "__pycache__"), pattern)
            if prefix:
                found += _matching(prefix + folder, pattern)
    return found


def package_folders(commands: Collection[str]) -> set[str]:
    """Returns where the Pythons on PATH, and those beside these programs, keep their packages."""
    names = {"python", "python3", *commands}
    for command in commands:  # a shell, and Windows, is given a whole line
        if first := re.match(_FIRST_WORD, command):
            names.add(first[1] or first[2])
    programs = set(filter(None, map(shutil.which, names)))
    programs.update(list(map(os.path.realpath, programs)))
    folders = filter(os.path.isabs, {*os.get_exec_path(), *map(os.path.dirname, programs)})
    return {found for folder in folders for found in _matching(folder, _BESIDE_A_PROGRAM)}


def installs_in(root: str, folders: Iterable[str]) -> set[Install]:
    """Returns the ways in which these folders of packages have the project installed."""
    inside = os.path.join(os.path.realpath(root), "")
    installs: set[Install] = set()
    for folder in folders:
        for pointer in _matching(folder, _POINTERS):
            text = read(*os.path.split(pointer))
            for path in re.findall(_POINTED_AT, text):
                if os.path.join(os.path.realpath(unquote(path)), "").startswith(inside):
                    installs.add(_kind_of_install(pointer, text, path))
    return installs


def _kind_of_install(pointer: str, text: str, path: str) -> Install:
    if pointer.endswith(".json") and not re.search(r'"editable": *true', text):
        return "copy"
    # A strict editable install is a tree of links, which has bytecode of its own.
    return "copy" if "__editable__" in path else "editable"


def _matching(folder: str, patterns: Iterable[str]) -> list[str]:
    start = glob.escape(folder)
    return [path for pattern in patterns for path in glob.glob(os.path.join(start, pattern))]
