"""What code alone can tell a newcomer. The seats read these facts, and the handover prints them."""

from __future__ import annotations

import html
import os
import posixpath
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import filterfalse, islice
from typing import Any

from ensembra.json_schema import Json
from ensembra.languages import language_of
from ensembra.scan.code.excerpts import glimpse
from ensembra.scan.code.imports import Imports, module_name
from ensembra.scan.handover import secret_places
from ensembra.scan.handover import todos as remarks
from ensembra.scan.handover.components import Parts, is_aside
from ensembra.scan.handover.scope import PROJECT, SUBJECT, Scope
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.reader import decoded, read
from ensembra.scan.project import commands, manifests, overview
from ensembra.scan.project import commits as history

DAYS, MOST_COMMITS = 30, 1_000
_LISTED, _REPORTS = 40, 200
_GUIDES = r"(?i)readme|contributing|architecture|design|develop|hacking|claude|agents|security|change|histor"


def facts(index: Index, scope: Scope, parts: Parts, settings: Mapping[str, Any]) -> Json:
    """A fact that the settings switch off is None."""
    central = leading(scope, parts)
    todos = list(remarks.todos(index, list(dict.fromkeys(central + scope.files))))
    near = None if scope.kind == PROJECT else scope.files[:_LISTED]
    return {
        "scope": {"kind": scope.kind, "name": scope.name, "project": _project_name(index)},
        "size": {"files": len(parts.sources), "lines": sum(map(parts.lines, parts.sources))},
        "entry_points": list(filterfalse(is_aside, overview.entry_points(index)))[:6]
        if near is None
        else [],
        "graph": parts.graph(),
        "central": [[path, parts.lines(path), parts.importers[path]] for path in central[:8]],
        "commands": commands.declared(index, near or [])[:_LISTED],
        "secrets": secret_places.places(index, scope.files)[:_LISTED],
        "variables": secret_places.variables(index, scope.files)
        if settings["scan.configuration"]
        else None,
        "tests": _tests(index, scope, central) if settings["scan.tests"] else None,
        "history": _history(index, scope) if settings["scan.history"] else None,
        "todos": {
            "count": len(todos),
            "first": [[place, glimpse(text, 160)] for place, text in todos[:_LISTED]],
        },
        "tasks": list(islice(_tasks(index, scope, settings["reports.folder"]), 10)),
        "documents": _documents(index, scope)[:_LISTED],
        "dependencies": _dependencies(index, near) if settings["scan.dependencies"] else None,
    }


def leading(scope: Scope, parts: Parts) -> list[str]:
    return parts.sources if scope.kind == SUBJECT else parts.central()


def _project_name(index: Index) -> str:
    declared = re.search(
        r'(?m)^name ?= ?"([^"\n]+)', index.text("pyproject.toml") or index.text("Cargo.toml")
    )
    name = (
        declared[1] if declared else manifests.json_object(index.text("package.json")).get("name")
    )
    return glimpse(name if name and isinstance(name, str) else os.path.basename(index.root), 60)


def _tests(index: Index, scope: Scope, central: list[str]) -> list[str]:
    """Those named after the central files first."""
    tests = [
        path
        for path in index.paths(exclusions.TEST)
        if index.files[path].size and language_of(path)
    ]
    tests = [path for path in tests if not is_aside(path)] or tests
    tests = [
        path for path in tests if re.search(r"(?i)(?<!conf)(?:test|spec)[^/]*$", path)
    ] or tests
    names = [module_name(path) for path in central[:20]]
    named = [
        test for name in names for test in tests if name in re.split(r"[/.]|tests?_|_tests?", test)
    ]
    if scope.kind == PROJECT:
        return list(dict.fromkeys(named + tests))
    imports, inside = Imports(index), set(scope.files)
    importing = {test for path in central[:5] for test in imports.importers(path, with_tests=True)}
    return list(
        dict.fromkeys(named + [test for test in tests if test in inside or test in importing])
    )


