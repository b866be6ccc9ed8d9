"""The commands that a project declares, and those that its tools have anyway. Nothing here is run."""

from __future__ import annotations

import posixpath
import re

from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.index.index import Index
from ensembra.scan.project.manifests import json_object

_PYTHON = r"(?:pyproject\.toml|setup\.py|setup\.cfg|requirements[\w.-]*\.txt)"
# How a command begins, and the name of a file without which it would make no sense.
_BUILT_IN = {
    r"(?:npm|pnpm|yarn|bun) (?:install|ci|i|pack|publish|audit|outdated|link)": r"package\.json",
    r"(?:uv )?pip3? install|uv (?:sync|lock|build|venv)|poetry (?:install|build)|build|flit build": _PYTHON,
    r"venv \S+|(?:source|\.) \S+/activate|python3?|unittest(?: discover)?": r".*\.py",
    r"pytest": r"conftest\.py|pytest\.ini|test_.*\.py|.*_test\.py",
    r"node": r".*\.[cm]?js",
    r"go (?:build|test|run|vet|install|generate|mod (?:tidy|download))": r"go\.mod",
    r"cargo (?:build|test|run|check|clippy|fmt|bench|doc)": r"Cargo\.toml",
    r"mvn(?: (?:clean|compile|test|package|verify|install))+": r"pom\.xml",
    r"(?:gradle|\./gradlew)(?: (?:clean|build|test|check))+": r"build\.gradle(?:\.kts)?",
    r"bundle install": r"Gemfile",
    r"composer install": r"composer\.json",
    r"dotnet (?:restore|build|test|run)": r".*\.csproj",
    r"swift (?:build|test|run)": r"Package\.swift",
    r"docker build": r"Dockerfile",
    r"docker[ -]compose (?:up|down|build|logs)": r"(?:docker-)?compose\.ya?ml",
    r"make": r"Makefile",
    r"cd|sh|bash|cp|git (?:log|status|diff)": r".*",
}
_TOX = r'(?m)^\[(?:testenv:|tool\.tox\.env\.)([\w-]+)\](?:\ndescription ?= ?"?([^"\n]*))?'
RUNNERS = r"(?:\w+=\S* )*(?:(?:uv|poetry|pipenv) run |python3? -m |npx |bundle exec )*"


def declared(index: Index, near: list[str] | None = None) -> list[tuple[str, str, str]]:
    """Each command, its file and what it runs. With `near`, only from the top and from folders above those files."""
    found = []
    for path in sorted(index.files, key=lambda path: path.count("/")):
        folder, name = posixpath.split(path)
        if name not in ("package.json", "Makefile", "justfile", "tox.ini", "pyproject.toml"):
            continue
        if folder and near is not None and not any(file.startswith(f"{folder}/") for file in near):
            continue
        if name == "package.json":
            package = json_object(index.text(path))
            scripts, manager = (
                package.get("scripts"),
                re.match("pnpm|yarn|bun", str(package.get("packageManager"))),
            )
            rows = scripts.items() if isinstance(scripts, dict) else ()
            found += [
                (f"{manager[0] if manager else 'npm'} run {key}", path, glimpse(str(how)))
                for key, how in rows
            ]
        elif name in ("tox.ini", "pyproject.toml"):
            environments = re.findall(_TOX, index.text(path))
            found += [
                (f"tox -e {environment}", path, glimpse(purpose))
                for environment, purpose in environments
            ]
        else:
            rules = re.findall(
                r"(?m)^(\w[\w-]{0,60}) ?:(?!:?=).*(?:\n[ \t]+@?(.*))?", index.text(path)
            )
            found += [(f"{name[:4].lower()} {target}", path, glimpse(how)) for target, how in rules]
    return found


def script_of(command: str) -> tuple[str, str] | None:
    """The kind of file that must declare a command, and the name that it must have there."""
    found = re.match(
        r"(?:(?:npm|pnpm|yarn|bun) (?:run(?:-script)? |(?=test\b|start\b))|(make|just) )(\w\S*)",
        command,
    )
    return (
        ({"make": "Makefile", "just": "justfile"}.get(found[1], "package.json"), found[2])
        if found
        else None
    )


def after_built_in(command: str, names: set[str]) -> str | None:
    """The arguments, if this is a standard command of a tool that the files with these names call for."""
    for start, needed in _BUILT_IN.items():
        found = re.match(rf"(?:{start})(?: |$)", command)
        if found and any(re.fullmatch(needed, name) for name in names):
            return command[found.end() :]
    return None
