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
# Outside the body of a test, such a line may give one of its cases, or bring in shared tests.
_CASES = (
    r"^\s*(?:@[A-Z]|#\[|\* @dataProvider"
    r"|(?:its?|specify|class|extend|include|(?:it|include)_\w+)\b)"
    r"|\.(?:each|times)\b|\b[A-Z_]{2,} *= *[\[({%]"
)
_ITEM = r"^\s*(?:[\[({\"'\d]|yield\b)|,$"  # of a list, which may be one of cases
_SKIP = r"\b(?:skip|pending|markTest(?:Skipped|Incomplete))\b"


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


def times_declared(name: str, changes: Iterable[Change]) -> int:
    """Returns how often, at most, one version of a changed file spells out a test's title."""
    counts = [0]
    for change in changes:
        for lines in (change.old, change.new):
            declared = declared_tests(change.path, lines)
            title = title_in(name, declared)
            counts.append([other for _, other in declared].count(title))
    return max(counts)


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


def removes_a_case(change: Change) -> bool:
    """Returns whether a change removes or rewrites a test's first line, or what may be a case."""
    starts = {line for line, _ in declared_tests(change.old_path, change.old)}
    if not starts.isdisjoint(change.removed):
        return True
    cases = [number for number in change.removed if re.search(_CASES, change.old[number - 1])]
    for hunk in change.hunks:
        if len(hunk.new) < len(hunk.old):
            cases += [index + 1 for index in hunk.old if re.search(_ITEM, change.old[index])]
    return any(not titles_around(as_before(change), [number]) for number in cases)


def titles_that_skip(test_file: Change) -> set[str]:
    """Returns the titles of the tests that call for a skip in their own bodies."""
    code = [re.sub(_COMMENT_OR_TEXT, "", line) for line in test_file.new]
    numbers = [number for number, line in enumerate(code, 1) if re.search(_SKIP, line)]
    return titles_around(test_file, numbers)


def as_before(change: Change) -> Change:
    """Returns a file with its old text in place of the new one."""
    return change._replace(path=change.old_path, new=change.old)


def _is_inside(lines: Sequence[str]) -> bool:
    """Returns whether all lines after the first are indented further, or close its parameters."""
    depths = [len(line) - len(line.lstrip()) for line in lines if line.strip()[:1] not in ("", ")")]
    return all(depth > depths[0] for depth in depths[1:])
