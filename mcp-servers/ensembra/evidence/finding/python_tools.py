"""How a Python package's tools are called: in its own environment, if it has one."""

from __future__ import annotations

import os
import posixpath
import re
import sys
from collections.abc import Iterator
from itertools import islice

from ensembra.evidence.finding.commands import quoted
from ensembra.evidence.finding.fitness import ruff_fixes
from ensembra.evidence.finding.layout import Layout, Package, folders_above
from ensembra.evidence.finding.task_files import declared, entries, section
from ensembra.evidence.finding.unfolding import unfold
from ensembra.process import find_program

TOOLS = r"python[\d.]*|pytest|coverage|ruff|flake8|pylint|mypy|pyright|ty|black|isort|poe|tox|nox"
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "mypy.ini", ".mypy.ini")
_VIRTUAL_ENVIRONMENTS = (".venv", "venv", "env", ".env")
_PROGRAM_FOLDER = "Scripts" if sys.platform == "win32" else "bin"
# For each manager, its lock file and the table that it has in pyproject.toml.
_MANAGERS = (
    ("uv", "uv.lock", "[tool.uv"),
    ("poetry", "poetry.lock", "[tool.poetry"),
    ("pdm", "pdm.lock", "[tool.pdm.dev"),
    ("pipenv", "Pipfile", "[pipenv]"),
)
_DJANGO_TEST_SETTINGS = r"(?:^|/)(?:settings[/_]test(?:s|ing)?|test_settings)\.py$"
_TEST_NAME = r"(?<!conf)(?<!la)test"
_TESTS_SAMPLED = 20  # the test files that are read to tell unittest from pytest


