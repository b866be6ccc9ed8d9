"""Tells an auditor where to put a probe and how to run it, from the project's files alone."""

from __future__ import annotations

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ensembra.evidence.finding.layout import Layout, folders_above
from ensembra.evidence.probing.environments import managed_python
from ensembra.pipeline.risk.path_roles import is_test
from ensembra.text import one_line

_MOST_WAYS = 5
_RULES = (
    "`file` is a new file, and `command` runs in a shell at the root of a copy of the project. "
    "There is no git history, no secret file and no socket, not even to localhost, so call "
    "handlers directly. Write only in the copy or in $TMPDIR."
)
_ENVIRONMENTS = (".venv", "venv", "env", ".env", ".conda")
_CPP_SOURCES = ("cpp", "cc", "cxx")


class _Way(NamedTuple):
    language: str
    folder: str  # in which the command runs
    file: str  # from that folder
    command: str
    advice: str = ""


def how_to_run(root: str, changed_paths: Iterable[str]) -> str:
    """Returns a few lines for a brief, with one way for each language and package of the change."""
    layout = Layout(root)
    ways: dict[tuple[str, str], _Way] = {}
    for path in sorted(changed_paths, key=is_test):
        if find := _FINDERS.get(path.rpartition(".")[2]):
            way = find(layout, path)
            ways.setdefault((way.language, way.folder), way)
    chosen = list(ways.values()) or [_Way("Shell", "", "probe.sh", "sh probe.sh")]
    return "\n".join([*map(_line, chosen[:_MOST_WAYS]), _RULES])


def _line(way: _Way) -> str:
    command = way.command
    if way.folder:
        command = f"cd {shlex.quote('./' + way.folder)} && {command}"
    file = posixpath.join(way.folder, way.file)
    return one_line(f"{way.language}: file `{file}`, command `{command}`. {way.advice}")


def _nearest(layout: Layout, path: str, *names: str) -> str:
    """Returns the innermost folder above a path that has one of these files, or else the root."""
    having = (one for one in folders_above(path) if any(layout.has(one, name) for name in names))
    return next(having, "")


def _installed(layout: Layout, folder: str, *names: str) -> str:
    """Returns the way from a folder to the first of these files in it or above it, or ""."""
    for above in folders_above(posixpath.join(folder, "file")):
        for name in names:
            if layout.has(above, name):
                return posixpath.relpath(posixpath.join("/", above, name), "/" + folder)
    return ""


def _python(layout: Layout, path: str) -> _Way:
    folder = _nearest(layout, path, "pyproject.toml", "setup.py", "setup.cfg", "manage.py")
    python = _installed(layout, folder, *(f"{name}/bin/python" for name in _ENVIRONMENTS))
    python = python or managed_python(layout.root, path) or "python3"
    command = f"{shlex.quote(python)} probe.py"
    is_src_layout = os.path.isdir(os.path.join(layout.root, folder, "src"))
    if is_src_layout and not layout.has(folder, "src", "__init__.py"):
        command = f"PYTHONPATH=$PYTHONPATH:src {command}"
    advice = ""
    settings = r"""DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)"""
    if found := re.search(settings, layout.text(folder, "manage.py")):
        command = f"DJANGO_SETTINGS_MODULE={found[1]} {command}"
        advice = "Call `django.setup()` first."
    return _Way("Python", folder, "probe.py", command, advice)


def _node(layout: Layout, path: str) -> _Way:
    folder = _nearest(layout, path, "package.json")
    advice = "Import the source by a relative path, not a build of it."
    if path.endswith((".js", ".mjs", ".cjs")):
        return _Way("JavaScript", folder, "probe.mjs", "node probe.mjs", advice)
    in_a_test = f"Print with `console.log` inside one `test`. {advice}"
    if vitest := _installed(layout, folder, "node_modules/.bin/vitest"):
        file = _beside_a_test(layout, folder, path)
        command = f"{vitest} run --coverage.enabled=false --silent=false {shlex.quote(file)}"
        return _Way("TypeScript", folder, file, command, f"Import `test` from vitest. {in_a_test}")
    if _installed(
        layout, folder, "node_modules/tsx/package.json"
    ):  # its own command needs a socket
        return _Way("TypeScript", folder, "probe.ts", "node --import tsx probe.ts", advice)
    if jest := _installed(layout, folder, "node_modules/.bin/jest"):
        file = _beside_a_test(layout, folder, path)
        command = f"{jest} --runInBand --coverage=false --silent=false {shlex.quote(file)}"
        return _Way("TypeScript", folder, file, command, in_a_test)
    if ts_node := _installed(layout, folder, "node_modules/.bin/ts-node"):
        return _Way("TypeScript", folder, "probe.ts", f"{ts_node} -T probe.ts", advice)
    if _installed(layout, folder, "bun.lock", "bun.lockb"):
        return _Way("TypeScript", folder, "probe.ts", "bun probe.ts", advice)
    command = "node --experimental-strip-types probe.mts"
    return _Way("TypeScript", folder, "probe.mts", command, f"{advice} Write the `.ts` endings.")


