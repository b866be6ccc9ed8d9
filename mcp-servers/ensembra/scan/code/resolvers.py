"""One function for each style of import, which finds the project's files that an import means.

Each takes the modules of the importer's family, the importer's path and the import as it is
written. They go by paths: no build configuration is read, apart from go.mod.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from ensembra.languages import language_of
from ensembra.languages.row import ImportStyle
from ensembra.scan.code.modules import Modules

_SOURCE_ROOT_ALIASES = ("@", "~", "#", "$lib")
_IMPORTED_NAME = r"(?<!as )\b\w+\b(?<!\bas)"  # in `a as b`, only `a`
_DEEPEST_RUST_PATH = 12


def _by_path(modules: Modules, importer: str, written: str) -> list[str]:
    """Resolves `#include "tax.h"` or `require "shop/tax"`: beside the importer, else anywhere."""
    if "\\" in written:
        return _by_backslashes(modules, importer, written)
    name = _module_path(written)
    found = _beside(modules, importer, name) or modules.nearest(importer, name.lstrip("./"))
    same_extension = [path for path in found if path.endswith(posixpath.basename(written))]
    return same_extension or found


def _by_backslashes(modules: Modules, importer: str, written: str) -> list[str]:
    """Resolves PHP's `use App\\Money\\Tax`, whose first name or two may be no folder's."""
    names = _dotted_names(written)
    return modules.nearest(importer, *("/".join(names[start:]) for start in range(3)))


def _script(modules: Modules, importer: str, written: str) -> list[str]:
    """Resolves `./tax`, an alias such as `@/tax`, and a package of the same workspace."""
    if "\\" in written:
        return _by_backslashes(modules, importer, written)
    name = _module_path(written)
    if written.startswith("."):
        return _beside(modules, importer, name)[:1]
    first, _, rest = name.partition("/")
    if first in _SOURCE_ROOT_ALIASES:
        return modules.nearest(importer, rest)
    if rest and not first.startswith("@"):
        return modules.nearest(importer, rest if len(first) == 1 else name)
    return modules.at(f"packages/{rest or first}/src")


def _module_path(written: str) -> str:
    return written.rpartition(".")[0] if language_of(written) else written


def _beside(modules: Modules, importer: str, name: str) -> list[str]:
    return modules.at(posixpath.join(posixpath.dirname(importer), name.lstrip("/")))


def _class(modules: Modules, importer: str, written: str) -> list[str]:
    """Resolves `shop.money.Tax`, or a member such as `shop.money.Tax.RATE`, to the class's file."""
    names = _dotted_names(written)
    return modules.nearest(importer, "/".join(names), "/".join(names[:-1]))


def _dotted_names(written: str) -> list[str]:
    return re.split(r"[.\\]", written.strip(".\\"))


def _namespace(modules: Modules, importer: str, written: str) -> list[str]:
    """Resolves `Shop.Money` to files in a folder `Shop.Money`, `Shop/Money` or `Money`."""
    names = written.split(".")
    endings = (f"/{written}", "/" + "/".join(names), "/" + "/".join(names[1:]))
    package = []
    for folder, paths in modules.by_folder.items():
        if f"/{folder}".endswith(endings):
            package += paths
    return _used_files(modules, importer, package)


def _go(modules: Modules, importer: str, written: str) -> list[str]:
    """Resolves `example.com/shop/tax` to files in `tax`, under the go.mod that names the rest."""
    package = []
    for name, top in modules.go_modules:
        if f"{written}/".startswith(f"{name}/"):
            package += modules.by_folder.get((top + written[len(name) :]).strip("/"), [])
    return _used_files(modules, importer, package)


def _used_files(modules: Modules, importer: str, package: list[str]) -> list[str]:
    """Returns the files of a package that define a word which the importer has, else the first."""
    files = modules.index.files
    importers_words = files[importer].encoded
    used = []
    for path in package:
        # The first character of an encoded name stands for the whole name.
        whole_names = (name[0] for name in files[path].encoded_names.split("\n") if name)
        if any(name in importers_words for name in whole_names):
            used.append(path)
    return used or package[:1]


