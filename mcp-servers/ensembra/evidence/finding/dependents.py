"""Which checks a change can affect, through the packages that depend on those it touches."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from ensembra.ecosystems import ECOSYSTEMS
from ensembra.evidence.finding.commands import split
from ensembra.evidence.finding.layout import Layout, folders_above, is_within, resolve
from ensembra.evidence.finding.unfolding import unfold
from ensembra.pipeline.risk.path_roles import is_test

# The files in which a package says what it is called and what it needs.
_SETTINGS = (
    r"[jt]sconfig.*\.json|.*\.config\.\w+|requirements.*\.txt|.*\.gemspec|(?i:makefile|justfile)"
)
_OWN_NAME = r"""(?m)(?:^module +|\bname["']? *[=:] *["']?|<artifactId>|\bapp: :)([\w@][\w@./-]*)"""
_OTHERS_NAMES = r"(?s)<parent>.*?</parent>|\b(?:authors|maintainers) *= *\[.*?\]"
_IMPORT = (
    r"""(?m)["'](\.\./[^"'\n]*)|\b(?:from |import ?\(?|require\()["']([\w@][^"'\n]*)"""
    r"|^ *(?:from|import) (\w+)(?=[.\n]| import| as )"
)
_MOST_FILES_READ = 1500  # of one package


def affected(root: str, checks: list[str], changed: Mapping[str, str]) -> list[str]:
    """Returns the checks of the packages that are touched, and of those that depend on them.

    A file that belongs to no package, or to one that holds others, may matter to all below it.
    `changed` has each file's old text, since a dependent may use a name that the change took away.
    """
    folders = {check: split(check).folder for check in checks}
    if not any(folders.values()):
        return list(checks)
    layout = Layout(root)
    known = {*layout.markers, *folders.values(), ""}
    touched: dict[str, set[str]] = {}  # the packages, with the names that they went by
    for path, old_text in changed.items():
        package = next(filter(known.__contains__, folders_above(path)))
        inner = path.removeprefix(f"{package}/")
        touched.setdefault(package, set()).update(_former_names(inner, old_text))
    reached = _with_dependents(layout, touched, known)

    def is_affected(check: str) -> bool:
        places = {folders[check], *(step.folder for step in unfold(layout, *split(check)))}
        return "" in places or any(
            any(is_within(folder, place) for folder in reached)
            or any(is_within(place, folder) for folder in touched)
            for place in places
        )

    return list(filter(is_affected, checks))


def _former_names(path: str, old_text: str) -> list[str]:
    """Returns the names that a file, given from its package's folder, offered before a change."""
    name = posixpath.basename(path)
    if any(row.packaging and re.fullmatch(row.packaging.marker, name) for row in ECOSYSTEMS):
        return _declared_names(old_text)
    module = re.fullmatch(r"(?:src/)?(\w+)(?:/.*)?\.pyi?", path)
    return [module[1]] if module and not is_test(path) else []


def _with_dependents(layout: Layout, touched: Mapping[str, set[str]], known: set[str]) -> set[str]:
    if "" in touched:
        return known
    reached = set(touched)
    waiting = list(touched)
    while waiting:
        needed = waiting.pop()
        former = touched.get(needed, set())
        others = known - reached - {""}
        dependents = [one for one in others if _depends(layout, one, needed, former)]
        reached.update(dependents)
        waiting += dependents
    return reached


def _depends(layout: Layout, folder: str, needed: str, former_names: set[str]) -> bool:
    """Returns whether a package's settings or code name another package, or the way to it."""
    names = [name for name in layout.names.get(folder, ()) if re.fullmatch(_SETTINGS, name)]
    names += layout.markers.get(folder, ())
    text = _plain("\n".join(layout.text(folder, name) for name in names))
    imported = _imported_by(layout, folder)
    if imported and any(_is_of_the_root(layout, path) for path in imported):
        further = _imported_by(layout, "")
        imported = None if further is None else imported | further
    if imported is None or any(is_within(path, needed) for path in imported):
        return True
    text += _plain("\n".join(["", *imported]))
    return any(
        name in text and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)
        for name in map(_plain, [*_names_of(layout, needed, folder), *former_names])
    )


def _is_of_the_root(layout: Layout, path: str) -> bool:
    """Returns whether an imported path leads to code that lies outside the inner packages."""
    folder = path.rpartition("/")[0]
    is_there = bool(folder) and folder in layout.names
    return is_there and not any(one and is_within(path, one) for one in layout.markers)


@lru_cache(maxsize=256)
def _imported_by(layout: Layout, folder: str) -> frozenset[str] | None:
    """Returns the names and the outside paths that a package's code imports, declared or not.

    A package that is too large to read gives None.
    """
    paths = [path for package in layout.packages_in(folder) for path in layout.sources(package)]
    if len(paths) > _MOST_FILES_READ:
        return None
    imported = set()
    for path in paths:
        for relative, quoted, bare in re.findall(_IMPORT, layout.text(path)):
            imported.add(resolve(posixpath.dirname(path), relative) if relative else quoted or bare)
    return frozenset(name for name in imported if not (folder and is_within(name, folder)))


def _names_of(layout: Layout, folder: str, seen_from: str) -> list[str]:
    names = [posixpath.relpath(folder, seen_from), ":" + folder.replace("/", ":")]
    for marker in layout.markers.get(folder, ()):
        names += _declared_names(layout.text(folder, marker))
    return names + _python_packages(layout, folder)


def _declared_names(manifest: str) -> list[str]:
    """Returns the name that a manifest gives its package, if it gives one."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return [str(json.loads(manifest)["name"])]
    return re.findall(_OWN_NAME, re.sub(_OTHERS_NAMES, "", manifest))[:1]


def _python_packages(layout: Layout, folder: str) -> list[str]:
    """Returns the names by which a distribution is imported, which need not be its own."""
    tops = (folder, posixpath.join(folder, "src"))
    return [
        posixpath.basename(inner)
        for inner, names in layout.names.items()
        if "__init__.py" in names
        and posixpath.dirname(inner) in tops
        and not is_test(f"{inner}/__init__.py")
    ]


def _plain(text: str) -> str:
    """Returns text in which the spellings of one name, such as `My_lib` and `my-lib`, are one."""
    return text.lower().replace("_", "-").replace("\\", "/")
