"""Dependencies with their versions, and configuration keys without their values."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ensembra.ecosystems import ECOSYSTEMS, REQUIREMENT, Manifest
from ensembra.json_schema import Json
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index

_CHARACTERS_READ = 200_000
_MANIFESTS_FOR_VERSIONS = 5
_MANIFESTS_FOR_DEPENDENCIES = 20
_MOST_DEPENDENCIES = 200  # of one manifest
_LONGEST_DEPENDENCY = 80
_DEEPEST_JSON_KEY = 3
_DEEPEST_YAML_KEY = 4

_KINDS = [manifest for ecosystem in ECOSYSTEMS for manifest in ecosystem.manifests]
_VERSIONS = [version for ecosystem in ECOSYSTEMS for version in ecosystem.versions]
_SOURCE_ENDINGS = tuple(kind.source_ending for kind in _KINDS if kind.source_ending)
_MANIFEST_NAME = re.compile("|".join(kind.name for kind in _KINDS))

_JSON_DEPENDENCY_GROUP = r"(?:dev|peer|optional)?[dD]ependencies|require(?:-dev)?"
# As in `name = "1.0"` or `name = { version = "1.0" }`.
_TOML_DEPENDENCY = (
    r"(?m)^([\w-]{1,100})[\w.]{0,20} ?= ?(?:(?:\{[^\n]{0,200}?version ?= ?)?\"([^\"\n]*))?"
)
_KEY = r"[ \t]{0,80}(?:export |- )?[\"']?(?P<key>[A-Za-z_][\w.-]{0,79})[\"']?"
_YAML_KEY = rf"(?m)^{_KEY}:(?:[ \t]+(?P<value>[^\s#&])|(?!\S))"
_VALUE_OF_SEVERAL_LINES = r"(?s)\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)|\\\n[^\n]*"
_FROM_ENVIRONMENT = (
    r"(?:nviron(?:\.get\(|\[)|etenv\(|LookupEnv\(|env::var(?:_os)?\(|ENV(?:\.fetch\(|\[)|env[(\[]"
    r"|EnvironmentVariable\()[\"']([A-Z][A-Z0-9_]{1,80})[\"']"
    r"|(?:process|meta)\.env\.([A-Z][A-Z0-9_]{1,80})"
)
_SETTINGS_MODULE = r"(?:settings|config)[^/]*(?:/[^/]*)?$"
_TYPE_VARIABLE = r"\b(?:TypeVar(?:Tuple)?|ParamSpec|NewType)\(|\bTypeAlias\b"


class _Table(NamedTuple):
    """A `[section]` of a TOML or INI file."""

    name: str  # empty for what comes before the first
    body: str


class _YamlKey(NamedTuple):
    indent: int
    name: str


def json_object(text: str) -> Json:
    """Returns the JSON object in the text, or an empty one if the text is anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def manifests(index: Index) -> list[str]:
    """Returns the paths of the files that declare dependencies, outermost first."""
    likely = index.paths(exclusions.CONFIG, exclusions.OTHER, exclusions.DOC)
    likely += [path for path, _ in index.sources if path.endswith(_SOURCE_ENDINGS)]
    paths = [path for path in likely if _MANIFEST_NAME.fullmatch(path.rpartition("/")[2])]
    return sorted(paths, key=lambda path: path.count("/"))


def applies_to(path: str, near: list[str]) -> bool:
    """Returns whether a file is at the top, or in a folder above one of the files in `near`."""
    folder = posixpath.dirname(path)
    return not folder or any(file.startswith(f"{folder}/") for file in near)


def _manifests_above(index: Index, near: list[str]) -> list[str]:
    """Returns the manifests that apply to these files, or all of them if none does."""
    paths = manifests(index)
    return [path for path in paths if applies_to(path, near)] or paths


def _text(index: Index, path: str) -> str:
    return index.text(path)[:_CHARACTERS_READ]


def language_versions(index: Index, near: list[str]) -> Iterator[str]:
    """Yields what the manifests above these files require, which limits a change's syntax."""
    for path in _manifests_above(index, near)[:_MANIFESTS_FOR_VERSIONS]:
        text = _text(index, path)
        required = []
        for version in _VERSIONS:
            if match := re.search(version.pattern, text):
                required.append(f"{version.label} {match[1]}")
        if required:
            yield f"{path} requires {glimpse(', '.join(required))}"


def dependencies(index: Index, near: list[str] | None = None) -> dict[str, list[str]]:
    """Returns the dependencies of each manifest, as they are declared.

    With `near`, only the manifests above those files are read, if there are any.
    """
    paths = manifests(index) if near is None else _manifests_above(index, near)
    by_manifest = {}
    for path in paths[:_MANIFESTS_FOR_DEPENDENCIES]:
        kind = next(kind for kind in _KINDS if re.fullmatch(kind.name, posixpath.basename(path)))
        names = list(dict.fromkeys(_declared_in(kind, _text(index, path))))[:_MOST_DEPENDENCIES]
        if names:
            by_manifest[path] = [glimpse(name, _LONGEST_DEPENDENCY) for name in names]
    return by_manifest


