"""Finds where a package of the project is also installed as a copy, as a `file:` dependency is.

If that copy was made after the edit, or is a hard link, it holds the new code.
"""

from __future__ import annotations

import filecmp
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ensembra.evidence.checks.reports.steps import read
from ensembra.evidence.repo.paths import folders_above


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
