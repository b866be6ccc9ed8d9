"""Leads from lines of code to the definitions that they use, and from a definition to the code that uses it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ensembra.scan.code import excerpts, references
from ensembra.scan.code.imports import Imports, module_name
from ensembra.scan.code.line_budget import Piece, Source
from ensembra.scan.code.references import Definition, Use
from ensembra.scan.index import exclusions
from ensembra.scan.index.index import Index
from ensembra.scan.index.symbols import FUNCTION, in_prose
from ensembra.text import shared_start

_MENTION = re.compile(r"(?<![\w$])(?:([\w$]+|[)\]])(?:\??\.|::|->))?(?=([A-Za-z_$][\w$]*)(\()?)")
NO_IMPORT_NEEDED = (".go", ".java", ".kt", ".cs", ".swift", ".rb")
_ITSELF = ("", "self", "this", "cls", "Self")
_NAMES, _NAMESAKES, _SHORT_FUNCTION = 60, 2, 25


class Related:
    """`newer` holds files that are not as they are on disk."""

    def __init__(self, index: Index, imports: Imports, newer: Iterable[Source] = ()) -> None:
        self._index, self._imports = index, imports
        self._newer = {source.path: source for source in newer}
        self._reach: dict[str, dict[str, list[Definition]]] = {}

    def source(self, path: str) -> Source:
        return self._newer.get(path) or Source(
            path, self._index.lines(path), self._index.symbols(path)
        )

    def piece(self, definition: Definition) -> Piece:
        return self.source(definition.path).definition(definition.symbol)

    def used_in(self, piece: Piece) -> list[Definition]:
        return self.used_by(
            piece.source.path, [piece.source.lines[number - 1] for number in piece.numbers]
        )

    def used_by(self, path: str, lines: list[str]) -> list[Definition]:
        """What these lines of a file call, then what else they name. A name with many meanings is passed over."""
        prose = in_prose(path, lines)
        code = [line.strip()[:300] for number, line in enumerate(lines, 1) if number not in prose]
        text = "\n".join([line for line in code if not line.startswith(("# ", "//", "/*", "* "))])
        mentions = sorted(
            dict.fromkeys(_MENTION.findall(text[:20_000])), key=lambda mention: not mention[2]
        )
        found = (self._meant(path, owner, name, bool(called)) for owner, name, called in mentions)
        return list(
            dict.fromkeys(
                islice((d for some in found if len(some) <= _NAMESAKES for d in some), _NAMES)
            )
        )

    def _meant(self, path: str, owner: str, name: str, called: bool) -> list[Definition]:
        plain = name.isalpha() and name.islower()  # as `get` is, which every library has too
        near = self._in_reach(path).get(name, [])
        if owner in _ITSELF:
            near = [d for d in near if called or owner or not d.symbol.indent or not plain]
            near = [d for d in near if d.path == path] or near
        else:
            of_module = [d for d in near if module_name(d.path) == owner]
            near = of_module or [
                d
                for d in near
                if not plain or (called and (d.symbol.indent or path.endswith(".go")))
            ]
        if near or plain or not (called or name.isupper()) or name.startswith("__"):
            return near
        # It may be inherited, passed in, or exported again by a package.
        far = [other for other in self._index.defining(name) if _ending(other) == _ending(path)][
            : _NAMESAKES + 1
        ]
        return [
            Definition(other, s)
            for other in far
            for s in self.source(other).symbols
            if s.name == name
        ]

    def _in_reach(self, path: str) -> dict[str, list[Definition]]:
        """By name, what the file, its imports and its package define. Of overloads, the last has the body."""
        if path not in self._reach:
            paths = [path, *(self._imports.of(path) if path in self._index.files else ())]
            if path.endswith(NO_IMPORT_NEEDED):
                folder = posixpath.dirname(path)
                paths += [
                    other for other, _ in self._index.sources if other.rpartition("/")[0] == folder
                ]
            table = self._reach[path] = {}
            for other in dict.fromkeys(paths):
                symbols = (
                    self._newer[other].symbols
                    if other in self._newer
                    else self._index.symbols(other)
                )
                for symbol, following in zip(symbols, [*symbols[1:], None]):
                    if not (
                        following
                        and following.name == symbol.name
                        and following.indent == symbol.indent
                    ):
                        table.setdefault(symbol.name, []).append(Definition(other, symbol))
        return self._reach[path]

    def uses(self, path: str, name: str, most: int) -> list[Use]:
        """Outside tests, nearest first."""
        holders = self._index.mentioning(name, self._index.paths(exclusions.SOURCE))
        holders.sort(key=lambda other: -len(shared_start([other, path])))
        return list(islice(references.uses(self._index, name, holders), most))

    def around(self, uses: Iterable[Use]) -> Iterator[Piece]:
        """The function that holds each use or, of a long one, its heading and what becomes of the result."""
        for path, line in uses:
            source = self.source(path)
            if (
                source.lines[line - 1 : line] == self._index.lines(path)[line - 1 : line]
            ):  # else it is of another tree
                functions = [symbol for symbol in source.holders(line) if symbol.kind == FUNCTION][
                    :1
                ]
                whole = [
                    piece
                    for piece in map(source.definition, functions)
                    if len(piece.numbers) <= _SHORT_FUNCTION
                ]
                near = source.exactly(excerpts.around(source.lines, line + 3, 6)).numbers
                yield (
                    whole[0]
                    if whole
                    else Piece(source, [*(symbol.line for symbol in functions), *near])
                )


def _ending(path: str) -> str:
    return path.rpartition(".")[2].removesuffix("x")
