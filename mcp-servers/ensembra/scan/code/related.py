"""Leads from lines of code to the definitions that they use, and from a definition to its uses."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from ensembra.languages import row_of
from ensembra.languages.row import BLOCK_COMMENT_LINES
from ensembra.languages.table import LANGUAGES
from ensembra.scan.code import excerpts, references
from ensembra.scan.code.imports import Imports, module_name
from ensembra.scan.code.line_budget import Piece, Source
from ensembra.scan.code.references import Definition, Use, is_plain_word
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, TYPE, Symbol, in_prose
from ensembra.text import shared_start

# The endings of files that reach the rest of their folder with no import.
NO_IMPORT_NEEDED = tuple(
    f".{extension}"
    for language in LANGUAGES
    if language.folder_access != "nothing"
    for extension in language.extensions.split()
)
# Its groups are the fields of a `_Mention`.
_MENTION = re.compile(r"(?<![\w$])(?:([\w$]+|[)\]])(?:\??\.|::|->))?(?=([A-Za-z_$][\w$]*)(\()?)")
_OWN_SCOPE = ("", "self", "this", "cls", "Self")
_MOST_DEFINITIONS = 60
_MOST_NAMESAKES = 2
# In characters: how much is searched for names.
_LONGEST_LINE = 300
_LONGEST_TEXT = 20_000
# In lines: how much is shown of the code around a use.
_SHORT_FUNCTION = 25
_REACH = 6
_SHIFT_DOWN = 3  # what becomes of the result matters more than what leads to the call


class _Mention(NamedTuple):
    owner: str  # `cart` in `cart.total()`
    name: str
    bracket: str  # empty unless it is called


class Related:
    def __init__(self, index: Index, imports: Imports, newer: Iterable[Source] = ()) -> None:
        """Takes the files in `newer` in place of those on disk."""
        self._index = index
        self._imports = imports
        self._newer = {source.path: source for source in newer}
        self._reach: dict[str, dict[str, list[Definition]]] = {}

    def source(self, path: str) -> Source:
        if path in self._newer:
            return self._newer[path]
        return Source(path, self._index.lines(path), self._index.symbols(path))

    def piece(self, definition: Definition) -> Piece:
        return self.source(definition.path).definition(definition.symbol)

    def used_in(self, piece: Piece) -> list[Definition]:
        source, numbers = piece
        return self.used_by(source.path, [source.lines[number - 1] for number in numbers])

    def used_by(self, path: str, lines: list[str]) -> list[Definition]:
        """Returns the definitions that these lines of a file call, then those that they name.

        A name with many meanings is passed over.
        """
        found: list[Definition] = []
        for mention in _mentions(path, lines):
            meanings = self._meanings(path, mention)
            if len(meanings) <= _MOST_NAMESAKES:
                found += meanings
            if len(found) >= _MOST_DEFINITIONS:
                break
        return list(dict.fromkeys(found[:_MOST_DEFINITIONS]))

    def _meanings(self, path: str, mention: _Mention) -> list[Definition]:
        name = mention.name
        near = _likeliest(path, mention, self._in_reach(path).get(name, []))
        if near or is_plain_word(name) or name.startswith("__"):
            return near
        if not mention.bracket and not name.isupper():
            return []
        # A function or a constant may be inherited, passed in, or exported again by a package.
        return self._anywhere(path, name)

    def bases(self, path: str, line: int, qualifier: str, name: str) -> list[Definition]:
        """Returns the type that the one on this line names. It may have that name itself.

        `qualifier` is `models` in `models.Model`. It tells a library's type from the project's.
        """
        family = row_of(path).family
        near = self._in_reach(path).get(name, [])
        far = [
            Definition(home, symbol)
            for home in self._index.defining(name)
            if row_of(home).family == family
            for symbol in self._symbols(home)
            if symbol.name == name
        ]
        if qualifier:
            # A module may be imported under another name.
            imported = [each for each in near if each.path != path]
            choices = [self._under(qualifier, near), self._under(qualifier, far), imported]
        else:
            choices = [near, far]
        for found in choices:
            others = [each for each in found if (each.path, each.symbol.line) != (path, line)]
            types = [each for each in others if each.symbol.kind == TYPE]
            if types:
                return types if len(types) <= _MOST_NAMESAKES else []
        return []

    def _under(self, qualifier: str, definitions: list[Definition]) -> list[Definition]:
        """Returns those whose folder or file is called so, or whose file defines that name."""
        return [
            each
            for each in definitions
            if _plain(qualifier) in re.split(r"[/.]", _plain(each.path))
            or any(symbol.name == qualifier for symbol in self._symbols(each.path))
        ]

    def _anywhere(self, path: str, name: str) -> list[Definition]:
        """Returns the first few definitions of a name in the language of the file."""
        homes = [home for home in self._index.defining(name) if _ending(home) == _ending(path)]
        far = []
        for home in homes[: _MOST_NAMESAKES + 1]:
            symbols = self.source(home).symbols
            far += [Definition(home, symbol) for symbol in symbols if symbol.name == name]
        return far

    def _in_reach(self, path: str) -> dict[str, list[Definition]]:
        """Returns, by name, what the file, its imports and its package define."""
        if path not in self._reach:
            by_name: dict[str, list[Definition]] = {}
            for other in self._files_in_reach(path):
                for symbol in _without_overloads(self._symbols(other)):
                    by_name.setdefault(symbol.name, []).append(Definition(other, symbol))
            self._reach[path] = by_name
        return self._reach[path]

    def _files_in_reach(self, path: str) -> list[str]:
        paths = [path]
        if path in self._index.files:
            paths += self._imports.of(path)
        if path.endswith(NO_IMPORT_NEEDED):
            folder = posixpath.dirname(path)
            paths += [
                other for other, _ in self._index.sources if other.rpartition("/")[0] == folder
            ]
        return list(dict.fromkeys(paths))

    def _symbols(self, path: str) -> list[Symbol]:
        """Returns a file's symbols without reading its lines, as `source` would."""
        return self._newer[path].symbols if path in self._newer else self._index.symbols(path)

    def uses(self, path: str, name: str, most: int) -> list[Use]:
        """Returns the uses of a name outside tests, those nearest to `path` first."""
        holders = self._index.mentioning(name, self._index.paths(exclusions.SOURCE))
        holders.sort(key=lambda other: -len(shared_start([other, path])))
        return list(islice(references.uses(self._index, name, holders), most))

    def around(self, uses: Iterable[Use]) -> Iterator[Piece]:
        """Yields the code around each use."""
        for path, line in uses:
            source = self.source(path)
            # If the lines differ, the use was found in another tree.
            if source.lines[line - 1 : line] == self._index.lines(path)[line - 1 : line]:
                yield _around_use(source, line)


