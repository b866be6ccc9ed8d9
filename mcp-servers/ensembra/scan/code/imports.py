"""Resolves imports to the project's files, by their paths. No build configuration is read, apart from go.mod."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from functools import cached_property

from ensembra.languages import language_of
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.text import shared_start

_STANDS_FOR_FOLDER = ("__init__", "index", "mod", "lib")
_FAMILIES = {"TypeScript": "JavaScript", "Kotlin": "Java", "C++": "C"}
_BY_FOLDER = ("Go", "C#", "Swift")  # an import names a folder of files


def _family(path: str) -> str:
    language = language_of(path)
    return _FAMILIES.get(language.name, language.name) if language else ""


def file_name(path: str) -> str:
    """Without its extension. A file such as `index.ts` goes by its folder's name."""
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0].removesuffix(".d") or name
    return folder.rpartition("/")[2] if folder and stem in _STANDS_FOR_FOLDER else stem


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    return path.split("/")[-2] if "/" in path and _family(path) in _BY_FOLDER else file_name(path)


class Imports:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._resolved: dict[str, list[str]] = {}

    def of(self, path: str) -> list[str]:
        """The project's files that this one imports."""
        if path not in self._resolved:
            found = (
                target
                for written in self._index.written_imports(path)
                for target in self.resolve(path, written)
            )
            self._resolved[path] = [target for target in dict.fromkeys(found) if target != path]
        return self._resolved[path]

    def importers(self, path: str, with_tests: bool = False) -> list[str]:
        index, name, family = self._index, module_name(path), _family(path)
        paths = index.paths(exclusions.SOURCE, *[exclusions.TEST] * with_tests)
        near = posixpath.dirname(path) + "/"  # from there, a folder is imported without its name
        likely = {
            *index.mentioning(re.split(r"\W", name)[-1], paths),
            *(p for p in paths if p.startswith(near)),
        }
        return [
            other
            for other in paths
            if other in likely and other != path and _family(other) == family
            if any(
                path in self.resolve(other, written)
                for written in index.written_imports(other)
                if name in written or other.startswith(near) or family == "Go"
            )
        ]

    def resolve(self, importer: str, written: str) -> list[str]:
        """Empty for an import from outside the project."""
        family, folder = _family(importer), posixpath.dirname(importer)
        if family == "Python":
            return self._python(folder, written)
        if family == "Rust":
            return self._rust(importer, written)
        if family in _BY_FOLDER:
            return self._used_of(importer, self._package(family, written))
        if family == "Java" or "\\" in written:
            parts = re.split(r"[.\\]", written.strip(".\\"))
            tries = (parts, parts[:-1]) if family == "Java" else (parts, parts[1:], parts[2:])
            return next(
                filter(None, (self._ending(importer, "/".join(names)) for names in tries)), []
            )
        return self._by_path(importer, written)

    def _package(self, family: str, written: str) -> list[str]:
        folders = self._folders[family]
        if family == "Go":
            modules = [
                (name, top) for name, top in self._go_roots if f"{written}/".startswith(f"{name}/")
            ]
            return [
                path
                for name, top in modules
                for path in folders.get((top + written[len(name) :]).strip("/"), ())
            ]
        endings = (
            "/" + written,
            "/" + written.replace(".", "/"),
            "/" + "/".join(written.split(".")[1:]),
        )
        return [
            path for top, paths in folders.items() if f"/{top}".endswith(endings) for path in paths
        ]

    def _used_of(self, importer: str, package: list[str]) -> list[str]:
        """The files of a package that define a word which the importer has."""
        files, code = self._index.files, self._index.files[importer].code
        used = [
            path
            for path in package
            if any(name[0] in code for name in files[path].defined.split("\n") if name)
        ]
        return used or package[:1]

    def _by_path(self, importer: str, written: str) -> list[str]:
        family = _family(importer)
        name = written.rpartition(".")[0] if language_of(written) else written
        beside = self._exact(family, posixpath.join(posixpath.dirname(importer), name.lstrip("/")))
        if family != "JavaScript":
            found = beside or self._ending(importer, name.lstrip("./"))
            return [path for path in found if path.endswith(posixpath.basename(written))] or found
        if written.startswith("."):
            return beside[:1]
        alias, _, rest = name.partition("/")
        if alias in ("@", "~", "#", "$lib") or (rest and not alias.startswith("@")):
            return self._ending(importer, rest if len(alias) == 1 or alias == "$lib" else name)
        return self._exact(family, f"packages/{rest or alias}/src")

    def _python(self, folder: str, written: str) -> list[str]:
        module, is_from, names = written.partition(" import ")
        if not is_from:
            modules = [name.split()[0] for name in module.split(",") if name.strip()]
            return [path for name in modules for path in self._python_module(folder, name)]
        prefix = module if module.endswith(".") else module + "."
        inner = [
            self._python_module(folder, prefix + name)
            for name in re.findall(r"(?<!as )\b\w+\b(?<!\bas)", names)
        ]
        outer = [] if inner and all(inner) else self._python_module(folder, module)
        return [*outer, *(path for found in inner for path in found)]

    def _python_module(self, folder: str, module: str) -> list[str]:
        name = module.lstrip(".").replace(".", "/")
        if module.startswith("."):
            return self._exact(
                "Python", posixpath.join(folder, "../" * (len(module) - len(name) - 1), name)
            )[:1]
        for key in self._keys_by_name.get(("Python", name.rpartition("/")[2]), ()):
            # Only a folder that is no package can be on the path: `import json` is not `app/json.py`.
            if (
                f"/{key}".endswith(f"/{name}")
                and f"{key[: -len(name)]}__init__.py" not in self._index.files
            ):
                return self._modules["Python", key][:1]
        return []

    def _rust(self, importer: str, written: str) -> list[str]:
        folder, _, name = importer.rpartition("/")
        here = folder if name in ("mod.rs", "lib.rs", "main.rs") else importer[:-3]
        if written.isidentifier():
            return self._exact("Rust", posixpath.join(here, written))
        crate = folder
        while crate and not any(
            f"{crate}/{top}.rs" in self._index.files for top in ("lib", "main")
        ):
            crate = posixpath.dirname(crate)
        found = []
        for names in _rust_paths(written):
            starts = {"crate": crate, "self": here, "super": posixpath.dirname(here)}
            start = starts.get(names[0], posixpath.join(here, names[0]))
            rest = [".." if name == "super" else name for name in names[1:]]
            tries = (
                self._exact("Rust", posixpath.join(start, *rest[:end]))
                for end in range(len(rest), -1, -1)
            )
            found += next(filter(None, tries), []) or self._other_crate(importer, names)
        return found

    def _other_crate(self, importer: str, names: list[str]) -> list[str]:
        crates = dict.fromkeys([names[0], names[0].replace("_", "-")])
        tries = (
            "/".join([crate, "src", *names[1:end]])
            for end in range(len(names), 0, -1)
            for crate in crates
        )
        return next(filter(None, (self._ending(importer, name) for name in tries)), [])

    def _exact(self, family: str, key: str) -> list[str]:
        return self._modules.get((family, posixpath.normpath(key)), [])

    def _ending(self, importer: str, name: str) -> list[str]:
        """Of the modules whose paths end so, the nearest."""
        family = _family(importer)
        keys = [
            k
            for k in self._keys_by_name.get((family, name.rpartition("/")[2]), ())
            if f"/{k}".endswith(f"/{name}")
        ]
        nearest = max(keys, key=lambda key: len(shared_start([key, importer])), default="")
        return self._modules.get((family, nearest), [])

    @cached_property
    def _modules(self) -> dict[tuple[str, str], list[str]]:
        """By language family and path without its extension."""
        modules = defaultdict(list)
        for path in self._index.paths(exclusions.SOURCE, exclusions.TEST):
            family, key = _family(path), path.rpartition(".")[0].removesuffix(".d")
            modules[family, key].append(path)
            folder, _, stem = key.rpartition("/")
            if stem in _STANDS_FOR_FOLDER:
                modules[family, folder or "."].append(path)
        return dict(modules)

    @cached_property
    def _keys_by_name(self) -> dict[tuple[str, str], list[str]]:
        keys = defaultdict(list)
        for family, key in self._modules:
            keys[family, key.rpartition("/")[2]].append(key)
        return dict(keys)

    @cached_property
    def _folders(self) -> dict[str, dict[str, list[str]]]:
        folders: dict[str, dict[str, list[str]]] = {
            family: defaultdict(list) for family in _BY_FOLDER
        }
        for path in self._index.paths(exclusions.SOURCE):
            if _family(path) in folders:
                folders[_family(path)][posixpath.dirname(path)].append(path)
        return folders

    @cached_property
    def _go_roots(self) -> list[tuple[str, str]]:
        """Each module's name and folder."""
        index = self._index
        files = [path for path in index.files if posixpath.basename(path) == "go.mod"]
        return [
            (n, posixpath.dirname(p))
            for p in files
            for n in re.findall(r"(?m)^module (\S+)", index.text(p))
        ]


def _rust_paths(written: str) -> list[list[str]]:
    """`a::{b, c::d}` is `a::b` and `a::c::d`."""
    paths, prefixes = [], [list[str]()]
    names: list[str] = []
    for token in [*re.findall(r"\w+|[{},]", re.sub(r" as \w+", "", written)), ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + names)
        elif token not in ",}":
            names.append(token)
            continue
        elif names:
            paths.append(prefixes[-1] + names)
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        names = []
    return [path[:12] for path in paths]