def _python(modules: Modules, importer: str, written: str) -> list[str]:
    """Resolves `shop.tax, json` and `.shop import tax, RATE`, whose names may be modules too."""
    folder = posixpath.dirname(importer)
    module, is_from, names = written.partition(" import ")
    if not is_from:
        imported = [name.split()[0] for name in module.split(",") if name.strip()]
        return [path for name in imported for path in _python_module(modules, folder, name)]
    prefix = module if module.endswith(".") else module + "."
    submodules = [
        _python_module(modules, folder, prefix + name) if modules.has_name(name) else []
        for name in re.findall(_IMPORTED_NAME, names)
    ]
    found = [path for paths in submodules for path in paths]
    if submodules and all(submodules):
        return found
    return _python_module(modules, folder, module) + found


def _python_module(modules: Modules, folder: str, module: str) -> list[str]:
    name = module.lstrip(".").replace(".", "/")
    dots = len(module) - len(name)
    if dots:
        return modules.at(posixpath.join(folder, "../" * (dots - 1), name))[:1]
    for key in modules.keys_ending(name):
        # Only a folder that is no package can be on the path: `import json` is not `app/json.py`.
        if f"{key[: -len(name)]}__init__.py" not in modules.index.files:
            return modules.at(key)[:1]
    return []


def _rust(modules: Modules, importer: str, written: str) -> list[str]:
    """Resolves `mod tax` and `use crate::{tax, cart::Cart}`."""
    folder, _, file = importer.rpartition("/")
    here = folder if file in ("mod.rs", "lib.rs", "main.rs") else importer[: -len(".rs")]
    if written.isidentifier():
        return modules.at(posixpath.join(here, written))
    starts = {"crate": _crate_root(modules, folder), "self": here, "super": posixpath.dirname(here)}
    found = []
    for first, *rest in _rust_paths(written):
        start = starts.get(first, posixpath.join(here, first))
        found += _deepest_module(modules, start, rest) or _in_crate(modules, importer, first, rest)
    return found


def _crate_root(modules: Modules, folder: str) -> str:
    files = modules.index.files
    while folder and f"{folder}/lib.rs" not in files and f"{folder}/main.rs" not in files:
        folder = posixpath.dirname(folder)
    return folder


def _deepest_module(modules: Modules, start: str, names: list[str]) -> list[str]:
    """Returns the files of the module that most of the names lead to. The rest are its items."""
    steps = [".." if name == "super" else name for name in names]
    for depth in range(len(steps), -1, -1):
        found = modules.at(posixpath.join(start, *steps[:depth]))
        if found:
            return found
    return []


def _in_crate(modules: Modules, importer: str, crate: str, names: list[str]) -> list[str]:
    """Returns the files of the deepest module that the names lead to in a neighbouring crate."""
    spellings = dict.fromkeys([crate, crate.replace("_", "-")])
    endings = []
    for depth in range(len(names), -1, -1):
        endings += ["/".join([folder, "src", *names[:depth]]) for folder in spellings]
    return modules.nearest(importer, *endings)


def _rust_paths(written: str) -> list[list[str]]:
    """Returns the names of each path in a `use`: `a::{b, c::d}` is `a::b` and `a::c::d`."""
    tokens = re.findall(r"\w+|[{},]", re.sub(r" as \w+", "", written))
    paths = []
    prefixes: list[list[str]] = [[]]  # one for each brace that is open
    names: list[str] = []
    for token in [*tokens, ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + names)
            names = []
        elif token in (",", "}"):
            if names:
                paths.append(prefixes[-1] + names)
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
            names = []
        else:
            names.append(token)
    return [path[:_DEEPEST_RUST_PATH] for path in paths]


class Resolver(NamedTuple):
    resolve: Callable[[Modules, str, str], list[str]]
    names_a_folder: bool = False  # whether an import names a folder of files, and not one file
    spells_the_name: bool = True  # whether an import always holds the name of its file or folder


RESOLVERS: dict[ImportStyle, Resolver] = {
    "path": Resolver(_by_path),
    "script": Resolver(_script),
    "class": Resolver(_class),
    "namespace": Resolver(_namespace, names_a_folder=True),
    "go": Resolver(_go, names_a_folder=True, spells_the_name=False),
    "python": Resolver(_python),
    "rust": Resolver(_rust),
}
