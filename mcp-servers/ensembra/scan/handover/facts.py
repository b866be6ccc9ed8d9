"""What code alone can tell a newcomer. The seats read these facts, and the handover prints them."""

from __future__ import annotations

import os
import posixpath
import re
from itertools import islice

from ensembra.json_schema import Json
from ensembra.languages import language_of
from ensembra.languages.patterns import NAMED_AS_TEST
from ensembra.pipeline.model.handover_facts import HandoverFacts, Todos
from ensembra.pipeline.risk import path_roles
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.code.imports import Imports, module_name
from ensembra.scan.handover import past, secret_places
from ensembra.scan.handover.components import Components, is_aside
from ensembra.scan.handover.scope import PROJECT, SUBJECT, Scope
from ensembra.scan.handover.todos import todos
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.project import commands, manifests, overview

_MOST_LISTED = 40
_MOST_ENTRY_POINTS = 6
_MOST_CENTRAL = 8
_MOST_TASKS = 10
_FILES_WITH_NAMED_TESTS = 20  # of the central ones
_FILES_WITH_IMPORTING_TESTS = 5
_SEARCHED_FOR_DOCUMENTS = 60  # of the files ranked for a subject
_MOST_DOCUMENTS_ABOUT = 10

_DOCUMENT = r"(?i)\.(?:mdx?|rst|adoc)$|(?:^|/)readme|^docs?/.*txt$"
_GUIDE = (
    r"(?i)readme|contributing|architecture|design|develop|hacking|claude|agents|security|change"
    r"|histor"
)
_MANUAL = r"(?:(?:docs?|\.github)/.*|\.claude/CLAUDE\.md|[^/]*)$"


def collect(index: Index, scope: Scope, parts: Components, settings: Json) -> HandoverFacts:
    central = leading(scope, parts)
    near = None if scope.kind == PROJECT else scope.files[:_MOST_LISTED]
    with_variables = settings["scan.configuration"]
    tasks = past.earlier_tasks(index.root, scope, settings["reports.folder"])
    return {
        "scope": {"kind": scope.kind, "name": scope.name, "project": _project_name(index)},
        "size": {"files": len(parts.sources), "lines": parts.size(parts.sources)},
        "entry_points": _entry_points(index) if scope.kind == PROJECT else [],
        "graph": parts.graph(),
        "central": [
            (path, parts.lines(path), parts.importers[path]) for path in central[:_MOST_CENTRAL]
        ],
        "commands": list(islice(commands.declared(index, near or []), _MOST_LISTED)),
        "secrets": secret_places.places(index, scope.files)[:_MOST_LISTED],
        "variables": secret_places.variables(index, scope.files) if with_variables else None,
        "tests": _tests(index, scope, central) if settings["scan.tests"] else None,
        "history": past.history(index, scope) if settings["scan.history"] else None,
        "todos": _todos(index, list(dict.fromkeys(central + scope.files))),
        "tasks": list(islice(tasks, _MOST_TASKS)),
        "documents": _documents(index, scope)[:_MOST_LISTED],
        "dependencies": _dependencies(index, near) if settings["scan.dependencies"] else None,
    }


def leading(scope: Scope, parts: Components) -> list[str]:
    """Returns the source files in the order in which a newcomer should meet them."""
    return parts.sources if scope.kind == SUBJECT else parts.central()


def _project_name(index: Index) -> str:
    manifest = index.text("pyproject.toml") or index.text("Cargo.toml")
    declared = re.search(r'(?m)^name ?= ?"([^"\n]+)', manifest)
    name = (
        declared[1] if declared else manifests.json_object(index.text("package.json")).get("name")
    )
    if not name or not isinstance(name, str):
        name = os.path.basename(index.root)
    return glimpse(name, 60)


def _entry_points(index: Index) -> list[str]:
    paths = [path for path in overview.entry_points(index) if not is_aside(path)]
    return paths[:_MOST_ENTRY_POINTS]


def _todos(index: Index, paths: list[str]) -> Todos:
    found = list(todos(index, paths))
    first = [(place, glimpse(text, 160)) for place, text in found[:_MOST_LISTED]]
    return {"count": len(found), "first": first}


def _tests(index: Index, scope: Scope, central: list[str]) -> list[str]:
    """Returns the tests of the scope, first those that are named after the central files."""
    tests = _test_files(index)
    named_after = []
    for name in map(module_name, central[:_FILES_WITH_NAMED_TESTS]):
        named_after += [test for test in tests if name in re.split(r"[/.]|tests?_|_tests?", test)]
    if scope.kind != PROJECT:
        imports = Imports(index)
        belonging = set(scope.files)
        for path in central[:_FILES_WITH_IMPORTING_TESTS]:
            belonging.update(imports.importers(path, with_tests=True))
        tests = [test for test in tests if test in belonging]
    return list(dict.fromkeys(named_after + tests))


def _test_files(index: Index) -> list[str]:
    """Returns the tests, without examples and fixtures unless there is nothing else."""
    paths = index.paths(exclusions.TEST)
    tests = [path for path in paths if index.files[path].size and language_of(path)]
    tests = [path for path in tests if not is_aside(path)] or tests
    return [path for path in tests if re.search(NAMED_AS_TEST, path)] or tests


def _documents(index: Index, scope: Scope) -> list[str]:
    """Returns the documents, guides first.

    For part of a project they are those inside it or about it, and the guides at the top.
    """
    documents = [path for path in index.paths(exclusions.DOC) if re.search(_DOCUMENT, path)]
    documents.sort(key=_reading_order)
    if scope.kind == PROJECT:
        return [path for path in documents if not path_roles.is_among_tests(path)]
    known = set(documents)
    related = scope.ranking.paths[:_SEARCHED_FOR_DOCUMENTS] if scope.ranking else scope.files
    about = [path for path in related if path in known][:_MOST_DOCUMENTS_ABOUT]
    at_the_top = [path for path in documents if "/" not in path and _is_guide(path)]
    return list(dict.fromkeys(about + at_the_top))


def _reading_order(path: str) -> tuple[bool, int, bool, bool]:
    return not is_manual(path), path.count("/"), "readme" not in path.lower(), not _is_guide(path)


def _is_guide(path: str) -> bool:
    return re.match(_GUIDE, posixpath.basename(path)) is not None


def is_manual(path: str) -> bool:
    """Returns whether a document is where manuals are kept.

    Markdown elsewhere is as often a prompt, a fixture or a site's content.
    """
    return re.match(_MANUAL, path) is not None


def _dependencies(index: Index, near: list[str] | None) -> dict[str, list[str]]:
    return {
        path: names
        for path, names in manifests.dependencies(index, near).items()
        if not is_aside(path) and not path_roles.is_among_tests(path)
    }
