"""The answers of `ensembra scan` and the `search` tool: data for programs, and a few lines for readers."""

from __future__ import annotations

from itertools import islice
from typing import Any, NamedTuple

from ensembra.errors import EnsembraError, nearest
from ensembra.scan.code import references
from ensembra.scan.code.excerpts import glimpse, listed
from ensembra.scan.code.imports import Imports
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.project import manifests, overview
from ensembra.scan.ranking.query import files_named
from ensembra.scan.ranking.ranking import Ranking

_SHOWN, _MOST = 12, 500  # in the text, and in the data


class Answer(NamedTuple):
    data: dict[str, Any]
    text: str


def files(ranking: Ranking, most: int) -> Answer:
    rows = [
        {"path": path, "score": round(ranking.scores[path], 3), "reason": ranking.reason(path)}
        for path in ranking.paths[:most]
    ]
    text = "\n".join(f"{row['path']}: {row['reason']}" for row in rows)
    return Answer(
        {"files": rows}, text or "No file has these words. Try the words that the code would use."
    )


def symbol(index: Index, written: str) -> Answer:
    name = "".join(references.name_parts(written)[-1:])
    if not name:
        raise EnsembraError(
            f"{glimpse(written, 60)!r} is not a name. Give one such as total or Cart.total."
        )
    defined = references.definitions(index, written)[:_MOST]
    uses = list(islice(references.uses(index, name), _MOST))
    tests = (
        index.mentioning(name, index.paths(exclusions.TEST)) if index.lexicon.letter(name) else []
    )
    rows = [
        f"{d.place}: {glimpse(index.lines(d.path)[d.symbol.line - 1])}" for d in defined[:_SHOWN]
    ]
    rows += [f"and {len(defined) - _SHOWN} more definitions"] * (len(defined) > _SHOWN)
    if not defined:
        alike = {
            s.name
            for path, _ in index.sources
            for s in index.symbols(path)
            if s.name[:2].lower() == name[:2].lower()
        }
        guess = nearest(name, alike, 0.8)
        rows.append(
            f"No definition of {glimpse(name, 60)} was found."
            + f" Did you mean {guess}?" * bool(guess)
        )
    rows.append(
        f"Uses outside tests, matched by name: {len(uses)}{' or more' * (len(uses) == _MOST)}"
    )
    rows += [
        f"{references.caller(index, u)}: {glimpse(index.lines(u.path)[u.line - 1], 80)}"
        for u in uses[:_SHOWN]
    ]
    rows += [f"Tests with the name: {listed(tests, 4)}"] * bool(tests)
    data = {
        "definitions": [
            {"path": d.path, "line": d.symbol.line, "kind": d.symbol.kind} for d in defined
        ],
        "callers": [use._asdict() for use in uses],
        "tests": tests[:_MOST],
    }
    return Answer(data, "\n".join(rows))


def file(index: Index, name: str) -> Answer:
    paths = files_named(index, name)
    if len(paths) != 1:
        shown = glimpse(name, 100)
        raise EnsembraError(
            f"{shown} could be {listed(paths, 5)}. Give one of them."
            if paths
            else f"The scan has no file {shown}. Check the path; ignored, secret and generated files stay out."
        )
    path, imports = paths[0], Imports(index)
    outside = [
        written for written in index.written_imports(path) if not imports.resolve(path, written)
    ]
    data = {
        "defines": [f"{s.name}:{s.line}" for s in index.symbols(path) if not s.indent],
        "imports": imports.of(path),
        "external": list(
            dict.fromkeys(glimpse(written.partition(" import ")[0], 60) for written in outside)
        ),
        "importers": sorted(
            imports.importers(path, with_tests=True), key=lambda p: index.files[p].kind
        ),
    }
    rows = [
        f"{label.capitalize()}: {listed(items, 2 * _SHOWN) or 'none'}"
        for label, items in data.items()
    ]
    return Answer({"path": path, **data}, "\n".join([path, *rows]))


def project(index: Index) -> Answer:
    rows = overview.summary(index)
    needs = manifests.dependencies(index, [])
    text = "\n".join(
        [*rows, *(f"{path}: {listed(names, _SHOWN)}" for path, names in list(needs.items())[:3])]
    )
    return Answer({"summary": rows, "dependencies": needs}, text)
