"""Guesses a project's test, lint and type commands from its files. It runs nothing."""

from __future__ import annotations

import json
import os
import re
import sys
from functools import partial

from ensembra.ecosystems import NODE, Files, package_manager, usual_commands
from ensembra.evidence.repo.working_files import read_text
from ensembra.git import list_files
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.process import find_program

_CHECK_NAMES = ("test", "lint", "typecheck", "type-check")  # of Make targets and package scripts
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
# `npm init` writes a test script that only fails, and a check must neither wait nor rewrite files.
_UNFIT_SCRIPT = "no test specified|--watch|--fix"
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "mypy.ini")
_TESTS_SAMPLED = 5  # the test files that are read to tell unittest from pytest
_VIRTUAL_ENVIRONMENTS = (".venv", "venv")
_PROGRAM_FOLDER = "Scripts" if sys.platform == "win32" else "bin"


def commands(root: str) -> list[str]:
    """Returns the checks that a project seems to have, if their programs are installed."""
    paths = set(list_files(root))
    files = Files(root, paths.__contains__, partial(read_text, root))
    targets = _installed(_make_checks(files))
    if "make test" in targets:  # a Makefile's targets stand for what they wrap
        return targets
    others = _installed(_node_checks(files) + usual_commands(files, "check"))
    return list(dict.fromkeys(_python_checks(files, paths) + others + targets))


def _installed(commands: list[str]) -> list[str]:
    return [command for command in commands if find_program(command.split()[0])]


def _make_checks(files: Files) -> list[str]:
    makefile = "".join(files.text(name) for name in _MAKEFILES if files.has(name))
    return [f"make {name}" for name in _CHECK_NAMES if re.search(rf"(?m)^{name} *:(?!=)", makefile)]


def _node_checks(files: Files) -> list[str]:
    try:
        scripts = dict(json.loads(files.text("package.json"))["scripts"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return []
    manager = package_manager(NODE, files)
    return [
        manager.command_for(name)
        for name in _CHECK_NAMES
        if name in scripts and not re.search(_UNFIT_SCRIPT, str(scripts[name]))
    ]


def _python_checks(files: Files, paths: set[str]) -> list[str]:
    settings = "\n".join(files.text(name) for name in _PYTHON_SETTINGS if files.has(name))
    tests = sorted(path for path in paths if path.endswith(".py") and is_test(path))
    checks = []
    if test_command := _python_test_command(files, settings, tests):
        checks.append(test_command)
    for name, *arguments in map(str.split, _configured_linters(files, settings)):
        if program := _program(files.root, name):
            checks.append(" ".join([program, *arguments]))
    return checks


def _python_test_command(files: Files, settings: str, tests: list[str]) -> str | None:
    if not tests:
        return None
    python = _program(files.root, "python3") or _program(files.root, "python")
    pytest = _program(files.root, "pytest")
    wants_pytest = "pytest" in settings
    if python and files.has("manage.py") and not wants_pytest:
        return f"{python} manage.py test"
    if pytest:
        # As a module it can import the project from its root, which the bare program cannot.
        if python and _folder_of(pytest) == _folder_of(python):
            return f"{python} -m pytest -q"
        return f"{pytest} -q"
    if not python:
        return None
    if wants_pytest or not any("unittest" in files.text(path) for path in tests[:_TESTS_SAMPLED]):
        return f"{python} -m pytest -q"
    if tests[0].startswith("tests/") and not files.has("tests/__init__.py"):
        return f"{python} -m unittest discover -s tests"  # discovery enters only packages
    return f"{python} -m unittest discover"


def _configured_linters(files: Files, settings: str) -> list[str]:
    linters = []
    if "[tool.ruff" in settings or files.has("ruff.toml") or files.has(".ruff.toml"):
        linters.append("ruff check .")
    if "[flake8]" in settings or files.has(".flake8"):
        linters.append("flake8")
    if re.search(r"\[(?:tool\.)?mypy\]", settings):
        names_its_files = re.search(r"(?m)^files *=", settings)
        linters.append("mypy" if names_its_files else "mypy .")
    return linters


def _program(root: str, name: str) -> str | None:
    """Returns how to call an installed program. The project's own environment comes before PATH."""
    for environment in _VIRTUAL_ENVIRONMENTS:
        path = os.path.join(environment, _PROGRAM_FOLDER, name)
        if any(os.path.isfile(os.path.join(root, path + ending)) for ending in ("", ".exe")):
            return path
    return name if find_program(name) else None


def _folder_of(program: str) -> str:
    """Returns the folder of PATH that holds a program, or nothing for one of the project's own."""
    return os.path.dirname(find_program(program) or "")
