"""Guesses a project's test, lint and type commands from its files. It runs nothing."""

from __future__ import annotations

import json
import os
import re
import sys

from ensembra.evidence.repo.working_files import read_text
from ensembra.git import list_files
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.process import find_program

_TARGETS = ("test", "lint", "typecheck", "type-check")
_NODE_TOOLS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_BY_MARKER = {
    "Cargo.toml": ["cargo test"],
    "go.mod": ["go test ./...", "go vet ./..."],
    "pom.xml": ["mvn -q test"],
    "build.gradle": ["gradle test"],
    "build.gradle.kts": ["gradle test"],
    ".rspec": ["bundle exec rspec"],
    "mix.exs": ["mix test"],
    "Package.swift": ["swift test"],
    "deno.json": ["deno test"],
}
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "mypy.ini")
_ENVIRONMENTS = (
    (".venv/Scripts", "venv/Scripts") if sys.platform == "win32" else (".venv/bin", "venv/bin")
)


def commands(root: str) -> list[str]:
    """Only commands whose program is installed. A Makefile's targets stand for what they wrap."""
    paths = set(list_files(root))
    makefile = "".join(
        read_text(root, name) for name in ("Makefile", "makefile", "GNUmakefile") if name in paths
    )
    made = [
        f"make {name}"
        for name in _TARGETS
        if re.search(rf"(?m)^{name} *:(?!=)", makefile) and find_program("make")
    ]
    if "make test" in made:
        return made
    marked = [
        command for marker, found in _BY_MARKER.items() if marker in paths for command in found
    ]
    others = [
        command for command in _node(root, paths) + marked if find_program(command.split()[0])
    ]
    return list(dict.fromkeys(_python(root, paths) + others + made))


def _node(root: str, paths: set[str]) -> list[str]:
    try:
        scripts = dict(json.loads(read_text(root, "package.json"))["scripts"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return []
    tool = next((tool for lock, tool in _NODE_TOOLS.items() if lock in paths), "npm")
    # `npm init` writes a test script that only fails, and a check must neither wait nor rewrite files.
    names = [
        n
        for n in _TARGETS
        if n in scripts and not re.search("no test specified|--watch|--fix", str(scripts[n]))
    ]
    return [
        f"{tool} test" if name == "test" and tool != "bun" else f"{tool} run {name}"
        for name in names
    ]


def _python(root: str, paths: set[str]) -> list[str]:
    settings = "\n".join(read_text(root, name) for name in _PYTHON_SETTINGS if name in paths)
    tests = sorted(path for path in paths if path.endswith(".py") and is_test(path))
    pytest, python = _program(root, "pytest"), _program(root, "python3") or _program(root, "python")
    found = []
    if tests and "manage.py" in paths and "pytest" not in settings and python:
        found.append(f"{python} manage.py test")
    elif tests and pytest:
        # As a module it can import the project from its root, which the bare program cannot.
        beside = os.path.dirname(find_program(pytest) or "") == os.path.dirname(
            find_program(python) or ""
        )
        found.append(f"{python} -m pytest -q" if python and beside else f"{pytest} -q")
    elif tests and python:
        unittest = "pytest" not in settings and any(
            "unittest" in read_text(root, path) for path in tests[:5]
        )
        folder = " -s tests" * (tests[0].startswith("tests/") and "tests/__init__.py" not in paths)
        found.append(
            f"{python} -m unittest discover{folder}" if unittest else f"{python} -m pytest -q"
        )
    linters = {
        "ruff check .": "[tool.ruff" in settings or bool(paths & {"ruff.toml", ".ruff.toml"}),
        "flake8": "[flake8]" in settings or ".flake8" in paths,
        "mypy" if re.search(r"(?m)^files *=", settings) else "mypy .": bool(
            re.search(r"\[(?:tool\.)?mypy\]", settings)
        ),
    }
    for command, configured in linters.items():
        name, space, rest = command.partition(" ")
        program = _program(root, name) if configured else ""
        found += [program + space + rest] * bool(program)
    return found


def _program(root: str, name: str) -> str:
    """The project's own environment comes before PATH."""
    for folder in _ENVIRONMENTS:
        path = os.path.normpath(f"{folder}/{name}")
        if any(os.path.isfile(os.path.join(root, path + ending)) for ending in ("", ".exe")):
            return path
    return name if find_program(name) else ""