def _history(index: Index, scope: Scope) -> Json:
    """A quiet project's hot spots come from further back, or it would have none."""
    commits = history.commits(index.root, scope.places, MOST_COMMITS)
    since = time.strftime("%Y-%m-%d", time.localtime(time.time() - DAYS * 86_400))
    recent = [commit for commit in commits if commit.date >= since]
    counted = recent if len(recent) >= 10 else commits
    changes = Counter(path for commit in counted for path in commit.files if path in index.files)
    reverts = [
        commit
        for commit in commits
        if re.match(r"(?i)\W*(?:revert|roll ?back|back out)", commit.subject)
    ]
    return {
        "days": DAYS,
        "recent": len(recent),
        "capped": len(recent) == MOST_COMMITS,
        "commits": [commit[:3] for commit in (recent[:100] or commits[:10])],
        "reverts": [commit[:3] for commit in reverts[:8]],
        "hot": [pair for pair in changes.most_common(8) if pair[1] > 1],
        "hot_among": len(counted),
    }


def _tasks(index: Index, scope: Scope, folder: str) -> Iterator[Json]:
    """From the reports, which travel with the project as journals do not. Security audits stay private."""
    shelf = posixpath.normpath(f"{folder}/reports/tasks")
    full = os.path.join(index.root, shelf)
    names = os.listdir(full) if os.path.isdir(full) else []
    for name in sorted(
        (n for n in names if re.fullmatch(r"\d{4}-\d\d-\d\d-[^.]*\.md", n)), reverse=True
    )[:_REPORTS]:
        text = html.unescape(
            re.sub(r"\\([^\w\s]|_)", r"\1", decoded(read(index.root, f"{shelf}/{name}")))
        )
        head = re.match(r"# (.+)\s+\*\*(\w+).*\s+(?!\s|transfer,)", text[:2_000])
        if head and (scope.kind == PROJECT or any(place in text for place in scope.places)):
            left = "".join(
                re.findall(r"(?m)^## (?:Open blockers|Next steps)\n((?:\n|[- ].*\n)*)", text)
            )
            items = [
                glimpse(item.replace("**", ""), 200) for item in re.findall(r"(?m)^- (.+)", left)
            ]
            yield {
                "path": f"{shelf}/{name}",
                "title": glimpse(head[1]),
                "outcome": head[2].lower(),
                "open": items[:4],
            }


def _documents(index: Index, scope: Scope) -> list[str]:
    """Guides first. For part of a project, those inside it or about it, and the guides at the top."""
    found = [
        p
        for p in index.paths(exclusions.DOC)
        if re.search(r"(?i)\.(?:mdx?|rst|adoc)$|(?:^|/)readme|^docs?/.*txt$", p)
    ]
    found.sort(
        key=lambda path: (
            not is_manual(path),
            path.count("/"),
            "readme" not in path.lower(),
            not _is_guide(path),
        )
    )
    if scope.kind == PROJECT:
        return [path for path in found if not exclusions.is_among_tests(path)]
    known = set(found)
    about = [
        path
        for path in (scope.ranking.paths[:60] if scope.ranking else scope.files)
        if path in known
    ]
    return list(
        dict.fromkeys(about[:10] + [path for path in found if "/" not in path and _is_guide(path)])
    )


def _is_guide(path: str) -> bool:
    return re.match(_GUIDES, posixpath.basename(path)) is not None


def is_manual(path: str) -> bool:
    """Markdown elsewhere is as often a prompt, a fixture or a site's content."""
    return re.match(r"(?:(?:docs?|\.github)/.*|\.claude/CLAUDE\.md|[^/]*)$", path) is not None


def _dependencies(index: Index, near: list[str] | None) -> dict[str, list[str]]:
    found = manifests.dependencies(index, near)
    return {
        path: names
        for path, names in found.items()
        if not (is_aside(path) or exclusions.is_among_tests(path))
    }