def _beside_a_test(layout: Layout, folder: str, path: str) -> str:
    """Returns a name like that of a test in the package, so that the runner's settings admit it."""
    package = layout.package_of(path)
    tests = list(layout.tests(package)) if package else []
    for test in sorted(tests, key=lambda test: -len(posixpath.commonpath([test, path]))):
        if ending := re.search(r"\.(?:test|spec)\.[cm]?[jt]sx?$", test):
            file = posixpath.join("/", posixpath.dirname(test), f"probe{ending[0]}")
            return posixpath.relpath(file, "/" + folder)
    return "probe.test.ts"


def _go(layout: Layout, path: str) -> _Way:
    clause = re.search(r"(?m)^package (\w+)", layout.text(path))
    advice = "Print with `fmt.Println` in `TestProbe`"
    if clause:
        advice += f", in `package {clause[1]}`"
    command = "go test -vet=off -run '^TestProbe$' -v ."
    return _Way("Go", posixpath.dirname(path), "probe_test.go", command, f"{advice}.")


def _rust(layout: Layout, path: str) -> _Way:
    folder = _nearest(layout, path, "Cargo.toml")
    if layout.has(folder, "src", "lib.rs") or "[lib]" in layout.text(folder, "Cargo.toml"):
        command = "cargo run --offline -q --example probe"
        return _Way("Rust", folder, "examples/probe.rs", command, "It has a `main`.")
    advice = "Run the program with `cargo run --offline -q --`."
    return _Way("Rust", folder, "probe.sh", "sh probe.sh", advice)


def _ruby(layout: Layout, path: str) -> _Way:
    folder = _nearest(layout, path, "Gemfile")
    prefix = "bundle exec " if layout.has(folder, "Gemfile.lock") else ""
    return _Way("Ruby", folder, "probe.rb", f"{prefix}ruby -Ilib probe.rb")


def _php(layout: Layout, path: str) -> _Way:
    folder = _nearest(layout, path, "composer.json")
    advice = "Require `vendor/autoload.php`." if layout.has(folder, "vendor/autoload.php") else ""
    return _Way("PHP", folder, "probe.php", "php probe.php", advice)


def _java(layout: Layout, path: str) -> _Way:
    folder = _nearest(layout, path, "pom.xml", "build.gradle", "build.gradle.kts")
    command = (
        'javac -encoding UTF-8 -d "$TMPDIR" -sourcepath src/main/java:src:. Probe.java '
        '&& java -cp "$TMPDIR:src/main/resources" Probe'
    )
    return _Way("Java", folder, "Probe.java", command, "Only the JDK's libraries are there.")


def _c(layout: Layout, path: str) -> _Way:
    """Returns a call of the compiler, since configuring a build takes most of a probe's time."""
    stem, _, ending = path.rpartition(".")
    endings = {name.rpartition(".")[2] for names in layout.names.values() for name in names}
    is_c = ending == "c" or (ending == "h" and "c" in endings)
    language, compiler, file = ("C", "cc", "probe.c") if is_c else ("C++", "c++", "probe.cpp")
    sources = [f"./{stem}.{one}" for one in ("c", *_CPP_SOURCES) if layout.has(f"{stem}.{one}")]
    folders = dict.fromkeys([".", "include", "src", posixpath.dirname(path) or "."])
    includes = [f"-I{folder}" for folder in folders if layout.has_folder(folder)]
    words = shlex.join([compiler, "-w", *includes, file, *sources])
    command = f'{words} -lm -o "$TMPDIR/probe" && "$TMPDIR/probe"'
    advice = "It has a `main`. Add the other sources and flags that it needs, but no built library."
    return _Way(language, "", file, command, advice)


_FINDERS: dict[str, Callable[[Layout, str], _Way]] = {
    "py": _python,
    **dict.fromkeys(("js", "mjs", "cjs", "jsx", "ts", "tsx", "mts", "cts", "vue", "svelte"), _node),
    "go": _go,
    "rs": _rust,
    "rb": _ruby,
    "php": _php,
    "java": _java,
    **dict.fromkeys(("c", "h", "hpp", "hh", "hxx", *_CPP_SOURCES), _c),
}
