"""Dependencies with their versions, and configuration keys without their values."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index

_LONGEST = 200_000
_REQUIREMENT = r"[A-Za-z][\w.\[\],-]{0,100}(?: ?[<>=!~^]=? ?[\w.*]{1,40},?){0,4}"
_KEY = r"[ \t]{0,80}(?:export |- )?[\"']?([A-Za-z_][\w.-]{0,79})[\"']?"
_FROM_ENVIRONMENT = (
    r"(?:nviron(?:\.get\(|\[)|etenv\(|LookupEnv\(|env::var(?:_os)?\(|ENV(?:\.fetch\(|\[)|env[(\[]"
    r"|EnvironmentVariable\()[\"']([A-Z][A-Z0-9_]{1,80})[\"']|(?:process|meta)\.env\.([A-Z][A-Z0-9_]{1,80})"
)
_TYPE_VARIABLE = r"\b(?:TypeVar(?:Tuple)?|ParamSpec|NewType)\(|\bTypeAlias\b"


def json_object(text: str) -> dict[str, Any]:
    """Empty if the text is anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _from_json(text: str) -> Iterator[str]:
    for group, entries in json_object(text).items():
        if re.fullmatch(
            r"(?:dev|peer|optional)?[dD]ependencies|require(?:-dev)?", group
        ) and isinstance(entries, dict):
            yield from (f"{name} {version}" for name, version in entries.items())


def _tables(text: str) -> Iterator[tuple[str, str]]:
    pieces = re.split(r"(?m)^\[{1,2}([^\]\n]{1,200})\]{1,2}", text)
    return zip(["", *pieces[1::2]], pieces[::2])


def _from_toml(text: str) -> Iterator[str]:
    for table, body in _tables(text):
        if re.search(r"(?:optional-dependencies|dependency-groups)$", table):
            yield from _quoted_requirements(body)
        elif re.search(r"(?:dependencies|^(?:dev-)?packages)$", table):
            rows = re.findall(
                r"(?m)^([\w-]{1,100})[\w.]{0,20} ?= ?(?:(?:\{[^\n]{0,200}?version ?= ?)?\"([^\"\n]*))?",
                body,
            )
            yield from (f"{name} {version}".strip() for name, version in rows)
        elif "dependencies." in table:
            yield " ".join(
                [table.rpartition(".")[2], *re.findall(r"(?m)^version ?= ?\"([^\"\n]*)", body)]
            )
        elif table == "project":
            yield from _listed_after("^dependencies", body)


def _listed_after(name: str, text: str) -> Iterator[str]:
    found = re.search(rf"(?m){name} ?= ?\[((?:[^\]]|\][^\n,)])*)", text)
    return _quoted_requirements(found[1] if found else "")


def _quoted_requirements(text: str) -> Iterator[str]:
    return (
        match[1] for match in re.finditer(rf"(?:^|[\[,\n])\s{{0,40}}[\"']({_REQUIREMENT})", text)
    )


def _from_setup_cfg(text: str) -> Iterator[str]:
    for block in re.findall(r"(?m)^install_requires ?= ?((?:\n[ \t][^\n]*)+)", text):
        yield from re.findall(rf"\n[ \t]+({_REQUIREMENT})", block)


def _matching(pattern: str) -> Callable[[str], Iterator[str]]:
    return lambda text: (
        " ".join(filter(None, match.groups())) for match in re.finditer(pattern, text, re.MULTILINE)
    )


_READERS: dict[str, Callable[[str], Iterator[str]]] = {
    r"package\.json|composer\.json": _from_json,
    r"pyproject\.toml|Cargo\.toml|Pipfile": _from_toml,
    r"setup\.py": lambda text: _listed_after("install_requires", text),
    r"setup\.cfg": _from_setup_cfg,
    r"requirements[\w.-]*\.txt": _matching(rf"^({_REQUIREMENT})(?![\w+:])"),
    r"go\.mod": _matching(r"^(?:require |\t)([\w./~-]+) (v\S+)$"),
    r"Gemfile|.*\.gemspec": _matching(
        r"(?:\bgem|_dependency)[ (][\"']([\w-]+)[\"'](?:, ?[\"']([^\"'\n]+))?"
    ),
    r"pom\.xml": _matching(
        r"<dependency>\s*<groupId>[^<]*</groupId>\s*<artifactId>([^<]*)</artifactId>(?:\s*<version>([^<]*))?"
    ),
    r"build\.gradle(?:\.kts)?": _matching(
        r"[ (][\"']([\w.-]{1,100}:[\w.-]{1,100}(?::[^\"'\n]{1,60})?)[\"']"
    ),
    r".*\.csproj": _matching(r"<PackageReference Include=\"([^\"]*)\"(?: Version=\"([^\"]*))?"),
    r"Package\.swift": _matching(r"url: \"[^\"\n]{0,200}/([\w.-]+)\"[^\"\n]{0,60}\"([^\"\n]*)"),
}
_VERSIONS = (
    (
        "Python",
        r"(?m)(?:requires-python|python_requires|^python) ?= ?[\"']?([<>=~^!]*[ \d][^\"'\n]{0,40})",
    ),
    ("Node", r"\"engines\": ?\{[^}]{0,200}\"node\": ?\"([^\"]{1,60})"),
    ("Go", r"(?m)^go (\d[\w.]*)"),
    ("Rust", r"(?m)^rust-version ?= ?\"([\d.]+)"),
    ("Rust edition", r"(?m)^edition ?= ?\"(\d+)"),
    ("PHP", r"\"php\": ?\"([^\"]{1,60})"),
    ("Ruby", r"(?m)(?:^ruby|required_ruby_version ?=) ?[\"']([^\"'\n]{1,40})"),
    (
        "Java",
        r"(?:<(?:maven\.compiler\.(?:source|release)|java\.version)>|JavaLanguageVersion\.of\()([\d.]+)",
    ),
    (".NET", r"<TargetFrameworks?>([^<]{1,60})"),
    ("Swift", r"swift-tools-version: ?([\d.]+)"),
)
_IN_CODE = ("setup.py", ".gradle.kts", "Package.swift")
_MANIFEST = re.compile("|".join(f"({pattern})" for pattern in _READERS))