class PythonTools:
    def __init__(self, layout: Layout, package: Package) -> None:
        self._layout = layout
        self._package = package
        self._folder = package.folder
        self._places = [package.folder, *folders_above(package.folder)]
        self._settings = "\n".join(layout.text(package.folder, name) for name in _SETTINGS)

    def in_own_environment(self, command: str) -> str | None:
        """Returns a command as the project's environment runs it, if that has its tool."""
        program, *arguments = command.split(" ")
        tool = program
        if program.startswith("python"):
            program = "python"
            is_module = (
                arguments[:1] == ["-m"] and arguments[1:] and re.fullmatch(TOOLS, arguments[1])
            )
            tool = arguments[1] if is_module else "python"
        for folder in self._program_folders():
            if self._has_program(folder, tool):
                if tool == program == "pytest" and self._has_program(folder, "python"):
                    program = "python -m pytest"
                return " ".join([os.path.join(folder, program), *arguments])
        manager = self._manager_with(tool)
        return " ".join([manager, program, *arguments]) if manager else None

    def has(self, tool: str) -> bool:
        return bool(self.in_own_environment(tool) or find_program(tool))

    def _program_folders(self) -> Iterator[str]:
        for place in self._places:
            for name in _VIRTUAL_ENVIRONMENTS:
                path = os.path.join(place, name, _PROGRAM_FOLDER)
                if self._layout.has_folder(path):
                    yield os.path.relpath(path, self._folder or ".")

    def _has_program(self, folder: str, name: str) -> bool:
        return any(self._layout.has(self._folder, folder, name + end) for end in ("", ".exe"))

    def _manager_with(self, tool: str) -> str | None:
        """Returns the words with which the project's manager runs a tool."""
        for place in self._places:
            manifest = self._layout.text(place, "pyproject.toml")
            ignored = self._layout.text(place, ".gitignore").split()
            locked = [row for row in _MANAGERS if self._layout.has(place, row[1])]
            if not locked and "uv.lock" in ignored and "[dependency-groups]" in manifest:
                locked = [_MANAGERS[0]]  # a library that uses uv, and keeps its lock to itself
            for manager, lock, _ in locked or [row for row in _MANAGERS if row[2] in manifest]:
                if not find_program(manager):
                    continue
                known = self._layout.text(place, lock) + manifest + self._settings
                if tool != "python" and not _names(known, tool.replace("poe", "poethepoet")):
                    if not locked and "workspace = true" in manifest:
                        break  # a member of a workspace has the tools of its root
                    return None
                return f"uv run{self._uv_option(tool)}" if manager == "uv" else f"{manager} run"
        return None

    def _uv_option(self, tool: str) -> str:
        """Returns the option that uv needs for a tool outside its default groups."""
        manifest = self._layout.text(self._folder, "pyproject.toml")
        groups = entries(section(manifest, "dependency-groups"))
        uv = entries(section(manifest, "tool.uv"))
        defaults = uv.get("default-groups", '"dev"')
        if '"dev"' in defaults:
            defaults += groups.get("dev", "")  # it may include others
        always = entries(section(manifest, "project")).get("dependencies", "") + uv.get(
            "dev-dependencies", ""
        )
        in_groups = [name for name, needs in groups.items() if _names(needs, tool)]
        if _names(always, tool) or any(
            f'"{name}"' in defaults or '"all"' in defaults for name in in_groups
        ):
            return ""
        if in_groups:
            return f" --group {in_groups[0]}"
        extras = entries(section(manifest, "project.optional-dependencies"))
        return next((f" --extra {name}" for name in extras if _names(extras[name], tool)), "")

    def usual(self) -> Iterator[str]:
        """Yields the package's usual checks, the best of each kind first."""
        tests = list(self._layout.tests(self._package))
        is_named = any(re.search(_TEST_NAME, posixpath.basename(path)) for path in tests)
        if is_named or (tests and "python_files" in self._settings):
            yield from self._test_commands(tests)
        for command in self._linters():
            yield self.anywhere(command)

    def anywhere(self, command: str) -> str:
        """Returns a command as the project's environment runs it, or else as PATH does."""
        own = self.in_own_environment(command)
        if own:
            return own
        python = "python3" if find_program("python3") and sys.platform != "win32" else "python"
        program, _, arguments = command.partition(" ")
        if program.startswith("python"):
            return f"{python} {arguments}"
        if program != "pytest":
            return command
        # As a module it can import the project from its root, which the bare program cannot.
        beside = os.path.dirname(find_program(python) or "")
        is_apart = os.path.dirname(find_program("pytest") or os.path.join(beside, "")) != beside
        return command if is_apart else f"{python} -m {command}"

    def _test_commands(self, tests: list[str]) -> Iterator[str]:
        command = self._test_command(tests)
        if command.startswith("pytest -q") and self._needs_its_folder_on_the_path():
            own = self.in_own_environment(f"python -m {command}")
        else:
            own = self.in_own_environment(command)
        if own:
            yield own
        if not os.environ.get("VIRTUAL_ENV"):  # these make the environment that is missing
            if "py" in declared(self._layout, self._folder, "tox").tasks:
                yield self.anywhere("tox -e py")
            for name in {"test", "tests"} & set(declared(self._layout, self._folder, "nox").tasks):
                yield self.anywhere(f"nox -s {name}")
            if "envs.hatch-test" in self._settings + self._layout.text(self._folder, "hatch.toml"):
                yield "hatch test"
        yield self.anywhere(command)

    def _needs_its_folder_on_the_path(self) -> bool:
        if re.search(r"\[build-system\]|\[tool\.poetry|pythonpath", self._settings):
            return False
        return not self._layout.has(self._folder, "conftest.py") and not self._layout.has_folder(
            self._folder, "src"
        )

    def _test_command(self, tests: list[str]) -> str:
        names = self._layout.names.get(self._folder, ())
        needs = "".join(
            self._layout.text(self._folder, one) for one in names if one.startswith("requirements")
        )
        wants_pytest = "pytest" in self._settings + needs or any(
            path.endswith("conftest.py") for path in tests
        )
        if self._layout.is_django(self._folder) and not wants_pytest:
            return "python manage.py test" + self._django_settings()
        if wants_pytest:
            return self._pytest_command(tests)
        for step in unfold(self._layout, self._folder, "tox"):
            command = " ".join(step.words)
            if (
                step.through
                and re.fullmatch(r"(?:python |unittest|django)[\w ./=-]*", command)
                and "test" in command
            ):
                return re.sub(r"^(?!python)", "python -m ", command)
        for script in ("runtests.py", "tests/runtests.py"):
            if self._layout.has(self._folder, script):
                return f"python {script}"
        if self.has("pytest"):
            return self._pytest_command(tests)
        return self._unittest_command(tests) or self._pytest_command(tests)

    def _django_settings(self) -> str:
        """Returns the option that names the settings which a project keeps for its tests."""
        modules = [
            posixpath.relpath(path, self._folder or ".").removesuffix(".py").replace("/", ".")
            for path in self._layout.sources(self._package)
            if re.search(_DJANGO_TEST_SETTINGS, path)
            and not re.search(r"TestCase|def test", self._layout.text(path))
        ]
        return f" --settings={quoted(modules[0])}" if len(modules) == 1 else ""

    def _pytest_command(self, tests: list[str]) -> str:
        """Returns a command that names the files if pytest would pass them by, as `tests.py`."""
        is_found = any(re.search(r"(?:^|/)test_[^/]*$|_test\.py$", path) for path in tests)
        if is_found or "python_files" in self._settings:
            return "pytest -q"
        named = [path for path in tests if re.search(_TEST_NAME, posixpath.basename(path))]
        paths = [quoted(posixpath.relpath(path, self._folder or ".")) for path in named]
        return " ".join(["pytest -q", *paths])

    def _unittest_command(self, tests: list[str]) -> str | None:
        """Returns the discovery that finds all of the tests, if there is one."""
        files = [path for path in tests if re.search(r"(?:^|/)test[^/]*$|_test\.py$", path)]
        texts = [self._layout.text(path) for path in islice(files, _TESTS_SAMPLED)]
        is_for_pytest = any(
            re.search(r"(?m)^(?:import pytest|(?:async )?def test)", text) for text in texts
        )
        if is_for_pytest or not any("TestCase" in text for text in texts):
            return None
        # Discovery enters only packages, so it must start at the innermost folder that is none.
        starts = {self._first_plain_folder(path) for path in files}
        styles = {posixpath.basename(path).startswith("test") for path in files}
        if len(starts) > 1:
            return None
        start = posixpath.relpath(starts.pop() or ".", self._folder or ".")
        if not re.fullmatch(r"[\w./-]+", start):
            return None
        command = "python -m unittest discover" + ("" if start == "." else f" -s {start}")
        return command if styles == {True} else f'{command} -p "*test*.py"'

    def _first_plain_folder(self, path: str) -> str:
        return next(
            folder
            for folder in folders_above(path)
            if folder == self._folder or not self._layout.has(folder, "__init__.py")
        )

    def _linters(self) -> Iterator[str]:
        def has(*names: str) -> bool:
            return any(self._layout.has(self._folder, name) for name in names)

        hooks = self._layout.text(".pre-commit-config.yaml")
        ruff = self._settings + "".join(
            self._layout.text(self._folder, name) for name in ("ruff.toml", ".ruff.toml")
        )
        if "[tool.ruff" in self._settings or has("ruff.toml", ".ruff.toml"):
            yield (
                "ruff check --no-fix ."
                if ruff_fixes(self._layout, self._folder)
                else "ruff check ."
            )
            if "ruff-format" in hooks or re.search(r"\[(?:tool\.ruff\.)?format\]", ruff):
                yield "ruff format --check ."
        if "[flake8]" in self._settings or has(".flake8"):
            yield "flake8"
        if re.search(r"\[(?:tool\.)?mypy\]", self._settings):
            names_its_files = re.search(r"(?m)^(?:files|packages) *=", self._settings)
            yield "mypy" if names_its_files else "mypy ."
        if "[tool.pyright]" in self._settings or has("pyrightconfig.json"):
            yield "pyright"
        if "[tool.black]" in self._settings or "psf/black" in hooks:
            yield "black --check ."


def _names(text: str, tool: str) -> bool:
    return re.search(rf"(?m)(?:^|[\"']|tool\.){re.escape(tool)}\b", text) is not None
