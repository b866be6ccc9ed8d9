"""The answers of `ensembra scan` and the `search` tool, as data and as a few lines of text."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

from ensembra.errors import EnsembraError, nearest
from ensembra.json_schema import Json
from ensembra.scan.code import references
from ensembra.scan.code.excerpts import glimpse, listed
from ensembra.scan.code.imports import Imports
from ensembra.scan.code.references import Definition, Use
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.project import manifests, overview
from ensembra.scan.ranking.query import files_named
from ensembra.scan.ranking.ranking import Ranking
from ensembra.text import and_more

_MOST_IN_TEXT = 12
_MOST_IN_DATA = 500
_MANIFESTS_IN_TEXT = 3
_CLOSE_SPELLING = 0.8


class Answer(NamedTuple):
    data: Json  # what `--json` prints, which differs with the question
    text: str


def files(ranking: Ranking, most: int) -> Answer:
    """Returns the best files for a request, each with its reason."""
    rows = [
        {"path": path, "score": round(ranking.scores[path], 3), "reason": ranking.reason(path)}
        for path in ranking.paths[:most]
    ]
    text = "\n".join(f"{row['path']}: {row['reason']}" for row in rows)
    nothing = "No file has these words. Try the words that the code would use."
    return Answer({"files": rows}, text or nothing)


def symbol(index: Index, written: str) -> Answer:
    """Returns where a name is defined and used, and the tests that have it."""
    parts = references.name_parts(written)
    if not parts:
        raise EnsembraError(
            "not-a-name",
            f"{glimpse(written, 60)!r} is not a name. Give one such as total or Cart.total.",
        )
    name = parts[-1]
    definitions = references.definitions(index, written)[:_MOST_IN_DATA]
    uses = list(islice(references.uses(index, name), _MOST_IN_DATA))
    tests = []
    if index.lexicon.character_of(name):
        tests = index.mentioning(name, index.paths(exclusions.TEST))

    rows = _definition_rows(index, definitions) or [_no_definition(index, name)]
    rows += _use_rows(index, uses)
    if tests:
        rows.append(f"Tests with the name: {listed(tests, 4)}")
    data = {
        "definitions": [
            {"path": each.path, "line": each.symbol.line, "kind": each.symbol.kind}
            for each in definitions
        ],
        "callers": [use._asdict() for use in uses],
        "tests": tests[:_MOST_IN_DATA],
    }
    return Answer(data, "\n".join(rows))


def _definition_rows(index: Index, definitions: list[Definition]) -> list[str]:
    rows = [
        f"{each.place}: {glimpse(index.lines(each.path)[each.symbol.line - 1])}"
        for each in definitions[:_MOST_IN_TEXT]
    ]
    if len(definitions) > _MOST_IN_TEXT:
        rows.append(f"{and_more(len(definitions) - _MOST_IN_TEXT)} definitions")
    return rows


def _no_definition(index: Index, name: str) -> str:
    """Returns a sentence that says so, with the nearest spelling if there is one."""
    start = name[:2].lower()
    starting_alike = {
        each.name
        for path, _ in index.sources
        for each in index.symbols(path)
        if each.name[:2].lower() == start
    }
    sentence = f"No definition of {glimpse(name, 60)} was found."
    guess = nearest(name, starting_alike, _CLOSE_SPELLING)
    return f"{sentence} Did you mean {guess}?" if guess else sentence


def _use_rows(index: Index, uses: list[Use]) -> list[str]:
    count = f"{len(uses)} or more" if len(uses) == _MOST_IN_DATA else str(len(uses))
    rows = [f"Uses outside tests, matched by name: {count}"]
    for use in uses[:_MOST_IN_TEXT]:
        line = index.lines(use.path)[use.line - 1]
        rows.append(f"{references.caller(index, use)}: {glimpse(line, 80)}")
    return rows


def file(index: Index, name: str) -> Answer:
    """Returns what a file defines and imports, and what imports it."""
    path = _one_file_named(index, name)
    imports = Imports(index)
    external = [
        glimpse(written.partition(" import ")[0], 60)
        for written in index.written_imports(path)
        if not imports.resolve(path, written)
    ]
    importers = imports.importers(path, with_tests=True)
    data = {
        "defines": [f"{each.name}:{each.line}" for each in index.symbols(path) if not each.indent],
        "imports": imports.of(path),
        "external": list(dict.fromkeys(external)),
        "importers": sorted(importers, key=lambda importer: index.files[importer].kind),
    }
    rows = [
        f"{label.capitalize()}: {listed(items, 2 * _MOST_IN_TEXT) or 'none'}"
        for label, items in data.items()
    ]
    return Answer({"path": path, **data}, "\n".join([path, *rows]))


def _one_file_named(index: Index, name: str) -> str:
    paths = files_named(index, name)
    if len(paths) == 1:
        return paths[0]
    shown = glimpse(name, 100)
    if paths:
        raise EnsembraError(
            "ambiguous-file", f"{shown} could be {listed(paths, 5)}. Give one of them."
        )
    raise EnsembraError(
        "file-not-scanned",
        f"The scan has no file {shown}. Check the path; "
        "ignored, secret, fenced and generated files stay out.",
    )


def project(index: Index) -> Answer:
    """Returns a summary of the project, and its dependencies."""
    summary = overview.summary(index)
    dependencies = manifests.dependencies(index, [])
    rows = [
        f"{path}: {listed(names, _MOST_IN_TEXT)}"
        for path, names in islice(dependencies.items(), _MANIFESTS_IN_TEXT)
    ]
    return Answer({"summary": summary, "dependencies": dependencies}, "\n".join(summary + rows))
