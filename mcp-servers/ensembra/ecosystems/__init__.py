"""What is known of each ecosystem: its files, its package managers and its usual commands.

Adding an ecosystem is a row in `table.py`. The finding of checks, the project's overview, the
list of dependencies and the confirming of cited commands all read that table.
"""

# Annotations are not deferred here: NamedTuple would compile each one when the file is loaded.
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from ensembra.ecosystems.row import Ecosystem, Manifest, PackageManager, Usual
from ensembra.ecosystems.table import ECOSYSTEMS, MAKE, NODE, REQUIREMENT

__all__ = [
    "ECOSYSTEMS",
    "MAKE",
    "NODE",
    "REQUIREMENT",
    "Ecosystem",
    "Files",
    "Manifest",
    "Usual",
    "package_manager",
    "suggested",
    "usual_commands",
]


class Files(NamedTuple):
    """A project's files, as whoever asks can see them. Paths are from the root, with `/`."""

    root: str
    has: Callable[[str], bool]
    text: Callable[[str], str]  # empty for a file that is not there


def usual_commands(files: Files, use: Literal["check", "hint"]) -> list[str]:
    """Returns the commands for this use that the files at the top of a project suggest."""
    commands = []
    for ecosystem in ECOSYSTEMS:
        for usual in suggested(ecosystem, files, use):
            if usual.is_script:
                commands.append(package_manager(ecosystem, files).command_for(usual.command))
            else:
                commands.append(usual.command)
    return list(dict.fromkeys(commands))


def suggested(
    ecosystem: Ecosystem, files: Files, use: Literal["check", "hint"], folder: str = ""
) -> Iterator[Usual]:
    """Yields those of an ecosystem's usual commands that the files in a folder suggest."""
    for usual in ecosystem.usual:
        marker = posixpath.join(folder, usual.marker)
        if usual.use not in (use, "both") or not files.has(marker):
            continue
        if not usual.holding or re.search(usual.holding, files.text(marker)):
            yield usual


def package_manager(ecosystem: Ecosystem, files: Files, folder: str = "") -> PackageManager:
    """Returns the manager of the package in `folder`.

    A package that does not say has that of the folder above, as the members of a workspace do.
    """
    manager = _named_in(folder, ecosystem, files) or _locked_in(folder, ecosystem, files)
    if manager:
        return manager
    if folder:
        return package_manager(ecosystem, files, posixpath.dirname(folder))
    return ecosystem.managers[-1]


def _named_in(folder: str, ecosystem: Ecosystem, files: Files) -> "PackageManager | None":
    text = files.text(posixpath.join(folder, ecosystem.manager_file))
    field = re.search(ecosystem.manager_field, text)
    if not field:
        return None
    return next((manager for manager in ecosystem.managers if manager.name == field[1]), None)


def _locked_in(folder: str, ecosystem: Ecosystem, files: Files) -> "PackageManager | None":
    # The disk is asked, because the scan leaves lock files out and a project may ignore them.
    for manager in ecosystem.managers:
        for name in manager.lock_files:
            if os.path.isfile(os.path.join(files.root, folder, name)):
                return manager
    return None
