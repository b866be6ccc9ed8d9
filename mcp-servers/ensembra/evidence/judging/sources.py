"""Reads the text of changed files for where tests stand, and for which new names they use."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

from ensembra.languages import row_of
from ensembra.pipeline.risk.file_change import Change
from ensembra.pipeline.risk.path_roles import is_product

_WORD = r"[A-Za-z_$][\w$]*"
_IMPORT = (
    r"(?m)^[ \t]*(?:from [\w.]+ import (?:\([^()]*\)|.*)|import\b(?:[^\n{(]*\{[^{}]*\})?.*"
    r"|use [^;]*;|(?:const|let|var) (?:\{[^{}]*\}|\w+) ?= ?(?:require|await import)\(.*)"
)
_ALIAS = rf"({_WORD})(?: as |: ?)({_WORD})"
_COMMENT_OR_TEXT = r"\"[^\"\n]*\"|'[^'\n]*'|(?<!\S)(?:#|//).*"
_IMPORT_WORDS = {"from", "import", "as", "use", "const", "let", "var", "require", "await", "type"}


def declared_tests(path: str, lines: Sequence[str]) -> list[tuple[int, str]]:
    """Returns the line, counted from 1, and the title of each test that a file spells out."""
    text = "\n".join(lines)
    found = [
        (text.count("\n", 0, match.start(1)) + 1, match[1])
        for pattern in row_of(path).tests.functions
        for match in re.finditer(pattern, text)
    ]
    return sorted(set(found))


def title_in(name: str, declared: Iterable[tuple[int, str]]) -> str:
    """Returns the declared title that a runner's name for a test holds, or "" if there is none."""
    places = {}
    for _, title in declared:
        if title in name:
            for match in re.finditer(rf"(?<!\w){re.escape(title)}(?!\w|\.\w+(?:::| ))", name):
                places[title] = (match.end(), len(title))
    return max(places, key=lambda title: places[title], default="")


def new_names(changes: Iterable[Change]) -> set[str]:
    """Returns the functions, types, values and modules that the change brings to the product."""
    names = set()
    for change in changes:
        if not is_product(change.path):
            continue
        row = row_of(change.path)
        patterns = (*row.functions, *row.types, *row.values)
        found = re.findall(_WORD, " ".join(re.findall(r"export.*[{=].*", change.added_text)))
        for pattern in patterns:
            found += re.findall(rf"(?m)^[ \t]*{pattern}", change.added_text)
        found += re.findall(_WORD, " ".join(re.findall(_IMPORT, change.added_text)))
        if change.status in ("added", "renamed"):
            folder, file = os.path.split(change.path)
            stem = file.partition(".")[0]
            names.add(os.path.basename(folder) if stem in ("__init__", "index", "mod") else stem)
        names |= set(found) - set(re.findall(_WORD, "\n".join(change.old)))
    return names - _IMPORT_WORDS


def lines_that_use(test_file: Change, names: set[str]) -> list[int]:
    """Returns the lines of a file that use one of the names, other than by importing it."""
    text = "\n".join(test_file.new)
    wanted = set(names)
    for statement in re.findall(_IMPORT, text):
        wanted |= _bound_names(statement, names)
    code = re.sub(_IMPORT, lambda match: "\n" * match[0].count("\n"), text)
    lines = re.sub(_COMMENT_OR_TEXT, "", code).split("\n")
    return [number for number, line in enumerate(lines, 1) if wanted & set(re.findall(_WORD, line))]


def _bound_names(statement: str, names: set[str]) -> set[str]:
    """Returns the other names under which an import offers something new."""
    aliases = {alias for name, alias in re.findall(_ALIAS, statement) if name in names}
    module = re.search(r"[\"']([^\"']+)[\"']|from ([\w.]+)", statement)
    if module and names & set(re.split(r"[./]", module[1] or module[2])):
        return set(re.findall(_WORD, statement.replace(module[0], ""))) - _IMPORT_WORDS
    return aliases


def titles_around(test_file: Change, numbers: Iterable[int]) -> set[str]:
    """Returns the titles of the tests in whose bodies the lines stand."""
    declared = declared_tests(test_file.path, test_file.new)
    titles = set()
    for number in numbers:
        above = [(line, title) for line, title in declared if line <= number]
        is_blank = not test_file.new[number - 1].strip()
        if above and not is_blank and _is_inside(test_file.new[above[-1][0] - 1 : number]):
            titles.add(above[-1][1])
    return titles


def _is_inside(lines: Sequence[str]) -> bool:
    """Returns whether all lines after the first are indented further, or close its parameters."""
    depths = [len(line) - len(line.lstrip()) for line in lines if line.strip()[:1] not in ("", ")")]
    return all(depth > depths[0] for depth in depths[1:])
