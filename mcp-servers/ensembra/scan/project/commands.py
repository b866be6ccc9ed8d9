"""The commands that a project declares, and those that its tools have anyway. None is run."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from ensembra.ecosystems import ECOSYSTEMS, NODE, Files, package_manager
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.index.index import Index
from ensembra.scan.project.manifests import applies_to, json_object

# What may stand before a program without changing which program it is.
RUNNERS = r"(?:\w+=\S* )*(?:(?:uv|poetry|pipenv) run |python3? -m |npx |bundle exec )*"

_RULE_FILES = {"make": "Makefile", "just": "justfile"}  # by the program that reads each
_RULE = r"(?m)^(\w[\w-]{0,60}) ?:(?!:?=).*(?:\n[ \t]+@?(.*))?"  # a target and its first line
_TOX_ENVIRONMENT = (
    r'(?m)^\[(?:testenv:|tool\.tox\.env\.)([\w-]+)\](?:\ndescription ?= ?"?([^"\n]*))?'
)
_NODE_MANAGERS = "|".join(manager.name for manager in NODE.managers)
_SCRIPT_CALL = (
    rf"(?:(?:{_NODE_MANAGERS}) (?:run(?:-script)? |(?=test\b|start\b))"
    rf"|(?P<rule_program>{'|'.join(_RULE_FILES)}) )(?P<name>\w\S*)"
)


class Declared(NamedTuple):
    command: str
    path: str  # the file that declares it
    summary: str  # what it runs, or what it is for


class Script(NamedTuple):
    file_name: str  # the kind of file that must declare it
    name: str


def project_files(index: Index) -> Files:
    """Returns the index in the form that the table of ecosystems reads."""
    # Every package of a workspace asks for the manifests above it.
    return Files(index.root, index.files.__contains__, cache(index.text))


def declared(index: Index, near: list[str] | None = None) -> list[Declared]:
    """Returns the project's own commands, outermost first.

    With `near`, they come only from the top and from the folders above those files.
    """
    files = project_files(index)
    commands: list[Declared] = []
    for path in sorted(index.files, key=lambda path: path.count("/")):
        reader = _READERS.get(posixpath.basename(path))
        if reader and (near is None or applies_to(path, near)):
            commands += reader(files, path)
    return commands


def _package_scripts(files: Files, path: str) -> Iterator[Declared]:
    scripts = json_object(files.text(path)).get("scripts")
    if not isinstance(scripts, dict):
        return
    manager = package_manager(NODE, files, posixpath.dirname(path))
    for name, body in scripts.items():
        yield Declared(f"{manager.name} run {name}", path, glimpse(str(body)))


def _tox_environments(files: Files, path: str) -> Iterator[Declared]:
    for environment, description in re.findall(_TOX_ENVIRONMENT, files.text(path)):
        yield Declared(f"tox -e {environment}", path, glimpse(description))


def _rules(files: Files, path: str) -> Iterator[Declared]:
    file_name = posixpath.basename(path)
    program = next(program for program, name in _RULE_FILES.items() if name == file_name)
    for target, first_line in re.findall(_RULE, files.text(path)):
        yield Declared(f"{program} {target}", path, glimpse(first_line))


_READERS: dict[str, Callable[[Files, str], Iterator[Declared]]] = {
    "package.json": _package_scripts,
    "tox.ini": _tox_environments,
    "pyproject.toml": _tox_environments,
    **dict.fromkeys(_RULE_FILES.values(), _rules),
}


def script_of(command: str) -> Script | None:
    """Returns the script or target that a command calls, which the project must then declare."""
    call = re.match(_SCRIPT_CALL, command)
    if not call:
        return None
    return Script(_RULE_FILES.get(call["rule_program"], "package.json"), call["name"])


def after_built_in(command: str, names: set[str]) -> str | None:
    """Returns the arguments of a standard command of a tool that files with these names call for.

    Any other command gives None.
    """
    for ecosystem in ECOSYSTEMS:
        for built_in in ecosystem.built_in:
            start = re.match(rf"(?:{built_in.start})(?: |$)", command)
            if start and any(re.fullmatch(built_in.needs, name) for name in names):
                return command[start.end() :]
    return None