def manifests(index: Index) -> list[str]:
    """Outermost first."""
    likely = [
        *index.paths(exclusions.CONFIG, exclusions.OTHER, exclusions.DOC),
        *(p for p, _ in index.sources if p.endswith(_IN_CODE)),
    ]
    found = [path for path in likely if _MANIFEST.fullmatch(path.rpartition("/")[2])]
    return sorted(found, key=lambda path: path.count("/"))


def _above(index: Index, near: list[str]) -> list[str]:
    paths = manifests(index)
    return [
        p
        for p in paths
        if "/" not in p or any(f.startswith(p.rpartition("/")[0] + "/") for f in near)
    ] or paths


def language_versions(index: Index, near: list[str]) -> Iterator[str]:
    """What the manifests above these files require, which limits the syntax that a change may use."""
    for path in _above(index, near)[:5]:
        text = index.text(path)[:_LONGEST]
        found = [
            f"{name} {match[1]}"
            for name, pattern in _VERSIONS
            if (match := re.search(pattern, text))
        ]
        yield f"{path} requires {glimpse(', '.join(found))}" * bool(found)


def dependencies(index: Index, near: list[str] | None = None) -> dict[str, list[str]]:
    """By manifest, as they are declared. With `near`, only the manifests above those files, if there are any."""
    found = {}
    for path in (manifests(index) if near is None else _above(index, near))[:20]:
        name = _MANIFEST.fullmatch(path.rpartition("/")[2])
        reader = list(_READERS.values())[(name.lastindex or 1) - 1 if name else 0]
        found[path] = list(dict.fromkeys(reader(index.text(path)[:_LONGEST])))
    return {
        path: [glimpse(name, 80) for name in names[:200]] for path, names in found.items() if names
    }


def keys(index: Index, path: str) -> list[str]:
    text = index.text(path)[:_LONGEST]
    if path.endswith(".json"):
        found = list(_nested_keys(json_object(text), ""))
    elif path.endswith((".yaml", ".yml")):
        found = list(_indented_keys(text))
    else:
        # A line inside a value of several lines may look like a key.
        tables = _tables(
            re.sub(r"(?s)\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)|\\\n[^\n]*", "", text)
        )
        named = (
            (table, key)
            for table, body in tables
            for key in re.findall(rf"(?m)^(?!\s){_KEY}[ \t]*[=:]", body)
        )
        found = [f"{table}.{key}".lstrip(".") for table, key in named]
    return list(dict.fromkeys(found))


def _nested_keys(tree: dict[str, Any], prefix: str) -> Iterator[str]:
    for key, value in tree.items():
        if isinstance(value, dict) and value and prefix.count(".") < 2:
            yield from _nested_keys(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def _indented_keys(text: str) -> Iterator[str]:
    """Only a key with nothing after it can hold other keys: below any other, an indented line is its value."""
    parents: list[tuple[int, str]] = []
    valued = 10**6
    for match in re.finditer(rf"(?m)^{_KEY}:(?:[ \t]+([^\s#&])|(?!\S))", text):
        indent = match.start(1) - match.start()
        if indent <= valued:
            parents = [*(parent for parent in parents if parent[0] < indent), (indent, match[1])]
            valued = indent if match[2] else 10**6
            yield ".".join(name for _, name in parents[:4])


def environment_keys(index: Index, path: str) -> list[str]:
    """The variables that a source file reads, and the names that a settings module sets."""
    if index.files[path].kind != exclusions.SOURCE:
        return []
    lines = index.lines(path)
    text = "\n".join([line for line in lines if "nv" in line or "ENV" in line])
    read = [first or second for first, second in re.findall(_FROM_ENVIRONMENT, text)]
    symbols = (
        index.symbols(path) if re.search(r"(?:settings|config)[^/]*(?:/[^/]*)?$", path) else []
    )
    named = [
        s.name
        for s in symbols
        if s.name.isupper() and not re.search(_TYPE_VARIABLE, lines[s.line - 1])
    ]
    return list(dict.fromkeys(read + named))