def _declared_in(kind: Manifest, text: str) -> Iterator[str]:
    if kind.syntax == "pattern":
        return _from_pattern(kind.dependency, text)
    return _READERS[kind.syntax](text)


def _from_pattern(pattern: str, text: str) -> Iterator[str]:
    for match in re.finditer(pattern, text, re.MULTILINE):
        yield " ".join(filter(None, match.groups()))


def _from_json(text: str) -> Iterator[str]:
    for group, entries in json_object(text).items():
        if re.fullmatch(_JSON_DEPENDENCY_GROUP, group) and isinstance(entries, dict):
            yield from (f"{name} {version}" for name, version in entries.items())


def _from_toml(text: str) -> Iterator[str]:
    for table, body in _tables(text):
        if re.search(r"(?:optional-dependencies|dependency-groups)$", table):
            yield from _quoted_requirements(body)
        elif re.search(r"(?:dependencies|^(?:dev-)?packages)$", table):
            for name, version in re.findall(_TOML_DEPENDENCY, body):
                yield f"{name} {version}".strip()
        elif "dependencies." in table:  # one dependency has the table to itself
            versions = re.findall(r"(?m)^version ?= ?\"([^\"\n]*)", body)
            yield " ".join([table.rpartition(".")[2], *versions])
        elif table == "project":
            yield from _requirements_assigned_to("^dependencies", body)


def _from_setup_py(text: str) -> Iterator[str]:
    return _requirements_assigned_to("install_requires", text)


def _from_setup_cfg(text: str) -> Iterator[str]:
    for block in re.findall(r"(?m)^install_requires ?= ?((?:\n[ \t][^\n]*)+)", text):
        yield from re.findall(rf"\n[ \t]+({REQUIREMENT})", block)


_READERS: dict[str, Callable[[str], Iterator[str]]] = {
    "json": _from_json,
    "toml": _from_toml,
    "setup.py": _from_setup_py,
    "setup.cfg": _from_setup_cfg,
}


def _tables(text: str) -> Iterator[_Table]:
    pieces = re.split(r"(?m)^\[{1,2}([^\]\n]{1,200})\]{1,2}", text)
    names = ["", *pieces[1::2]]
    bodies = pieces[::2]
    return map(_Table, names, bodies)


def _requirements_assigned_to(name: str, text: str) -> Iterator[str]:
    assignment = re.search(rf"(?m){name} ?= ?\[((?:[^\]]|\][^\n,)])*)", text)
    if assignment:
        yield from _quoted_requirements(assignment[1])


def _quoted_requirements(text: str) -> Iterator[str]:
    for match in re.finditer(rf"(?:^|[\[,\n])\s{{0,40}}[\"']({REQUIREMENT})", text):
        yield match[1]


def keys(index: Index, path: str) -> list[str]:
    """Returns the dotted keys of a configuration file, and none of its values."""
    text = _text(index, path)
    if path.endswith(".json"):
        found = _json_keys(json_object(text), "")
    elif path.endswith((".yaml", ".yml")):
        found = _yaml_keys(text)
    else:
        found = _table_keys(text)
    return list(dict.fromkeys(found))


def _json_keys(tree: Json, prefix: str) -> Iterator[str]:
    depth = prefix.count(".") + 1
    for key, value in tree.items():
        if isinstance(value, dict) and value and depth < _DEEPEST_JSON_KEY:
            yield from _json_keys(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def _yaml_keys(text: str) -> Iterator[str]:
    """Yields each key after those that hold it.

    Only a key with nothing after it can hold keys. Below any other, an indented line is its value.
    """
    trail: list[_YamlKey] = []
    last_has_value = False
    for match in re.finditer(_YAML_KEY, text):
        indent = match.start("key") - match.start()
        if last_has_value and indent > trail[-1].indent:
            continue
        trail = [key for key in trail if key.indent < indent]
        trail.append(_YamlKey(indent, match["key"]))
        last_has_value = bool(match["value"])
        yield ".".join(key.name for key in trail[:_DEEPEST_YAML_KEY])


def _table_keys(text: str) -> Iterator[str]:
    # A line inside a value of several lines may look like a key.
    for table, body in _tables(re.sub(_VALUE_OF_SEVERAL_LINES, "", text)):
        for key in re.findall(rf"(?m)^(?!\s){_KEY}[ \t]*[=:]", body):
            yield f"{table}.{key}".lstrip(".")


def environment_keys(index: Index, path: str) -> list[str]:
    """Returns the variables that a source file reads, and the names that a settings module sets."""
    if index.files[path].kind != exclusions.SOURCE:
        return []
    lines = index.lines(path)
    # The pattern is slow, and everything that it matches holds one of these.
    likely = "\n".join([line for line in lines if "nv" in line or "ENV" in line])
    names = [quoted or dotted for quoted, dotted in re.findall(_FROM_ENVIRONMENT, likely)]
    if re.search(_SETTINGS_MODULE, path):
        for symbol in index.symbols(path):
            if symbol.name.isupper() and not re.search(_TYPE_VARIABLE, lines[symbol.line - 1]):
                names.append(symbol.name)
    return list(dict.fromkeys(names))