def _mentions(path: str, lines: list[str]) -> list[_Mention]:
    """Returns each name in these lines once, outside comments, and those that are called first."""
    prose = in_prose(path, lines)
    # With no space after it, `#` may start a directive or an attribute.
    marks = ["# " if mark == "#" else mark for mark in row_of(path).line_comments]
    comment_starts = (*marks, *BLOCK_COMMENT_LINES)
    code = []
    for number, line in enumerate(lines, 1):
        bare = line.strip()[:_LONGEST_LINE]
        if number not in prose and not bare.startswith(comment_starts):
            code.append(bare)
    distinct = dict.fromkeys(_MENTION.findall("\n".join(code)[:_LONGEST_TEXT]))
    return sorted(map(_Mention._make, distinct), key=lambda mention: not mention.bracket)


def _likeliest(path: str, mention: _Mention, namesakes: list[Definition]) -> list[Definition]:
    """Returns those of the definitions in reach that a mention in the file may well mean."""
    owner, name, called = mention
    if owner in _OWN_SCOPE:
        if is_plain_word(name) and not called and not owner:  # a variable, and so no method
            namesakes = [each for each in namesakes if not each.symbol.indent]
        return [each for each in namesakes if each.path == path] or namesakes
    of_module = [each for each in namesakes if module_name(each.path) == owner]
    if of_module:
        return of_module
    if not is_plain_word(name):
        return namesakes
    if not called:
        return []
    if row_of(path).unindented_method:
        return namesakes
    return [each for each in namesakes if each.symbol.indent]


def _without_overloads(symbols: list[Symbol]) -> Iterator[Symbol]:
    """Yields the symbols, but of overloads only the last, which has the body."""
    for symbol, following in zip_longest(symbols, symbols[1:]):
        if not following or following.name != symbol.name or following.indent != symbol.indent:
            yield symbol


def _around_use(source: Source, line: int) -> Piece:
    """Returns the function that holds a line or, of a long one, its heading and the lines near."""
    functions = [symbol for symbol in source.holders(line) if symbol.kind == FUNCTION]
    near = source.exactly(excerpts.around(source.lines, line + _SHIFT_DOWN, _REACH))
    if not functions:
        return near
    whole = source.definition(functions[0])
    if len(whole.numbers) <= _SHORT_FUNCTION:
        return whole
    return Piece(source, [functions[0].line, *near.numbers])


def _plain(name: str) -> str:
    """Returns the same for `ActiveJob`, `active_job` and `active-job`."""
    return name.lower().replace("_", "").replace("-", "")


def _ending(path: str) -> str:
    """Returns the extension, the same for `.ts` and `.tsx`."""
    return path.rpartition(".")[2].removesuffix("x")
